import { create } from "zustand";
import { cache, reread } from "../api/cache.ts";
import { randomId } from "../api/random-id.ts";
import { isTransient } from "../api/request.ts";
import { api, onUserLeave } from "../api/session.ts";
import type { Choice } from "../chat/choice.ts";
import { addAccepted } from "../chat/history.ts";
import { beginConversation, enqueue, useSending } from "../chat/send.ts";
import { deviceZone } from "../profile/profile.ts";

export interface Recorded {
  id: string;
  conversation: string;
  choice: Choice;
  audio: Blob;
  fault?: { message: string; mayPass: boolean } | undefined;
}

const UPLOAD_MS = 120_000;

/** Recordings that the Worker is not yet known to have. */
export const useRecorded = create<{ unsent: Recorded[] }>(() => ({ unsent: [] }));

/** The ids of the voice messages that this tab has sent. */
export const spokenHere = new Set<string>();

onUserLeave(() => useRecorded.setState({ unsent: [] }));

export function sendRecording(conversation: string | undefined, audio: Blob, choice: Choice): void {
  deliver({ id: randomId(), conversation: conversation ?? beginConversation(choice), choice, audio });
}

/** Safe to repeat. It shares the queue of typed messages, and blocks it only while uploading. */
export function deliver(recorded: Recorded): void {
  const { id, conversation, choice, audio } = recorded;
  const isUnsent = (): boolean => useRecorded.getState().unsent.some((one) => one.id === id);
  keep({ ...recorded, fault: undefined });
  spokenHere.add(id);
  useSending.setState({ [id]: false });
  enqueue(async () => {
    // The user may have signed out while this was queued, and the token could now be someone else's.
    if (!isUnsent()) return;
    const { run } = await api("POST /api/voice/messages", {
      query: {
        id,
        conversation,
        timezone: deviceZone(),
        agent: choice.agent,
        model: choice.model ?? undefined,
      },
      body: audio,
      signal: AbortSignal.timeout(UPLOAD_MS),
    });
    addAccepted(conversation, { id, role: "user", text: "[Voice message]", run });
    discard(id);
    // If this fails, the transcript appears with the answer.
    showTranscript(run).catch(() => {});
  }).catch((error: Error) => {
    if (isUnsent()) keep({ ...recorded, fault: { message: error.message, mayPass: isTransient(error) } });
  });
}

export function discard(id: string): void {
  useRecorded.setState(({ unsent }) => ({ unsent: unsent.filter((one) => one.id !== id) }));
}

function keep(recorded: Recorded): void {
  discard(recorded.id);
  useRecorded.setState(({ unsent }) => ({ unsent: [...unsent, recorded] }));
}

async function showTranscript(run: string): Promise<void> {
  const { pending } = await api("GET /api/runs/{id}/transcript", { params: { id: run } });
  if (pending) return showTranscript(run);
  await Promise.all([reread("messages"), cache.invalidateQueries({ queryKey: ["conversations"] })]);
}
