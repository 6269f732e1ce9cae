// Converts between the schedule form's choices and the API's `at`, `every` and `cron`.

import type { Body, Output } from "../api/routes.ts";

export const REPEATS = {
  once: "Once",
  daily: "Every day",
  weekdays: "On weekdays",
  weekly: "Every week",
  interval: "At an interval",
  cron: "By a cron expression",
};

export const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

export interface Choice {
  repeat: keyof typeof REPEATS;
  /** On the clock of `timezone`, as 2027-01-31T09:00. */
  at: string;
  time: string;
  day: string;
  every: string;
  cron: string;
  timezone: string;
}

export type Timing = Pick<Output<"GET /api/schedules/{id}">, "next" | "cron" | "every" | "timezone">;

type When = Pick<Body<"POST /api/schedules">, "at" | "every" | "cron" | "timezone">;

const HOUR_MS = 3_600_000;
const BY_THE_DAY = /^(\d\d?) (\d\d?) \* \* (\*|1-5|[0-6])$/;

export function toWhen({ repeat, at, time, day, every, cron, timezone }: Choice): When {
  const [hour, minute] = time.split(":").map(Number);
  const on = (days: string): When => ({ cron: time && `${minute} ${hour} * * ${days}` });
  const when = {
    once: { at },
    daily: on("*"),
    weekdays: on("1-5"),
    weekly: on(day),
    interval: { every },
    cron: { cron },
  };
  return { ...when[repeat], timezone };
}

/**
 * The timing fields that an edit must send. Resending the same time would restart an interval, or fail if it has
 * passed, so in those cases a new time zone is sent alone.
 */
export function changeBetween(before: Choice, after: Choice, { next }: Timing, now: number): When {
  const { timezone } = after;
  if (JSON.stringify(toWhen({ ...before, timezone })) !== JSON.stringify(toWhen(after))) return toWhen(after);
  if (timezone === before.timezone) return {};
  return after.repeat === "once" && Date.parse(next ?? "") > now ? toWhen(after) : { timezone };
}

/** A schedule with no next time defaults to the start of the next hour. */
export function toTimingChoice({ next, cron, every, timezone }: Timing, now: number): Choice {
  const [, minute = "0", hour = "9", days] = BY_THE_DAY.exec(cron ?? "") ?? [];
  const moment = next ? Date.parse(next) : Math.ceil(now / HOUR_MS) * HOUR_MS;
  return {
    repeat: days ? repeatOn(days) : cron ? "cron" : every ? "interval" : "once",
    // Swedish writes dates as ISO 8601 does.
    at: new Date(moment).toLocaleString("sv", { timeZone: timezone }).replace(" ", "T").slice(0, 16),
    time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`,
    day: days && repeatOn(days) === "weekly" ? days : "1",
    every: every ?? "1h",
    cron: cron ?? "0 9 1 * *",
    timezone,
  };
}

export function describeRhythm(timing: Timing): string {
  const { repeat, time, day, every, cron, timezone } = toTimingChoice(timing, 0);
  const clock = `at ${time}, ${timezone.replaceAll("_", " ")}`;
  return {
    once: "Once",
    daily: `Every day ${clock}`,
    weekdays: `On weekdays ${clock}`,
    weekly: `Every ${DAYS[Number(day)]} ${clock}`,
    interval: `Every ${every}`,
    cron: `Cron ${cron}, ${timezone}`,
  }[repeat];
}

function repeatOn(days: string): Choice["repeat"] {
  return days === "*" ? "daily" : days === "1-5" ? "weekdays" : "weekly";
}
