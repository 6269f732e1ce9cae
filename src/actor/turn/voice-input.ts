// A voice message is queued at once, and its turn waits until the transcript has arrived.
import { eraseMessage } from "../../cortex/messages/messages.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { readConversation, retitleConversation } from "../conversations/conversations.ts";
import type { Recording } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { cancelPost, post } from "../outbox/outbox.ts";
import { listSentParts } from "../outbox/sent-parts.ts";
import { announceProgress, nextProgress } from "../runs/live-turn.ts";
import { findRun, type Run, updateRun } from "../runs/runs.ts";
import type { Question } from "../runs/tables.ts";

/** What a voice message without a caption says until it has been transcribed. */
export const UNTRANSCRIBED = "[Voice message]";

export type UntranscribedRun = Run & { waiting: Question & { recording: Recording } };

export function isUntranscribed(run: Run | undefined): run is UntranscribedRun {
  return run?.waiting?.recording !== undefined;
}

/** Resolves once a run has its transcript, or has ended. */
export async function waitForTranscript(actor: Actor, id: string): Promise<void> {
  while (isUntranscribed(findRun(actor.db, id))) await nextProgress(actor, id);
}

/** Puts a transcript in its recording's place and shows it, however long its turn still has to wait. */
export function setTranscript(actor: Actor, run: UntranscribedRun, words: string): void {
  const { db } = actor;
  const { id, conversation, scope } = run;
  const { recording: _, ...question } = run.waiting;
  const text = question.text === UNTRANSCRIBED ? words : joinParagraphs(question.text, words);
  db.transaction(() => {
    updateRun(db, id, { waiting: { ...question, text } });
    retitleConversation(db, conversation, question.text, text);
    if (!findChannel(actor, readConversation(db, conversation))?.transport) return;
    const note = toTranscriptNoteId(id);
    const shown = { id: note, conversation, scope, run: null, text: `🎤 ${escapeMarkdown(words)}` };
    const { id: about, untrusted } = question;
    // The note only goes to the channel. The stored conversation has these words as the question already.
    eraseMessage(db, post(actor, { ...shown, role: "notice", untrusted }, { note, about }));
  });
  announceProgress(actor, id);
}

/** Removes the note with a deleted voice message's transcript from its chat. */
export function dropTranscript(actor: Actor, id: string): void {
  const { db } = actor;
  const run = findRun(db, id);
  cancelPost(db, toTranscriptNoteId(id));
  if (run && listSentParts(db, toTranscriptNoteId(id)).length > 0) actor.emit("voiceDeleted", run);
}

export function toTranscriptNoteId(run: string): string {
  return `heard-${run}`;
}

function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_~[\]<>]/g, "\\$&");
}
