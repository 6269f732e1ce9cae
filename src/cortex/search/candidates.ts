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
interface Clue {
  tokens: string[];
  /** The tokens of its inflections and compounds. */
  related: string[];
  periods?: Period[];
}

/** A clue with its newest entries in one index. */
interface Found extends Clue {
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
  /** The clues that its entries are then known to have. */
  shows: Found[];
  twice?: boolean;
}

/** The clues that an entry has, those that it repeats, and those that it has a related word of, as bits. */
interface Held {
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
  { terms, forms, periods }: ParsedQuery,
  indexes: Postings[],
  limit: number,
): Partial<Record<SearchKind, SearchCandidate[]>> {
  const clues: Clue[] = terms.map((term) => {
    const { spellings = [], related = [] } = forms.get(term) ?? {};
    return { tokens: [term, ...spellings], related };
  });
  if (periods.length > 0)
    clues.push({ tokens: [...new Set(periods.flatMap(weekTokens))], related: [], periods });
  const depth = Math.max(limit, Math.min(DEPTH, Math.floor(TOTAL_DEPTH / clues.length)));
  const withRelated = clues.filter(({ related }) => related.length > 0);
  const probes = [
    ...clues.map((clue) => probeFor([clue])),
    ...withRelated.map(({ related }) => ({ groups: [related] })),
  ];
  const first = indexes.map((index) => index.newest(probes, depth));

  // One count over memories and messages gives a word the same weight in both.
  const entries = indexes.reduce((sum, { last }) => sum + last, PADDING);
  const answerTo = (probe: number): { found: number[][]; count: number } => {
    const found = first.map((lists) => lists[probe] ?? []);
    return {
      found,
      count: indexes.reduce((sum, { last }, i) => sum + frequency(found[i] ?? [], depth, last), 0),
    };
  };
  const rarest = clues
    .flatMap((clue, n) => {
      const exact = answerTo(n);
      const loose = answerTo(clue.related.length > 0 ? clues.length + withRelated.indexOf(clue) : -1);
      const count = Math.max(exact.count, loose.count);
      const relatedWeight = RELATED_SHARE * Math.log(entries / count);
      const weight = exact.count > 0 ? Math.log(entries / exact.count) : relatedWeight;
      return count > 0 ? [{ ...clue, exact, loose, weight, relatedWeight }] : [];
    })
    .sort((a, b) => b.weight - a.weight)
    .filter((clue, rank) => rank < MAX_WORDS || clue.periods);
  const foundIn = (i: number): Found[] =>
    rarest
      .map(({ exact, loose, ...clue }, rank) => ({
        ...clue,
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

function gather(index: Postings, clues: Found[], depth: number): SearchCandidate[] {
  const entries = new Map<number, Held>();
  const note = (rowids: number[], shown: Found[], twice: boolean): void => {
    const related = combineBits(shown.filter(({ widened }) => widened));
    const bits = combineBits(shown) & ~related;
    for (const rowid of rowids) {
      const held = entries.get(rowid) ?? { once: 0, twice: 0, related: 0 };
      held.once |= bits;
      held.related |= related;
      if (twice) held.twice |= bits;
      entries.set(rowid, held);
    }
  };
  for (const clue of clues) {
    note(clue.rowids, [clue], false);
    note(clue.relatedRowids, [widen(clue)], false);
  }
  const broadest = clues.map((clue) => (clue.relatedRowids.length >= depth ? widen(clue) : clue));
  const further = [...repeatProbes(clues), ...deeperProbes(broadest, depth, [...entries.values()])];
  const found = index.newest(further, depth);
  for (const [n, { shows, twice = false }] of further.entries()) note(found[n] ?? [], shows, twice);
  return Array.from(entries, ([rowid, held]) => buildCandidate(rowid, held, clues));
}

function widen(clue: Found): Found {
  return { ...clue, tokens: [...clue.tokens, ...clue.related], rowids: clue.relatedRowids, widened: true };
}

function repeatProbes(clues: Found[]): FurtherProbe[] {
  return clues
    .filter(
      ({ periods, rowids }) =>
        !periods && rowids.some((rowid) => decodeRowid(rowid).size >= REPEATS_FROM_SIZE),
    )
    .map((word) => ({ groups: [word.tokens.map(repeatToken)], shows: [word], twice: true }));
}

/** Of a common word only the newest entries were read. Older ones are reached through the other words they have. */
function deeperProbes(clues: Found[], depth: number, known: Held[]): FurtherProbe[] {
  const common = clues.filter(({ rowids }) => rowids.length >= depth);
  const rare = clues.filter(({ rowids }) => rowids.length < depth);
  const rareWords = rare
    .filter(({ periods }) => !periods)
    .flatMap((clue) => (clue.relatedRowids.length > 0 ? widen(clue) : clue).tokens);
  const partners = [
    ...(rareWords.length > 0 ? [{ tokens: rareWords }] : []),
    ...rare.filter(({ periods }) => periods),
  ];
  const paired = common.slice(0, PAIRED_WORDS);
  const together = [
    ...paired.flatMap((clue, n) => paired.slice(n + 1).map((other) => [clue, other])),
    ...common.slice(2).map((_, n) => common.slice(0, n + 3)),
  ];
  const isScarce = (some: Found[]): boolean => {
    const bits = combineBits(some);
    return known.filter(({ once, related }) => ((once | related) & bits) === bits).length < depth / 2;
  };
  return [
    ...together.filter(isScarce).map((shows) => ({ ...probeFor(shows), shows })),
    ...common.flatMap((clue) => partners.map((other) => ({ ...probeFor([clue, other]), shows: [clue] }))),
  ];
}

function combineBits(clues: Found[]): number {
  return clues.reduce((bits, { bit }) => bits | bit, 0);
}

function probeFor(clues: Pick<Clue, "tokens" | "periods">[]): IndexProbe {
  return {
    groups: clues.map(({ tokens }) => tokens),
    periods: clues.find(({ periods }) => periods)?.periods,
  };
}

function buildCandidate(rowid: number, { once, twice, related }: Held, clues: Found[]): SearchCandidate {
  const { voice, size } = decodeRowid(rowid);
  const saturation = K1 * (1 - B + B * Math.max(1, size));
  const candidate = { key: rowidToKey(rowid), voice, score: 0, words: 0, dated: false };
  for (const { bit, weight, relatedWeight, periods } of clues) {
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
