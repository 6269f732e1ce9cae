import { gt } from "drizzle-orm";
import { type Database, paged } from "../../platform/db/database.ts";
import type { Message } from "../messages/messages.ts";
import { heads } from "../tables.ts";
import {
  ANY_ENTRY,
  buildIndexTokens,
  type IndexEntry,
  ROWIDS_PER_KEY,
  rowidToKey,
  toRowid,
  toScopeSuffix,
} from "./index-entry.ts";
import { classifyVoice } from "./text/voice.ts";
import { keywords } from "./text/words.ts";

export const INDEXES = { memory: "heads_index", message: "messages_index" } as const;

const MERGED_PAGES = 500;
const SLICE_PAGES = 8;
const SMALL_INDEX_BYTES = 128 * 1024;
const PROBED_WORDS = 6;

/** Caches whether an index has entries of a scope. A stale `true` only costs a needless look-up. */
const occupied = new WeakMap<Database, Map<string, boolean>>();

export function hasScopeEntries(db: Database, index: string, scope: string): boolean {
  const probe = `SELECT 1 FROM ${index} WHERE ${index} MATCH ? LIMIT 1`;
  return occupied
    .getOrInsert(db, new Map())
    .getOrInsertComputed(
      index + scope,
      () => db.$client.sql.exec(probe, `"${ANY_ENTRY}${toScopeSuffix(scope)}"`).toArray().length > 0,
    );
}

export function memoryEntry({ key, text, at, scope, version }: typeof heads.$inferSelect): IndexEntry {
  return { key, text, at, scope, labels: version.terms ?? [], voice: "statement" };
}

export function memoryEntries(db: Database, after: number): Generator<IndexEntry> {
  return paged<IndexEntry>((last, limit) =>
    db
      .select()
      .from(heads)
      .where(gt(heads.key, last?.key ?? after))
      .orderBy(heads.key)
      .limit(limit)
      .all()
      .map(memoryEntry),
  );
}

export function messageEntry(message: Message): IndexEntry {
  return { ...message, key: message.seq, voice: classifyVoice(message) };
}

export function indexMemory(db: Database, memory: typeof heads.$inferSelect): void {
  addIndexEntry(db, INDEXES.memory, memoryEntry(memory));
}

export function unindexMemory(db: Database, key: number): void {
  removeIndexEntry(db, INDEXES.memory, key);
}

export function clearMemoryIndex(db: Database): void {
  db.$client.sql.exec("INSERT INTO heads_index (heads_index) VALUES ('delete-all')");
}

/** Writes leave this index's segments unmerged, short of 256 of them. */
export function mergeMemoryIndex(db: Database): void {
  db.$client.sql.exec(`INSERT INTO heads_index (heads_index, rank) VALUES ('merge', ${MERGED_PAGES})`);
}

/** A search looks into every segment, and each turn adds one, so this index merges as soon as it has four of a size. */
export function indexMessages(db: Database, messages: readonly Message[]): void {
  for (const message of messages) addIndexEntry(db, INDEXES.message, messageEntry(message));
}

/** The messages that are not in the keyword index, such as a client's copy of a conversation. */
export function unindexedMessages(db: Database): Iterable<{ seq: number }> {
  return db.$client.sql.exec<{ seq: number }>(
    `SELECT seq FROM messages WHERE NOT EXISTS
      (SELECT 1 FROM ${INDEXES.message}_docsize WHERE id >= seq * ?1 AND id < (seq + 1) * ?1)`,
    ROWIDS_PER_KEY,
  );
}

/** Does nothing for a message that was never indexed. */
export function unindexMessage(db: Database, { seq }: Pick<Message, "seq">): void {
  removeIndexEntry(db, INDEXES.message, seq);
}

/** Rewrites the index after an erasure, so that its own tables no longer hold the removed words. */
export function scrubIndex(db: Database, index: string): void {
  db.$client.sql.exec(`INSERT INTO ${index} (${index}) VALUES ('optimize')`);
}

/**
 * Like `scrubIndex`, a few pages at a time. A negative count starts a merge of all segments, and a positive one
 * continues it.
 */
export function* scrubInSlices(db: Database, index: string): Generator<void> {
  const { sql } = db.$client;
  const changes = (): number => sql.exec<{ count: number }>("SELECT total_changes() AS count").one().count;
  for (let pages = -SLICE_PAGES; ; pages = SLICE_PAGES) {
    const before = changes();
    sql.exec(`INSERT INTO ${index} (${index}, rank) VALUES ('merge', ${pages})`);
    // FTS5's sign that there was nothing to do.
    if (changes() - before < 2) return;
    yield;
  }
}

/** Whether rewriting it takes only a few milliseconds. */
export function isSmallIndex(db: Database, index: string): boolean {
  const blocks = db.$client.sql.exec<{ size: number }>(`SELECT length(block) AS size FROM ${index}_data`);
  let bytes = 0;
  for (const { size } of blocks) {
    bytes += size;
    if (bytes > SMALL_INDEX_BYTES) return false;
  }
  return true;
}

/** The keys of the entries, in any scope, that have all of a text's longest keywords. */
export function keysWithWords(db: Database, index: string, text: string): number[] {
  const terms = keywords(text).sort((a, b) => b.length - a.length);
  if (terms.length === 0) return [];
  const query = terms
    .slice(0, PROBED_WORDS)
    .map((term) => `"${term}_"*`)
    .join(" AND ");
  return db.$client.sql
    .exec<{ rowid: number }>(`SELECT rowid FROM ${index} WHERE ${index} MATCH ?`, query)
    .toArray()
    .map(({ rowid }) => rowidToKey(rowid));
}

export function addIndexEntry(db: Database, index: string, entry: IndexEntry): void {
  const suffix = toScopeSuffix(entry.scope);
  if (occupied.get(db)?.has(index + entry.scope)) occupied.get(db)?.set(index + entry.scope, true);
  const tokens = [...buildIndexTokens(entry)].join(`${suffix} `) + suffix;
  db.$client.sql.exec(`INSERT INTO ${index} (rowid, tokens) VALUES (?, ?)`, toRowid(entry), tokens);
}

/** Whether the index has an entry for this key or, without a key, any entry. */
export function hasIndexEntry(db: Database, index: string, key?: number): boolean {
  const range =
    key === undefined ? [0, Number.MAX_SAFE_INTEGER] : [key * ROWIDS_PER_KEY, (key + 1) * ROWIDS_PER_KEY];
  const probe = `SELECT 1 FROM ${index}_docsize WHERE id >= ? AND id < ? LIMIT 1`;
  return db.$client.sql.exec(probe, ...range).toArray().length > 0;
}

/** Removes by key and not by text, so that it works even if the text would be split into other words today. */
export function removeIndexEntry(db: Database, index: string, key: number): void {
  db.$client.sql.exec(
    `DELETE FROM ${index} WHERE rowid = (SELECT id FROM ${index}_docsize WHERE id >= ? AND id < ?)`,
    key * ROWIDS_PER_KEY,
    (key + 1) * ROWIDS_PER_KEY,
  );
}
