import type { Database } from "./db/database.ts";

/** A token bucket for each account. It needs no storage: an object idle long enough to be evicted has a full one. */
export function rateLimit(perSecond: number, burst: number): (db: Database) => boolean {
  const buckets = new WeakMap<Database, { tokens: number; at: number }>();
  return (db) => {
    const now = Date.now();
    const bucket = buckets.get(db) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, bucket.tokens + ((now - bucket.at) / 1000) * perSecond);
    const allowed = tokens >= 1;
    buckets.set(db, { tokens: allowed ? tokens - 1 : tokens, at: now });
    return allowed;
  };
}
