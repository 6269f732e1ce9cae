// What a root commits to, and how to check a proof against one. Nothing here needs a database.
import { hash } from "../../platform/hash.ts";
import { computeCommitment, type JournalLeaf, rangeRoot } from "./mountain-range.ts";
import { hashTree, lookUpLeaf, type PartialTree } from "./sparse-tree.ts";

export type TreeNamespace = "memories" | "edges";

/** The overall root and its parts, after some number of entries. */
export interface Manifest extends Record<TreeNamespace, string> {
  root: string;
  entries: number;
  journal: string;
}

/** A payload as it was committed to. `body` is JSON. */
export interface PayloadOpening {
  salt: string;
  body: string;
}

export interface EdgeName {
  from: string;
  type: string;
  to: string;
}

export interface Proof {
  manifest: Manifest;
  /** Null openings claim that there is no such memory, or no such edge. */
  memories: { id: string; openings: { version: PayloadOpening; head: PayloadOpening } | null }[];
  edges: (EdgeName & { opening: PayloadOpening | null })[];
  trees: Record<TreeNamespace, PartialTree>;
  entries: JournalLeaf[];
  spans: string[];
}

export function overallRoot({ journal, memories, edges }: Omit<Manifest, "root" | "entries">): string {
  return hash("root", journal, memories, edges);
}

export function treeKey(namespace: TreeNamespace, subject: string): string {
  return hash(`${namespace}-key`, subject);
}

export function memoryLeaf(versionCommitment: string, headCommitment: string): string {
  return hash("memory", versionCommitment, headCommitment);
}

export function edgeSubject({ from, type, to }: EdgeName): string {
  return `e_${hash("edge", from, type, to).slice(0, 24)}`;
}

/** Whether all that a proof claims belongs to `root`, which must come from somewhere you trust. */
export function verifyProof(root: string, proof: Proof): boolean {
  const { manifest, memories, edges, trees, entries, spans } = proof;
  const holds = (namespace: TreeNamespace, subject: string, value: string | null): boolean =>
    lookUpLeaf(trees[namespace], treeKey(namespace, subject)) === (value ?? null);
  const unread = [...spans];
  const size = manifest.entries;
  return (
    size === (size | 0) &&
    size >= 0 &&
    manifest.root === root &&
    overallRoot(manifest) === root &&
    hashTree(trees.memories) === manifest.memories &&
    hashTree(trees.edges) === manifest.edges &&
    memories.every(({ id, openings: open }) =>
      holds(
        "memories",
        id,
        open && memoryLeaf(computeCommitment(open.version), computeCommitment(open.head)),
      ),
    ) &&
    edges.every((edge) =>
      holds("edges", edgeSubject(edge), edge.opening && computeCommitment(edge.opening)),
    ) &&
    new Set(entries.map(({ seq }) => seq)).size === entries.length &&
    entries.every(({ seq }) => Number.isInteger(seq) && seq >= 1 && seq <= size) &&
    rangeRoot(size, () => unread.shift() ?? "", entries) === manifest.journal
  );
}
