import { create } from "zustand";
import { randomId } from "../api/random-id.ts";
import { onSessionEnd } from "../api/session.ts";
import { attachedIn, setAttached, useDrafts } from "../chat/drafts.ts";
import { upload } from "./files.ts";

/** The Worker's limit, kept here too so that a dropped album is not uploaded in vain. */
const MAX_ATTACHED = 10;

/** An upload that is running or has failed. A finished one becomes part of the draft. */
export interface Upload {
  id: string;
  conversation: string;
  name: string;
  abort: AbortController;
  fault?: string;
}

export const useUploads = create<{ uploads: Upload[] }>(() => ({ uploads: [] }));

/** One at a time, so that files keep their order and the Actor holds only one in memory. */
let queue: Promise<unknown> = Promise.resolve();

onSessionEnd(() => useUploads.getState().uploads.forEach(dropUpload));

export async function attach(conversation: string, file: File): Promise<void> {
  const attached = (): string[] => attachedIn(useDrafts.getState(), conversation);
  const { uploads } = useUploads.getState();
  const coming = uploads.filter((one) => one.conversation === conversation && !one.fault);
  const entry = { id: randomId(), conversation, name: file.name, abort: new AbortController() };
  useUploads.setState({ uploads: [...uploads, entry] });
  try {
    if (attached().length + coming.length >= MAX_ATTACHED)
      throw new Error(`A message can have ${MAX_ATTACHED} attachments.`);
    const arrival = queue.then(() => upload(file, entry.abort.signal));
    queue = arrival.catch(() => {});
    const path = await arrival;
    if (!entry.abort.signal.aborted) setAttached(conversation, [...attached(), path]);
    dropUpload(entry);
  } catch (error) {
    const failed = { ...entry, fault: (error as Error).message };
    useUploads.setState((now) => ({ uploads: now.uploads.map((one) => (one === entry ? failed : one)) }));
  }
}

export function dropUpload({ id, abort }: Upload): void {
  abort.abort();
  useUploads.setState(({ uploads }) => ({ uploads: uploads.filter((one) => one.id !== id) }));
}
