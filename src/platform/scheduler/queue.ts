import { and, asc, eq, gt, lte, sql } from "drizzle-orm";
import { type Database, eqParam, param, params, prepared } from "../db/database.ts";
import { agenda } from "./tables.ts";

export type AgendaEntry = typeof agenda.$inferSelect;

export interface AgendaWork {
  /** Entries of one lane run one at a time, in order. Lanes run side by side. */
  lane: string;
  job: string;
  /** Tells the job what to work on. */
  ref: string;
}

const LANE = param("lane");
const NOW = param("now");
const IN_LANE = eq(agenda.lane, LANE);
const HAS_ID = eqParam(agenda.id, "id");
const UNCHANGED = and(HAS_ID, IN_LANE, eqParam(agenda.ref, "ref"), eqParam(agenda.due, "due"));
const NEXT_ID = sql`1 + max(
  coalesce((SELECT max(id) FROM ${agenda} WHERE lane = ${LANE}), 0),
  coalesce((SELECT max(id) FROM ${agenda} WHERE due = ${param("due")}), 0))`;

const insert = prepared((db) =>
  db.insert(agenda).values({ id: NEXT_ID, lane: LANE, ...params("job", "ref", "due") }),
);
const head = prepared((db) => db.select().from(agenda).where(IN_LANE).orderBy(asc(agenda.id)).limit(1));
const refs = prepared((db) =>
  db.select({ ref: agenda.ref }).from(agenda).where(IN_LANE).orderBy(asc(agenda.id)),
);
const due = prepared((db) =>
  db.select().from(agenda).where(lte(agenda.due, NOW)).orderBy(agenda.due, agenda.id),
);
const upcoming = prepared((db) =>
  db.select({ due: agenda.due }).from(agenda).where(gt(agenda.due, NOW)).orderBy(agenda.due).limit(1),
);
const removeUnchanged = prepared((db) => db.delete(agenda).where(UNCHANGED));
const removeLane = prepared((db) => db.delete(agenda).where(IN_LANE));
const makeDue = prepared((db) => db.update(agenda).set({ due: NOW }).where(and(IN_LANE, HAS_ID)));

export function isLaneEmpty(db: Database, lane: string): boolean {
  return head(db).get({ lane }) === undefined;
}

/** The `ref` of each entry in a lane, in order. */
export function refsInLane(db: Database, lane: string): string[] {
  return refs(db)
    .all({ lane })
    .map(({ ref }) => ref);
}

export function addToLane(db: Database, work: AgendaWork): void {
  insert(db).run({ ...work, due: isLaneEmpty(db, work.lane) ? Date.now() : null });
}

export function replaceLane(db: Database, work: AgendaWork, at: number): void {
  clearLane(db, work.lane);
  insert(db).run({ ...work, due: at });
}

export function clearLane(db: Database, lane: string): void {
  removeLane(db).run({ lane });
}

export function clearAllLanes(db: Database): void {
  db.delete(agenda).run();
}

export function dueEntries(db: Database, now: number): AgendaEntry[] {
  return due(db).all({ now });
}

export function nextDue(db: Database, now: number): number | null {
  return upcoming(db).get({ now })?.due ?? null;
}

/** Removes an entry and makes the next in its lane due. One that was replaced while it ran stays. */
export function completeEntry(db: Database, entry: AgendaEntry): void {
  removeUnchanged(db).run(entry);
  const next = head(db).get({ lane: entry.lane });
  if (next?.due === null) makeDue(db).run({ ...next, now: Date.now() });
}

export function postponeEntry(db: Database, entry: AgendaEntry, until: number): void {
  db.update(agenda)
    .set({ due: until, failures: entry.failures + 1 })
    .where(UNCHANGED)
    .run(entry);
}

export function failingEntries(db: Database): AgendaEntry[] {
  return db.select().from(agenda).where(gt(agenda.failures, 0)).all();
}
