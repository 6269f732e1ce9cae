import { create } from "zustand";
import { cache, reread } from "../api/cache.ts";
import { randomId } from "../api/random-id.ts";
import { api } from "../api/session.ts";
import { deviceZone } from "../profile/profile.ts";
import { replaceRoute } from "../route.ts";
import type { Choice } from "./choice.ts";
import { addUnsent, dropUnsent, setFault, type Unsent, useDrafts } from "./drafts.ts";
import { addAccepted, beginHistory } from "./history.ts";

/** Which unsent messages are being sent, by id. The others have failed. */
export const useSending = create<Record<string, boolean>>(() => ({}));

/** Requests can arrive out of order, so each waits for the one before. */
let queue: Promise<unknown> = Promise.resolve();

export function send(
  conversation: string | undefined,
  text: string,
  attachments: string[],
  choice: Choice = {},
): void {
  const message = {
    id: randomId(),
    conversation: conversation ?? beginConversation(choice),
    text,
    attachments,
    choice,
  };
  addUnsent(message);
  deliver(message);
}

/** Safe to repeat, because the Worker deduplicates messages by id. */
export function deliver({ id, conversation, text, attachments, choice }: Unsent): void {
  useSending.setState({ [id]: true });
  queue = queue.then(async () => {
    try {
      // The user may have signed out while this was queued, and the token could now be someone else's.
      if (!useDrafts.getState().unsent.some((one) => one.id === id)) return;
      const body = { id, conversation, message: text, attachments, timezone: deviceZone(), ...choice };
      const { run } = await api("POST /api/chat", { body });
      addAccepted(conversation, { id, role: "user", text, attachments, run });
      dropUnsent(id);
      void cache.invalidateQueries({ queryKey: ["conversations"] });
    } catch (error) {
      setFault(id, (error as Error).message);
    } finally {
      useSending.setState({ [id]: false });
    }
  });
}

export function choose(conversation: string, change: Choice): Promise<void> {
  return enqueue(() =>
    api("PATCH /api/conversations/{name}", { params: { name: conversation }, body: change }),
  );
}

export function answerAgain(run: string): Promise<void> {
  return enqueue(() => api("POST /api/runs/{id}/retry", { params: { id: run } }));
}

export async function enqueue(call: () => Promise<unknown>): Promise<void> {
  const done = queue.then(call);
  queue = done.catch(() => {});
  await done;
  await reread("messages");
}

export function beginConversation(choice: Choice): string {
  const chat = randomId();
  beginHistory(chat, choice);
  replaceRoute({ chat });
  return chat;
}
