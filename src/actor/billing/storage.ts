// How much an account stores, and how much more it may.
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import { getAccountPlan } from "./limits.ts";

/** The size of each temporary blob. It is stored, since a blob outlasts a crash until it is swept. */
export const sizes = kv<Record<string, number>>("staged-bytes");

/** All that the account holds, with its indexes, but not the copies that uploads and downloads pass through. */
export function storedBytes(db: Database): number {
  const staged = Object.values(sizes.read(db) ?? {}).reduce((sum, bytes) => sum + bytes, 0);
  return db.$client.sql.databaseSize - staged;
}

export function hasStorage(actor: Actor, moreBytes = 0): boolean {
  return storedBytes(actor.db) + moreBytes <= getAccountPlan(actor).limits.storageMb * 2 ** 20;
}

/** Guards whatever a user can add without end. Reading, forgetting and deleting go on working. */
export function requireStorage(actor: Actor, moreBytes = 0): void {
  if (hasStorage(actor, moreBytes)) return;
  const { storageMb } = getAccountPlan(actor).limits;
  throw new UserError(
    "too_large",
    `This does not fit in the plan's ${storageMb} MB of storage. Delete some files, or ask the operator for more.`,
  );
}
