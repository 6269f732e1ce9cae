import { z } from "zod";

const HOURS = /^(\d\d?)(?::([0-5]\d))?\s*[-–]\s*(\d\d?)(?::([0-5]\d))?$/;
const DAY_MINUTES = 24 * 60;

export const ActiveHours = z
  .string()
  .trim()
  .refine((hours) => parseActiveHours(hours).every((minute) => minute <= DAY_MINUTES), {
    error: "must be two times of day, such as 08:00-22:00",
    abort: true,
  })
  .refine(
    (hours) => new Set(parseActiveHours(hours)).size === 2,
    "must not end when it starts. All day is 00:00-24:00",
  );

/** The first moment from `from` on that lies within the hours, which may run over midnight. */
export function nextActiveTime(hours: string, zone: string, from: number): number {
  const [start, end] = parseActiveHours(hours);
  const local = Temporal.Instant.fromEpochMilliseconds(from).toZonedDateTimeISO(zone);
  const minute = local.hour * 60 + local.minute;
  if (start < end ? minute >= start && minute < end : minute >= start || minute < end) return from;
  const opening = local
    .toPlainDate()
    .toPlainDateTime()
    .add({ days: minute < start ? 0 : 1, minutes: start });
  const first = opening.toZonedDateTime(zone).epochMilliseconds;
  // On the night that clocks go back, its first occurrence may be over.
  return first > from ? first : opening.toZonedDateTime(zone, { disambiguation: "later" }).epochMilliseconds;
}

function parseActiveHours(hours: string): [start: number, end: number] {
  const [, startHour, startMinute = 0, endHour, endMinute = 0] = HOURS.exec(hours) ?? [];
  return [Number(startHour) * 60 + Number(startMinute), Number(endHour) * 60 + Number(endMinute)];
}
