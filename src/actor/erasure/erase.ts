import { huntedPhrases, type Reach, type ReachOptions, reachOf, type Target } from "../../cortex/erase/erase-set.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { matcher } from "../../cortex/erase/phrase.ts";
import { makeShortlist, type Shortlist } from "../../cortex/erase/shortlist.ts";
import type { Actor } from "../interfaces/actor.ts";
import { retriesOf } from "../turn/answer-again.ts";
import { approvalForgetter } from "../approvals/approvals.ts";
import { changeForgetter } from "../approvals/changes.ts";
import { configForgetter } from "./config-eraser.ts";
import { titleForgetter, summaryForgetter } from "./conversation-erasers.ts";
import { endTurn } from "../turn/end-turn.ts";
import { questionsOf } from "../runs/batching.ts";
import { outboxForgetter } from "../outbox/outbox.ts";
import { findRun, openRuns, type Run, readPassedTo, requireRun, type StartedRun } from "../runs/runs.ts";
import { planScrubbing } from "./scrubbing.ts";
import { dropSteps } from "../runs/steps.ts";
import { stepForgetter } from "./step-eraser.ts";
import type { Item, Trace, Forgetter } from "../interfaces/eraser.ts";
import { memoryForgetter, messageForgetter } from "./cortex-erasers.ts";
import { turnForgetter } from "./turn-eraser.ts";




export interface Forgetting {
  items: Item[];
  /** Erases all of it but `spared` in one transaction. Call it before anything is awaited. */
  erase(spared?: readonly Item[]): void;
}

interface Options extends Pick<ReachOptions, "shortlist" | "within"> {
  /** The messages that asked for it. */
  alsoMessages?: readonly number[];
}

const STAGES = [undefined, "copies", "indexes", "last"] as const;
const SHOWN_LENGTH = 200;
/** How much of a long text is shown ahead of the phrase. */
const LEAD_IN = 60;




/** Steps are blanked before turns end on them, and titles come last because they are cut from what the rest find. */
export function listErasers({ data }: Actor): Forgetter[] {
  const first = [
    memoryForgetter,
    messageForgetter,
    stepForgetter,
    outboxForgetter,
    changeForgetter,
    turnForgetter,
    configForgetter,
    ];
  const last = [
    approvalForgetter,
    summaryForgetter,
    titleForgetter,
  ];
  const declared = data.flatMap(({ tables = [], erasers = [] }) => [
    ...tables.flatMap(({ erase }): Forgetter[] => (erase === "no-text" ? [] : [erase])),
    ...erasers,
  ]);
  const others = [...new Set(declared).difference(new Set([...first, ...last]))];
  return [...first, ...STAGES.flatMap((stage) => others.filter((each) => each.stage === stage)), ...last];
}

/** Looks through the account for the targets' phrases, in slices. For a memory or a conversation it reads nothing. */
export async function searchAccount(actor: Actor, targets: readonly Target[]): Promise<Shortlist> {
  const phrases = huntedPhrases(actor.db, targets);
  const sources = phrases.length > 0 ? listErasers(actor).flatMap(({ sources = [] }) => sources) : [];
  return makeShortlist(actor.db, sources, matcher(phrases, { within: true }));
}

/** Finds all that forgetting something would erase, in every table. For a phrase, call `searchAccount` first. */
export function planForgetting(actor: Actor, targets: readonly Target[], options: Options = {}): Forgetting {
  const { db } = actor;
  const unanswered = openRuns(db).flatMap((run) => questionsOf(db, run));
  const reach = reachOf(db, targets, { ...options, unanswered });
  const retries = [...reach.replies].flatMap((run) => retriesOf(actor, run));
  const answering = [...reach.replies].flatMap((run) => otherAnswers(actor, run, reach));
  for (const { id } of answering) reach.replies.add(id);
  const replies = [...retries, ...answering].flatMap(({ reply }) => reply ?? []);
  const questions = answering.flatMap(({ question }) => question ?? []);
  for (const seq of [...(options.alsoMessages ?? []), ...replies, ...questions]) {
    reach.messages.add(seq);
    reach.affected.add(readMessage(db, seq).conversation);
  }

  const found: Item[] = [];
  const traces: Trace[] = [];
  for (const forgetter of listErasers(actor)) {
    for (const { item, erase } of [...forgetter.find(actor, reach, found)]) {
      if (item) found.push({ ...item, text: item.text.slice(0, SHOWN_LENGTH) });
      traces.push(item ? { item: { ...item, text: excerpt(item, reach) }, erase } : { erase });
    }
  }
  return {
    items: traces.flatMap(({ item }) => item ?? []),
    erase: (spared = []) =>
      db.transaction(() => {
        for (const { item, erase } of traces) if (!item || !spared.includes(item)) erase();
        // Also if nothing was found: a message that was discarded leaves its words in an index until then.
        planScrubbing(actor);
        actor.emit("maintenance");
      }),
  };
}

/**
 * The turns that have answered a run's message, if that goes, and that its reply's id does not lead to: those on either
 * side of an edit, and for a message that was taken back those that went on after an approval.
 */
function otherAnswers({ db }: Actor, id: string, { messages, repeats }: Reach): Run[] {
  const run = findRun(db, id);
  if (!run || !questionsOf(db, run).some(({ seq }) => messages.has(seq))) return [];
  const resumed = (from: string): Run[] =>
    readPassedTo(db, from)
      .filter(({ conversation }) => conversation === run.conversation)
      .flatMap((later) => [later, ...resumed(later.id)]);
  const { slot, replaces = [] } = run.setup ?? {};
  const edited = slot ? [id, ...replaces].flatMap((each) => findRun(db, each) ?? []) : [];
  return [...edited, ...(repeats ? resumed(id) : [])];
}

/** Of a long text, the part that shows why it goes. A file's path is never cut short. */
function excerpt({ kind, text }: Item, { phrases }: Reach): string {
  if (text.length <= SHOWN_LENGTH || kind === "file") return text;
  const start = Math.max(0, (phrases?.spansIn(text)[0]?.[0] ?? 0) - LEAD_IN);
  return `${start > 0 ? "…" : ""}${text.slice(start, start + SHOWN_LENGTH).toWellFormed()}`;
}

/**
 * Forgets at a turn's request. That turn has the words in its question and its window, and the model would repeat
 * them, so it goes too: it ends here, with `report` as its whole reply.
 */
export function forgetFromTurn(
  actor: Actor,
  targets: readonly Target[],
  { id, question }: StartedRun,
  report: string,
  options: Options,
): void {
  actor.db.transaction(() => {
    actor.turns.get(id)?.discardText();
    dropSteps(actor.db, id);
    endTurn(actor, requireRun(actor.db, id), { status: "completed", reason: report });
    const alsoMessages = [question, ...(options.alsoMessages ?? [])];
    planForgetting(actor, targets, { ...options, alsoMessages }).erase();
  });
}

