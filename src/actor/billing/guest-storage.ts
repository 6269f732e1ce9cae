import { Buffer } from "node:buffer";
import { eq, sql } from "drizzle-orm";
import type { Scope } from "../../cortex/scope.ts";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import type { Actor } from "../interfaces/actor.ts";
import { guestLimits } from "./guest-allowance.ts";
import { getAccountPlan } from "./limits.ts";
import { storedBytes } from "./storage.ts";
import { guestStorage } from "./tables.ts";

/** All guests together stop at this much of the plan's storage, so that they cannot lock the owner out. */
const GUESTS_SHARE = 0.8;
/** A text is also in an index and in its channel's log, and comes with rows and a vector. */
const ESTIMATE = { copies: 3, overheadBytes: 1000 };

export function chargeGuestStorage(db: Database, id: string, scope: Scope, text: string): void {
  const bytes = ESTIMATE.copies * Buffer.byteLength(text) + ESTIMATE.overheadBytes;
  db.insert(guestStorage)
    .values({ guest: hash("guest", id), scope, bytes })
    .onConflictDoUpdate({
      target: [guestStorage.guest, guestStorage.scope],
      set: { bytes: sql`bytes + ${bytes}` },
    })
    .run();
}

/** Whether there is room for anything that others can cause. */
export function hasSharedStorage(actor: Actor): boolean {
  return storedBytes(actor.db) < getAccountPlan(actor).limits.storageMb * 2 ** 20 * GUESTS_SHARE;
}

/** With `slack`, a guest may be over their own limit by that share of it. */
export function hasGuestStorage(actor: Actor, id: string, slack = 0): boolean {
  const { db } = actor;
  if (!hasSharedStorage(actor)) return false;
  const used = db
    .select({ bytes: sql<number>`total(${guestStorage.bytes})` })
    .from(guestStorage)
    .where(eq(guestStorage.guest, hash("guest", id)))
    .get();
  return (used?.bytes ?? 0) < guestLimits(actor).bytes * (1 + slack);
}

export function requireGuestStorage(actor: Actor, id: string): void {
  if (hasGuestStorage(actor, id)) return;
  throw new UserError(
    "too_large",
    "You have used up the storage that I have for a guest. My owner can make room with /clear_room, or allow more.",
  );
}

export function roomsWithGuestStorage(db: Database): { scope: Scope }[] {
  return db.selectDistinct({ scope: guestStorage.scope }).from(guestStorage).all();
}

/** For a room whose data has been erased. */
export function resetGuestStorage(db: Database, scope: Scope): void {
  db.delete(guestStorage).where(eq(guestStorage.scope, scope)).run();
}

/** What guests used in a room stays theirs when the room gets a new id. */
export function moveGuestStorage(db: Database, from: Scope, to: Scope): void {
  db.run(sql`UPDATE OR REPLACE ${guestStorage} SET scope = ${to} WHERE scope = ${from}`);
}
