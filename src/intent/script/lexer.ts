import { quoteSource } from "./diagnostics.ts";
import type { SourcePosition, Word } from "./tree.ts";

const SPACE = /[\s\u200b]*/y;
const PLAIN = /[^"\\]*/y;
const ESCAPE = /\\(u[\da-f]{4}|.?)/isy;
const ESCAPES: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  b: "\b",
  f: "\f",
  '"': '"',
  "'": "'",
  "\\": "\\",
  "/": "/",
};
const UNSPACED = /\S+/y;

/** A line that cannot be read on. */
export class LexError extends Error {
  readonly at: SourcePosition;
  readonly fix: string;

  constructor(at: SourcePosition, message: string, fix: string) {
    super(message);
    this.at = at;
    this.fix = fix;
  }
}

/** The lines that hold something. */
export function* lexLines(source: string): Generator<LineLexer> {
  const texts = source.replace(/^\ufeff/, "").split(/\r\n?|\n/);
  for (const [index, text] of texts.entries()) {
    // A skill that was copied from a web page has no-break spaces.
    const line = new LineLexer(index + 1, text.replaceAll("\u00a0", " "));
    if (!line.done) yield line;
  }
}

/** Gives a line's tokens as the parser asks for them, since what ends a word depends on where it stands. */
export class LineLexer {
  readonly #number: number;
  readonly #text: string;
  #offset = 0;

  constructor(number: number, text: string) {
    this.#number = number;
    this.#text = text;
    this.#skip();
  }

  get place(): SourcePosition {
    return { line: this.#number, column: this.#offset + 1 };
  }

  get done(): boolean {
    return this.#offset >= this.#text.length;
  }

  sees(start: string): boolean {
    return this.#text.startsWith(start, this.#offset);
  }

  /** The pattern must be sticky. The word is its first group, or else all that it matched. */
  take(pattern: RegExp): Word | undefined {
    const { place } = this;
    const match = this.#match(pattern);
    if (!match) return undefined;
    this.#skip();
    return { ...place, text: (match[1] ?? match[0]).normalize() };
  }

  expect(pattern: RegExp, wanted: string, fix: string): Word {
    return this.take(pattern) ?? this.fail(wanted, fix);
  }

  fail(wanted: string, fix: string): never {
    const found = this.done ? "the end of the line" : quoteSource(this.#text.slice(this.#offset).trimEnd());
    throw new LexError(this.place, `Expected ${wanted}, and found ${found}.`, fix);
  }

  finish(): void {
    if (!this.done)
      this.fail("the end of the line", "Move it to a line of its own, or put # before a comment.");
  }

  /** A quoted string, or else a word of the given pattern. */
  value(bare: RegExp = UNSPACED): Word | undefined {
    if (this.sees("“") || this.sees("„"))
      throw new LexError(
        this.place,
        "A string starts with a curly quote.",
        'Write a straight " at each end.',
      );
    return this.string() ?? this.take(bare);
  }

  /** The rest of the line as words, in which quotes mean nothing. */
  words(): Word[] {
    const words: Word[] = [];
    for (let word = this.take(UNSPACED); word; word = this.take(UNSPACED)) words.push(word);
    return words;
  }

  string(): Word | undefined {
    const { place } = this;
    if (!this.sees('"')) return undefined;
    this.#offset++;
    let text = this.#match(PLAIN)?.[0] ?? "";
    while (!this.sees('"')) {
      if (this.done)
        throw new LexError(
          place,
          "This string is not closed.",
          'End it with " on this line. For a line break, write \\n.',
        );
      text += this.#escape() + (this.#match(PLAIN)?.[0] ?? "");
    }
    this.#offset++;
    this.#skip(true);
    return { ...place, text: text.normalize() };
  }

  #escape(): string {
    const { place } = this;
    const code = this.#match(ESCAPE)?.[1] ?? "";
    const meant = code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : ESCAPES[code];
    if (meant !== undefined) return meant;
    const fix = 'Write \\\\ for a backslash, or \\n, \\t, \\" or \\u and four hex digits.';
    throw new LexError(place, `\\${code} is not an escape.`, fix);
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#offset;
    const match = pattern.exec(this.#text);
    if (match) this.#offset = pattern.lastIndex;
    return match;
  }

  /** A # inside a word, as in an address, starts no comment. */
  #skip(apart = this.#offset === 0): void {
    const spaced = this.#match(SPACE)?.[0] !== "";
    if ((apart || spaced) && this.sees("#")) this.#offset = this.#text.length;
  }
}
