// Makes one ranking of the matches by words and those by meaning.
import type { SearchMatch } from "./match.ts";
import type { ParsedQuery } from "./question.ts";
import { getVoiceWeight, MEMORY_WEIGHT, SHORT_BYTES } from "./ranking.ts";
import type { VectorMatch } from "./vectors/vector-search.ts";
import { vectorId } from "./vectors/vectors.ts";

/** An item that the words did not find must be at least this near. */
const RELATED = 0.25;
/** Words are the surer guide, at least beside a small model. */
const MEANING_SHARE = 0.3;
/** What a short turn gets of the nearness of each of the two turns on either side. */
const NEIGHBOUR_SHARE = 0.3;
/** The best two by meaning rank no lower than this, or many matches of some common word would bury a paraphrase. */
const SEATS = [3, 6];

/** `byWords` is best first, and so is the result. */
export function fuseRankings(
  question: ParsedQuery,
  byWords: readonly SearchMatch[],
  nearby: readonly VectorMatch[],
): SearchMatch[] {
  const bestWords = byWords[0]?.score ?? 1;
  // Until it is embedded, an item is taken to be as near in meaning as it is in words.
  const fused = new Map(
    byWords.map((match) => [toVectorId(match), { ...match, score: match.score / bestWords }]),
  );
  // Nothing is nearer a question than the same one asked before, which tells nothing. Only words can bring one in.
  const tells = ({ turn }: VectorMatch): boolean =>
    turn?.voice !== "question" && turn?.voice !== "acknowledgement";
  const related = new Set(nearby.filter((item) => item.cosine >= RELATED && tells(item)).map(toVectorId));
  const meant = byMeaning(question, nearby).filter(
    (match) => related.has(toVectorId(match)) || fused.has(toVectorId(match)),
  );
  const bestMeaning = Math.max(RELATED ** 2, meant[0]?.score ?? 0);
  for (const match of meant) {
    const words = fused.get(toVectorId(match))?.score ?? 0;
    const score = (1 - MEANING_SHARE) * words + (MEANING_SHARE * match.score) / bestMeaning;
    fused.set(toVectorId(match), { ...match, score });
  }

  const ranked = [...fused.values()].sort(byScore);
  const seated = meant.filter((match) => related.has(toVectorId(match)));
  for (const [index, seat] of SEATS.entries()) {
    const match = seated[index] && fused.get(toVectorId(seated[index]));
    const holder = ranked[seat - 1];
    if (match && holder && ranked.indexOf(match) >= seat) match.score = holder.score * 1.001;
    ranked.sort(byScore);
  }
  return ranked;
}

/** Weighs nearness as the ranking by words weighs its scores: by who spoke, and amid what. */
function byMeaning(question: ParsedQuery, nearby: readonly VectorMatch[]): Required<SearchMatch>[] {
  const said = new Map(nearby.filter(({ turn }) => turn).map((item) => [item.key, item]));
  return nearby
    .map((item) => {
      const { kind, key, cosine, turn } = item;
      if (!turn) return { kind, key, cosine, score: nearness(item) * MEMORY_WEIGHT };
      const shares = [-2, -1, 1, 2].map((distance) => computeNeighbourShare(said.get(key + distance), turn));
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
