// The tokens by which a word meets its other spellings, its inflections and the compounds that it is a part of.
// An entry has tokens for the roots of its words and for their first and last parts. A query looks for its roots
// among both, and for its own parts among the roots.
import {
  guessLanguage,
  hasForeignSpelling,
  isFunctionWord,
  type Language,
  looksForeign,
} from "./language.ts";
import { devoice, possibleRoots, simplifySpelling } from "./roots.ts";
import { foldText, isStopWord, toTerm } from "./words.ts";

/** What else a query's term is looked for as. */
export interface WordForms {
  /** Other spellings of the same word, which score in full. */
  spellings: string[];
  related: string[];
}

const LATIN_WORDS = /(?<![\p{sc=Latin}\d])\p{sc=Latin}+(?![\p{sc=Latin}\d])/gu;
const DIGRAPHS: Partial<Record<string, string>> = { ä: "ae", ö: "oe", ü: "ue", å: "aa", ø: "oe" };
const UMLAUTS = /[äöüåø]/g;
/** The commonest endings of a compound, which hide its last part. */
const NOUN_ENDING = /(?:[aeo]rn[ae]|e[nrt]|[aeo]r|[aens])$/;
const ENGLISH_SUFFIX = /(?:y|ship|ist|less|ous|tion|ment|ture|[^aeiou]le)s?$/;

/** The lengths at which parts are indexed. A query's word is cut to the longest of them that it reaches. */
const PART_LENGTHS = [3, 4, 5, 6, 8, 10];
const MIN_PART = 4;
/** What is left beside a part must be long enough to be a word too. */
const MIN_REST = 3;
const QUERY_PART_LENGTHS = [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14];
const MIN_COMPOUND = 7;
/** In a text that may be English, a shorter word is not cut into parts. */
const MIN_DOUBTFUL_COMPOUND = 9;
const MIN_CAPITALISED_COMPOUND = 12;
const MIN_DOUBTFUL_ROOT = 5;
/** Of one entry, this many distinct words get roots and parts. */
const MAX_CUT_WORDS = 400;
/** Each is a look-up in every segment of an index. */
const MAX_RELATED_TOKENS = 120;

/** The tokens that a text is indexed under beside its terms. English text has next to none. */
export function formTokens(text: string): string[] {
  const words = latinWords(text);
  const language = guessLanguage(words);
  const distinct = [...new Set(words)];
  const cutsAll = isForeign(language) || language === "unknown";
  const cut = distinct.filter((word) => (cutsAll || isLoanword(word)) && isCuttable(word));
  return [
    ...distinct.flatMap(spellings),
    ...cut
      .slice(0, MAX_CUT_WORDS)
      .flatMap((written) => [
        ...possibleRoots(simplifySpelling(written)).map(isForeign(language) ? rootToken : doubtfulRootToken),
        ...indexedParts(written, language).map(partToken),
      ]),
  ];
}

/** By term. In an English query only names and foreign words have related forms. */
export function queryForms(text: string): Map<string, WordForms> {
  const words = latinWords(text);
  const language = guessLanguage(words);
  const mayBeForeign = (word: string): boolean => {
    if (language === "other") return isLoanword(word);
    return language !== "english" || looksForeign(word) || (word !== words[0] && /^\p{Lu}/u.test(word));
  };
  const forms = new Map<string, WordForms>();
  const formsFor = (word: string): WordForms =>
    forms.getOrInsertComputed(toTerm(foldText(word)), () => ({ spellings: [], related: [] }));
  const distinct = [...new Set(words)];
  for (const word of distinct)
    for (const spelling of spellings(word)) formsFor(word).spellings.push(spelling);

  const cut = distinct.filter((word) => mayBeForeign(word) && isCuttable(word));
  let room = MAX_RELATED_TOKENS;
  // Every word's own forms come before any word's parts, which are many and match less often.
  for (const tokensFor of [ownFormTokens, ownPartTokens]) {
    for (const word of cut) {
      if (room <= 0) return forms;
      const { related } = formsFor(word);
      const added = [...new Set(tokensFor(word, language))].filter((token) => !related.includes(token));
      related.push(...added);
      room -= added.length;
    }
  }
  return forms;
}

function isForeign(language: Language): boolean {
  return language === "compounding" || language === "inflecting";
}

function latinWords(text: string): string[] {
  return text.normalize("NFC").match(LATIN_WORDS) ?? [];
}

/** "München" is "Munchen" by its term, and "Muenchen" by this. */
function spellings(word: string): string[] {
  const lower = word.toLowerCase();
  const spelled = lower.replace(UMLAUTS, (letter) => DIGRAPHS[letter] ?? letter);
  return spelled === lower ? [] : [toTerm(foldText(spelled))];
}

function isCuttable(word: string): boolean {
  const folded = foldText(word);
  return /^[a-z]{2,64}$/.test(folded) && !isStopWord(folded) && !isFunctionWord(word.toLowerCase());
}

/** As in "My Krankenkasse called". */
function isLoanword(word: string): boolean {
  if (word.length < MIN_DOUBTFUL_COMPOUND) return false;
  const isLongName = word.length >= MIN_CAPITALISED_COMPOUND && /^\p{Lu}\p{Ll}+$/u.test(word);
  return hasForeignSpelling(word) || (isLongName && !hasEnglishSuffix(word));
}

/** Most long English words have one, which the stemmer takes off. Many languages have "-er". */
function hasEnglishSuffix(word: string): boolean {
  const folded = foldText(word);
  const isStemmed = toTerm(folded).length < folded.length - 1 && !folded.endsWith("er");
  return (isStemmed || ENGLISH_SUFFIX.test(folded)) && !hasForeignSpelling(word);
}

function indexedParts(written: string, language: Language): string[] {
  if (written.length < MIN_COMPOUND) return [];
  const word = simplifySpelling(written);
  if (language === "inflecting") return heads(word, PART_LENGTHS).filter(({ length }) => length > MIN_PART);
  const isSure = language === "compounding";
  if (!isSure && (written.length < MIN_DOUBTFUL_COMPOUND || hasEnglishSuffix(written))) return [];
  const lengths = PART_LENGTHS.filter((length) => isSure || length >= MIN_PART);
  return [...heads(word, lengths), ...tails(word, lengths)];
}

/** Finds the word's inflections, and the compounds that begin or end with it. */
function ownFormTokens(written: string, language: Language): string[] {
  const word = simplifySpelling(written);
  const roots = possibleRoots(word);
  const asPart = roots
    .filter((root) => root === word || root.length >= MIN_PART)
    .flatMap((root) => {
      const length = PART_LENGTHS.findLast((each) => each <= root.length);
      return length ? [root.slice(0, length), root.slice(-length)] : [];
    });
  return [...soughtRoots(roots, language), ...asPart.map(partToken)];
}

/** Finds the words that a compound begins or ends with. */
function ownPartTokens(written: string, language: Language): string[] {
  if (language === "inflecting") return [];
  const word = simplifySpelling(written);
  return soughtRoots([...heads(word, QUERY_PART_LENGTHS), ...tails(word, QUERY_PART_LENGTHS)], language);
}

function soughtRoots(roots: readonly string[], language: Language): string[] {
  return [...roots.map(rootToken), ...(isForeign(language) ? roots.map(doubtfulRootToken) : [])];
}

function heads(word: string, lengths: readonly number[]): string[] {
  return lengths.filter((length) => length + MIN_REST <= word.length).map((length) => word.slice(0, length));
}

function tails(word: string, lengths: readonly number[]): string[] {
  return [...new Set([word, word.replace(NOUN_ENDING, "")])].flatMap((form) =>
    lengths.filter((length) => length + MIN_REST <= form.length).map((length) => form.slice(-length)),
  );
}

function rootToken(root: string): string {
  return `++${devoice(root)}`;
}

/** A short root of a word that may be English. Only a foreign query looks for it, or "car" would find "card". */
function doubtfulRootToken(root: string): string {
  return root.length < MIN_DOUBTFUL_ROOT ? `+${rootToken(root)}` : rootToken(root);
}

function partToken(part: string): string {
  return `+@${devoice(part)}`;
}
