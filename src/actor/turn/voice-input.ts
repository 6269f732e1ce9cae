// A voice message takes its place in the inbox at once, and gets its words later.
import { eraseMessage } from "../../cortex/messages/messages.ts";
import type { Actor } from "../interfaces/actor.ts";
import { readConversation, retitle } from "../conversations/conversations.ts";
import { announce, nextProgress } from "../runs/live-turn.ts";
import { post, unpost } from "../outbox/outbox.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { findRun, type Run, updateRun } from "../runs/runs.ts";
import { shownParts } from "../outbox/sent-parts.ts";
import type { Question } from "../runs/tables.ts";
import type { Recording } from "../conversations/options.ts";
import { findChannel } from "../interfaces/channel.ts";

/** What a voice message without a caption says until it has been transcribed. */
export const UNHEARD = "[Voice message]";


export type Unheard = Run & { waiting: Question & { recording: Recording } };

export function isUnheard(run: Run | undefined): run is Unheard {
  return run?.waiting?.recording !== undefined;
}

/** Resolves once a run has its words, or has ended. */
export async function untilHeard(actor: Actor, id: string): Promise<void> {
  while (isUnheard(findRun(actor.db, id))) await nextProgress(actor, id);
}

/** Puts a transcript in its recording's place and shows it, however long its turn still has to wait. */
export function setWords(actor: Actor, run: Unheard, words: string): void {
  const { db } = actor;
  const { id, conversation, scope } = run;
  const { recording: _, ...question } = run.waiting;
  const text = question.text === UNHEARD ? words : joinParagraphs(question.text, words);
  db.transaction(() => {
    updateRun(db, id, { waiting: { ...question, text } });
    retitle(db, conversation, question.text, text);
    if (!findChannel(actor, readConversation(db, conversation))?.transport) return;
    const note = noteOf(id);
    const shown = { id: note, conversation, scope, run: null, text: `🎤 ${escapeMarkdown(words)}` };
    const { id: about, untrusted } = question;
    // The outbox has its own copy, and in the transcript the words are the question's.
    eraseMessage(db, post(actor, { ...shown, role: "notice", untrusted }, { note, about }));
  });
  announce(actor, id);
}

/** A chat would go on showing the words of a voice message that has been deleted. */
export function dropWords(actor: Actor, id: string): void {
  const { db } = actor;
  const run = findRun(db, id);
  unpost(db, noteOf(id));
  if (run && shownParts(db, noteOf(id)).length > 0) actor.emit("voiceDeleted", run);
}

export function noteOf(run: string): string {
  return `heard-${run}`;
}

function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_~[\]<>]/g, "\\$&");
}
