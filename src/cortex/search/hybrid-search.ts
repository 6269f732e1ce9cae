// Merges the keyword ranking and the vector ranking.
import type { Database } from "../../platform/db/database.ts";
import type { MemoryView } from "../scope.ts";
import { keywordSearch } from "./keyword-search.ts";
import type { SearchMatch, SearchQuery } from "./match.ts";
import { type ParsedQuery, parseQuery } from "./question.ts";
import { getVoiceWeight, MEMORY_WEIGHT, SHORT_BYTES } from "./ranking.ts";
import { type VectorMatch, vectorSearch } from "./vectors/vector-search.ts";
import { vectorId } from "./vectors/vectors.ts";

/** Meaning can lift a match from this far down the ranking by words. */
const KEYWORD_DEPTH = 100;
/** The least cosine for an item that the keyword search did not find. */
const RELATED = 0.25;
/** Keywords count for more, since they are more reliable than a small embedding model. */
const MEANING_SHARE = 0.3;
/** The share of each neighbour's similarity that a short message gets. It has two neighbours on each side. */
const NEIGHBOUR_SHARE = 0.3;
/** The two best vector matches rank at least this high, or matches of a common word would bury a paraphrase. */
const GUARANTEED_RANKS = [3, 6];

/** The best matches by words and, if the query has a vector, by meaning. Best first. */
export function hybridSearch(db: Database, view: MemoryView, query: SearchQuery): SearchMatch[] {
  const question = query.vector && parseQuery(query);
  // "What did we talk about yesterday?" has no meaning to look for.
  if (!question || (question.onlyDates && question.periods.length > 0)) return keywordSearch(db, view, query);
  const byWords = keywordSearch(db, view, { ...query, limit: Math.max(query.limit, KEYWORD_DEPTH) });
  return fuseRankings(question, byWords, vectorSearch(db, view, query, byWords)).slice(0, query.limit);
}

/** `byWords` is best first, and so is the result. */
function fuseRankings(
  question: ParsedQuery,
  byWords: readonly SearchMatch[],
  nearby: readonly VectorMatch[],
): SearchMatch[] {
  const bestWords = byWords[0]?.score ?? 1;
  // An item with no embedding yet keeps its keyword score as its whole score.
  const fused = new Map(
    byWords.map((match) => [toVectorId(match), { ...match, score: match.score / bestWords }]),
  );
  // A question's nearest match is the same question asked earlier, which is useless. So only keywords can find one.
  const isInformative = ({ turn }: VectorMatch): boolean =>
    turn?.voice !== "question" && turn?.voice !== "acknowledgement";
  const related = new Set(
    nearby.filter((item) => item.cosine >= RELATED && isInformative(item)).map(toVectorId),
  );
  const semantic = byMeaning(question, nearby).filter(
    (match) => related.has(toVectorId(match)) || fused.has(toVectorId(match)),
  );
  const bestMeaning = Math.max(RELATED ** 2, semantic[0]?.score ?? 0);
  for (const match of semantic) {
    const words = fused.get(toVectorId(match))?.score ?? 0;
    const score = (1 - MEANING_SHARE) * words + (MEANING_SHARE * match.score) / bestMeaning;
    fused.set(toVectorId(match), { ...match, score });
  }

  const ranked = [...fused.values()].sort(byScore);
  const promotable = semantic.filter((match) => related.has(toVectorId(match)));
  for (const [index, rank] of GUARANTEED_RANKS.entries()) {
    const match = promotable[index] && fused.get(toVectorId(promotable[index]));
    const atRank = ranked[rank - 1];
    if (match && atRank && ranked.indexOf(match) >= rank) match.score = atRank.score * 1.001;
    ranked.sort(byScore);
  }
  return ranked;
}

/** Weights similarity as the keyword ranking weights its scores: by the message's voice and by its neighbours. */
function byMeaning(question: ParsedQuery, nearby: readonly VectorMatch[]): Required<SearchMatch>[] {
  const messagesByKey = new Map(nearby.filter(({ turn }) => turn).map((item) => [item.key, item]));
  return nearby
    .map((item) => {
      const { kind, key, cosine, turn } = item;
      if (!turn) return { kind, key, cosine, score: nearness(item) * MEMORY_WEIGHT };
      const shares = [-2, -1, 1, 2].map((distance) =>
        computeNeighbourShare(messagesByKey.get(key + distance), turn),
      );
      const score = shares.reduce((sum, share) => sum + share, nearness(item));
      return { kind, key, cosine, score: score * getVoiceWeight(question, turn.voice) };
    })
    .sort(byScore);
}

function computeNeighbourShare(
  other: VectorMatch | undefined,
  turn: NonNullable<VectorMatch["turn"]>,
): number {
  if (other?.turn?.conversation !== turn.conversation) return 0;
  const longest = Math.max(turn.bytes, other.turn.bytes, SHORT_BYTES);
  return nearness(other) * NEIGHBOUR_SHARE * (SHORT_BYTES / longest) ** 2;
}

/** Squared, because nearly everything on a query's subject is somewhat near it. */
function nearness({ cosine }: VectorMatch): number {
  return Math.max(0, cosine) ** 2;
}

function toVectorId({ kind, key }: Pick<SearchMatch, "kind" | "key">): number {
  return vectorId(kind, key);
}

function byScore(a: SearchMatch, b: SearchMatch): number {
  return b.score - a.score || b.key - a.key;
}
