// A person edits or deletes a message in their chat app.

import { eraseMemory } from "../../cortex/erase/erase.ts";
import { requireNotRebuilding } from "../../cortex/journal/projection.ts";
import {
  appendMessage,
  eraseMessage,
  type Message,
  messagesBefore,
  rewordMessage,
} from "../../cortex/messages/messages.ts";
import { listMemoriesFromMessage } from "../../cortex/recall/recall.ts";
import { OWNER_VIEW } from "../../cortex/scope.ts";
import { dropApprovals, withdrawApprovals } from "../approvals/approvals.ts";
import { chargeGuestStorage, requireGuestStorage } from "../billing/guest-storage.ts";
import { countMessage } from "../billing/limits.ts";
import { readConversation, retitleConversation, UNTITLED } from "../conversations/conversations.ts";
import { discardHelpers } from "../erasure/cleanup.ts";
import { planErasure } from "../erasure/erase.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findDelegation } from "../interfaces/run-kind.ts";
import { readQuestions } from "../runs/batching.ts";
import { earlierTries, findRun, hasAnswer, openRuns, type Run, requireRun, updateRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";
import { latestTry, replaceTry, retryId } from "../turn/answer-again.ts";
import { interruptTurn } from "../turn/end-turn.ts";
import { queueNewTry } from "../turn/turn.ts";
import { dropTranscript, isUntranscribed } from "../turn/voice-input.ts";
import {
  acceptMessage,
  checkMessageLength,
  computeRunId,
  type IncomingMessage,
  parseTypedMessage,
  type TypedMessage,
} from "./inbox.ts";

/** How far back a conversation's last question is looked for, behind reminders and commands. */
const LAST_MESSAGES = 50;

/** A message's run, and its place in the transcript unless it is still waiting. */
interface AskedTurn {
  run: Run;
  message: Message | undefined;
}

/**
 * Changes a message's text. If it was the conversation's last question, it is answered again. The new reply replaces
 * the old one, unless the old turn changed something. Then the edit is answered as a new message.
 */
export function editQuestion(
  actor: Actor,
  channel: string,
  id: string,
  edit: Pick<TypedMessage, "id" | "text" | "scope">,
): void {
  const { db } = actor;
  const asked = findAskedTurn(actor, channel, id);
  // Some channels name the first message in every edit.
  const later = asked?.run.setup?.editedAs;
  const next = later === undefined ? undefined : findAskedTurn(actor, channel, later);
  if (later && asked?.run.gathered === 1 && (next?.message ?? next?.run.waiting)?.text) {
    editQuestion(actor, channel, later, edit);
    return;
  }
  const before = asked?.message ?? asked?.run.waiting;
  if (!asked || !before?.text) return;
  const { run, message } = asked;
  const { agent, guest, spoken } = run.setup ?? {};
  // Only a voice message's caption can be edited, and applying that would overwrite the transcript.
  if (spoken && !isUntranscribed(run)) return;
  const { speaker, attachments } = before;
  const kept = { agent, guest, speaker: speaker ?? undefined, attachments: attachments ?? undefined };
  const after = parseTypedMessage(actor, { ...edit, ...kept });
  if (after.text === before.text && after.model === run.setup?.model) return;
  checkMessageLength(after.text);
  if (guest !== undefined) {
    requireGuestStorage(actor, guest);
    chargeGuestStorage(db, guest, run.scope, after.text);
  }
  const isLikeBefore = before.role === "user" && after.role === "user" && after.scope === run.scope;
  const setup = { ...run.setup, agent: after.agent, model: after.model };

  db.transaction(() => {
    if (isLikeBefore) retitleConversation(db, run.conversation, before.text, after.text);
    if (isLikeBefore && run.waiting)
      updateRun(db, run.id, { setup, waiting: { ...run.waiting, text: after.text } });
    else if (!isLastQuestion(actor, run, after.text)) {
      if (isLikeBefore && message && run.ending) rewordMessage(db, message.seq, after.text);
    } else if (isLikeBefore && canBeRedone(actor, run)) regenerate(actor, { ...run, setup }, id, after);
    else askAfter(actor, run, after);
  });
}

/** Erases messages, their replies and the memories drawn from them. One that was still waiting is never answered. */
export function retractQuestions(actor: Actor, channel: string, ids: readonly string[]): void {
  for (const id of ids) dropTranscript(actor, computeRunId(actor, channel, id));
  for (const { run, message } of ids.flatMap((id) => findAskedTurn(actor, channel, id) ?? [])) {
    if (message) retractMessage(actor, message);
    if (!run.waiting) continue;
    updateRun(actor.db, run.id, { waiting: null, ending: "stopped" });
    retitleConversation(actor.db, run.conversation, run.waiting.text, UNTITLED);
    interruptTurn(actor, run.id);
  }
}

export function retractMessage(actor: Actor, { seq, text }: Message): void {
  if (text !== "") planErasure(actor, [{ retracted: seq }]).erase();
}

/** The turn that answers a message, in its latest wording. */
export function findAskedTurn(actor: Actor, channel: string, id: string): AskedTurn | undefined {
  const own = findRun(actor.db, computeRunId(actor, channel, id));
  const first = own?.joined ? findRun(actor.db, own.joined) : own;
  const run = first && latestTry(actor, first);
  return run && { run, message: readQuestions(actor.db, run).find((question) => question.id === id) };
}

/**
 * Whether no question came after this run's. Later commands are ignored, except one whose text is `words`: that means
 * the edit was handled already, and the channel has delivered it twice.
 */
export function isLastQuestion({ db }: Actor, { id, conversation }: Run, words?: string): boolean {
  if (openRuns(db, conversation).some((other) => other.id !== id)) return false;
  const page = { conversation, before: Number.MAX_SAFE_INTEGER, limit: LAST_MESSAGES };
  const { lines } = messagesBefore(db, OWNER_VIEW, page);
  const own = lines.findLastIndex(({ run, role }) => run === id && (role === "user" || role === "command"));
  const asks = ({ role, text }: (typeof lines)[number]): boolean =>
    role === "user" || role === "trigger" || (role === "command" && text === words);
  return own >= 0 && !lines.slice(own + 1).some(asks);
}

/**
 * Whether a turn changed nothing, and so can simply be run again. A running turn may be in the middle of any call, and
 * a sub-agent may have acted before its call was held.
 */
function canBeRedone(actor: Actor, { id, ending }: Run): boolean {
  const { db, tools } = actor;
  const steps = readSteps(db, id);
  const held = new Set(
    steps.flatMap((step) => (step.role === "tool" && step.outcome === "waiting" ? step.call : [])),
  );
  return steps
    .flatMap((step) => (step.role === "assistant" ? step.calls : []))
    .every(
      (call) =>
        ending &&
        ((held.has(call.id) && call.name !== findDelegation(actor)?.tool) ||
          tools.find(({ name }) => name === call.name)?.effect === "read"),
    );
}

/** Queues an edit as a new message. Its turn sees what was done for the old text, and does not repeat that. */
function askAfter(actor: Actor, earlier: Run, edit: IncomingMessage): void {
  const { db } = actor;
  const run = requireRun(db, acceptMessage(actor, readConversation(db, earlier.conversation), edit).run);
  if (run.waiting?.role !== "user") return;
  withdrawApprovals(actor, (approval) => approval.run === earlier.id);
  updateRun(db, earlier.id, { setup: { ...earlier.setup, editedAs: edit.id } });
  const revises = [...(earlier.setup?.revises ?? []), earlier.id];
  updateRun(db, run.id, { setup: { ...run.setup, revises } });
}

/** Erases a run's questions and what was drawn from them, and returns them as they were. */
function eraseQuestions({ db }: Actor, run: Run): Message[] {
  requireNotRebuilding(db);
  const questions = readQuestions(db, run).filter((question) => question.text !== "");
  for (const { seq } of questions) {
    for (const memory of listMemoriesFromMessage(db, seq)) eraseMemory(db, memory.id);
    eraseMessage(db, seq);
  }
  return questions;
}

/** Starts another try, with the new wording. The old answer stays until that has one, which then takes its place. */
function regenerate(actor: Actor, last: Run, edited: string, { text, guest }: IncomingMessage): void {
  const { db } = actor;
  const { conversation, scope } = last;
  const id = retryId(actor, last.id);
  countMessage(actor, guest === undefined ? "owner" : "guests");
  const tries = [...earlierTries(db, last), last];
  const answered = tries.find((each) => hasAnswer(db, each)) ?? last;
  for (const each of tries) if (each !== answered) replaceTry(db, each, id);
  if (!last.ending) updateRun(db, last.id, { ending: "stopped" });
  dropApprovals(actor, last.id);
  discardHelpers(actor, last.id);

  // The questions are stored anew, so that indexing and memory extraction read the new text.
  const questions = eraseQuestions(actor, last);
  const [question] = questions.map((old) =>
    appendMessage(db, {
      ...old,
      run: id,
      text: old.id === edited ? text : old.text,
      speaker: old.speaker ?? undefined,
      attachments: old.attachments ?? undefined,
    }),
  );
  const slot = last.setup?.slot ?? last.id;
  const setup = { ...last.setup, editedAs: undefined, replaces: [answered.id], slot };
  queueNewTry(actor, { id, conversation, scope, setup, question, gathered: questions.length });
  interruptTurn(actor, last.id);
}
