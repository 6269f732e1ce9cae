import { Buffer } from "node:buffer";
import { and, desc, eq, sql } from "drizzle-orm";
import { type Database, eqParam, params, prepared } from "../../../platform/db/database.ts";
import type { Scope } from "../../scope.ts";
import type { SearchKind } from "../match.ts";
import { signBlocks, vectors } from "../tables.ts";
import { signLength, toSigns } from "./quantize.ts";
import { countFreeSlots, encodeSignEntry, withoutSignEntry } from "./sign-block.ts";
import { currentSpace, type EmbeddingSpace } from "./space.ts";

export interface Vector {
  key: number;
  bytes: Int8Array;
}

const insert = prepared((db) => db.insert(vectors).values(params("id", "block", "bytes")));
const remove = prepared((db) => db.delete(vectors).where(eqParam(vectors.id, "id")).returning());

export function vectorId(kind: SearchKind, key: number): number {
  return key * 2 + Number(kind === "memory");
}

/** Writes a row for each vector, and one for the block that they share. */
export function addVectors(
  db: Database,
  space: EmbeddingSpace,
  kind: SearchKind,
  scope: Scope,
  added: readonly Vector[],
): void {
  for (let done = 0; done < added.length; ) {
    const length = signLength(space.centre.length);
    const block = openBlock(db, kind, scope, length);
    const some = added.slice(done, done + countFreeSlots(block.entries, length));
    const entries = some.map(({ key, bytes }) => encodeSignEntry(key, toSigns(bytes, space.centre)));
    writeBlock(db, block.id, Buffer.concat([block.entries, ...entries]));
    for (const { key, bytes } of some)
      insert(db).run({ id: vectorId(kind, key), block: block.id, bytes: Buffer.from(bytes) });
    done += some.length;
  }
}

/** Removes an item's vector and its sign bits, and returns the vector if there was one. */
export function dropVectors(db: Database, kind: SearchKind, key: number): Int8Array | undefined {
  const [vector] = remove(db).all({ id: vectorId(kind, key) });
  if (!vector) return undefined;
  const block = db.select().from(signBlocks).where(eq(signBlocks.id, vector.block)).get();
  if (block) writeBlock(db, block.id, withoutSignEntry(block.entries, signLength(vector.bytes.length), key));
  return new Int8Array(vector.bytes);
}

/** Follows a memory into another scope. */
export function moveVector(db: Database, key: number, scope: Scope): void {
  const bytes = dropVectors(db, "memory", key);
  const space = bytes && currentSpace.read(db);
  if (space) addVectors(db, space, "memory", scope, [{ key, bytes }]);
}

export function dropEveryVector(db: Database): void {
  for (const table of [vectors, signBlocks]) db.delete(table).run();
}

function openBlock(
  db: Database,
  kind: SearchKind,
  scope: Scope,
  length: number,
): { id: number; entries: Buffer } {
  const last = db
    .select()
    .from(signBlocks)
    .where(and(eq(signBlocks.scope, scope), eq(signBlocks.kind, kind)))
    .orderBy(desc(signBlocks.id))
    .limit(1)
    .get();
  if (last && countFreeSlots(last.entries, length) > 0) return last;
  return db.insert(signBlocks).values({ scope, kind, entries: sql`x''` }).returning().get();
}

function writeBlock(db: Database, id: number, entries: Buffer): void {
  if (entries.length === 0) db.delete(signBlocks).where(eq(signBlocks.id, id)).run();
  else db.update(signBlocks).set({ entries }).where(eq(signBlocks.id, id)).run();
}
