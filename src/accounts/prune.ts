import { and, eq, exists, gt, lt, notInArray, or } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import { firstDayOfLast } from "../actor/index.ts";
import type { Database } from "../platform/index.ts";
import { members, session, usage, verification } from "./tables.ts";

export const USAGE_DAYS = 366;

export function prune(db: Database): void {
  // Each account's latest row is kept however old, since it gives the last active day and the stored bytes.
  const later = alias(usage, "later");
  const isSuperseded = exists(
    db
      .select()
      .from(later)
      .where(and(eq(later.account, usage.account), gt(later.day, usage.day))),
  );
  const isNobodys = notInArray(usage.account, db.select({ account: members.account }).from(members));
  db.delete(usage)
    .where(and(lt(usage.day, firstDayOfLast(USAGE_DAYS)), or(isSuperseded, isNobodys)))
    .run();
  // better-auth never deletes an expired session or passkey challenge unless it is presented again.
  for (const table of [session, verification]) db.delete(table).where(lt(table.expiresAt, new Date())).run();
}
