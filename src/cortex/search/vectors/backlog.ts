// Tracks what has yet to be embedded. Keys only grow, so it stores just the last embedded key of each kind.
import { and, asc, count, eq, gt, inArray, lt, not, type SQL, sql } from "drizzle-orm";
import type { Database } from "../../../platform/db/database.ts";
import { kv } from "../../../platform/db/kv.ts";
import { requireNotRebuilding } from "../../journal/projection.ts";
import { NOT_FORGOTTEN } from "../../messages/messages.ts";
import type { Scope } from "../../scope.ts";
import { heads, messages } from "../../tables.ts";
import type { SearchKind } from "../match.ts";
import { quantizeVector } from "./quantize.ts";
import { currentSpace, type EmbeddingSpace } from "./space.ts";
import { addVectors, dropEveryVector, type Vector } from "./vectors.ts";

export interface EmbeddingItem {
  kind: SearchKind;
  key: number;
  text: string;
}

type Progress = Record<SearchKind | "refused", number>;

const NOTHING_DONE: Progress = { memory: 0, message: 0, refused: 0 };

const progress = kv<Progress>("embedded");

/**
 * Memories first, then the messages before a position. A tombstoned memory is among them, since it can come back
 * with the same key.
 */
export function nextToEmbed(db: Database, limit: number, before: number): EmbeddingItem[] {
  const done = progress.read(db) ?? NOTHING_DONE;
  const memories = db
    .select({ key: heads.key, text: heads.text })
    .from(heads)
    .where(gt(heads.key, done.memory))
    .orderBy(asc(heads.key))
    .limit(limit)
    .all();
  const messageRows = db
    .select({ key: messages.seq, speaker: messages.speaker, text: messages.text })
    .from(messages)
    .where(and(recallableAfter(done.message), lt(messages.seq, before)))
    .orderBy(asc(messages.seq))
    .limit(limit - memories.length)
    .all();
  return [
    ...memories.map((row): EmbeddingItem => ({ kind: "memory", ...row })),
    ...messageRows.map(
      ({ key, speaker, text }): EmbeddingItem => ({
        kind: "message",
        key,
        text: speaker ? `${speaker}: ${text}` : text,
      }),
    ),
  ];
}

/** Stores the embeddings of a batch from `nextToEmbed`. A text that the model refused has none, and is passed over. */
export function storeEmbeddings(
  db: Database,
  space: EmbeddingSpace,
  items: readonly EmbeddingItem[],
  embeddings: readonly (Float32Array | undefined)[],
): void {
  requireNotRebuilding(db);
  const done = { ...(progress.read(db) ?? NOTHING_DONE) };
  const kept: (Vector & { kind: SearchKind; scope: Scope })[] = [];
  for (const [index, { kind, key }] of items.entries()) {
    const [embedding, scope] = [embeddings[index], scopeNow(db, kind, key)];
    done[kind] = key;
    if (!embedding) done.refused++;
    else if (scope) kept.push({ kind, key, scope, bytes: quantizeVector(embedding) });
  }
  db.transaction(() => {
    for (const [kind, ofKind] of Map.groupBy(kept, ({ kind }) => kind)) {
      for (const [scope, group] of Map.groupBy(ofKind, ({ scope }) => scope))
        addVectors(db, space, kind, scope, group);
    }
    progress.write(db, done);
  });
}

/** Drops every vector, so that all is embedded again. */
export function resetEmbeddings(db: Database): void {
  db.transaction(() => {
    dropEveryVector(db);
    currentSpace.clear(db);
    progress.clear(db);
  });
}

export function embeddingProgress(db: Database, model: string): { pending: number; refused: number } {
  const { memory, message, refused } =
    (currentSpace.read(db)?.model === model && progress.read(db)) || NOTHING_DONE;
  const counts = [
    db.select({ rows: count() }).from(heads).where(gt(heads.key, memory)).get(),
    db.select({ rows: count() }).from(messages).where(recallableAfter(message)).get(),
  ];
  return { pending: counts.reduce((sum, counted) => sum + (counted?.rows ?? 0), 0), refused };
}

/** A shared room's reminders are left out: guests can set them, and each delivery would cost the owner an embedding. */
function recallableAfter(seq: number): SQL | undefined {
  const isRoomReminder = sql`(${messages.job} IS NOT NULL AND ${messages.scope} LIKE 'room:%')`;
  const isSpoken = inArray(messages.role, ["user", "assistant"]);
  return and(gt(messages.seq, seq), not(isRoomReminder), isSpoken, NOT_FORGOTTEN);
}

/** Undefined if the item was forgotten or revised while the model worked on it. */
function scopeNow(db: Database, kind: SearchKind, key: number): Scope | undefined {
  if (kind === "memory")
    return db.select({ scope: heads.scope }).from(heads).where(eq(heads.key, key)).get()?.scope;
  const remains = and(eq(messages.seq, key), NOT_FORGOTTEN);
  return db.select({ scope: messages.scope }).from(messages).where(remains).get()?.scope;
}
