import type { Database } from "../../platform/db/database.ts";
import { inView } from "../access.ts";
import { memoryAt } from "../journal/projection.ts";
import type { MemoryView } from "../scope.ts";
import { candidatesFor } from "./candidates.ts";
import type { SearchKind, SearchMatch, SearchQuery } from "./match.ts";
import { readPassages } from "./passages.ts";
import { openPostings } from "./postings.ts";
import { parseQuery } from "./question.ts";
import { rankMatches, sortCandidates } from "./ranking.ts";

/** A question of several words can be spread over neighbouring turns, so at least this many are read with theirs. */
const SPREAD = { fromTerms: 3, passages: 25 };

/** The best matches by words and dates, best first. */
export function keywordSearch(db: Database, view: MemoryView, query: SearchQuery): SearchMatch[] {
  const { limit, only, except } = query;
  const question = parseQuery(query);
  const kinds: SearchKind[] = only ? [only] : ["memory", "message"];
  const indexes = kinds.map((kind) => openPostings(db, view, kind));
  const { memory = [], message: messages = [] } = candidatesFor(question, indexes, limit);

  // The index has only a short hash of each scope, so check the real scope in the table.
  const memories = sortCandidates(question, memory)
    .slice(0, limit)
    .filter(({ key }) => {
      const stored = memoryAt(db, key);
      return stored && inView(view, stored);
    });
  const keys = sortCandidates(question, messages).map(({ key }) => key);
  const wanted = question.terms.length >= SPREAD.fromTerms ? Math.max(SPREAD.passages, limit) : limit;
  const passages = readPassages(db, view, { keys, limit: wanted, except });
  return rankMatches(question, { memories, messages, passages }).slice(0, limit);
}
