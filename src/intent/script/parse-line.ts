// What follows the first word of each kind of line. Each fills in a node that is in the tree already.
import type { LineLexer } from "./lexer.ts";
import { type Field, LIST_KEYS, type Node, type Word } from "./tree.ts";

export const KEY = /([a-z][\w.-]*)\s*=/iy;

const NAME = /\p{L}[\p{L}\p{M}\p{N}_-]*/uy;
const SLOT = /slot\.(\p{L}[\p{L}\p{M}\p{N}_-]*)/uy;
const SUBJECT = /(?:verb|confidence|unknown|otherwise)\b|slot\.\p{L}[\p{L}\p{M}\p{N}_-]*/uy;
const COMPARISON = /[<>!=]=|[<>=]/y;
const TYPE = /\p{L}[\p{L}\p{N}_.]*/uy;
const MEMBER = /[^\s|<>"]+/y;
const ITEM = /[^\s,[\]"()]+/y;
const ARGUMENT = /[^\s,()"]+/y;
const REFERENCE = /^(prose|verb|slot\.[^{}]+)$/;

export function parseSlot(line: LineLexer, { head }: Node): void {
  const fix = "Write slot name: Type.";
  head.push(line.expect(NAME, "a slot's name", fix));
  line.expect(/:/y, "a colon", fix);
  const type = line.expect(TYPE, "a type", fix);
  head.push(type);
  if (type.text === "enum") {
    const members: string[] = [];
    const how = "Write enum<a|b>.";
    line.expect(/</y, "<", how);
    do members.push(line.expect(MEMBER, "a member", how).text);
    while (line.take(/\|/y));
    line.expect(/>/y, "| or >", how);
    type.text += `<${members.join("|")}>`;
  }
  if (line.take(/\[\s*\]/y)) type.text += "[]";
}

export function parseCondition(line: LineLexer, { head }: Node): void {
  const fix = "Write verb=find, confidence<0.75, slot.name=value, unknown or otherwise.";
  const subject = line.expect(SUBJECT, "a condition", fix);
  head.push(subject);
  if (subject.text === "unknown" || subject.text === "otherwise") return;
  const comparison = line.expect(COMPARISON, "=, !=, <, <=, > or >=", fix);
  head.push(
    { ...comparison, text: comparison.text.replace("==", "=") },
    line.value() ?? line.fail("a value", fix),
  );
}

export function parseTarget(line: LineLexer, { head, kind }: Node): void {
  head.push(line.expect(SLOT, "a slot", `Write ${kind} slot.name.`));
}

export function parseResolve(line: LineLexer, node: Node): void {
  const fix = "Write resolve slot.name <- cortex.find(type=Fact, near=slot.name.prose).";
  parseTarget(line, node);
  line.expect(/<-/y, "<-", fix);
  node.head.push(
    line.expect(/cortex\.(find|resolve|context)\b/y, "cortex.find, cortex.resolve or cortex.context", fix),
  );
  if (line.done) return;
  line.expect(/\(/y, "(", fix);
  while (!line.take(/\)/y)) {
    const { place } = line;
    const key = line.take(KEY)?.text ?? "near";
    const values = LIST_KEYS.includes(key) ? parseTagArgument(line) : [parseArgument(line, fix)];
    node.fields.push({ ...place, key, values });
    if (!line.sees(")")) line.expect(/,/y, "a comma or )", fix);
  }
}

/** A bare `slot.x` is short for the template "{slot.x}". */
function parseArgument(line: LineLexer, fix: string): Word {
  const quoted = line.sees('"');
  const word = line.value(ARGUMENT) ?? line.fail("an argument or )", fix);
  return !quoted && REFERENCE.test(word.text) ? { ...word, text: `{${word.text}}` } : word;
}

function parseTagArgument(line: LineLexer): Word[] {
  if (!line.take(/\[/y)) return [line.value(ITEM) ?? line.fail("a tag", "Write tags=[one two].")];
  const items = parseItems(line);
  line.expect(/\]/y, "]", "Write tags=[one two].");
  return items;
}

export function parseValue(line: LineLexer, field: Field): void {
  if (LIST_KEYS.includes(field.key)) {
    const bracketed = line.take(/\[/y);
    const items = parseItems(line);
    if (bracketed) line.expect(/\]/y, "]", "Close the list on this line.");
    // Only an option or a tag can have a space in it.
    field.values = ["options", "tags"].includes(field.key) ? items : items.flatMap(splitWord);
    return;
  }
  const { place } = line;
  const quoted = line.sees('"');
  const first = line.value();
  const words = [...(first ? [first] : []), ...(quoted ? [] : line.words())];
  field.values = [{ ...place, text: words.map(({ text }) => text).join(" ") }];
  if (!line.done) line.fail("the end of the line", 'For a quote inside a string, write \\".');
}

function parseItems(line: LineLexer): Word[] {
  const items: Word[] = [];
  for (let item = line.value(ITEM); item; item = line.value(ITEM)) {
    items.push(item);
    line.take(/,/y);
  }
  return items;
}

function splitWord(word: Word): Word[] {
  return (word.text.match(/[^\s,]+/g) ?? []).map((text) => ({ ...word, text }));
}
