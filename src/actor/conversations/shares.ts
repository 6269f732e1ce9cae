// What the owner has opened to a room.
import { and, eq } from "drizzle-orm";
import { findStoredMemory } from "../../cortex/journal/projection.ts";
import type { Scope } from "../../cortex/scope.ts";
import { type Database, upsertRow } from "../../platform/db/database.ts";
import { shares } from "./tables.ts";

export type Share = typeof shares.$inferSelect;

/** With one room, or with any. */
export function listShares(db: Database, scope?: Scope): Share[] {
  const here = scope && eq(shares.scope, scope);
  return db.select().from(shares).where(here).all();
}

export function sharedMemories(db: Database, scope: Scope): string[] {
  return listShares(db, scope)
    .filter((share) => share.kind === "memory" && !isShareStale(db, share))
    .map(({ ref }) => ref);
}

export function sharedFiles(db: Database, scope: Scope): string[] {
  return listShares(db, scope)
    .filter(({ kind }) => kind === "file")
    .map(({ ref }) => ref);
}

/**
 * A share covers a memory only as it was when shared, since memories are revised in the background from private chats.
 */
export function isShareStale(db: Database, { kind, ref, version }: Share): boolean {
  return kind === "memory" && findStoredMemory(db, ref)?.version.number !== version;
}

export function saveShare(db: Database, share: Share): void {
  upsertRow(db, shares, share);
}

export function dropShare(db: Database, { scope, kind, ref }: Share): void {
  db.delete(shares)
    .where(and(eq(shares.scope, scope), eq(shares.kind, kind), eq(shares.ref, ref)))
    .run();
}
