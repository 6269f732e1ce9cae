// The first pass: which entries have a query's words, found by reading a bounded number of postings.

import { decodeRowid, REPEATS_FROM_SIZE, repeatToken, rowidToKey, weekTokens } from "./index-entry.ts";
import type { SearchKind } from "./match.ts";
import type { IndexProbe, Postings } from "./postings.ts";
import type { ParsedQuery } from "./question.ts";
import type { Period } from "./text/dates.ts";
import type { Voice } from "./text/voice.ts";

export interface SearchCandidate {
  key: number;
  voice: Voice;
  /** BM25 of its own words. */
  score: number;
  /** One bit for each of the query's words that it has. */
  words: number;
  /** It is from a time that the query names. */
  dated: boolean;
}

/** A word of the query, or all its dates together. */
interface QueryTerm {
  tokens: string[];
  /** The tokens of its inflections and compounds. */
  related: string[];
  periods?: Period[];
}

/** A term with its newest entries in one index. */
interface FoundTerm extends QueryTerm {
  bit: number;
  weight: number;
  rowids: number[];
  /** The same for the entries with a related word. */
  relatedWeight: number;
  relatedRowids: number[];
  /** `tokens` includes the related ones, so an entry that they find need not have the word itself. */
  widened?: boolean;
}

interface FurtherProbe extends IndexProbe {
  /** The terms that every entry found by this probe has. */
  shows: FoundTerm[];
  twice?: boolean;
}

/** Bit sets of the terms that an entry has, those that it repeats, and those that it has a related word of. */
interface MatchBits {
  once: number;
  twice: number;
  related: number;
}

/** Postings read for one probe. For a query of many words they are fewer, to keep to the total. */
const DEPTH = 250;
const TOTAL_DEPTH = 4000;
const MAX_WORDS = 16;
/** Of the words too common to read in full, this many of the rarest are looked for in pairs. */
const PAIRED_WORDS = 4;
/** Added to the number of entries, so that in a new account a word that all of them have still counts. */
const PADDING = 10;
/** What an inflection or a compound of a word is worth, beside the word itself. */
const RELATED_SHARE = 0.7;
const K1 = 1.2;
const B = 0.5;

export function candidatesFor(
  { terms: words, forms, periods }: ParsedQuery,
  indexes: Postings[],
  limit: number,
): Partial<Record<SearchKind, SearchCandidate[]>> {
  const terms: QueryTerm[] = words.map((word) => {
    const { spellings = [], related = [] } = forms.get(word) ?? {};
    return { tokens: [word, ...spellings], related };
  });
  if (periods.length > 0)
    terms.push({ tokens: [...new Set(periods.flatMap(weekTokens))], related: [], periods });
  const depth = Math.max(limit, Math.min(DEPTH, Math.floor(TOTAL_DEPTH / terms.length)));
  const withRelated = terms.filter(({ related }) => related.length > 0);
  const probes = [
    ...terms.map((term) => probeFor([term])),
    ...withRelated.map(({ related }) => ({ groups: [related] })),
  ];
  const first = indexes.map((index) => index.newest(probes, depth));

  // One count over memories and messages gives a word the same weight in both.
  const entries = indexes.reduce((sum, { last }) => sum + last, PADDING);
  const answerTo = (probe: number): { found: number[][]; count: number } => {
    const found = first.map((lists) => lists[probe] ?? []);
    const count = indexes.reduce((sum, { last }, i) => sum + frequency(found[i] ?? [], depth, last), 0);
    return { found, count };
  };
  const rarest = terms
    .flatMap((term, n) => {
      const exact = answerTo(n);
      const loose = answerTo(term.related.length > 0 ? terms.length + withRelated.indexOf(term) : -1);
      const count = Math.max(exact.count, loose.count);
      const relatedWeight = RELATED_SHARE * Math.log(entries / count);
      const weight = exact.count > 0 ? Math.log(entries / exact.count) : relatedWeight;
      return count > 0 ? [{ ...term, exact, loose, weight, relatedWeight }] : [];
    })
    .sort((a, b) => b.weight - a.weight)
    .filter((term, rank) => rank < MAX_WORDS || term.periods);
  const foundIn = (i: number): FoundTerm[] =>
    rarest
      .map(({ exact, loose, ...term }, rank) => ({
        ...term,
        bit: 1 << rank,
        rowids: exact.found[i] ?? [],
        relatedRowids: loose.found[i] ?? [],
      }))
      .filter(({ rowids, relatedRowids }) => rowids.length + relatedRowids.length > 0);
  return Object.fromEntries(indexes.map((index, i) => [index.kind, gather(index, foundIn(i), depth)]));
}

/** How many entries have a word. Past the depth it is estimated from how far back the newest of them reach. */
function frequency(rowids: number[], depth: number, last: number): number {
  if (rowids.length < depth) return rowids.length;
  return Math.min(last, (rowids.length * last) / Math.max(1, last - rowidToKey(rowids.at(-1) ?? 0) + 1));
}

function gather(index: Postings, terms: FoundTerm[], depth: number): SearchCandidate[] {
  const entries = new Map<number, MatchBits>();
  const note = (rowids: number[], shown: FoundTerm[], twice: boolean): void => {
    const related = combineBits(shown.filter(({ widened }) => widened));
    const bits = combineBits(shown) & ~related;
    for (const rowid of rowids) {
      const matched = entries.get(rowid) ?? { once: 0, twice: 0, related: 0 };
      matched.once |= bits;
      matched.related |= related;
      if (twice) matched.twice |= bits;
      entries.set(rowid, matched);
    }
  };
  for (const term of terms) {
    note(term.rowids, [term], false);
    note(term.relatedRowids, [widen(term)], false);
  }
  const broadest = terms.map((term) => (term.relatedRowids.length >= depth ? widen(term) : term));
  const further = [...repeatProbes(terms), ...deeperProbes(broadest, depth, [...entries.values()])];
  const found = index.newest(further, depth);
  for (const [n, { shows, twice = false }] of further.entries()) note(found[n] ?? [], shows, twice);
  return Array.from(entries, ([rowid, matched]) => buildCandidate(rowid, matched, terms));
}

function widen(term: FoundTerm): FoundTerm {
  return {
    ...term,
    tokens: [...term.tokens, ...term.related],
    rowids: term.relatedRowids,
    widened: true,
  };
}

function repeatProbes(terms: FoundTerm[]): FurtherProbe[] {
  return terms
    .filter(
      ({ periods, rowids }) =>
        !periods && rowids.some((rowid) => decodeRowid(rowid).size >= REPEATS_FROM_SIZE),
    )
    .map((word) => ({ groups: [word.tokens.map(repeatToken)], shows: [word], twice: true }));
}

/** Only the newest entries of a common word were read. These probes find older ones by combining it with other words. */
function deeperProbes(terms: FoundTerm[], depth: number, known: MatchBits[]): FurtherProbe[] {
  const common = terms.filter(({ rowids }) => rowids.length >= depth);
  const rare = terms.filter(({ rowids }) => rowids.length < depth);
  const rareWords = rare
    .filter(({ periods }) => !periods)
    .flatMap((term) => (term.relatedRowids.length > 0 ? widen(term) : term).tokens);
  const partners = [
    ...(rareWords.length > 0 ? [{ tokens: rareWords }] : []),
    ...rare.filter(({ periods }) => periods),
  ];
  const paired = common.slice(0, PAIRED_WORDS);
  const together = [
    ...paired.flatMap((term, n) => paired.slice(n + 1).map((other) => [term, other])),
    ...common.slice(2).map((_, n) => common.slice(0, n + 3)),
  ];
  const isScarce = (some: FoundTerm[]): boolean => {
    const bits = combineBits(some);
    return known.filter(({ once, related }) => ((once | related) & bits) === bits).length < depth / 2;
  };
  return [
    ...together.filter(isScarce).map((shows) => ({ ...probeFor(shows), shows })),
    ...common.flatMap((term) => partners.map((other) => ({ ...probeFor([term, other]), shows: [term] }))),
  ];
}

function combineBits(terms: FoundTerm[]): number {
  return terms.reduce((bits, { bit }) => bits | bit, 0);
}

function probeFor(terms: Pick<QueryTerm, "tokens" | "periods">[]): IndexProbe {
  return {
    groups: terms.map(({ tokens }) => tokens),
    periods: terms.find(({ periods }) => periods)?.periods,
  };
}

function buildCandidate(
  rowid: number,
  { once, twice, related }: MatchBits,
  terms: FoundTerm[],
): SearchCandidate {
  const { voice, size } = decodeRowid(rowid);
  const saturation = K1 * (1 - B + B * Math.max(1, size));
  const candidate = { key: rowidToKey(rowid), voice, score: 0, words: 0, dated: false };
  for (const { bit, weight, relatedWeight, periods } of terms) {
    if (!((once | related) & bit)) continue;
    if (periods) candidate.dated = true;
    else {
      const count = twice & bit ? 2 : 1;
      candidate.words |= bit;
      candidate.score += ((once & bit ? weight : relatedWeight) * count * (K1 + 1)) / (count + saturation);
    }
  }
  return candidate;
}
