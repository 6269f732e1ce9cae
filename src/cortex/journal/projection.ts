import { and, eq, sql } from "drizzle-orm";
import { type Database, given, prepared, steady } from "../../platform/db/database.ts";
import { render } from "../memory/forms.ts";
import { mark } from "../../platform/db/kv.ts";
import type { Head, Version } from "../memory/memory-types.ts";
import { Refusal } from "../../platform/errors.ts";
import { type Attestation, learnedWeights } from "../memory/salience.ts";
import { clearMemoryIndex, indexMemory, unindexMemory } from "../search/keyword-index.ts";
import { keywords } from "../search/text/words.ts";
import { edges, frameWords, heads, tree } from "../tables.ts";
import { append, type Entry, readRecord } from "./entries.ts";
import { memoryLeaf } from "./proofs.ts";
import { setLeaf } from "./stored-tree.ts";

export type Memory = typeof heads.$inferSelect;
export type Edge = typeof edges.$inferSelect;

/** What each kind of entry says. */
export interface Contents {
  /** Only a memory's first entry has a head. */
  write: { version: Version; head?: Head };
  head: { head: Head };
  link: Edge;
  unlink: Edge;
  erase: Record<string, never>;
  attest: Attestation;
  checkpoint: { summary: string; folded: string[] };
  violation: { memory: string; action: "read" | "change" };
  /** A signed step in the life of a plan, which the cortex keeps and does not read. */
  envelope: object;
}

export type Change = { [Kind in Entry["kind"]]: { kind: Kind; content: Contents[Kind] } }[Entry["kind"]];

/** While this is set the derived tables are half made. It holds the last entry replayed. */
export const replayedThrough = mark<number>("replayed");

const byId = steady((db) =>
  db
    .select()
    .from(heads)
    .where(eq(heads.id, given("id")))
    .prepare(),
);
const byKey = steady((db) =>
  db
    .select()
    .from(heads)
    .where(eq(heads.key, given("key")))
    .prepare(),
);
const insertHead = prepared((db) =>
  db
    .insert(heads)
    .values({
      key: given("key"),
      headSeq: given("headSeq"),
      id: given("id"),
      version: sql.placeholder("version"),
      head: sql.placeholder("head"),
      type: given("type"),
      scope: given("scope"),
      text: given("text"),
      at: given("at"),
      tier: given("tier"),
      origin: given("origin"),
    })
    .prepare(),
);

/** The one way to change the cortex: the entry and its effect are stored together or not at all. */
export function commit(db: Database, subject: string, change: Change): Entry {
  requireWhole(db);
  return db.transaction(() => {
    const entry = append(db, change.kind, subject, change.content);
    project(db, entry, change);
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

export function requireWhole(db: Database): void {
  if (!isRebuilding(db)) return;
  throw new Refusal("unavailable", "Memory is being rebuilt. Try again in a moment.");
}

/** The only code that fills the derived tables, so a rebuild cannot differ from the first writing. */
export function project(db: Database, { subject, seq, commitment }: Entry, { kind, content }: Change): void {
  switch (kind) {
    case "write":
    case "head": {
      const before = storedMemory(db, subject);
      const memory = nextMemory(before, subject, seq, content);
      const commitmentAt = (at: number): string =>
        at === seq ? commitment : readRecord(db, at).entry.commitment;
      replaceMemory(db, before, memory);
      setLeaf(db, "memories", subject, memoryLeaf(commitmentAt(memory.key), commitmentAt(memory.headSeq)));
      return;
    }
    case "link":
      db.insert(edges).values(content).run();
      setLeaf(db, "edges", subject, commitment);
      return;
    case "unlink":
      db.delete(edges)
        .where(and(eq(edges.from, content.from), eq(edges.type, content.type), eq(edges.to, content.to)))
        .run();
      setLeaf(db, "edges", subject, null);
      return;
    case "erase": {
      // In a replay there is nothing to remove: the entries that made it have lost their payloads.
      const before = storedMemory(db, subject);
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
  for (const table of [heads, frameWords, edges, tree]) db.delete(table).run();
  clearMemoryIndex(db);
  learnedWeights.clear(db);
}

/** Whatever its scope. Code that acts for someone uses `requireMemory`. */
export function storedMemory(db: Database, id: string): Memory | undefined {
  return byId(db).get({ id });
}

export function nextMemory(
  before: Memory | undefined,
  id: string,
  seq: number,
  change: Partial<Contents["write"]>,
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
    text: render(version, "full").toWellFormed(),
    at: about ? Date.parse(about) : version.at,
    tier: tierOf(version, head),
    origin: before?.origin ?? version.source ?? null,
  };
}

function tierOf({ data, untrusted }: Version, { pinned, tombstoned }: Head): Memory["tier"] {
  if (tombstoned || untrusted) return null;
  if (data.type === "constraint" && data.strength === "hard") return "rule";
  if (data.type === "identity") return "identity";
  if (pinned || (data.type === "goal" && data.status === "active")) return "pinned";
  return data.type === "event" && data.outcome ? "outcome" : null;
}

function replaceMemory(db: Database, before: Memory | undefined, after: Memory | undefined): void {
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
    // A tombstoned memory too: a match on it tells recall which messages are outdated.
    indexMemory(db, after);
  }
}

export function wordsOfFrames({ head }: Memory): Set<string> {
  return new Set(head.frames.flatMap(({ ref }) => keywords(ref).slice(0, 1)));
}
