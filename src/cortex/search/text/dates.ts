import { DATE_PHRASES, type DayRange } from "./date-phrases.ts";

export const DAY = 24 * 60 * 60_000;

/** Whole days: from `start` to `end` in the user's time zone, and from `firstDay` to `dayAfter` in UTC. */
export interface Period {
  start: number;
  end: number;
  firstDay: number;
  dayAfter: number;
}

export interface Dates {
  periods: Period[];
  /** The text without them. */
  rest: string;
  /** The text of the absolute dates, such as "15 March". Relative ones, such as "yesterday", are left out. */
  spelledOut: string;
}

const MAX_PERIODS = 16;
/** Each week of a period is a look-up in the index. */
const MAX_DAYS = 3 * 366;

/** The times that a folded text names. */
export function datesIn(text: string, now: number, timeZone: string | undefined): Dates {
  const dates: Dates = { periods: [], rest: text, spelledOut: "" };
  let days = 0;
  for (const { pattern, read, relative } of DATE_PHRASES) {
    for (const match of dates.rest.matchAll(pattern)) {
      const today = new Date(now + offsetAt(now, timeZone));
      const named = read(match.groups ?? {}, today).filter(([from, to]) => from < to);
      days += named.reduce((sum, [from, to]) => sum + (to - from) / DAY, 0);
      if (days > MAX_DAYS || dates.periods.length + named.length > MAX_PERIODS) return dates;
      if (named.length === 0) continue;
      dates.periods.push(...named.map((each) => toPeriod(each, timeZone)));
      dates.rest =
        dates.rest.slice(0, match.index) +
        " ".repeat(match[0].length) +
        dates.rest.slice(match.index + match[0].length);
      if (!relative) dates.spelledOut += ` ${match[0]}`;
    }
  }
  return dates;
}

/** Midnight in UTC is how a date without a time is stored, and that is the same date in every zone. */
export function isInPeriods(at: number, periods: readonly Period[]): boolean {
  return periods.some(({ start, end, firstDay, dayAfter }) =>
    at % DAY === 0 ? at >= firstDay && at < dayAfter : at >= start && at < end,
  );
}

function toPeriod([firstDay, dayAfter]: DayRange, timeZone: string | undefined): Period {
  const midnight = (day: number): number =>
    timeZone
      ? Temporal.Instant.fromEpochMilliseconds(day)
          .toZonedDateTimeISO("UTC")
          .toPlainDate()
          .toZonedDateTime(timeZone).epochMilliseconds
      : day;
  return { start: midnight(firstDay), end: midnight(dayAfter), firstDay, dayAfter };
}

function offsetAt(time: number, timeZone: string | undefined): number {
  return timeZone
    ? Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(timeZone).offsetNanoseconds / 1e6
    : 0;
}
