import { sql } from "drizzle-orm";
import { type Database, eqParam, param, prepared } from "../../platform/db/database.ts";
import { merkleTree } from "../tables.ts";
import { type TreeNamespace, treeKey } from "./proofs.ts";
import {
  foldTree,
  getKeyBit,
  joinSubtrees,
  type PartialTree,
  type TreeLeaf,
  type TreeSlot,
} from "./sparse-tree.ts";

/** A row holds the 16 subtrees under one hex prefix, so a change writes about five rows at 100,000 leaves. */
const SLOTS = 16;

const AT_PATH = eqParam(merkleTree.path, "path");
const select = prepared((db) => db.select().from(merkleTree).where(AT_PATH));
const remove = prepared((db) => db.delete(merkleTree).where(AT_PATH));
const upsert = prepared((db) =>
  db
    .insert(merkleTree)
    .values({ path: param("path"), slots: sql.placeholder("slots") })
    .onConflictDoUpdate({ target: merkleTree.path, set: { slots: sql`excluded.slots` } }),
);

/** Sets a subject's leaf, or with null removes it. */
export function setLeaf(db: Database, namespace: TreeNamespace, subject: string, value: string | null): void {
  const key = treeKey(namespace, subject);
  const leaf = value === null ? null : { key, value };

  /** Changes the row at a depth, whose only content is `lone` if the row is new, and returns its slots. */
  const descend = (depth: number, lone?: TreeLeaf): TreeSlot[] => {
    const path = `${namespace}:${key.slice(0, depth)}`;
    const slots = lone ? emptyRow().with(digit(lone.key, depth), lone) : readRow(db, path);
    const slot = slots[digit(key, depth)] ?? null;
    const below = (alone?: TreeLeaf): TreeSlot => foldTree(subtree(descend(depth + 1, alone)));
    if (typeof slot === "string") slots[digit(key, depth)] = below();
    else if (slot === null || slot.key === key) slots[digit(key, depth)] = leaf;
    else if (leaf) slots[digit(key, depth)] = below(slot);

    const filled = slots.filter((each) => each !== null);
    const collapses = depth > 0 && filled.length <= 1 && typeof filled[0] !== "string";
    (collapses || filled.length === 0 ? remove : upsert)(db).run({ path, slots });
    return slots;
  };
  descend(0);
}

/** The tree with only the paths to these subjects left open. With none, its hash is still the root. */
export function prunedTree(
  db: Database,
  namespace: TreeNamespace,
  subjects: readonly string[] = [],
): PartialTree {
  const open = (prefix: string, keys: string[]): PartialTree => {
    const prune = (slots: TreeSlot[], first: number, bit: number, wanted: string[]): PartialTree => {
      if (wanted.length === 0) return foldTree(subtree(slots));
      const [only = null] = slots;
      if (slots.length === 1)
        return typeof only === "string" ? open(prefix + first.toString(16), wanted) : only;
      const half = slots.length / 2;
      const side = (n: 0 | 1): PartialTree => {
        const onSide = wanted.filter((key) => getKeyBit(key, bit) === n);
        return prune(slots.slice(n * half, (n + 1) * half), first + n * half, bit + 1, onSide);
      };
      return joinSubtrees(side(0), side(1));
    };
    return prune(readRow(db, `${namespace}:${prefix}`), 0, prefix.length * 4, keys);
  };
  const subjectKeys = subjects.map((subject) => treeKey(namespace, subject));
  return open("", subjectKeys);
}

/** Whether each row below the top has the hash that the row above holds for it. */
export function isTreeSound(db: Database, namespace: TreeNamespace, prefix = ""): boolean {
  return readRow(db, `${namespace}:${prefix}`).every((slot, position) => {
    const below = prefix + position.toString(16);
    return (
      typeof slot !== "string" ||
      (foldTree(subtree(readRow(db, `${namespace}:${below}`))) === slot && isTreeSound(db, namespace, below))
    );
  });
}

function subtree(slots: readonly TreeSlot[]): PartialTree {
  if (slots.length === 1) return slots[0] ?? null;
  return joinSubtrees(subtree(slots.slice(0, slots.length / 2)), subtree(slots.slice(slots.length / 2)));
}

function readRow(db: Database, path: string): TreeSlot[] {
  return select(db).get({ path })?.slots ?? emptyRow();
}

function emptyRow(): TreeSlot[] {
  return Array<TreeSlot>(SLOTS).fill(null);
}

function digit(key: string, depth: number): number {
  return Number.parseInt(key.charAt(depth), 16);
}
