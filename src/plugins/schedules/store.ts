// The rows of schedules, and their places on the agenda.
import { and, count, desc, eq, isNotNull, sql } from "drizzle-orm";
import { type Actor, dropJob, isJobPaused, type RoomMove, roomScope } from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import { schedules } from "./tables.ts";

export type Schedule = typeof schedules.$inferSelect;

export type Unsaved = Omit<Schedule, "endedAt" | "held"> & { held?: boolean };

/** Whose schedules someone may see: all of them, or those of one room. */
export type ScheduleScope = Scope | "all";

export const FIRE_JOB = "schedule";
/** Starts the id of one that the configuration holds. */
export const DECLARED = "schedule:";

export function isDeclared({ id }: Pick<Schedule, "id">): boolean {
  return id.startsWith(DECLARED);
}

export function getScheduleState(actor: Actor, { id, next }: Schedule): "active" | "paused" | "finished" {
  return next === null ? "finished" : isJobPaused(actor, id) ? "paused" : "active";
}

export function findSchedule(db: Database, id: string): Schedule | undefined {
  return db.select().from(schedules).where(eq(schedules.id, id)).get();
}

/** By its id, or by its name in the configuration. */
export function requireSchedule(db: Database, id: string, reach: ScheduleScope = "all"): Schedule {
  const schedule = findSchedule(db, id) ?? findSchedule(db, DECLARED + id);
  if (schedule && (reach === "all" || schedule.scope === reach)) return schedule;
  throw new UserError("not_found", `There is no schedule "${id}".`);
}

/** Soonest first, and the finished ones last. */
export function listSchedules(db: Database, reach: ScheduleScope = "all"): Schedule[] {
  return db.select().from(schedules).where(within(reach)).orderBy(sql`${schedules.next} NULLS LAST`).all();
}

export function countUnfinished(db: Database, reach: ScheduleScope): number {
  const unfinished = and(isNotNull(schedules.next), within(reach));
  return db.select({ all: count() }).from(schedules).where(unfinished).get()?.all ?? 0;
}

export function countSetBy(db: Database, guest: string): number {
  const theirs = and(isNotNull(schedules.next), sql`${schedules.setup} ->> 'guest' = ${guest}`);
  return db.select({ all: count() }).from(schedules).where(theirs).get()?.all ?? 0;
}

/** A page of them, the latest first. */
export function finishedIds(db: Database, page: { skip: number; limit: number }): string[] {
  return db
    .select({ id: schedules.id })
    .from(schedules)
    .where(isNotNull(schedules.endedAt))
    .orderBy(desc(schedules.endedAt))
    .limit(page.limit)
    .offset(page.skip)
    .all()
    .map(({ id }) => id);
}

export function saveSchedule(actor: Actor, changed: Unsaved): Schedule {
  const schedule = {
    held: false,
    ...changed,
    endedAt: changed.next === null && !isDeclared(changed) ? Date.now() : null,
  };
  const { id: _, ...set } = schedule;
  actor.db.insert(schedules).values(schedule).onConflictDoUpdate({ target: schedules.id, set }).run();
  arm(actor, schedule);
  return schedule;
}

/** A schedule has one lane with one entry, so no number of calls can double it. */
export function arm(actor: Actor, { id, next }: Pick<Schedule, "id" | "next">): void {
  const lane = `${FIRE_JOB}/${id}`;
  if (next === null || isJobPaused(actor, id)) actor.agenda.cancel(lane);
  else actor.agenda.schedule({ lane, job: FIRE_JOB, ref: id }, next);
}

export function removeSchedule(actor: Actor, id: string): void {
  actor.db.transaction(() => {
    actor.db.delete(schedules).where(eq(schedules.id, id)).run();
    arm(actor, { id, next: null });
    dropJob(actor, id);
  });
}

export function moveRoomSchedules({ db }: Actor, { from, to }: RoomMove): void {
  db.update(schedules)
    .set({ scope: roomScope(to) })
    .where(eq(schedules.scope, roomScope(from)))
    .run();
}

function within(reach: ScheduleScope): ReturnType<typeof and> {
  return reach === "all" ? undefined : eq(schedules.scope, reach);
}
