// When a schedule is due. These are functions of their arguments alone.

import { Cron } from "croner";
import { z } from "zod";
import { canonicalZone, TimeZone } from "../../actor/index.ts";
import { durationMs, Interval, UserError } from "../../platform/index.ts";

/** Room for the clocks to differ and for the request to travel. */
const GRACE_MS = 5_000;
const LATE_MS = 60_000;
const LAST_YEAR = 2199;
const CLOCK = /^(\d\d?)(?:[:.]([0-5]\d)(?::([0-5]\d))?)?\s*(?:([ap])\.?m\.?)?$/;

export const Time = z.string().trim().min(1).max(64);

/** As a user gives it: `at`, `every` or `cron`. With `every`, `at` is the first time. */
export const When = z.strictObject({
  at: Time.optional().describe("ISO 8601, or a time of day"),
  every: Interval.optional().describe("Such as 15m or 1h30m"),
  cron: z.string().trim().min(1).max(200).optional().describe("Five fields, or six with seconds first"),
  timezone: TimeZone.optional().describe("By default the user's"),
});
export type When = z.infer<typeof When>;

interface Rhythm {
  cron: string | null;
  every: string | null;
  timezone: string;
}

export interface Timing extends Rhythm {
  next: number;
}

/** One of a schedule's fields is wrong. The message starts with that field's name. */
export class FieldError extends UserError {
  constructor(field: string, problem: string) {
    super("invalid", `${field}: ${problem}`);
  }
}

export function computeTiming({ at, every, cron, timezone }: When, usersZone: string, now: number): Timing {
  if (cron ? at || every : !at && !every)
    throw new UserError("invalid", "Give one of at, every and cron. Only every and at go together.");
  const rhythm = {
    cron: cron ?? null,
    every: every ?? null,
    timezone: canonicalZone(timezone ?? usersZone) ?? usersZone,
  };
  const next = at ? parseTime(at, rhythm.timezone, now) : nextAfter({ ...rhythm, next: now }, now);
  if (next === undefined)
    throw new FieldError("cron", `"${cron}" never fires, because there is no such date.`);
  return { ...rhythm, next };
}

/** The first time after `now` of a schedule that was last due at `next`. An interval keeps its phase. */
export function nextAfter({ cron, every, timezone, next }: Timing, now: number): number | undefined {
  const after = Math.max(now, next);
  if (cron) return nextByCron(cron, timezone, after);
  if (!every) return undefined;
  const step = durationMs(every);
  return next + (Math.floor((after - next) / step) + 1) * step;
}

export function upcoming(timing: Timing, count: number): number[] {
  const times: number[] = [];
  let next: number | undefined = timing.next;
  for (; next !== undefined && times.length < count; next = nextAfter({ ...timing, next }, next))
    times.push(next);
  return times;
}

/** A run is late after a minute, or sooner if it has to stand in for later ones too. */
export function isLate(timing: Timing, now: number): boolean {
  const overdue = now - timing.next;
  return overdue > LATE_MS || (overdue > GRACE_MS && (nextAfter(timing, timing.next) ?? Infinity) <= now);
}

export function describeRhythm({ cron, every }: Rhythm): string {
  return cron ? `cron \`${cron}\`` : every ? `every ${every}` : "once";
}

function parseTime(time: string, zone: string, now: number): number {
  const at = parseMoment("at", time, zone, now);
  if (at < now - GRACE_MS) {
    throw new FieldError("at", `${time} is in the past. It is now ${new Date(now).toISOString()}.`);
  }
  return at;
}

/** Without an offset a time is read on the clock of `zone`, and without a date it is the next such. */
export function parseMoment(field: string, time: string, zone: string, now: number): number {
  let at: number;
  try {
    at = toEpochMs(time, zone, now);
  } catch {
    throw new FieldError(
      field,
      `"${time}" is not an ISO 8601 time, such as 2030-01-31T09:00, or a time of day, such as 18:30 or 9am.`,
    );
  }
  if (!(at < Date.UTC(LAST_YEAR + 1, 0))) throw new FieldError(field, `${time} is after ${LAST_YEAR}.`);
  return at;
}

function toEpochMs(time: string, zone: string, now: number): number {
  const dayFirst = time.replace(/^(.+?)\s+(?:on\s+)?(today|tomorrow|[a-z]+day)$/i, "$2 $1");
  const [, day, rest = ""] =
    /^(?:(today|tomorrow|(?:sun|mon|tues|wednes|thurs|fri|satur)day|\d{4}-\d\d-\d\d),?\s+(?:at\s+)?)?(.*)$/is.exec(
      dayFirst,
    ) ?? [];
  const clock = clockIn(rest);
  const weekday = /^(?!today)([a-z]{3})[a-z]*day$/i.exec(day ?? "")?.[1];
  if (clock && day && !weekday)
    return parseDay(day, zone, now).toZonedDateTime({ timeZone: zone, plainTime: clock }).epochMilliseconds;
  if (clock)
    return (
      nextByCron(`${clock.second} ${clock.minute} ${clock.hour} * * ${weekday ?? "*"}`, zone, now) ??
      Number.NaN
    );
  if (time.includes("[")) return Temporal.ZonedDateTime.from(time).epochMilliseconds;
  const hasOffset = /[T ]\d.*(Z|[+-]\d)/i.test(time);
  const moment = hasOffset
    ? Temporal.Instant.from(time)
    : Temporal.PlainDateTime.from(time).toZonedDateTime(zone);
  return moment.epochMilliseconds;
}

function parseDay(day: string, zone: string, now: number): Temporal.PlainDate {
  const days = ["today", "tomorrow"].indexOf(day.toLowerCase());
  if (days < 0) return Temporal.PlainDate.from(day);
  return Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone).toPlainDate().add({ days });
}

/** A time of day, such as 18:30, 6.30 pm or noon. An hour alone could be either of two, and is none. */
export function clockIn(time: string): { hour: number; minute: number; second: number } | undefined {
  const plain = time
    .toLowerCase()
    .replace(/^noon$/, "12pm")
    .replace(/^midnight$/, "12am");
  const [, hours, minutes, seconds = 0, half] = CLOCK.exec(plain) ?? [];
  if (!(minutes || half) || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  return { hour, minute: Number(minutes ?? 0), second: Number(seconds) };
}

/** The first moment after `after` that a pattern names on a zone's clock, if there is one. */
function nextByCron(pattern: string, zone: string, after: number): number | undefined {
  const next = searchCron(pattern, zone, after);
  return next && (skippedBefore(next, pattern, zone, after) ?? next);
}

/** Croner passes over a time that is lost when clocks jump to midnight, as Greenland's do. It is made up at the jump. */
function skippedBefore(next: number, pattern: string, zone: string, after: number): number | undefined {
  if (/[*/?@]/.test(pattern.split(/\s+/).slice(0, -3).join("") || "@")) return undefined;
  let jump = Temporal.Instant.fromEpochMilliseconds(after)
    .toZonedDateTimeISO(zone)
    .getTimeZoneTransition("next");
  for (; jump && jump.epochMilliseconds < next; jump = jump.getTimeZoneTransition("next")) {
    if (jump.hour !== 0) continue;
    const wanted = searchCron(pattern, "UTC", onTheClock(jump.subtract({ seconds: 1 })));
    if (wanted && wanted < onTheClock(jump)) return jump.epochMilliseconds;
  }
  return undefined;
}

function onTheClock(moment: Temporal.ZonedDateTime): number {
  return moment.epochMilliseconds + moment.offsetNanoseconds / 1e6;
}

function searchCron(pattern: string, timezone: string, after: number): number | undefined {
  const fields = pattern.split(/\s+/).length;
  // Croner would read a text with a colon as a date.
  if (pattern.includes(":") || !(pattern.startsWith("@") || fields === 5 || fields === 6)) {
    throw new FieldError(
      "cron",
      `"${pattern}" must have five fields (minute, hour, day, month, weekday), or six with seconds first.`,
    );
  }
  try {
    return new Cron(pattern, { timezone, sloppyRanges: true, fixedTimeRule: "no-wildcard" })
      .nextRun(new Date(after))
      ?.getTime();
  } catch (error) {
    const cause = (error as Error).message.replace(/^CronPattern: /, "");
    throw new FieldError("cron", `"${pattern}" cannot be read. ${cause}`);
  }
}
