import { desc, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import type { Merger } from "../../actor/index.ts";
import { DAY } from "../../cortex/index.ts";
import { type Database, shortId, UserError } from "../../platform/index.ts";
import { type Opportunity, opportunities } from "./tables.ts";

type Noted = Pick<typeof opportunities.$inferInsert, "task" | "value" | "goal" | "message" | "untrusted">;

const MAX_QUEUED = 20;
const STALE_MS = 14 * DAY;
const SETTLED_KEPT = 50;

export const Task = z.string().trim().min(1).max(2000);
export const Value = z.int().min(1).max(5).default(3);

/** Newest first. */
export function listOpportunities(db: Database): Opportunity[] {
  return db.select().from(opportunities).orderBy(desc(opportunities.at)).all();
}

export function listByStatus(db: Database, status: Opportunity["status"]): Opportunity[] {
  return listOpportunities(db).filter((each) => each.status === status);
}

/** Those that have left the queue, newest first. */
export function listSettled(db: Database): Opportunity[] {
  return listOpportunities(db).filter((each) => !isOpen(each));
}

/** The one that is running, then the rest: the most valuable first, and among equals the one that has waited longest. */
export function openQueue(db: Database): Opportunity[] {
  const queued = listByStatus(db, "queued").sort((a, b) => b.value - a.value || a.at - b.at);
  return [...listByStatus(db, "running"), ...queued];
}

export function isOpen({ status }: Opportunity): boolean {
  return status === "queued" || status === "running";
}

export function isStale({ at }: Opportunity, now: number): boolean {
  return now - at > STALE_MS;
}

/** The same words as an earlier one, whatever became of that. */
export function findSame(db: Database, task: string): Opportunity | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  return listOpportunities(db).find((each) => plain(each.task) === plain(task));
}

export function isFull(db: Database): boolean {
  return listByStatus(db, "queued").length >= MAX_QUEUED;
}

export function addOpportunity(db: Database, noted: Noted): Opportunity {
  if (isFull(db))
    throw new UserError("conflict", `${MAX_QUEUED} opportunities are waiting already. Dismiss one first.`);
  dropOpportunities(db, listSettled(db).slice(SETTLED_KEPT));
  return db
    .insert(opportunities)
    .values({ ...noted, id: shortId("o"), status: "queued", at: Date.now() })
    .returning()
    .get();
}

export function setStatus(db: Database, { id }: Opportunity, status: Opportunity["status"]): void {
  db.update(opportunities).set({ status }).where(eq(opportunities.id, id)).run();
}

export function dropOpportunities(db: Database, dropped: readonly Opportunity[]): void {
  const ids = dropped.map(({ id }) => id);
  db.delete(opportunities).where(inArray(opportunities.id, ids)).run();
}

/** The queue follows an account that is linked to another. A run that was cut short is queued again. */
export const opportunityMerger: Merger<{ key: 1; all: Opportunity[] }> = {
  name: "opportunities",
  export: ({ db }, after) => (after ? [] : [{ key: 1, all: listOpportunities(db) }]),
  import({ db }, { all }, move) {
    for (const each of all.filter(({ task }) => !findSame(db, task))) {
      const message = each.message && move.findNewKey("message", each.message);
      db.insert(opportunities)
        .values({ ...each, message, status: isOpen(each) ? "queued" : each.status })
        .run();
    }
  },
};
