// Having a conversation's last question answered again.

import { unindexMessage } from "../../cortex/search/keyword-index.ts";
import { UserError } from "../../platform/errors.ts";
import { withdrawApprovals } from "../approvals/approvals.ts";
import { countMessage } from "../billing/limits.ts";
import { requireStorage } from "../billing/storage.ts";
import { API_CHANNEL, readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { readQuestions } from "../runs/batching.ts";
import { findRun, requireRun } from "../runs/runs.ts";
import { saveStep } from "../runs/steps.ts";
import { latestTry, readCompletedWork, replaceTry, retryId } from "../turn/answer-again.ts";
import { queueNewTry } from "../turn/turn.ts";
import { isLastQuestion } from "./edits.ts";
import { acceptMessage } from "./inbox.ts";

/**
 * Has a conversation's last question answered again, and returns the new run. Asking twice gives the same run, unless
 * that has ended without taking the old answer's place.
 */
export function retryQuestion(actor: Actor, id: string): string {
  const { db } = actor;
  const named = requireRun(db, id);
  const last = latestTry(actor, named);
  const questions = readQuestions(db, named);
  const [question] = questions;
  if (last !== named && (!last.ending || question?.run !== id)) return last.id;
  if (readConversation(db, named.conversation).channel !== API_CHANNEL)
    throw new UserError("conflict", "That answer was given on another channel. Ask again there.");
  if (!last.ending) throw new UserError("conflict", "That answer is still being written. Stop it first.");
  const answered = question?.role === "user" && question.run && findRun(db, question.run);
  if (!answered || !isLastQuestion(actor, answered))
    throw new UserError("conflict", "Only the answer to a conversation's last question can be tried again.");

  const { conversation, scope, gathered } = answered;
  const { agent, model } = answered.setup ?? {};
  const run = retryId(actor, last.id);
  const { steps, done } = readCompletedWork(actor, last);
  return db.transaction(() => {
    requireStorage(actor);
    countMessage(actor, "owner");
    withdrawApprovals(actor, (approval) => [answered.id, last.id].includes(approval.run));
    if (last.id !== answered.id) replaceTry(db, last, run);
    const setup = { agent, model, replaces: [answered.id], done };
    queueNewTry(actor, { id: run, conversation, scope, setup, question: question.seq, gathered });
    for (const [position, step] of steps.entries()) saveStep(db, run, position, step);
    // They are indexed again when the new turn ends.
    for (const each of questions) unindexMessage(db, each);
    return run;
  });
}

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
  const message = { id: `transcribe-${id}`, text, untrusted, recording, agent, model, scope: run.scope };
  return acceptMessage(actor, readConversation(db, run.conversation), { ...message, role: "user" }).run;
}
