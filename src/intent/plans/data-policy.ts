// Plans in forgetting, export and import.
import { eq } from "drizzle-orm";
import {
  type Actor,
  conversations,
  type DataPolicy,
  discardConversation,
  type Eraser,
  findRun,
  interruptTurn,
  markDeleted,
  openRuns,
  planErasure,
  portable,
  readConversation,
} from "../../actor/index.ts";
import { stringsIn } from "../../agent/index.ts";
import {
  commitChange,
  contentsAbout,
  dropPayloadsBefore,
  journal,
  recordsAfter,
} from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";
import { stopWork } from "../executor/run-control.ts";
import { listPlanTurns, PLAN_CHANNEL, parseNodeAddress } from "../executor/turns.ts";
import type { PlanDocument } from "./document/document.ts";
import { Audit } from "./envelope.ts";
import { planMerger } from "./merger.ts";
import { DRAFT, type Plan, readNodes } from "./store.ts";
import { planNodes, plans } from "./tables.ts";

/** A plan's text is signed, so it cannot be edited: the whole plan is erased. */
export const planEraser: Eraser = {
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
          // A plan that no message asked for only reports to the conversation, and so outlives it, as a schedule does.
          (plan.source !== null && deleted.has(plan.origin)) ||
          messages.has(plan.source ?? 0) ||
          (deleted.size === 0 && readPlanTexts(db, plan).some(touches)),
      );
    // One match erases them all, since each erasure looks through every table.
    const matches = doomed.map(({ id, request }, n) => ({
      item: { kind: "plan", id, text: request.prose },
      erase: () => (n === 0 ? erasePlans(actor, doomed) : undefined),
    }));
    return memories.size + histories.size > 0 ? [...matches, { erase: () => restartDrafts(actor) }] : matches;
  },
};

export const planData: DataPolicy = {
  tables: [
    portable(plans, {
      erase: planEraser,
      merge: planMerger,
      adapt: (plan) => ({ ...plan, imported: true }),
      references: [
        { from: plans.origin, to: conversations.key },
        ...[plans.document, plans.accepted, plans.amendment].map((from) => ({ from, to: journal.seq })),
      ],
    }),
    portable(planNodes, {
      erase: planEraser,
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
    dropPayloadsBefore(db, commitChange(db, id, { kind: "erase", content: {} }));
  }
  const keys = doomed.flatMap(({ id }) => listPlanTurns(db, id)).map(({ key }) => key);
  const targets = keys.map((conversation) => ({ conversation, keepMemories: true }));
  planErasure(actor, targets).erase();
  for (const key of keys) {
    markDeleted(db, key);
    discardConversation(actor, key);
  }
}

/** A draft holds the memories that it has read where no eraser can look, and would put them in the journal. */
function restartDrafts(actor: Actor): void {
  for (const run of openRuns(actor.db)) {
    const conversation = readConversation(actor.db, run.conversation);
    if (conversation.channel === PLAN_CHANNEL && parseNodeAddress(conversation).node === DRAFT)
      interruptTurn(actor, run.id);
  }
}

function readPlanTexts(db: Database, { id, request, questions, note }: Plan): string[] {
  const documents = contentsAbout<{ document?: PlanDocument }>(db, id, "envelope").map(
    ({ document }) => document,
  );
  const outputs = [...readNodes(db, id).values()].map(({ output, links }) => [output, links]);
  return stringsIn([request, questions, note, documents, outputs]);
}
