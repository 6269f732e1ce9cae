// What a turn is told of its memory: the standing profile, and what was recalled for its message.

import { and, eq, sql } from "drizzle-orm";
import { cachedQuery } from "../../platform/db/cache.ts";
import { type Database, listParam, prepared } from "../../platform/db/database.ts";
import { type Memory, memoryCache } from "../journal/projection.ts";
import type { RecalledMemory } from "../memory/attest.ts";
import { MEDIUM_TOKENS } from "../memory/forms.ts";
import { salience } from "../memory/salience.ts";
import { currentWeights, readSalienceFactors } from "../memory/usage.ts";
import { isCurrent } from "../memory/validity.ts";
import { MEMORY_IN_VIEW, type MemoryView, viewValues } from "../scope.ts";
import type { SearchQuery } from "../search/match.ts";
import { keywords, significantTerms } from "../search/text/words.ts";
import { frameWords, heads } from "../tables.ts";
import { estimateTokens } from "../tokens.ts";
import { hitLine, localDay, memoryLine } from "./lines.ts";
import { isHitUntrusted, type MemoryHit, type RecallHit, recall } from "./recall.ts";
import { type StandingProfile, selectProfile } from "./standing-profile.ts";

export interface RecallComposition {
  profile: StandingProfile;
  recalled: string[];
  recalledMemories: RecalledMemory[];
  untrusted: boolean;
}

/**
 * Recalled lines are paid for in full on every turn. A short message mostly asks about something that it does not
 * state, and a long one brings its own context, so the room for them falls with the message's size. All in tokens.
 */
const HIT_BUDGET = { short: { upTo: 50, tokens: 1500 }, long: { from: 75, tokens: 450 } };
const FRAMED_TOKENS = 1500;
const WINDOW_SHARE = 0.125;
const MAX_FRAMED = 100;
const MAX_HITS = 20;
/** A hit with less than this share of the best score is noise, unless it is among the first few. */
const MIN_SCORE_SHARE = 0.3;
const FIRST_FEW = 3;
/** In tokens. A reply is seldom the source of a fact, and any message can be opened by its id. */
const EXCERPT = { first: MEDIUM_TOKENS, statement: 90, reply: 60 };
const MAX_POINTERS = 5;
const POINTERS_INTRO = "- These match too, but draw on outside text. If you need one, memory_read opens it:";

const anyFrame = cachedQuery(memoryCache, (db) => db.select().from(frameWords).limit(1));
const withFrameWord = prepared((db) =>
  db
    .select({ memory: heads })
    .from(frameWords)
    .innerJoin(heads, eq(heads.id, frameWords.memory))
    .where(and(sql`${frameWords.word} IN ${listParam("words")}`, MEMORY_IN_VIEW))
    .limit(MAX_FRAMED),
);

interface Options {
  /** The positions of messages that the prompt has from elsewhere. */
  quoted?: readonly number[];
  /**
   * Set for an untainted turn, which is given only the ids of untrusted hits. Returns the user's own words in a
   * message.
   */
  trustedPart?: (seq: number) => string;
}

export function composeRecall(
  db: Database,
  view: MemoryView,
  query: Omit<SearchQuery, "limit">,
  windowTokens: number,
  { quoted = [], trustedPart }: Options = {},
): RecallComposition {
  const profile = selectProfile(db, view, query.now, windowTokens);
  const inPrompt = new Map(
    profile.entries.map(({ id, text }): [string, RecalledMemory] => [id, { id, text, found: false }]),
  );
  const recalled: string[] = [];
  let untrusted = false;
  let tokensLeft = Math.min(FRAMED_TOKENS, windowTokens * WINDOW_SHARE);
  const add = (line: string, isFromOutside: boolean): boolean => {
    if (estimateTokens(line) > tokensLeft) return false;
    tokensLeft -= estimateTokens(line);
    untrusted ||= isFromOutside;
    recalled.push(line);
    return true;
  };
  const pointers = new Map<string, number>();
  const withholds = ({ id, version }: Memory): boolean => {
    if (trustedPart && version.untrusted) pointers.set(id, version.at);
    return pointers.has(id);
  };
  const showable = (hit: RecallHit): RecallHit | undefined => {
    if (!trustedPart || !isHitUntrusted(hit)) return hit;
    if (hit.kind === "memory") {
      if (withholds(hit.memory)) return undefined;
      return { ...hit, contradictions: hit.contradictions.filter((other) => !withholds(other)) };
    }
    const { seq, at } = hit.message;
    const text = trustedPart(seq);
    pointers.set(`said_${seq}`, at);
    return text
      ? { ...hit, stillTrue: undefined, message: { ...hit.message, text, untrusted: false } }
      : undefined;
  };

  for (const memory of findFramedMemories(db, view, query.text)) {
    const { id, text, version } = memory;
    if (!isCurrent(db, memory, query.now) || withholds(memory)) continue;
    if (inPrompt.has(id) || add(memoryLine(memory, "medium"), version.untrusted === true))
      inPrompt.set(id, { id, text, found: true });
  }

  tokensLeft = Math.min(computeHitBudget(query.text), windowTokens * WINDOW_SHARE);
  const limit = significantTerms(query.text).length > 0 ? MAX_HITS : FIRST_FEW;
  const hits = recall(db, view, { ...query, limit });
  const floor = (hits[0]?.score ?? 0) * MIN_SCORE_SHARE;
  for (const [rank, found] of hits.entries()) {
    if (rank >= FIRST_FEW && found.score < floor) break;
    if (found.kind === "message" && (found.outdated || quoted.includes(found.message.seq))) continue;
    const hit = showable(found);
    if (!hit) continue;
    // A memory that is already in the prompt is repeated only to show what contradicts it.
    const isThere = hit.kind === "memory" && inPrompt.has(hit.memory.id) && hit.contradictions.length === 0;
    const isShown = isThere || add(hitLine(hit, query, excerptTokens(hit, rank)), isHitUntrusted(hit));
    if (isShown && hit.kind === "memory") inPrompt.set(hit.memory.id, toRecalledMemory(hit));
  }
  const ids = [...pointers]
    .slice(0, MAX_POINTERS)
    .map(([id, at]) => `${id} (${localDay(at, query.timeZone)})`);
  if (ids.length > 0) recalled.push(`${POINTERS_INTRO} ${ids.join(", ")}`);
  return { profile, recalled, untrusted, recalledMemories: [...inPrompt.values()] };
}

export function toRecalledMemory({ memory, factors }: MemoryHit): RecalledMemory {
  return { id: memory.id, text: memory.text, factors, found: true };
}

function computeHitBudget(message: string): number {
  const { short, long } = HIT_BUDGET;
  const length = Math.min(1, Math.max(0, (estimateTokens(message) - short.upTo) / (long.from - short.upTo)));
  return short.tokens + length * (long.tokens - short.tokens);
}

function excerptTokens(hit: RecallHit, rank: number): number {
  if (rank === 0) return EXCERPT.first;
  return hit.kind === "message" && hit.message.role !== "user" ? EXCERPT.reply : EXCERPT.statement;
}

/** The memories with a frame whose reference the text names. Those whose verb it uses too come first. */
function findFramedMemories(db: Database, view: MemoryView, text: string): Memory[] {
  if (!anyFrame(db).get()) return [];
  const words = new Set(keywords(text));
  const candidates = withFrameWord(db).all({ words: JSON.stringify([...words]), ...viewValues(view) });
  if (candidates.length === 0) return [];
  const weights = currentWeights(db);
  const named = (phrase: string): boolean => keywords(phrase).every((word) => words.has(word));
  return candidates
    .flatMap(({ memory }) => {
      const frames = memory.head.frames.filter(({ ref }) => named(ref));
      const rank =
        Number(frames.some(({ verb }) => named(verb))) + salience(readSalienceFactors(db, memory), weights);
      return frames.length > 0 ? [{ memory, rank }] : [];
    })
    .sort((a, b) => b.rank - a.rank)
    .map(({ memory }) => memory);
}
