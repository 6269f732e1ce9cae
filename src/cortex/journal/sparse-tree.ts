import { hash } from "../../platform/hash.ts";

/**
 * A sparse Merkle tree over 256-bit keys. A subtree with one leaf is that leaf and an empty one is a constant,
 * so a path is about as long as the logarithm of the number of leaves, not 256.
 */
export interface TreeLeaf {
  key: string;
  value: string;
}

/** A subtree that is empty, a single leaf, or larger and given by its hash. */
export type Slot = null | TreeLeaf | string;

/** A tree with all but some paths folded into slots. It proves what those keys hold, or that they hold nothing. */
export type Pruned = Slot | [Pruned, Pruned];

const EMPTY = hash("tree-empty");

export function hashOf(tree: Pruned): string {
  if (tree === null) return EMPTY;
  if (typeof tree === "string") return tree;
  return Array.isArray(tree)
    ? hash("tree-node", hashOf(tree[0]), hashOf(tree[1]))
    : hash("tree-leaf", tree.key, tree.value);
}

export function branch(left: Pruned, right: Pruned): Pruned {
  if (left === null && !isLarge(right)) return right;
  if (right === null && !isLarge(left)) return left;
  return [left, right];
}

export function fold(tree: Pruned): Slot {
  return Array.isArray(tree) ? hashOf(tree) : tree;
}

export function bitOf(key: string, depth: number): 0 | 1 {
  return (Number.parseInt(key.charAt(depth >> 2), 16) >> (3 - (depth & 3))) & 1 ? 1 : 0;
}

/** The value at a key, null if the tree proves there is none, and undefined if that path is folded away. */
export function lookUp(tree: Pruned, key: string, depth = 0): string | null | undefined {
  if (Array.isArray(tree)) return lookUp(tree[bitOf(key, depth)], key, depth + 1);
  if (typeof tree === "string") return undefined;
  return tree?.key === key ? tree.value : null;
}

export function treeOf(leaves: readonly TreeLeaf[], depth = 0): Slot {
  if (leaves.length <= 1) return leaves[0] ?? null;
  const side = (bit: number): Slot =>
    treeOf(
      leaves.filter(({ key }) => bitOf(key, depth) === bit),
      depth + 1,
    );
  return fold([side(0), side(1)]);
}

function isLarge(tree: Pruned): boolean {
  return typeof tree === "string" || Array.isArray(tree);
}
