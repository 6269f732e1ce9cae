import { z } from "zod";
import { type Database, prepared, upsertRow } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { profile } from "./tables.ts";

export const TimeZone = z
  .string()
  .max(64)
  .refine((zone) => canonicalZone(zone) !== undefined, "is not an IANA time zone, such as Europe/Berlin");

const select = prepared((db) => db.select().from(profile));

type Profile = typeof profile.$inferSelect;

export function getProfile(db: Database): Profile | undefined {
  return select(db).get();
}

export function updateProfile(db: Database, changes: Partial<Profile>): void {
  upsertRow(db, profile, { ...changes, id: 1 });
}

export const nameAdopted = kv<true>("name-adopted");

/** The name from sign-up is taken once, so one that the user has changed, cleared or forgotten stays so. */
export function adoptName(db: Database, name: string): void {
  if (nameAdopted.read(db)) return;
  nameAdopted.write(db, true);
  if (!getProfile(db)?.name) updateProfile(db, { name });
}

/** Undefined until the user, or their browser, has said. */
export function getTimeZone(db: Database): string | undefined {
  return getProfile(db)?.timezone ?? undefined;
}

export function setTimeZone(db: Database, zone: string): void {
  const timezone = canonicalZone(zone);
  if (timezone !== undefined && timezone !== getTimeZone(db)) updateProfile(db, { timezone });
}

const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** A moment as the user's clock shows it: "Friday 2027-01-01 09:30 (Europe/Berlin)". */
export function localTime(epochMs: number, zone = "UTC"): string {
  const local = Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(zone);
  const clock = local.toPlainTime().toString({ smallestUnit: "minute" });
  return `${WEEKDAYS[local.dayOfWeek - 1]} ${local.toPlainDate()} ${clock} (${zone})`;
}

export function canonicalZone(zone: string): string | undefined {
  try {
    return new Temporal.ZonedDateTime(0n, zone).timeZoneId;
  } catch {
    return undefined;
  }
}
