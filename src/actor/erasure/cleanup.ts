// Takes the conversation that some background work was done in out of storage. What it reported elsewhere stays.
import { and, eq, inArray, lt, sql } from "drizzle-orm";
import { dropMessages, positionsIn, readMessage } from "../../cortex/messages/messages.ts";
import { sqlList } from "../../platform/db/database.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { approvals } from "../approvals/tables.ts";
import { listChildConversations, markDeleted } from "../conversations/conversations.ts";
import { conversations, summaries } from "../conversations/tables.ts";
import type { Actor } from "../interfaces/actor.ts";
import { turnLane } from "../runs/batching.ts";
import { dropSteps } from "../runs/steps.ts";
import { runs } from "../runs/tables.ts";

/** It waits behind the conversation's turns, since one that was only just stopped still reads its rows. */
export function discardConversation({ agenda }: Actor, key: number): void {
  agenda.enqueue({ lane: turnLane(key), job: discardJob.name, ref: String(key) });
}

export function discardHelpers(actor: Actor, run: string): void {
  for (const helper of listHelperConversations(actor, run)) discardConversation(actor, helper);
}

export const discardJob: Job<Actor> = {
  name: "discard",
  run(actor, ref) {
    const { db } = actor;
    const key = Number(ref);
    const turns = new Set(positionsIn(db, key).flatMap((seq) => readMessage(db, seq).run ?? []));
    db.transaction(() => {
      for (const run of turns) {
        dropSteps(db, run);
        discardHelpers(actor, run);
      }
      db.delete(runs)
        .where(inArray(runs.id, sqlList(turns)))
        .run();
      db.delete(approvals).where(eq(approvals.conversation, key)).run();
      db.delete(summaries).where(eq(summaries.conversation, key)).run();
      dropMessages(db, key);
      markDeleted(db, key);
      if (positionsIn(db, key).length > 0) return;
      // SQLite would give the last key out again.
      const isNotLast = lt(conversations.key, sql`(SELECT max(key) FROM ${conversations})`);
      db.delete(conversations)
        .where(and(eq(conversations.key, key), isNotLast))
        .run();
    });
  },
};

function listHelperConversations({ db, runKinds }: Actor, run: string): number[] {
  return runKinds
    .flatMap(({ name }) => listChildConversations(db, name, run))
    .filter(({ setup }) => setup?.parent === run)
    .map(({ key }) => key);
}
