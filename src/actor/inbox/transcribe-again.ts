import { readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { readQuestions } from "../runs/batching.ts";
import { findRun } from "../runs/runs.ts";
import { acceptMessage } from "./inbox.ts";

/**
 * Sends the owner's voice message anew if its transcription failed, and returns the new run. Asking twice gives the
 * same one. Undefined for any other run.
 */
export function transcribeAgain(actor: Actor, id: string): string | undefined {
  const { db } = actor;
  const run = findRun(db, id);
  const { untranscribed: recording, agent, model, guest } = run?.setup ?? {};
  if (!run || !recording || guest !== undefined) return undefined;
  const [question] = readQuestions(db, run);
  if (!question?.text) return undefined;
  const { text, untrusted } = question;
  const message = { id: `transcribe-${id}`, text, untrusted, recording, agent, model };
  return acceptMessage(actor, readConversation(db, run.conversation), {
    ...message,
    role: "user",
    scope: run.scope,
  }).run;
}
