// Plans in forgetting, export and import.
import { eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { markDeleted, readConversation } from "../../actor/conversations/conversations.ts";
import { discardConversation } from "../../actor/erasure/cleanup.ts";
import { interruptTurn } from "../../actor/turn/end-turn.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import { planForgetting } from "../../actor/erasure/erase.ts";
import { carried, type DataPolicy } from "../../actor/interfaces/table-policy.ts";
import { findRun, openRuns } from "../../actor/runs/runs.ts";
import { conversations } from "../../actor/conversations/tables.ts";
import { stringsIn } from "../../agent/transcript.ts";
import type { Database } from "../../platform/db/database.ts";
import { contentsAbout, dropPayloadsBefore, recordsAfter } from "../../cortex/journal/entries.ts";
import { commit } from "../../cortex/journal/projection.ts";
import { journal } from "../../cortex/tables.ts";
import { stopWork } from "../executor/course.ts";
import { PLAN_CHANNEL, placeOf, turnsOf } from "../executor/turns.ts";
import type { PlanDocument } from "./document.ts";
import { Audit } from "./envelope.ts";
import { DRAFT, nodesOf, type Plan } from "./store.ts";
import { planNodes, plans } from "./tables.ts";
import { planMover } from "./mover.ts";

/** Its envelopes sign its words, so a plan goes whole or not at all. */
export const planForgetter: Forgetter = {
  find(actor, { touches, messages, conversations: deleted, memories, histories }, found) {
    const { db } = actor;
    const reached = new Set(
      found
        .flatMap(({ run }) => (run && findRun(db, run)) || [])
        .map(({ conversation }) => readConversation(db, conversation))
        .filter(({ channel }) => channel === PLAN_CHANNEL)
        .map(({ room }) => room),
    );
    const doomed = db
      .select()
      .from(plans)
      .all()
      .filter(
        (plan) =>
          reached.has(plan.id) ||
          // One that no message asked for only reports there, as a schedule does.
          (plan.source !== null && deleted.has(plan.origin)) ||
          messages.has(plan.source ?? 0) ||
          (deleted.size === 0 && wordsOf(db, plan).some(touches)),
      );
    // One trace erases them all, since each erasure looks through every table.
    const traces = doomed.map(({ id, request }, n) => ({
      item: { kind: "plan", id, text: request.prose },
      erase: () => (n === 0 ? erasePlans(actor, doomed) : undefined),
    }));
    return memories.size + histories.size > 0 ? [...traces, { erase: () => restartDrafts(actor) }] : traces;
  },
};

export const planData: DataPolicy = {
  tables: [
    carried(plans, { erase: planForgetter, merge: planMover,
      adapt: (plan) => ({ ...plan, imported: true }),
      references: [
        { from: plans.origin, to: conversations.key },
        ...[plans.document, plans.accepted, plans.amendment].map((from) => ({ from, to: journal.seq })),
      ],
    }),
    carried(planNodes, { erase: planForgetter,
      adapt: (row) =>
        ["done", "skipped", "failed"].includes(row.state) ? row : { ...row, state: "stopped" as const },
    }),
  ],
  onImport({ db }) {
    if (!db.select().from(plans).limit(1).get()) return;
    const audit = new Audit();
    for (const { entry, payload } of recordsAfter(db, 0)) if (payload) audit.add(entry, payload.body);
  },
};

export function erasePlans(actor: Actor, doomed: readonly Plan[]): void {
  const { db } = actor;
  for (const { id } of doomed) {
    db.delete(plans).where(eq(plans.id, id)).run();
    db.delete(planNodes).where(eq(planNodes.plan, id)).run();
    stopWork(actor, id);
    dropPayloadsBefore(db, commit(db, id, { kind: "erase", content: {} }));
  }
  const keys = doomed.flatMap(({ id }) => turnsOf(db, id)).map(({ key }) => key);
  planForgetting(
    actor,
    keys.map((conversation) => ({ conversation, keepMemories: true })),
  ).erase();
  for (const key of keys) {
    markDeleted(db, key);
    discardConversation(actor, key);
  }
}

/** A draft holds the memories that it has read where no forgetter can look, and would put them in the journal. */
function restartDrafts(actor: Actor): void {
  for (const run of openRuns(actor.db)) {
    const conversation = readConversation(actor.db, run.conversation);
    if (conversation.channel === PLAN_CHANNEL && placeOf(conversation).node === DRAFT)
      interruptTurn(actor, run.id);
  }
}

function wordsOf(db: Database, { id, request, questions, note }: Plan): string[] {
  const documents = contentsAbout<{ document?: PlanDocument }>(db, id, "envelope").map(
    ({ document }) => document,
  );
  const outputs = [...nodesOf(db, id).values()].map(({ output, links }) => [output, links]);
  return stringsIn([request, questions, note, documents, outputs]);
}
