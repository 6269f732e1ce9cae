import { and, eq, gt, lte, sql } from "drizzle-orm";
import ipaddr from "ipaddr.js";
import { type Database, hash, UserError, upsertRow } from "../platform/index.ts";
import { tries } from "./tables.ts";

export interface ThrottleRule {
  name: string;
  most: number;
  minutes: number;
}

const FROM_ONE_ADDRESS = { most: 10, minutes: 1 };

/** Counts a try before it is made, so that tries in parallel count too. Returns the seconds to wait, or 0. */
export function countTry(db: Database, { name, most, minutes }: ThrottleRule, who: string): number {
  const [key, now] = [hash("tries", name, who), Date.now()];
  db.delete(tries).where(lte(tries.until, now)).run();
  const earlier = db.select().from(tries).where(eq(tries.key, key)).get();
  if (earlier && earlier.count >= most) return Math.ceil((earlier.until - now) / 1000);
  db.insert(tries)
    .values({ key, count: 1, until: now + minutes * 60_000 })
    .onConflictDoUpdate({ target: tries.key, set: { count: sql`count + 1` } })
    .run();
  return 0;
}

export function throttle(db: Database, allowance: ThrottleRule, who: string): void {
  const seconds = countTry(db, allowance, who);
  if (seconds === 0) return;
  const wait = seconds > 90 ? `${Math.ceil(seconds / 60)} minutes` : `${seconds} seconds`;
  throw new UserError("rate_limited", `Too many tries. Wait ${wait}.`, seconds);
}

export function clearTries(db: Database, { name }: ThrottleRule, who: string): void {
  db.delete(tries)
    .where(eq(tries.key, hash("tries", name, who)))
    .run();
}

/** Stores a count that expires at `until`. The key must be a hash, since the row can outlive the account. */
export function writeCount(db: Database, key: string, count: number, until: number): void {
  upsertRow(db, tries, { key, count, until });
}

export function readCount(db: Database, key: string): number {
  const live = and(eq(tries.key, key), gt(tries.until, Date.now()));
  return db.select().from(tries).where(live).get()?.count ?? 0;
}

export function throttleAddress(db: Database, name: string, headers: Headers): void {
  throttle(db, { name, ...FROM_ONE_ADDRESS }, clientNetwork(headers));
}

/** One subscriber has a whole IPv6 /64 to send from. Callers with no known address share one allowance. */
export function clientNetwork(headers: Headers): string {
  const address = headers.get("CF-Connecting-IP") ?? "";
  if (!ipaddr.isValid(address)) return "";
  return ipaddr.process(address).toByteArray().slice(0, 8).join();
}
