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
export type TreeSlot = null | TreeLeaf | string;

/** A tree with all but some paths folded into slots. It proves what those keys hold, or that they hold nothing. */
export type PartialTree = TreeSlot | [PartialTree, PartialTree];

const EMPTY = hash("tree-empty");

export function hashTree(tree: PartialTree): string {
  if (tree === null) return EMPTY;
  if (typeof tree === "string") return tree;
  return Array.isArray(tree)
    ? hash("tree-node", hashTree(tree[0]), hashTree(tree[1]))
    : hash("tree-leaf", tree.key, tree.value);
}

export function joinSubtrees(left: PartialTree, right: PartialTree): PartialTree {
  if (left === null && !isLarge(right)) return right;
  if (right === null && !isLarge(left)) return left;
  return [left, right];
}

export function foldTree(tree: PartialTree): TreeSlot {
  return Array.isArray(tree) ? hashTree(tree) : tree;
}

export function getKeyBit(key: string, depth: number): 0 | 1 {
  return (Number.parseInt(key.charAt(depth >> 2), 16) >> (3 - (depth & 3))) & 1 ? 1 : 0;
}

/** The value at a key, null if the tree proves there is none, and undefined if that path is folded away. */
export function lookUpLeaf(tree: PartialTree, key: string, depth = 0): string | null | undefined {
  if (Array.isArray(tree)) return lookUpLeaf(tree[getKeyBit(key, depth)], key, depth + 1);
  if (typeof tree === "string") return undefined;
  return tree?.key === key ? tree.value : null;
}

export function buildTree(leaves: readonly TreeLeaf[], depth = 0): TreeSlot {
  if (leaves.length <= 1) return leaves[0] ?? null;
  const side = (bit: number): TreeLeaf[] => leaves.filter(({ key }) => getKeyBit(key, depth) === bit);
  return foldTree([buildTree(side(0), depth + 1), buildTree(side(1), depth + 1)]);
}

function isLarge(tree: PartialTree): boolean {
  return typeof tree === "string" || Array.isArray(tree);
}
