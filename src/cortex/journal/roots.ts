import { desc } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { snapshots } from "../tables.ts";
import { createSpanReader, journalLength, payloadsAbout, readRecord } from "./entries.ts";
import { rangeRoot } from "./mountain-range.ts";
import { findStoredMemory, requireNotRebuilding } from "./projection.ts";
import { type EdgeName, edgeSubject, type Manifest, overallRoot, type Proof, treeKey } from "./proofs.ts";
import { hashTree, lookUpLeaf } from "./sparse-tree.ts";
import { prunedTree } from "./stored-tree.ts";

export type Snapshot = typeof snapshots.$inferSelect;

export function currentManifest(db: Database): Manifest {
  requireNotRebuilding(db);
  const entries = journalLength(db);
  const parts = {
    journal: rangeRoot(entries, createSpanReader(db)),
    memories: hashTree(prunedTree(db, "memories")),
    edges: hashTree(prunedTree(db, "edges")),
  };
  return { root: overallRoot(parts), entries, ...parts };
}

/** Keeps the current manifest. Verification then checks that the journal still begins with what it covered. */
export function takeSnapshot(db: Database): Snapshot {
  const manifest = currentManifest(db);
  const snapshot = { entries: manifest.entries, manifest, at: Date.now() };
  db.insert(snapshots).values(snapshot).onConflictDoNothing().run();
  return snapshot;
}

export function listSnapshots(db: Database): Snapshot[] {
  return db.select().from(snapshots).orderBy(desc(snapshots.entries)).all();
}

export interface ProofClaims {
  memories?: readonly string[];
  edges?: readonly EdgeName[];
  entries?: readonly number[];
}

/** One proof for any number of memories, edges and entries. It shares the hashes that their paths have in common. */
export function buildProof(db: Database, { memories = [], edges = [], entries = [] }: ProofClaims): Proof {
  const manifest = currentManifest(db);
  const beyond = entries.find((seq) => seq > manifest.entries);
  if (beyond)
    throw new UserError("not_found", `There is no entry ${beyond}: the journal has ${manifest.entries}.`);

  const trees = {
    memories: prunedTree(db, "memories", memories),
    edges: prunedTree(db, "edges", edges.map(edgeSubject)),
  };
  const leaves = [...new Set(entries)].map((seq) => {
    const { peak: _, ...leaf } = readRecord(db, seq).entry;
    return leaf;
  });
  const spans: string[] = [];
  const spanHash = createSpanReader(db);
  const keepSpan = (last: number, width: number): string => {
    const span = spanHash(last, width);
    spans.push(span);
    return span;
  };
  rangeRoot(manifest.entries, keepSpan, leaves);

  return {
    manifest,
    trees,
    entries: leaves,
    spans,
    memories: memories.map((id) => {
      const memory = findStoredMemory(db, id);
      const [version, head] = memory
        ? [memory.key, memory.headSeq].map((seq) => readRecord(db, seq).payload)
        : [];
      return { id, openings: version && head ? { version, head } : null };
    }),
    edges: edges.map((edge) => {
      const subject = edgeSubject(edge);
      const linked = lookUpLeaf(trees.edges, treeKey("edges", subject));
      return { ...edge, opening: (linked && payloadsAbout(db, subject, "link", 1)[0]) || null };
    }),
  };
}
