export const SECTIONS = [
  "SKILL",
  "INPUTS",
  "CORTEX",
  "TOOLS",
  "SUB_SKILLS",
  "PROCEDURE",
  "OUTPUTS",
  "FAILURE_MODES",
] as const;
export type SectionName = (typeof SECTIONS)[number];

/** The keys whose value is several words. Any other has one text. */
export const LIST_KEYS = ["mcl.verbs", "reads", "tags", "options"];

/** The kinds of node that close with `end`. */
export const BLOCKS = ["on", "prompt", "unknown", "clarify"] as const;

/** Both count from 1. */
export interface SourcePosition {
  line: number;
  column: number;
}

export interface Word extends SourcePosition {
  text: string;
}

export interface Field extends SourcePosition {
  key: string;
  values: Word[];
  /** Its line has a fault. It stays in the tree, so that nothing else is reported as missing. */
  broken?: boolean;
}

export interface Node extends SourcePosition {
  kind: "section" | "slot" | "pin" | "mode" | "resolve" | (typeof BLOCKS)[number];
  /** The words of its own line: a slot's name and type, a condition's three parts, and so on. */
  head: Word[];
  /** Of a `resolve`, its arguments. */
  fields: Field[];
  children: Node[];
  broken?: boolean;
}

/** The sections, as they were written. HASH is not among them. */
export type Tree = Node[];

export function getNodeName({ head }: Node): string {
  return head[0]?.text ?? "";
}

export function isBlockKind(kind: string): kind is (typeof BLOCKS)[number] {
  return BLOCKS.some((block) => block === kind);
}
