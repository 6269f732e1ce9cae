import { and, eq, sql } from "drizzle-orm";
import { Cache, cachedQuery } from "../../platform/db/cache.ts";
import { type Database, eqParam, params, prepared } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import { renderMemory } from "../memory/forms.ts";
import type { MemoryHead, MemoryVersion } from "../memory/memory-types.ts";
import { type Attestation, learnedWeights } from "../memory/salience.ts";
import { clearMemoryIndex, indexMemory, unindexMemory } from "../search/keyword-index.ts";
import { keywords } from "../search/text/words.ts";
import { edges, frameWords, heads, merkleTree } from "../tables.ts";
import { appendEntry, type JournalEntry, readRecord } from "./entries.ts";
import { memoryLeaf } from "./proofs.ts";
import { setLeaf } from "./stored-tree.ts";

export type Memory = typeof heads.$inferSelect;
export type Edge = typeof edges.$inferSelect;

/** What each kind of entry says. */
export interface JournalContents {
  /** Only a memory's first entry has a head. */
  write: { version: MemoryVersion; head?: MemoryHead };
  head: { head: MemoryHead };
  link: Edge;
  unlink: Edge;
  erase: Record<string, never>;
  attest: Attestation;
  checkpoint: { summary: string; folded: string[] };
  violation: { memory: string; action: "read" | "change" };
  /** A signed step in the life of a plan, which the cortex keeps and does not read. */
  envelope: object;
}

/** The parts of a memory that an entry sets. */
export type MemoryChange = Partial<JournalContents["write"]>;

export type JournalChange = {
  [Kind in JournalEntry["kind"]]: { kind: Kind; content: JournalContents[Kind] };
}[JournalEntry["kind"]];

/** The last entry that a rebuild has replayed. While it is set, the derived tables are incomplete. */
export const replayedThrough = kv<number>("replayed");

/** For queries of `heads`, `edges` and `frame_words`, which only this file writes. */
export const memoryCache = new Cache();

const byId = cachedQuery(memoryCache, (db) => db.select().from(heads).where(eqParam(heads.id, "id")));
const byKey = cachedQuery(memoryCache, (db) => db.select().from(heads).where(eqParam(heads.key, "key")));
const insertHead = prepared((db) =>
  db.insert(heads).values({
    ...params("key", "headSeq", "id", "type", "scope", "text", "at", "tier", "origin"),
    version: sql.placeholder("version"),
    head: sql.placeholder("head"),
  }),
);

/** The one way to change the cortex: the entry and its effect are stored together or not at all. */
export function commitChange(db: Database, subject: string, change: JournalChange): JournalEntry {
  requireNotRebuilding(db);
  return db.transaction(() => {
    const entry = appendEntry(db, change.kind, subject, change.content);
    projectEntry(db, entry, change);
    return entry;
  });
}

/** By its key in the search indexes. */
export function memoryAt(db: Database, key: number): Memory | undefined {
  return byKey(db).get({ key });
}

export function isRebuilding(db: Database): boolean {
  return replayedThrough.read(db) !== undefined;
}

export function requireNotRebuilding(db: Database): void {
  if (!isRebuilding(db)) return;
  throw new UserError("unavailable", "Memory is being rebuilt. Try again in a moment.");
}

/** The only code that fills the derived tables, so a rebuild cannot differ from the first writing. */
export function projectEntry(
  db: Database,
  { subject, seq, commitment }: JournalEntry,
  { kind, content }: JournalChange,
): void {
  switch (kind) {
    case "write":
    case "head": {
      const before = findStoredMemory(db, subject);
      const memory = nextMemory(before, subject, seq, content);
      const commitmentAt = (at: number): string =>
        at === seq ? commitment : readRecord(db, at).entry.commitment;
      replaceMemory(db, before, memory);
      setLeaf(db, "memories", subject, memoryLeaf(commitmentAt(memory.key), commitmentAt(memory.headSeq)));
      return;
    }
    case "link":
      db.insert(edges).values(content).run();
      memoryCache.clear(db);
      setLeaf(db, "edges", subject, commitment);
      return;
    case "unlink":
      db.delete(edges)
        .where(and(eq(edges.from, content.from), eq(edges.type, content.type), eq(edges.to, content.to)))
        .run();
      memoryCache.clear(db);
      setLeaf(db, "edges", subject, null);
      return;
    case "erase": {
      // In a replay there is nothing to remove: the entries that made it have lost their payloads.
      const before = findStoredMemory(db, subject);
      if (!before) return;
      replaceMemory(db, before, undefined);
      setLeaf(db, "memories", subject, null);
      return;
    }
    case "attest":
      if (content.weights) learnedWeights.write(db, content.weights);
      return;
    case "checkpoint":
    case "violation":
    case "envelope":
      return;
  }
}

export function dropDerived(db: Database): void {
  for (const table of [heads, frameWords, edges, merkleTree]) db.delete(table).run();
  memoryCache.clear(db);
  clearMemoryIndex(db);
  learnedWeights.clear(db);
}

/** Ignores scopes. Code that acts for a user or an agent must use `requireMemory`. */
export function findStoredMemory(db: Database, id: string): Memory | undefined {
  return byId(db).get({ id });
}

export function nextMemory(
  before: Memory | undefined,
  id: string,
  seq: number,
  change: MemoryChange,
): Memory {
  const { version = before?.version, head = before?.head } = change;
  if (!version || !head) throw new Error(`Journal entry ${seq} changes a memory that was never written.`);
  const { data } = version;
  const about =
    (data.type === "event" && data.when) || (data.type === "fact" && data.asOf) || version.validFrom;
  return {
    key: change.version || !before ? seq : before.key,
    headSeq: change.head || !before ? seq : before.headSeq,
    id,
    version,
    head,
    type: data.type,
    scope: head.scope,
    text: renderMemory(version, "full").toWellFormed(),
    at: about ? Date.parse(about) : version.at,
    tier: computeTier(version, head),
    origin: before?.origin ?? version.source ?? null,
  };
}

function computeTier({ data, untrusted }: MemoryVersion, { pinned, tombstoned }: MemoryHead): Memory["tier"] {
  if (tombstoned || untrusted) return null;
  if (data.type === "constraint" && data.strength === "hard") return "rule";
  if (data.type === "identity") return "identity";
  if (pinned || (data.type === "goal" && data.status === "active")) return "pinned";
  return data.type === "event" && data.outcome ? "outcome" : null;
}

function replaceMemory(db: Database, before: Memory | undefined, after: Memory | undefined): void {
  memoryCache.clear(db);
  if (before) {
    unindexMemory(db, before.key);
    for (const word of wordsOfFrames(before)) {
      db.delete(frameWords)
        .where(and(eq(frameWords.word, word), eq(frameWords.memory, before.id)))
        .run();
    }
    db.delete(heads).where(eq(heads.key, before.key)).run();
  }
  if (after) {
    insertHead(db).run(after);
    for (const word of wordsOfFrames(after)) db.insert(frameWords).values({ word, memory: after.id }).run();
    // Tombstoned memories are indexed too, since a match on one tells recall which messages are outdated.
    indexMemory(db, after);
  }
}

export function wordsOfFrames({ head }: Memory): Set<string> {
  return new Set(head.frames.flatMap(({ ref }) => keywords(ref).slice(0, 1)));
}
