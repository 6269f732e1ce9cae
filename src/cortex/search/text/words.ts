import { stem } from "./stems.ts";
import { STOP_WORDS } from "./stop-words.ts";

export const WIDE_STOPS = "。！？";
const LONG_VOWEL = "ー";

/** Scripts that do not put spaces between words, or, like Korean, between a word and its particles. */
const UNSPACED = String.raw`[[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}${LONG_VOWEL}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]&&[\p{L}\p{M}]]`;
const RUNS = new RegExp(
  String.raw`(${UNSPACED}+)|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+|\p{Emoji_Presentation}`,
  "gv",
);
const ASCII = /^\p{ASCII}*$/u;
/** Accents, Hebrew and Arabic vowel signs, the Indic nukta, and what is invisible. Other marks spell the word. */
const OPTIONAL_MARKS =
  /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u093c]|\u0640|(?!\u200b)\p{DI}/gu;
const VARIANTS = new Map(
  "ß:ss ς:σ ı:i ø:o ł:l đ:d æ:ae œ:oe ة:ه ى:ي ی:ي ک:ك ँ:ं ’:'"
    .split(" ")
    .map((pair) => pair.split(":") as [string, string]),
);
const VARIANT = new RegExp([...VARIANTS.keys()].join("|"), "g");
const OTHER_DIGITS = /[٠-٩۰-۹०-९๐-๙]/g;
/** "Won't" is not "won", nor "don't" Don. */
const NEGATED = /\b[a-z]+n't\b/g;
const MAX_WORD_LENGTH = 64;
/** An excerpt starts with a stretch of text that ends, if it can, where a sentence or a word does. */
const STRETCH = 150;
const STRETCHES = new RegExp(
  String.raw`.{50,${STRETCH}}[.!?${WIDE_STOPS}\n]\s*|.{50,${STRETCH}}\s|.{1,${STRETCH}}`,
  "gsu",
);
const SCANNED = 100_000;
const QUERY_SCANNED = 1000;

const STOPS = new Set(foldText(STOP_WORDS).split(/\s+/));

/** A text without the differences that people do not mean: case, width, accents and variant letters. */
export function foldText(text: string): string {
  if (ASCII.test(text)) return text.toLowerCase();
  return text
    .replaceAll("™", " ")
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .normalize("NFC")
    .replace(VARIANT, (letter) => VARIANTS.get(letter) ?? letter)
    .replace(OTHER_DIGITS, (digit) => String((digit.charCodeAt(0) - (/[०-९]/.test(digit) ? 6 : 0)) % 16));
}

/** A folded text with "ae", "oe", "ue" and "aa" as the single letters that they may stand for. */
export function withoutDigraphs(folded: string): string {
  return folded.replace(/([aou])e|(a)a/g, "$1$2");
}

/** Every word of a text in order, folded but not stemmed. */
export function splitWords(text: string): string[] {
  const folded = foldText(text).replace(NEGATED, "not");
  if (ASCII.test(folded)) return folded.match(/[a-z\d]+/g) ?? [];
  return [...folded.matchAll(RUNS)].flatMap(([run, unspaced]) => (unspaced ? splitUnspaced(run) : run));
}

/** The form in which a word is indexed and compared. */
export function toTerm(word: string): string {
  return word.length > MAX_WORD_LENGTH ? word.slice(0, MAX_WORD_LENGTH).toWellFormed() : stem(word);
}

/** The distinct terms of a text that are worth searching for. Stop words count only if it has no others. */
export function keywords(text: string): string[] {
  const significant = significantTerms(text);
  return significant.length > 0 ? significant : [...new Set(splitWords(text).map(toTerm))];
}

/** The distinct terms of the words that are not stop words. */
export function significantTerms(text: string): string[] {
  return [...new Set([...new Set(splitWords(text))].filter((word) => !isStopWord(word)).map(toTerm))];
}

/** A text from shortly before the passage with most of a query's words, for when only its start will be shown. */
export function excerpt(text: string, query: string): string {
  if (text.length <= 2 * STRETCH) return text;
  // Stemming a long reply would delay the turn. A stem is the start of its word, but for a last e or i.
  const wanted = keywords(query.slice(0, QUERY_SCANNED)).map((term) =>
    withoutDigraphs(term.replace(/(?<=...)[ei]$/, "")),
  );
  let best = { start: 0, count: 0 };
  for (const { 0: stretch, index } of text.slice(0, SCANNED).matchAll(STRETCHES)) {
    const folded = withoutDigraphs(foldText(stretch));
    const count = wanted.filter((start) => folded.includes(start)).length;
    if (count > best.count) best = { start: index, count };
    if (count === wanted.length) break;
  }
  return best.start === 0 ? text : `…${text.slice(best.start)}`;
}

export function isStopWord(word: string): boolean {
  return STOPS.has(word) || (/^\p{sc=Han}{2}$/u.test(word) && [...word].every((each) => STOPS.has(each)));
}

/**
 * Overlapping pairs of characters stand in for words, since a dictionary cuts the same word differently in
 * different sentences. One Han character, or a Korean word's first syllable, is often a word by itself.
 */
function splitUnspaced(run: string): string[] {
  const characters = run.match(/.\p{M}*/gu) ?? [];
  return characters.flatMap((character, at) => {
    const next = characters[at + 1];
    const alone =
      characters.length === 1 ||
      /\p{sc=Han}/u.test(character) ||
      (at === 0 && /\p{sc=Hangul}/u.test(character));
    return [...(next ? [character + next] : []), ...(alone ? [character] : [])];
  });
}
