import type { Table } from "drizzle-orm";
import { textsOf } from "../agent/transcript.ts";
import { entriesOf } from "../agent/window.ts";
import { eraseHistory, eraseMemory } from "../cortex/erase.ts";
import {
  huntedPhrases,
  memorySource,
  messageSource,
  type Reach,
  type ReachOptions,
  reachOf,
  type Target,
} from "../cortex/forgetting.ts";
import { storedMemory } from "../cortex/journal/projection.ts";
import { eraseMessage, readMessage } from "../cortex/messages.ts";
import { matcher } from "../cortex/phrase.ts";
import { makeShortlist, type Shortlist, type TextSource } from "../cortex/shortlist.ts";
import { frameWords, heads, messages, payloads } from "../cortex/tables.ts";
import type { Actor } from "./actor.ts";
import { retriesOf } from "./answer-again.ts";
import { approvalForgetter } from "./approvals.ts";
import { changeForgetter } from "./changes/store.ts";
import { configForgetter } from "./config-forgetter.ts";
import { titleForgetter } from "./conversations.ts";
import { endTurn, interruptTurn } from "./ending.ts";
import { questionsOf } from "./gathering.ts";
import type { LiveTurn } from "./live-turn.ts";
import { outboxForgetter } from "./outbox.ts";
import { findRun, openRuns, type Run, readPassedTo, requireRun, type StartedRun } from "./runs.ts";
import { planScrubbing } from "./scrubbing.ts";
import { dropSteps, stepForgetter } from "./steps.ts";
import { summaryForgetter } from "./summaries.ts";
import { runs } from "./tables.ts";

/** Something that the user would recognise, and so is counted and shown in a preview. */
export interface Item {
  kind: string;
  id: string;
  text: string;
  /** The turn that it belongs to. */
  run?: string | null;
  /** Its text counts as from outside unless this is false. */
  untrusted?: boolean;
  /** For a file: in how many places it is cut. */
  cuts?: number;
  /** A document that cannot be cut, so that a text file would take its place. */
  replaced?: boolean;
}

export interface Trace {
  item?: Item;
  erase(): void;
}

/** How some tables take part in forgetting. Every table that holds anyone's words has one, and a test checks that. */
export interface Forgetter {
  tables: readonly Table[];
  /** Those of them that grow with the history. `find` reads these only through `reach.rowsOf` or an index. */
  sources?: readonly TextSource[];
  /** Must change nothing, since a preview calls it too. `found` is what the forgetters before it found. */
  find(actor: Actor, reach: Reach, found: readonly Item[]): Iterable<Trace>;
}

export interface Forgetting {
  items: Item[];
  /** Erases all of it but `spared` in one transaction. Call it before anything is awaited. */
  erase(spared?: readonly Item[]): void;
}

interface Options extends Pick<ReachOptions, "shortlist" | "within"> {
  /** The messages that asked for it. */
  alsoMessages?: readonly number[];
}

const SHOWN_LENGTH = 200;
/** How much of a long text is shown ahead of the phrase. */
const LEAD_IN = 60;
const CUT_SHORT = { status: "stopped", reason: "Stopped, because its message was forgotten." } as const;

const memoryForgetter: Forgetter = {
  tables: [payloads, heads, frameWords],
  sources: [memorySource],
  *find({ db }, { memories, histories }) {
    for (const id of memories) {
      yield {
        item: {
          kind: "memory",
          id,
          text: storedMemory(db, id)?.text ?? "",
          untrusted: storedMemory(db, id)?.version.untrusted === true,
        },
        erase: () => eraseMemory(db, id),
      };
    }
    for (const id of histories) {
      const text = `Earlier versions of: ${storedMemory(db, id)?.text}`;
      yield { item: { kind: "history", id, text }, erase: () => eraseHistory(db, id) };
    }
  },
};

const messageForgetter: Forgetter = {
  tables: [messages],
  sources: [messageSource],
  find: ({ db }, reach) =>
    reach.messages
      .values()
      .map((seq) => readMessage(db, seq))
      .filter(({ text }) => text !== "")
      .map(({ seq, id, run, text, untrusted }) => ({
        item: { kind: "message", id, run, untrusted, text },
        erase: () => eraseMessage(db, seq),
      })),
};

/** A turn whose question is forgotten stops. One that has only seen the words starts again without them. */
const turnForgetter: Forgetter = {
  tables: [runs],
  *find(actor, { touches, quotes, messages }, found) {
    const orphaned = new Set(found.map(({ run }) => run));
    for (const run of openRuns(actor.db)) {
      const { id, waiting } = run;
      const turn = actor.turns.get(id);
      const stop = (): void => {
        actor.turns.get(id)?.discardText();
        endTurn(actor, { ...run, waiting: waiting && { ...waiting, text: "" } }, CUT_SHORT);
      };
      if (waiting && [waiting.text, ...(waiting.attachments ?? [])].some(touches)) {
        yield {
          item: { kind: "message", id: waiting.id, text: waiting.text },
          erase: stop,
        };
      } else if (orphaned.has(id) || messages.has(run.question ?? 0)) {
        yield { erase: stop };
      } else if (turn && textsSeenBy(turn).some((text) => touches(text) || quotes(text))) {
        yield { erase: () => interruptTurn(actor, id) };
      }
    }
  },
};

/** Steps are blanked before turns end on them, and titles come last because they are cut from what the rest find. */
export function forgettersOf(actor: Actor): Forgetter[] {
  return [
    memoryForgetter,
    messageForgetter,
    stepForgetter,
    outboxForgetter,
    changeForgetter,
    turnForgetter,
    configForgetter,
    ...actor.forgetters,
    approvalForgetter,
    summaryForgetter,
    titleForgetter,
  ];
}

/** Looks through the account for the targets' phrases, in slices. For a memory or a conversation it reads nothing. */
export async function searchAccount(actor: Actor, targets: readonly Target[]): Promise<Shortlist> {
  const phrases = huntedPhrases(actor.db, targets);
  const sources = phrases.length > 0 ? forgettersOf(actor).flatMap(({ sources = [] }) => sources) : [];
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
  for (const forgetter of forgettersOf(actor)) {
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
        actor.planUpkeep();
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

function textsSeenBy({ window, steps, progress }: LiveTurn): string[] {
  const entries = window ? [...entriesOf(window, []), ...steps] : steps;
  return [window?.system ?? "", progress.text, ...entries.flatMap(textsOf)];
}
