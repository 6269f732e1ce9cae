import type { Table } from "drizzle-orm";
import { textsOf } from "../agent/transcript.ts";
import { entriesOf } from "../agent/window.ts";
import { eraseHistory, eraseMemory } from "../cortex/erase.ts";
import { type Reach, reachOf, type Target } from "../cortex/forgetting.ts";
import { storedMemory } from "../cortex/journal/projection.ts";
import { eraseMessage, readMessage } from "../cortex/messages.ts";
import { scrubIndexes } from "../cortex/search/keyword-index.ts";
import { frameWords, heads, messages, payloads } from "../cortex/tables.ts";
import type { Actor } from "./actor.ts";
import { approvalForgetter } from "./approvals.ts";
import { changeForgetter } from "./changes/store.ts";
import { configForgetter } from "./config-forgetter.ts";
import { titleForgetter } from "./conversations.ts";
import { endTurn, interruptTurn } from "./ending.ts";
import type { LiveTurn } from "./live-turn.ts";
import { outboxForgetter } from "./outbox.ts";
import { openRuns, requireRun, type StartedRun } from "./runs.ts";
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
}

export interface Trace {
  item?: Item;
  erase(): void;
}

/** How some tables take part in forgetting. Every table that holds anyone's words has one, and a test checks that. */
export interface Forgetter {
  tables: readonly Table[];
  /** Must change nothing, since a preview calls it too. `found` is what the forgetters before it found. */
  find(actor: Actor, reach: Reach, found: readonly Item[]): Iterable<Trace>;
}

export interface Forgetting {
  items: Item[];
  /** Erases all of it in one transaction. Call it before anything is awaited. */
  erase(): void;
}

const SHOWN_LENGTH = 200;
const CUT_SHORT = { status: "stopped", reason: "Stopped, because its message was forgotten." } as const;

const memoryForgetter: Forgetter = {
  tables: [payloads, heads, frameWords],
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
  find: ({ db }, reach) =>
    reach.messages
      .values()
      .map((seq) => readMessage(db, seq))
      .filter(({ text }) => text !== "")
      .map(({ seq, id, run, text, untrusted }) => ({
        item: { kind: "message", id, run, untrusted, text: text.slice(0, SHOWN_LENGTH) },
        erase: () => eraseMessage(db, seq),
      })),
};

/** A turn whose question is forgotten stops. One that has only seen the words starts again without them. */
const turnForgetter: Forgetter = {
  tables: [runs],
  *find(actor, { touches }, found) {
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
          item: { kind: "message", id: waiting.id, text: waiting.text.slice(0, SHOWN_LENGTH) },
          erase: stop,
        };
      } else if (orphaned.has(id)) {
        yield { erase: stop };
      } else if (turn && textsSeenBy(turn).some(touches)) {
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

/** Finds all that forgetting something would erase, in every table. */
export function planForgetting(actor: Actor, targets: readonly Target[], alsoMessage?: number): Forgetting {
  const reach = reachOf(actor.db, targets);
  if (alsoMessage) reach.messages.add(alsoMessage);
  const items: Item[] = [];
  const traces: Trace[] = [];
  for (const forgetter of forgettersOf(actor)) {
    for (const trace of [...forgetter.find(actor, reach, items)]) {
      traces.push(trace);
      if (trace.item)
        items.push({ ...trace.item, text: trace.item.text.slice(0, SHOWN_LENGTH).toWellFormed() });
    }
  }
  return {
    items,
    erase: () =>
      actor.db.transaction(() => {
        for (const trace of traces) trace.erase();
        // Also if nothing was found: a message that was discarded leaves its words in an index until then.
        scrubIndexes(actor.db);
        actor.planUpkeep();
      }),
  };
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
): void {
  actor.db.transaction(() => {
    actor.turns.get(id)?.discardText();
    dropSteps(actor.db, id);
    endTurn(actor, requireRun(actor.db, id), { status: "completed", reason: report });
    planForgetting(actor, targets, question).erase();
  });
}

function textsSeenBy({ window, steps, progress }: LiveTurn): string[] {
  const entries = window ? [...entriesOf(window, []), ...steps] : steps;
  return [window?.system ?? "", progress.text, ...entries.flatMap(textsOf)];
}
