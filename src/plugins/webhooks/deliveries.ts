import { and, eq, gt, lt } from "drizzle-orm";
import { listJobRuns } from "../../actor/index.ts";
import type { Database } from "../../platform/index.ts";
import { toHookJob } from "./hooks.ts";
import { deliveries } from "./tables.ts";

const HOUR_MS = 60 * 60_000;
/** Senders retry for up to a few days. */
const REMEMBERED_MS = 7 * 24 * HOUR_MS;

/** One whose run failed or was skipped may be sent again, as with GitHub's Redeliver. */
export function isRepeat(db: Database, hook: string, id: string): boolean {
  const earlier = db
    .select()
    .from(deliveries)
    .where(
      and(eq(deliveries.hook, hook), eq(deliveries.id, id), gt(deliveries.at, Date.now() - REMEMBERED_MS)),
    )
    .get();
  if (!earlier) return false;
  const status = listJobRuns(db, toHookJob(hook)).find(({ key }) => key === earlier.run)?.status;
  return status !== "failed" && status !== "skipped";
}

/** Call it right after its run was queued. */
export function recordDelivery(db: Database, hook: string, id: string): void {
  const row = { at: Date.now(), run: listJobRuns(db, toHookJob(hook))[0]?.key ?? 0 };
  db.delete(deliveries)
    .where(and(eq(deliveries.hook, hook), lt(deliveries.at, row.at - REMEMBERED_MS)))
    .run();
  db.insert(deliveries)
    .values({ hook, id, ...row })
    .onConflictDoUpdate({ target: [deliveries.hook, deliveries.id], set: row })
    .run();
}

/** In milliseconds. Negative if there is room now. */
export function timeUntilRoom(db: Database, hook: string, perHour: number): number {
  const hourAgo = Date.now() - HOUR_MS;
  const lastHour = db
    .select({ at: deliveries.at })
    .from(deliveries)
    .where(and(eq(deliveries.hook, hook), gt(deliveries.at, hourAgo)))
    .orderBy(deliveries.at)
    .all();
  return (lastHour.at(-perHour)?.at ?? 0) - hourAgo;
}
