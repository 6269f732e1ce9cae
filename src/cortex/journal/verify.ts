import { isDeepStrictEqual } from "node:util";
import { count } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { learnedWeights, type SalienceFactors } from "../memory/salience.ts";
import { edges, frameWords, heads } from "../tables.ts";
import {
  createSpanReader,
  isEntryErased,
  type JournalRecord,
  peakAt,
  readRecord,
  recordsAfter,
  strayPayload,
} from "./entries.ts";
import { computeCommitment, hashSpan, rangeRoot, widthAt } from "./mountain-range.ts";
import { findStoredMemory, type JournalContents, nextMemory, wordsOfFrames } from "./projection.ts";
import { edgeSubject, memoryLeaf, type TreeNamespace, treeKey } from "./proofs.ts";
import { currentManifest, listSnapshots } from "./roots.ts";
import { buildTree, hashTree } from "./sparse-tree.ts";
import { isTreeSound } from "./stored-tree.ts";

export interface JournalDiagnostic {
  /** The first entry that is wrong. Absent when the journal is sound and only what derives from it is not. */
  entry?: number;
  reason: string;
}

/** For each memory, the entries that last wrote its version and its head. */
type MemoryEntries = Map<string, { key: number; headSeq: number }>;

/** Checks every entry against its content, and then all that derives from the entries. */
export function verifyJournal(db: Database): JournalDiagnostic | undefined {
  const memories: MemoryEntries = new Map();
  const links = new Map<string, string>();
  let weights: SalienceFactors | undefined;
  let seq = 0;
  for (const record of recordsAfter(db, 0)) {
    const problem = verifyEntry(db, record, ++seq);
    if (problem) return problem;
    const { kind, subject, commitment } = record.entry;
    if (!record.payload) continue;
    if (kind === "attest")
      weights = (JSON.parse(record.payload.body) as JournalContents["attest"]).weights ?? weights;
    if (kind === "link") links.set(subject, commitment);
    if (kind === "unlink") links.delete(subject);
    if (kind === "write" || kind === "head") {
      memories.getOrInsert(subject, { key: seq, headSeq: seq })[kind === "write" ? "key" : "headSeq"] = seq;
    }
  }
  return (
    verifyJournalEnd(db, seq) ??
    verifyMemories(db, memories) ??
    verifyEdges(db, links) ??
    (isDeepStrictEqual(weights, learnedWeights.read(db)) ? undefined : stale("The learning of salience"))
  );
}

export function verifyEntry(
  db: Database,
  { entry, payload }: JournalRecord,
  expected: number,
): JournalDiagnostic | undefined {
  const problem = (reason: string): JournalDiagnostic => ({
    entry: expected,
    reason: `Entry ${expected} ${reason}.`,
  });
  if (entry.seq !== expected) return problem("is missing");
  if (hashSpan(entry, widthAt(entry.seq), (seq) => peakAt(db, seq)) !== entry.peak)
    return problem("was altered");
  if (isEntryErased(db, entry))
    return payload ? problem("was erased, but its payload is still there") : undefined;
  if (!payload) return problem("has lost its payload, and no entry erased it");
  return computeCommitment(payload) === entry.commitment
    ? undefined
    : problem("has a payload that was altered");
}

/** Detects a journal that was truncated or rewritten with fresh hashes, which passes the checks of single entries. */
export function verifyJournalEnd(db: Database, length: number): JournalDiagnostic | undefined {
  const kept = listSnapshots(db);
  if (strayPayload(db) || kept.some(({ entries }) => entries > length)) {
    return { entry: length + 1, reason: `Entry ${length + 1} is missing.` };
  }
  const broken = kept.findLast(
    ({ entries, manifest }) => rangeRoot(entries, createSpanReader(db)) !== manifest.journal,
  );
  if (!broken) return undefined;
  return { entry: broken.entries, reason: `The entries up to ${broken.entries} differ from their snapshot.` };
}

function verifyMemories(db: Database, expected: MemoryEntries): JournalDiagnostic | undefined {
  const leaves = new Map<string, string>();
  const frameRows = db.select().from(frameWords).all();
  const framed = new Set(frameRows.map(({ word, memory }) => `${word} ${memory}`));
  for (const [id, { key, headSeq }] of expected) {
    const [written, headed] = [readRecord(db, key), readRecord(db, headSeq)];
    const change = { version: readChange(written).version, head: readChange(headed).head };
    const stored = findStoredMemory(db, id);
    const derived = nextMemory(undefined, id, key, change);
    if (!isDeepStrictEqual(stored, { ...derived, headSeq, origin: stored?.origin }))
      return stale(`The memory ${id}`);
    if (![...wordsOfFrames(derived)].every((word) => framed.has(`${word} ${id}`)))
      return stale("The index of frames");
    leaves.set(id, memoryLeaf(written.entry.commitment, headed.entry.commitment));
  }
  if (db.select({ rows: count() }).from(heads).get()?.rows !== expected.size)
    return stale("The list of memories");
  return verifyTree(db, "memories", leaves);
}

function verifyEdges(db: Database, expected: Map<string, string>): JournalDiagnostic | undefined {
  const stored = db.select().from(edges).all();
  if (stored.length !== expected.size || !stored.every((edge) => expected.has(edgeSubject(edge)))) {
    return stale("The list of edges");
  }
  return verifyTree(db, "edges", expected);
}

/** `values` has the leaf of each subject. */
function verifyTree(
  db: Database,
  namespace: TreeNamespace,
  values: Map<string, string>,
): JournalDiagnostic | undefined {
  const leaves = [...values].map(([subject, value]) => ({ key: treeKey(namespace, subject), value }));
  const hasRoot = hashTree(buildTree(leaves)) === currentManifest(db)[namespace];
  return hasRoot && isTreeSound(db, namespace) ? undefined : stale(`The tree of ${namespace}`);
}

function readChange({ payload }: JournalRecord): JournalContents["write"] {
  return JSON.parse(payload?.body ?? "{}") as JournalContents["write"];
}

function stale(what: string): JournalDiagnostic {
  return { reason: `${what} differs from the journal. A rebuild repairs it.` };
}
