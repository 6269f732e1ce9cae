import { Cron } from "croner";
import { FieldError } from "./field-error.ts";

/** The first moment after `after` that a pattern names on a zone's clock, if there is one. */
export function nextByCron(pattern: string, zone: string, after: number): number | undefined {
  const next = search(pattern, zone, after);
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
    const wanted = search(pattern, "UTC", onTheClock(jump.subtract({ seconds: 1 })));
    if (wanted && wanted < onTheClock(jump)) return jump.epochMilliseconds;
  }
  return undefined;
}

function onTheClock(moment: Temporal.ZonedDateTime): number {
  return moment.epochMilliseconds + moment.offsetNanoseconds / 1e6;
}

function search(pattern: string, timezone: string, after: number): number | undefined {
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
