// The second pass: scores each candidate by its words, its speaker, its date and the messages around it.
import type { SearchCandidate } from "./candidates.ts";
import type { SearchMatch } from "./match.ts";
import type { ParsedQuery } from "./question.ts";
import { DAY, isInPeriods } from "./text/dates.ts";
import type { Voice } from "./text/voice.ts";
import { keywords } from "./text/words.ts";

export interface PassageTurn {
  key: number;
  conversation: number;
  voice: Voice;
  speaker: string | null;
  at: number;
  bytes: number;
  /** It holds a question, which the next turn is likely to answer. */
  asks: boolean;
}

/** One of the best candidates, with the turns before and after it, nearest first. Those out of view are undefined. */
export interface Passage {
  turn: PassageTurn;
  before: (PassageTurn | undefined)[];
  after: (PassageTurn | undefined)[];
}

const VOICE_WEIGHTS: Record<Voice, number> = { statement: 1, reply: 0.6, question: 0.3, acknowledgement: 0 };
export const MEMORY_WEIGHT = 1.5;
const NAMED_SPEAKER = 2;
const NAMED_DATE = 3;
/** What being from the named time is worth by itself. A rare word is worth 5 or more. */
const DATE_SCORE = { amongWords: 0.5, alone: 10 };
/** The shares of a turn's score that go to the turns around it, nearest first. */
const SHARES = { before: [0.3, 0.15], after: [0.3, 0.3], answer: 0.8, reply: 0.5, sitting: 0.3 };
/** Short messages depend on their neighbours for meaning. Those longer than this share less of their score. */
export const SHORT_BYTES = 300;
const MAX_PAUSE_MS = DAY / 4;
/** More days than lie between any two dates with four-digit years. */
const DAYS = 4_000_000;
/** A question that was asked again and again leads only to its latest answers. */
const SAME_QUESTIONS = 2;

/** Sorts by estimated score, using only what the index holds. */
export function sortCandidates(
  question: ParsedQuery,
  candidates: readonly SearchCandidate[],
): SearchCandidate[] {
  const asked = new Map<number, number>();
  const isFresh = ({ voice, words }: SearchCandidate): boolean => {
    if (voice !== "question" || words === 0) return true;
    asked.set(words, (asked.get(words) ?? 0) + 1);
    return (asked.get(words) ?? 0) <= SAME_QUESTIONS;
  };
  return candidates
    .filter(({ voice }) => voice !== "acknowledgement")
    .map((candidate) => {
      const { score, dated, voice } = candidate;
      return { candidate, estimate: withDate(question, score, dated) * getVoiceWeight(question, voice) };
    })
    .sort((a, b) => b.estimate - a.estimate || b.candidate.key - a.candidate.key)
    .map(({ candidate }) => candidate)
    .filter(isFresh);
}

export function rankMatches(
  question: ParsedQuery,
  found: { memories: SearchCandidate[]; messages: SearchCandidate[]; passages: Passage[] },
): SearchMatch[] {
  const own = new Map(found.messages.map((candidate) => [candidate.key, candidate]));
  const messageMatches = rankMessages(question, own, found.passages);
  const bestByWords = new Map<number | undefined, number>();
  for (const { key, score } of messageMatches) {
    const words = own.get(key)?.words;
    bestByWords.set(words, Math.max(score, bestByWords.get(words) ?? 0));
  }
  // A memory has no neighbours to lift it, so it is put level with the best message that has the same words.
  const memories = found.memories.map(({ key, score, dated, words }): SearchMatch => {
    const alone = withDate(question, score, dated) * MEMORY_WEIGHT;
    const level = words === 0 || question.periods.length > 0 ? 0 : (bestByWords.get(words) ?? 0);
    return { kind: "memory", key, score: Math.max(alone, level + alone / 100) };
  });
  return [...memories, ...messageMatches].sort((a, b) => b.score - a.score || b.key - a.key);
}

function rankMessages(
  question: ParsedQuery,
  own: Map<number, SearchCandidate>,
  passages: Passage[],
): SearchMatch[] {
  const ownScore = ({ key }: PassageTurn): number => own.get(key)?.score ?? 0;
  const scores = new Map<PassageTurn, number>();
  const sittings = new Map<number, number>();
  const add = (turn: PassageTurn, share: number): void =>
    void scores.set(turn, (scores.get(turn) ?? ownScore(turn)) + share);
  for (const passage of passages) {
    const { turn } = passage;
    add(turn, 0);
    for (const [neighbour, share] of computeShares(passage)) add(neighbour, share * ownScore(turn));
    const weighed = ownScore(turn) * getVoiceWeight(question, turn.voice);
    sittings.set(toSittingKey(turn), Math.max(weighed, sittings.get(toSittingKey(turn)) ?? 0));
  }

  const speakers = new Set(scores.keys().map(({ speaker }) => speaker));
  const named = new Set(
    speakers.values().filter((name) => name && keywords(name).some((term) => question.terms.includes(term))),
  );
  return Array.from(scores, ([turn, score]): SearchMatch => {
    const inContext = score + SHARES.sitting * (sittings.get(toSittingKey(turn)) ?? 0);
    const weight = getVoiceWeight(question, turn.voice) * (named.has(turn.speaker) ? NAMED_SPEAKER : 1);
    const dated = isInPeriods(turn.at, question.periods);
    return { kind: "message", key: turn.key, score: withDate(question, inContext, dated) * weight };
  }).filter(({ score }) => score > 0);
}

function computeShares({ turn, before, after }: Passage): [PassageTurn, number][] {
  const side = (turns: (PassageTurn | undefined)[], shares: number[]): [PassageTurn, number][] =>
    shares.flatMap((share, distance): [PassageTurn, number][] => {
      const other = turns[distance];
      if (!other || Math.abs(other.at - turn.at) > MAX_PAUSE_MS) return [];
      const longest = Math.max(turn.bytes, other.bytes, turns[0]?.bytes ?? 0);
      const least = other === after[0] && other.voice === "reply" ? SHARES.reply : 0;
      return [[other, Math.max(least, share * Math.min(1, SHORT_BYTES / longest) ** 2)]];
    });
  if (turn.voice === "question") return side(after, [SHARES.answer]);
  return [
    ...side(before, SHARES.before),
    ...side(after, turn.asks ? SHARES.after.with(0, SHARES.answer) : SHARES.after),
  ];
}

export function getVoiceWeight({ aboutReplies }: ParsedQuery, voice: Voice): number {
  return aboutReplies && voice === "reply" ? 1 : VOICE_WEIGHTS[voice];
}

function withDate({ onlyDates }: ParsedQuery, score: number, dated: boolean): number {
  return dated ? (score + (onlyDates ? DATE_SCORE.alone : DATE_SCORE.amongWords)) * NAMED_DATE : score;
}

/** One conversation can go on for years, so it counts a day at a time. */
function toSittingKey({ conversation, at }: PassageTurn): number {
  return conversation * DAYS + Math.floor(at / DAY);
}
