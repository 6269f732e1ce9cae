import { Buffer } from "node:buffer";
import { and, eq, gt, isNull, lt, or } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { hash, shortId } from "../../platform/hash.ts";
import type { VerifiedCaller } from "./credential.ts";
import type { AccountId } from "./identity.ts";
import { type AccountContext, seal, unseal } from "./sealing.ts";
import { getAccountStatus } from "./status.ts";
import { apiKeys } from "./tables.ts";

export type ApiKey = typeof apiKeys.$inferSelect;

export const KEY_PREFIX = "dm_";
const PURPOSE = "api key";
const MAX_API_KEYS = 100;
const HOUR_MS = 60 * 60_000;

/** The keys that have been used since this object woke, by hash. */
const inUse = new WeakMap<Database, Map<string, ApiKey>>();

/** A key names its account, and ends in a random proof that Dormouse made it. Only its hash is stored. */
export function createKey(
  actor: AccountContext,
  options: Pick<ApiKey, "name" | "scopes" | "expiresAt">,
): { key: ApiKey; text: string } {
  if (listKeys(actor.db).length >= MAX_API_KEYS)
    throw new UserError("conflict", `An account can have ${MAX_API_KEYS} API keys. Revoke one first.`);
  const proof = Buffer.from(seal(actor, PURPOSE, ""), "base64").toString("hex");
  const text = `${KEY_PREFIX}${actor.account}_${proof}`;
  const row = { id: shortId("key"), hash: hash(PURPOSE, text), hint: text.slice(-4), createdAt: Date.now() };
  const key = actor.db
    .insert(apiKeys)
    .values({ ...options, ...row })
    .returning()
    .get();
  return { key, text };
}

/** For the router, which checks the proof because waking an Actor of a made-up name would create it. */
export function readKey(env: object, text: string): VerifiedCaller {
  const [account, proof = ""] = text.slice(KEY_PREFIX.length).split("_") as [AccountId, string?];
  try {
    unseal({ env, account }, PURPOSE, Buffer.from(proof, "hex").toString("base64"));
  } catch (error) {
    if (error instanceof UserError && error.code === "bad_setting") throw error;
    throw new UserError("unauthorized", "The API key is cut short, mistyped, or from another Dormouse.");
  }
  return { account, credential: { kind: "key", hash: hash(PURPOSE, text) } };
}

/** Notes the use, in memory. The row follows at most once an hour, and only when the object wakes. */
export function useKey(db: Database, keyHash: string): ApiKey {
  const key = inUse.getOrInsert(db, new Map()).getOrInsertComputed(keyHash, () => {
    const byHash = eq(apiKeys.hash, keyHash);
    const row = db.select().from(apiKeys).where(byHash).get();
    if (!row) throw new UserError("unauthorized", "The API key was revoked.");
    if (!hasExpired(row) && Date.now() - (row.usedAt ?? 0) > HOUR_MS)
      db.update(apiKeys).set({ usedAt: Date.now() }).where(byHash).run();
    return row;
  });
  if (key.expiresAt === getAccountStatus(db).restoredAt)
    throw new UserError(
      "unauthorized",
      "The API key ended when Dormouse was restored from a backup. Make a new one.",
    );
  if (hasExpired(key)) throw new UserError("unauthorized", "The API key has expired.");
  key.usedAt = Date.now();
  return key;
}

export function listKeys(db: Database): ApiKey[] {
  const rows = db.select().from(apiKeys).orderBy(apiKeys.createdAt).all();
  return rows.map((row) => inUse.get(db)?.get(row.hash) ?? row);
}

/** Revokes one key, or all of them, and returns how many there were. */
export function revokeKeys(db: Database, id?: string): number {
  inUse.delete(db);
  const which = id === undefined ? undefined : eq(apiKeys.id, id);
  return db.delete(apiKeys).where(which).returning().all().length;
}

/** They stay listed, so that their owner can see which to make again. */
export function expireKeysMadeBefore(db: Database, time: number): void {
  inUse.delete(db);
  const isLive = or(isNull(apiKeys.expiresAt), gt(apiKeys.expiresAt, time));
  db.update(apiKeys)
    .set({ expiresAt: time })
    .where(and(lt(apiKeys.createdAt, time), isLive))
    .run();
}

export function renameKey(db: Database, id: string, name: string): void {
  db.update(apiKeys).set({ name }).where(eq(apiKeys.id, id)).run();
  inUse.delete(db);
}

function hasExpired({ expiresAt }: ApiKey): boolean {
  return expiresAt !== null && expiresAt <= Date.now();
}
