// Deleting an account and signing up again must not reset the daily cap, so today's usage is kept by email hash.
import { eq } from "drizzle-orm";
import { type AccountStatus, capLiftsAt, today } from "../actor/index.ts";
import { hash } from "../platform/index.ts";
import { secretSettings } from "../router/settings.ts";
import type { Registry } from "./registry.ts";
import { user } from "./tables.ts";
import { readCount, writeCount } from "./throttle.ts";

export function carryTokens({ db, env }: Registry, email: string, tokens: number): void {
  const key = keyFor(env, email);
  if (tokens > readCount(db, key)) writeCount(db, key, Math.ceil(tokens), capLiftsAt());
}

/** The tokens that deleted accounts with this user's email address used today, if any. */
export function findCarriedTokens({ db, env }: Registry, userId: string): AccountStatus["spentBefore"] {
  const email = db.select().from(user).where(eq(user.id, userId)).get()?.email;
  const tokens = email ? readCount(db, keyFor(env, email)) : 0;
  return tokens > 0 ? { day: today(), tokens } : undefined;
}

function keyFor(env: object, email: string): string {
  return hash("carried-tokens", secretSettings(env).AUTH_SECRET, email.toLowerCase());
}
