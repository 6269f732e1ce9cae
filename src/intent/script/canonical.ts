import { hash } from "../../platform/hash.ts";
import { type Field, getNodeName, type Node, type Tree } from "./tree.ts";

/** Memory types ignore case. */
const CASELESS_KEYS = ["reads", "type"];

/** SHA-256 of what a skill says. Comments, layout, quoting and the order of sections and of keys are left out. */
export function hashSkill(tree: Tree): string {
  const sections = tree.toSorted((a, b) => compare(getNodeName(a), getNodeName(b)));
  return hash("skill", JSON.stringify(sections.map(canonical)));
}

function canonical({ kind, head, fields, children }: Node): unknown[] {
  const sorted = fields.toSorted((a, b) => compare(a.key, b.key));
  return [kind, head.map(({ text }) => text), sorted.map(canonicalField), children.map(canonical)];
}

function canonicalField({ key, values }: Field): string[] {
  return [key, ...values.map(({ text }) => (CASELESS_KEYS.includes(key) ? text.toLowerCase() : text))];
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
