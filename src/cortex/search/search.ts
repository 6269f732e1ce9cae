import type { Database } from "../../platform/db/database.ts";
import type { MemoryView } from "../scope.ts";
import { fuseRankings } from "./fusion.ts";
import { keywordSearch } from "./keyword-search.ts";
import type { SearchMatch, SearchQuery } from "./match.ts";
import { parseQuery } from "./question.ts";
import { vectorSearch } from "./vectors/vector-search.ts";

/** Meaning can lift a match from this far down the ranking by words. */
const KEYWORD_DEPTH = 100;

/** The best matches by words and, if the query has a vector, by meaning. Best first. */
export function hybridSearch(db: Database, view: MemoryView, query: SearchQuery): SearchMatch[] {
  const question = query.vector && parseQuery(query);
  // "What did we talk about yesterday?" has no meaning to look for.
  if (!question || (question.onlyDates && question.periods.length > 0)) return keywordSearch(db, view, query);
  const byWords = keywordSearch(db, view, { ...query, limit: Math.max(query.limit, KEYWORD_DEPTH) });
  return fuseRankings(question, byWords, vectorSearch(db, view, query, byWords)).slice(0, query.limit);
}
