import {
  type EraseSet,
  type EraseSetOptions,
  type EraseTarget,
  findEraseSet,
  listTargetPhrases,
} from "../../cortex/erase/erase-set.ts";
import { createPhraseMatcher } from "../../cortex/erase/phrase.ts";
import { makeShortlist, type Shortlist } from "../../cortex/erase/shortlist.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { changeEraser } from "../approvals/changes.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ErasedItem, Eraser, Match } from "../interfaces/eraser.ts";
import { outboxEraser } from "../outbox/outbox.ts";
import { readQuestions } from "../runs/batching.ts";
import { findRun, openRuns, type Run, readPassedTo, requireRun, type StartedRun } from "../runs/runs.ts";
import { dropSteps } from "../runs/steps.ts";
import { listRetries } from "../turn/answer-again.ts";
import { endTurn } from "../turn/end-turn.ts";
import { approvalEraser } from "./account-erasers.ts";
import { configEraser } from "./config-eraser.ts";
import { summaryEraser, titleEraser } from "./conversation-erasers.ts";
import { memoryEraser, messageEraser } from "./cortex-erasers.ts";
import { stepEraser, turnEraser } from "./run-erasers.ts";
import { scheduleScrubbing } from "./scrubbing.ts";

export interface ErasePlan {
  items: ErasedItem[];
  /** Erases all of it but `spared` in one transaction. Call it before anything is awaited. */
  erase(spared?: readonly ErasedItem[]): void;
}

interface Options extends Pick<EraseSetOptions, "shortlist" | "within"> {
  /** The messages that asked for it. */
  alsoMessages?: readonly number[];
}

const STAGES = [undefined, "copies", "indexes", "last"] as const;
const SHOWN_LENGTH = 200;
/** How much of a long text is shown ahead of the phrase. */
const LEAD_IN = 60;

/**
 * All erasers in order. Steps are blanked before their turns are ended. Titles come last, since they are cut from
 * messages that the others find.
 */
export function listErasers({ data }: Actor): Eraser[] {
  const first = [
    memoryEraser,
    messageEraser,
    stepEraser,
    outboxEraser,
    changeEraser,
    turnEraser,
    configEraser,
  ];
  const last = [approvalEraser, summaryEraser, titleEraser];
  const declared = data.flatMap(({ tables = [], erasers = [] }) => [
    ...tables.flatMap(({ erase }): Eraser[] => (erase === "no-text" ? [] : [erase])),
    ...erasers,
  ]);
  const others = [...new Set(declared).difference(new Set([...first, ...last]))];
  return [...first, ...STAGES.flatMap((stage) => others.filter((each) => each.stage === stage)), ...last];
}

/** Looks through the account for the targets' phrases, in slices. For a memory or a conversation it reads nothing. */
export async function searchAccount(actor: Actor, targets: readonly EraseTarget[]): Promise<Shortlist> {
  const phrases = listTargetPhrases(actor.db, targets);
  const sources = phrases.length > 0 ? listErasers(actor).flatMap(({ sources = [] }) => sources) : [];
  return makeShortlist(actor.db, sources, createPhraseMatcher(phrases, { within: true }));
}

/** Finds all that forgetting something would erase, in every table. For a phrase, call `searchAccount` first. */
export function planErasure(actor: Actor, targets: readonly EraseTarget[], options: Options = {}): ErasePlan {
  const { db } = actor;
  const unanswered = openRuns(db).flatMap((run) => readQuestions(db, run));
  const eraseSet = findEraseSet(db, targets, { ...options, unanswered });
  const retries = [...eraseSet.replies].flatMap((run) => listRetries(actor, run));
  const answering = [...eraseSet.replies].flatMap((run) => otherAnswers(actor, run, eraseSet));
  for (const { id } of answering) eraseSet.replies.add(id);
  const replies = [...retries, ...answering].flatMap(({ reply }) => reply ?? []);
  const questions = answering.flatMap(({ question }) => question ?? []);
  for (const seq of [...(options.alsoMessages ?? []), ...replies, ...questions]) {
    eraseSet.messages.add(seq);
    eraseSet.affected.add(readMessage(db, seq).conversation);
  }

  const found: ErasedItem[] = [];
  const matches: Match[] = [];
  for (const eraser of listErasers(actor)) {
    for (const { item, erase } of [...eraser.find(actor, eraseSet, found)]) {
      if (item) found.push({ ...item, text: item.text.slice(0, SHOWN_LENGTH) });
      matches.push(item ? { item: { ...item, text: excerpt(item, eraseSet) }, erase } : { erase });
    }
  }
  return {
    items: matches.flatMap(({ item }) => item ?? []),
    erase: (spared = []) =>
      db.transaction(() => {
        for (const { item, erase } of matches) if (!item || !spared.includes(item)) erase();
        // Also if nothing was found: a message that was discarded leaves its words in an index until then.
        scheduleScrubbing(actor);
        actor.emit("maintenance");
      }),
  };
}

/**
 * The other turns that answered an erased message: those before and after an edit and, if the user deleted the message,
 * those that resumed after an approval.
 */
function otherAnswers({ db }: Actor, id: string, { messages, repeats }: EraseSet): Run[] {
  const run = findRun(db, id);
  if (!run || !readQuestions(db, run).some(({ seq }) => messages.has(seq))) return [];
  const resumed = (from: string): Run[] =>
    readPassedTo(db, from)
      .filter(({ conversation }) => conversation === run.conversation)
      .flatMap((later) => [later, ...resumed(later.id)]);
  const { slot, replaces = [] } = run.setup ?? {};
  const edited = slot ? [id, ...replaces].flatMap((each) => findRun(db, each) ?? []) : [];
  return [...edited, ...(repeats ? resumed(id) : [])];
}

/** Of a long text, the part that shows why it goes. A file's path is never cut short. */
function excerpt({ kind, text }: ErasedItem, { phrases }: EraseSet): string {
  if (text.length <= SHOWN_LENGTH || kind === "file") return text;
  const start = Math.max(0, (phrases?.spansIn(text)[0]?.[0] ?? 0) - LEAD_IN);
  return `${start > 0 ? "…" : ""}${text.slice(start, start + SHOWN_LENGTH).toWellFormed()}`;
}

/**
 * Forgets at a turn's request. That turn has the words in its question and its window, and the model would repeat
 * them, so it goes too: it ends here, with `report` as its whole reply.
 */
export function eraseFromTurn(
  actor: Actor,
  targets: readonly EraseTarget[],
  { id, question }: StartedRun,
  report: string,
  options: Options,
): void {
  actor.db.transaction(() => {
    actor.turns.get(id)?.discardText();
    dropSteps(actor.db, id);
    endTurn(actor, requireRun(actor.db, id), { status: "completed", reason: report });
    const alsoMessages = [question, ...(options.alsoMessages ?? [])];
    planErasure(actor, targets, { ...options, alsoMessages }).erase();
  });
}
