import { isDeepStrictEqual } from "node:util";
import { count } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { type Factors, learnedWeights } from "../memory/salience.ts";
import { edges, frameWords, heads } from "../tables.ts";
import {
  type Entry,
  isErased,
  peakAt,
  type Recorded,
  readRecord,
  recordsAfter,
  spansOf,
  strayPayload,
} from "./entries.ts";
import { climb, commitmentOf, rangeRoot, widthAt } from "./mountain-range.ts";
import { type Contents, nextMemory, storedMemory, wordsOfFrames } from "./projection.ts";
import { edgeSubject, memoryLeaf, treeKey } from "./proofs.ts";
import { currentManifest, listSnapshots } from "./roots.ts";
import { hashOf, treeOf } from "./sparse-tree.ts";
import { isTreeSound } from "./stored-tree.ts";

export interface Fault {
  /** The first entry that is wrong. Absent when the journal is sound and only what derives from it is not. */
  entry?: number;
  reason: string;
}

/** Checks every entry against its content, and then all that derives from the entries. */
export function verify(db: Database): Fault | undefined {
  const memories = new Map<string, { key: number; headSeq: number }>();
  const links = new Map<string, string>();
  let weights: Factors | undefined;
  let seq = 0;
  for (const record of recordsAfter(db, 0)) {
    const fault = faultOfEntry(db, record, ++seq);
    if (fault) return fault;
    const { kind, subject, commitment } = record.entry;
    if (!record.payload) continue;
    if (kind === "attest")
      weights = (JSON.parse(record.payload.body) as Contents["attest"]).weights ?? weights;
    if (kind === "link") links.set(subject, commitment);
    if (kind === "unlink") links.delete(subject);
    if (kind === "write" || kind === "head") {
      memories.getOrInsert(subject, { key: seq, headSeq: seq })[kind === "write" ? "key" : "headSeq"] = seq;
    }
  }
  return (
    faultOfEnd(db, seq) ??
    faultOfMemories(db, memories) ??
    faultOfEdges(db, links) ??
    (isDeepStrictEqual(weights, learnedWeights.read(db)) ? undefined : stale("The learning of salience"))
  );
}

export function faultOfEntry(
  db: Database,
  { entry, payload }: Recorded,
  expected: number,
): Fault | undefined {
  const fault = (reason: string): Fault => ({ entry: expected, reason: `Entry ${expected} ${reason}.` });
  if (entry.seq !== expected) return fault("is missing");
  if (climb(entry, widthAt(entry.seq), (seq) => peakAt(db, seq)) !== entry.peak) return fault("was altered");
  if (isErased(db, entry)) return payload ? fault("was erased, but its payload is still there") : undefined;
  if (!payload) return fault("has lost its payload, and no entry erased it");
  return commitmentOf(payload) === entry.commitment ? undefined : fault("has a payload that was altered");
}

/** A journal that was cut short, or rewritten with fresh hashes, is sound in itself. */
export function faultOfEnd(db: Database, length: number): Fault | undefined {
  const kept = listSnapshots(db);
  if (strayPayload(db) || kept.some(({ entries }) => entries > length)) {
    return { entry: length + 1, reason: `Entry ${length + 1} is missing.` };
  }
  const broken = kept.findLast(
    ({ entries, manifest }) => rangeRoot(entries, spansOf(db)) !== manifest.journal,
  );
  return (
    broken && {
      entry: broken.entries,
      reason: `The entries up to ${broken.entries} differ from their snapshot.`,
    }
  );
}

function faultOfMemories(
  db: Database,
  expected: Map<string, { key: number; headSeq: number }>,
): Fault | undefined {
  const leaves = [];
  const framed = new Set(
    db
      .select()
      .from(frameWords)
      .all()
      .map(({ word, memory }) => `${word} ${memory}`),
  );
  for (const [id, { key, headSeq }] of expected) {
    const [version, head] = [contentAt(db, key), contentAt(db, headSeq)];
    const stored = storedMemory(db, id);
    const derived = nextMemory(undefined, id, key, {
      version: version.content.version,
      head: head.content.head,
    });
    if (!isDeepStrictEqual(stored, { ...derived, headSeq, origin: stored?.origin }))
      return stale(`The memory ${id}`);
    if (![...wordsOfFrames(derived)].every((word) => framed.has(`${word} ${id}`)))
      return stale("The index of frames");
    leaves.push({
      key: treeKey("memories", id),
      value: memoryLeaf(version.entry.commitment, head.entry.commitment),
    });
  }
  if (db.select({ rows: count() }).from(heads).get()?.rows !== expected.size)
    return stale("The list of memories");
  return hashOf(treeOf(leaves)) === currentManifest(db).memories && isTreeSound(db, "memories")
    ? undefined
    : stale("The tree of memories");
}

function faultOfEdges(db: Database, expected: Map<string, string>): Fault | undefined {
  const stored = db.select().from(edges).all();
  if (stored.length !== expected.size || !stored.every((edge) => expected.has(edgeSubject(edge)))) {
    return stale("The list of edges");
  }
  const leaves = [...expected].map(([subject, value]) => ({ key: treeKey("edges", subject), value }));
  return hashOf(treeOf(leaves)) === currentManifest(db).edges && isTreeSound(db, "edges")
    ? undefined
    : stale("The tree of edges");
}

function contentAt(db: Database, seq: number): { entry: Entry; content: Contents["write"] } {
  const { entry, payload } = readRecord(db, seq);
  return { entry, content: JSON.parse(payload?.body ?? "{}") as Contents["write"] };
}

function stale(what: string): Fault {
  return { reason: `${what} differs from the journal. A rebuild repairs it.` };
}
