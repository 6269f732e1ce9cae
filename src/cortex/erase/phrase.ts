// Finds phrases in texts. Letter case, spacing, and how an accent or a quotation mark was typed make no difference.

export interface PhraseOptions {
  /** Matches inside other words too. */
  within?: boolean | undefined;
}

export type Span = [start: number, end: number];

/** These scripts put no spaces between words, or attach particles to them, so word boundaries are not visible. */
const JOINING_SCRIPTS =
  "Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan Bengali Tamil Telugu Kannada Malayalam Sinhala";
const JOINING = `[${JOINING_SCRIPTS.replace(/(\w+) ?/g, String.raw`\p{sc=$1}`)}ー]`;
/** A character that makes one word with a neighbour of its kind. */
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${JOINING}--\p{Variation_Selector}]`;
const IS_LETTER = new RegExp(LETTER, "v");
/** A word can also start after an escape, as in JSON or a URL, or after the particles that Hebrew and Arabic prefix. */
const STARTS_WORD = new RegExp(
  `(?<!${LETTER})$|(?:\\\\[nrt]|%[0-9a-f]{2})$|(?<!${LETTER})(?:ו?ש?[בכלמ]?ה?|[وف]?(?:[بكل]?(?:ال)?|لل))$`,
  "v",
);
/** "Don" is not in "don't". Arabic joins its pronouns to a word's end. */
const ENDS_WORD = new RegExp(`^(?:ي|ك|ه|ها|نا|كم|هم)?(?!${LETTER}|'t(?!${LETTER}))`, "v");
/** How many characters before and after a match the two patterns above look at. */
const EDGE = 8;
/** A character with the marks that normalising joins to it, or any other that is not ASCII. */
const NOT_PLAIN = String.raw`[^][\p{M}\u1160-\u11ff\uff9e\uff9f]+|\P{ASCII}`;

export class Phrases {
  readonly #patterns: RegExp[];
  readonly #any: RegExp;
  readonly #within: boolean;

  constructor(phrases: readonly string[], { within = false }: PhraseOptions = {}) {
    const sources = phrases
      .map((phrase) => plain(phrase).trim())
      .filter(Boolean)
      .map((phrase) => phrase.split(/\s+/).map(RegExp.escape).join(String.raw`\s+`));
    this.#patterns = sources.map((source) => new RegExp(source, "g"));
    this.#any = new RegExp(sources.join("|") || "(?!)");
    this.#within = within;
  }

  areIn(text: string): boolean {
    return this.#patterns.length > 0 && !this.#matches(plain(text)).next().done;
  }

  /** The positions of the phrases, in order and without overlaps. Text matching `skipped` may occur inside one. */
  spansIn(text: string, skipped?: RegExp): Span[] {
    // Where normalising changed a piece's length: its place in the result, and in the text.
    const changes: { from: number; to: number; start: number; end: number }[] = [];
    let shift = 0;
    const pieces = new RegExp(`(${skipped?.source ?? "(?!)"})|${NOT_PLAIN}`, "gu");
    const normal = text.replace(pieces, (piece, skip: string | undefined, start: number) => {
      const result = skip ? "" : plain(piece);
      const from = start + shift;
      if (result.length !== piece.length)
        changes.push({ from, to: from + result.length, start, end: start + piece.length });
      shift += result.length - piece.length;
      return result;
    });

    let next = 0;
    const original = (position: number, isEnd: boolean): number => {
      while ((changes[next]?.from ?? Infinity) <= position - Number(isEnd)) next++;
      const change = changes[next - 1];
      if (!change) return position;
      if (position < change.to) return isEnd ? change.end : change.start;
      return change.end + position - change.to;
    };
    const merged: Span[] = [];
    for (const [start, end] of [...this.#matches(normal.toLowerCase())].sort(([a], [b]) => a - b)) {
      const last = merged.at(-1);
      if (last && start < last[1]) last[1] = Math.max(last[1], end);
      else merged.push([start, end]);
    }
    return merged.map(([start, end]) => [original(start, false), original(end, true)]);
  }

  *#matches(text: string): Generator<Span> {
    if (!this.#any.test(text)) return;
    for (const pattern of this.#patterns) {
      pattern.lastIndex = 0;
      for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
        const span: Span = [match.index, pattern.lastIndex];
        if (this.#within || isWhole(text, span)) yield span;
        else pattern.lastIndex = match.index + 1;
      }
    }
  }
}

/** Tests texts for any of some phrases, as whole words. */
export function createPhraseMatcher(
  phrases: readonly string[],
  options?: PhraseOptions,
): (text: string) => boolean {
  const wanted = new Phrases(phrases, options);
  return (text) => wanted.areIn(text);
}

function isWhole(text: string, [start, end]: Span): boolean {
  const characters = [...text.slice(start, end)];
  return (
    (!IS_LETTER.test(characters[0] ?? "") ||
      STARTS_WORD.test(text.slice(Math.max(0, start - EDGE), start))) &&
    (!IS_LETTER.test(characters.at(-1) ?? "") || ENDS_WORD.test(text.slice(end, end + EDGE)))
  );
}

function plain(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/ς/g, "σ").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}
