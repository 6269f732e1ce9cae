import { chooseFrom, type Diagnostics, quoteSource } from "./diagnostics.ts";
import { LexError, type LineLexer, lexLines } from "./lexer.ts";
import { KEY, parseCondition, parseResolve, parseSlot, parseTarget, parseValue } from "./parse-line.ts";
import {
  type Field,
  getNodeName,
  isBlockKind,
  LIST_KEYS,
  type Node,
  SECTIONS,
  type SourcePosition,
  type Tree,
  type Word,
} from "./tree.ts";

export const MAX_NESTING = 16;

const STATEMENT = /(on|prompt|unknown|clarify|resolve|end)(?!\S)/y;
const FLAG = /(required|optional)(?!\S)/y;
const HEADS = {
  on: parseCondition,
  prompt: () => {},
  unknown: parseTarget,
  clarify: parseTarget,
  resolve: parseResolve,
};

/** Reads on after a fault, so the tree is whole only if there was none. Indents mean nothing. */
export function parse(source: string, faults: Diagnostics): Tree {
  const parser = new Parser(faults);
  for (const line of lexLines(source)) parser.read(line);
  return parser.finish();
}

class Parser {
  readonly #faults: Diagnostics;
  readonly #tree: Tree = [];
  /** Null in a section whose lines are passed over. */
  #section: Node | null | undefined;
  /** The blocks that wait for their `end`, the innermost last. */
  #open: Node[] = [];
  /** Blocks whose `end` stood further left, and so was probably meant for the block around them. */
  #suspects: Node[] = [];
  /** What the line before made. */
  #last: Node | Field | undefined;

  constructor(faults: Diagnostics) {
    this.#faults = faults;
  }

  read(line: LineLexer): void {
    const previous = this.#last;
    this.#last = undefined;
    try {
      if (line.sees("§")) this.#startSection(line);
      else if (this.#section === null) return;
      else if (!this.#section) this.#strayStart(line);
      else if (line.sees('"')) this.#continueText(line, previous);
      else if (line.take(/none(?!\S)/y)) line.finish();
      else if (getNodeName(this.#section) === "PROCEDURE") this.#readStatement(line, this.#section);
      else this.#readEntry(line, this.#section);
      line.finish();
    } catch (error) {
      if (!(error instanceof LexError)) throw error;
      this.#breakLast();
      this.#faults.add(error.at, "syntax", error.message, error.fix);
    }
  }

  finish(): Tree {
    this.#closeAll();
    return this.#tree;
  }

  #breakLast(): void {
    if (this.#last) this.#last.broken = true;
  }

  #strayStart(line: LineLexer): never {
    this.#section = null;
    return line.fail("a section's header", "Start the file with §SKILL, and save it as UTF-8.");
  }

  #startSection(line: LineLexer): void {
    this.#closeAll();
    this.#section = null;
    const word = line.expect(/§\s*(\w*)/y, "a section's name", "Write §SKILL.");
    const text = word.text.toUpperCase();
    if (text === "HASH") return;
    if (!SECTIONS.some((name) => name === text)) {
      const fix = chooseFrom(text, [...SECTIONS, "HASH"]);
      throw new LexError(word, `There is no section ${quoteSource(word.text)}.`, fix);
    }
    this.#section = { ...nodeAt(word, "section"), head: [{ ...word, text }] };
    this.#tree.push(this.#section);
  }

  #continueText(line: LineLexer, previous: Node | Field | undefined): void {
    const field = previous && "key" in previous && !LIST_KEYS.includes(previous.key) ? previous : undefined;
    if (!field) line.fail("a key before this string", 'Write key="text".');
    this.#last = field;
    const text = line.string()?.text;
    const [value] = field.values;
    if (value) value.text += `\n${text}`;
  }

  #readEntry(line: LineLexer, section: Node): void {
    const name = getNodeName(section);
    const flat = name === "SKILL" || name === "CORTEX";
    if (this.#readField(line, flat ? section : section.children.at(-1))) return;
    if (flat)
      line.fail("key=value", `Write a line such as ${name === "SKILL" ? "version=1.0.0" : "reads=Fact"}.`);

    const { place } = line;
    if (name === "INPUTS" || name === "OUTPUTS") {
      const fix = "Write slot name: Type, and under it required, optional, default=, hint= or max=.";
      line.expect(/slot(?!\S)/y, "a slot", fix);
      parseSlot(line, this.#add(section, place, "slot"));
    } else if (name === "FAILURE_MODES") {
      const { head } = this.#add(section, place, "mode");
      head.push(line.expect(/(\p{L}[\p{L}\p{M}\p{N}_.-]*):?/uy, "a failure mode's name", "Write one word."));
    } else {
      const { head } = this.#add(section, place, "pin");
      head.push(line.expect(/\S+/y, "a URI", "Write none."));
    }
  }

  #readStatement(line: LineLexer, section: Node): void {
    if (this.#readField(line, this.#open.at(-1))) return;
    const fix = "Start the line with on, prompt, resolve, unknown, clarify, end or key=.";
    const word = line.expect(STATEMENT, "a statement", fix);
    if (word.text === "end") this.#close(word);
    else this.#startStatement(line, word, section);
  }

  #startStatement(line: LineLexer, word: Word, section: Node): void {
    // Only an on-block holds statements, so any other that is still open has lost its end.
    const inner = this.#open.at(-1);
    if (inner && inner.kind !== "on") {
      this.#open.pop();
      this.#reportUnclosed(inner);
    }
    const kind = word.text as keyof typeof HEADS;
    const node = this.#add(this.#open.at(-1) ?? section, word, kind);
    if (isBlockKind(kind) && this.#open.push(node) > MAX_NESTING) {
      const fix = "Close each with end, or move some to a sub-skill.";
      this.#faults.giveUp(word, `Blocks nest at most ${MAX_NESTING} deep.`, fix);
    }
    HEADS[kind](line, node);
  }

  #readField(line: LineLexer, owner: Node | undefined): boolean {
    const { place } = line;
    const key = line.take(KEY);
    const flag = key ? undefined : line.take(FLAG);
    const text = (key ?? flag)?.text;
    if (text === undefined) return false;
    if (!owner) {
      const fix = "Put it under the entry, or inside the block, that it describes.";
      throw new LexError(place, `${quoteSource(text)} belongs to nothing here.`, fix);
    }
    const field: Field = { ...place, key: key?.text ?? "required", values: [] };
    owner.fields.push(field);
    this.#last = field;
    if (flag) field.values.push({ ...flag, text: String(text === "required") });
    else parseValue(line, field);
    return true;
  }

  #add(parent: Node, place: SourcePosition, kind: Node["kind"]): Node {
    const node = nodeAt(place, kind);
    parent.children.push(node);
    this.#last = node;
    return node;
  }

  #close(end: SourcePosition): void {
    const block = this.#open.pop();
    if (!block) {
      const fix = "Remove it. Only on, prompt, unknown and clarify close with end.";
      throw new LexError(end, "This end closes nothing.", fix);
    }
    if (end.column < block.column) this.#suspects.push(block);
  }

  #closeAll(): void {
    for (const [index, block] of this.#open.entries()) this.#reportUnclosed(this.#suspects[index] ?? block);
    this.#open = [];
    this.#suspects = [];
  }

  #reportUnclosed(block: Node): void {
    const fix = "Write end after its last line.";
    this.#faults.add(block, "syntax", `This ${block.kind} block is not closed.`, fix);
  }
}

function nodeAt({ line, column }: SourcePosition, kind: Node["kind"]): Node {
  return { line, column, kind, head: [], fields: [], children: [] };
}
