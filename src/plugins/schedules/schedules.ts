// What can be done with a schedule, whether by tool, command or API.

import { z } from "zod";
import {
  type Actor,
  type Eraser,
  getAccountPlan,
  getTimeZone,
  guestLimits,
  isJobPaused,
  type Match,
  type RoomName,
  requireStorage,
  resetPermissions,
  roomScope,
  setJobPaused,
  stopJob,
} from "../../actor/index.ts";
import { formatCount } from "../../cortex/index.ts";
import { inlineCode, shortId, UserError } from "../../platform/index.ts";
import { fire } from "./firing.ts";
import {
  arm,
  countSetBy,
  countUnfinished,
  DECLARED,
  getScheduleState,
  isDeclared,
  listSchedules,
  removeSchedule,
  type Schedule,
  saveSchedule,
  type Unsaved,
} from "./store.ts";
import { computeTiming, nextAfter, type Timing, upcoming, type When } from "./when.ts";

export const ScheduleText = z.string().trim().min(1).max(4000);

type Draft = Pick<Schedule, "kind" | "text" | "untrusted" | "conversation" | "scope" | "setup">;

/** Guests can set these. */
const IN_A_ROOM = { most: 50, leastGapMs: 60_000 };

export function timingFor({ db }: Actor, when: When, now = Date.now()): Timing {
  return computeTiming(when, getTimeZone(db) ?? "UTC", now);
}

export function createSchedule(actor: Actor, draft: Draft, when: When, id = shortId("s")): Schedule {
  const timing = timingFor(actor, when);
  checkRoomRules(draft, timing);
  checkCount(actor, draft);
  requireStorage(actor);
  return actor.db.transaction(() => saveSchedule(actor, { ...draft, ...timing, id }));
}

/** A new time replaces the old one whole, and `at` is on the user's clock. A new zone alone moves a cron to that clock. */
export function changeSchedule(actor: Actor, old: Schedule, changes: Partial<Draft>, when: When): Schedule {
  requireUndeclared(old);
  const { at, every } = when;
  const timezone = when.timezone ?? (at && getTimeZone(actor.db)) ?? old.timezone;
  const cron = when.cron ?? (when.timezone && !at && !every ? (old.cron ?? undefined) : undefined);
  const timing = at || every || cron ? timingFor(actor, { at, every, cron, timezone }) : undefined;
  const changed = { ...old, ...changes, timezone, ...timing };
  if (timing) checkRoomRules(changed, timing);
  if (timing && old.next === null) checkCount(actor, changed);
  else if (changed.next !== null && changed.setup.guest !== old.setup.guest) checkGuestCount(actor, changed);
  return actor.db.transaction(() => replaceSchedule(actor, old, changed));
}

/** If the text has changed, the schedule loses its grants. */
export function replaceSchedule(actor: Actor, old: Schedule | undefined, changed: Unsaved): Schedule {
  if (old && old.text !== changed.text) resetPermissions(actor, old.id);
  return saveSchedule(actor, changed);
}

export function pauseSchedule(actor: Actor, schedule: Schedule): Schedule {
  requireUnfinished(schedule);
  setJobPaused(actor, schedule.id, true);
  arm(actor, schedule);
  return schedule;
}

/**
 * After a password reset, since any task could be an intruder's. A reminder only shows its text, and one that the owner
 * missed would be a loss, so those go on.
 */
export function pauseTasks(actor: Actor): string[] {
  return listSchedules(actor.db)
    .filter(({ kind }) => kind === "task")
    .flatMap((schedule) => {
      const command = (verb: string): string => inlineCode(`/cron ${verb} ${schedule.id}`);
      const wasRunning = stopJob(actor, schedule.id) > 0;
      const name = `The scheduled task ${inlineCode(schedule.id)}`;
      const check = `Read it with ${command("show")}, and if it is yours`;
      if (getScheduleState(actor, schedule) !== "active")
        return wasRunning ? `${name} was stopped. ${check}, ${command("run")} runs it again.` : [];
      pauseSchedule(actor, schedule);
      return `${name} is paused. ${check}, ${command("resume")} starts it again.`;
    });
}

/** Times that passed during the pause are not made up for, unless it had only the one. */
export function resumeSchedule(actor: Actor, schedule: Schedule): Schedule {
  const due = requireUnfinished(schedule);
  if (!isJobPaused(actor, schedule.id)) return schedule;
  const now = Date.now();
  const next = due > now ? due : (nextAfter({ ...schedule, next: due }, now) ?? due);
  return actor.db.transaction(() => {
    setJobPaused(actor, schedule.id, false);
    return saveSchedule(actor, { ...schedule, next });
  });
}

/** An extra run, also of one that is paused or finished. Its next time stays. */
export function runSchedule(actor: Actor, schedule: Schedule): Schedule {
  return actor.db.transaction(() => {
    if (fire(actor, schedule)) return schedule;
    throw new UserError("conflict", `The last run of ${schedule.id} is not over yet.`);
  });
}

export function deleteSchedule(actor: Actor, schedule: Schedule): void {
  requireUndeclared(schedule);
  removeSchedule(actor, schedule.id);
}

/** Schedules that the configuration declares are erased through the configuration. */
export const scheduleEraser: Eraser = {
  find: (actor, { touches }) =>
    listSchedules(actor.db)
      .filter(
        (schedule) =>
          !isDeclared(schedule) && [schedule.text, ...(schedule.setup.chosen ?? [])].some(touches),
      )
      .map(({ id, text, untrusted }) => ({
        item: { kind: "schedule", id, text, untrusted },
        erase: () => removeSchedule(actor, id),
      })),
};

export function checkScheduleLimit(actor: Actor, more: number): void {
  const max = getAccountPlan(actor).limits.schedules;
  if (more > 0 && countUnfinished(actor.db, "all") + more > max)
    throw new UserError("rate_limited", `The plan allows ${formatCount(max, "schedule")}. Delete one first.`);
}

function checkRoomRules({ kind, scope }: Draft, timing: Timing): void {
  if (scope === "owner") return;
  if (kind === "task")
    throw new UserError(
      "forbidden",
      "Others can read this conversation, so it can have reminders but no tasks.",
    );
  const times = upcoming(timing, 3);
  if (times.some((time, n) => time - (times[n - 1] ?? 0) < IN_A_ROOM.leastGapMs))
    throw new UserError("invalid", "In a shared room a reminder can repeat once a minute at most.");
}

function checkGuestCount(actor: Actor, { setup: { guest } }: Draft): void {
  const max = guestLimits(actor).schedules;
  if (guest !== undefined && countSetBy(actor.db, guest) >= max)
    throw new UserError(
      "rate_limited",
      `A guest can have ${formatCount(max, "reminder")}. Delete one of yours first.`,
    );
}

function checkCount(actor: Actor, draft: Draft): void {
  const { scope } = draft;
  checkGuestCount(actor, draft);
  if (scope !== "owner" && countUnfinished(actor.db, scope) >= IN_A_ROOM.most)
    throw new UserError(
      "rate_limited",
      `This room has ${IN_A_ROOM.most} reminders already. Delete one first.`,
    );
  checkScheduleLimit(actor, 1);
}

function requireUndeclared({ id }: Schedule): void {
  if (!isDeclared({ id })) return;
  const path = `schedules.${id.slice(DECLARED.length)}`;
  throw new UserError("conflict", `That is ${path} in the configuration. Change it there, or pause it.`);
}

function requireUnfinished({ id, next }: Schedule): number {
  if (next === null)
    throw new UserError("conflict", `${id} has fired already. Give it a new time to use it again.`);
  return next;
}

export function findRoomReminders(actor: Actor, room: RoomName): Match[] {
  return listSchedules(actor.db, roomScope(room)).map(({ id, text, untrusted, next }) => ({
    ...(next !== null && { item: { kind: "schedule", id, text, untrusted } }),
    erase: () => removeSchedule(actor, id),
  }));
}
