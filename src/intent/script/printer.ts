import { type Field, isBlockKind, LIST_KEYS, type Node, type Tree } from "./tree.ts";

const BARE = /^[\p{L}\p{N}][\p{L}\p{N}_.:/@-]*$/u;

/** A tree in the standard layout. Parsing this gives the same tree. */
export function print(tree: Tree): string {
  return tree.map((section) => `${printNode(section).join("\n")}\n`).join("\n");
}

function printNode(node: Node): string[] {
  const { kind, fields, children } = node;
  if (kind === "resolve") return [printHead(node)];
  const body = [...fields.map(printField), ...children.flatMap(printNode)];
  if (kind === "section") return [printHead(node), ...(body.length > 0 ? body : ["none"])];
  return [printHead(node), ...body.map((line) => `  ${line}`), ...(isBlockKind(kind) ? ["end"] : [])];
}

function printHead({ kind, head, fields }: Node): string {
  const [first = "", second = "", third] = head.map(({ text }) => text);
  switch (kind) {
    case "section":
      return `§${first}`;
    case "slot":
      return `slot ${first}: ${second}`;
    case "pin":
      return first;
    case "mode":
      // The colon keeps a mode that is named like a keyword from being read as one.
      return ["none", "required", "optional"].includes(first) ? `${first}:` : first;
    case "on":
      return `on ${first}${second}${third === undefined ? "" : literal(third)}`;
    case "prompt":
      return kind;
    case "unknown":
    case "clarify":
      return `${kind} slot.${first}`;
    case "resolve":
      return `resolve slot.${first} <- cortex.${second}(${fields.map(printArgument).join(", ")})`;
  }
}

function printField({ key, values }: Field): string {
  const text = values.map(({ text }) => literal(text)).join(" ");
  if (key === "required" && (text === "true" || text === "false")) return text === "true" ? key : "optional";
  return `${key}=${text}`;
}

/** Always quoted, since a bare word here can name a slot. */
function printArgument({ key, values }: Field): string {
  const text = values.map(({ text }) => printString(text)).join(" ");
  return `${key}=${LIST_KEYS.includes(key) ? `[${text}]` : text}`;
}

function literal(text: string): string {
  return BARE.test(text) ? text : printString(text);
}

function printString(text: string): string {
  return JSON.stringify(text).replaceAll("\u00a0", "\\u00a0");
}
