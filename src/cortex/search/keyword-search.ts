import { inView } from "../access.ts";
import type { Database } from "../../platform/db/database.ts";
import { memoryAt } from "../journal/projection.ts";
import type { View } from "../scope.ts";
import { candidatesFor } from "./candidates.ts";
import type { Kind, Match, Query } from "./match.ts";
import { readPassages } from "./passages.ts";
import { postingsOf } from "./postings.ts";
import { questionOf } from "./question.ts";
import { byPromise, rank } from "./ranking.ts";

/** A question of several words can be spread over neighbouring turns, so at least this many are read with theirs. */
const SPREAD = { fromTerms: 3, passages: 25 };

/** The best matches by words and dates, best first. */
export function keywordSearch(db: Database, view: View, query: Query): Match[] {
  const { limit, only, except } = query;
  const question = questionOf(query);
  const kinds: Kind[] = only ? [only] : ["memory", "message"];
  const indexes = kinds.map((kind) => postingsOf(db, view, kind));
  const { memory = [], message: messages = [] } = candidatesFor(question, indexes, limit);

  // The index knows a scope only by a short hash, so the table has the last word.
  const memories = byPromise(question, memory)
    .slice(0, limit)
    .filter(({ key }) => {
      const stored = memoryAt(db, key);
      return stored && inView(view, stored);
    });
  const keys = byPromise(question, messages).map(({ key }) => key);
  const wanted = question.terms.length >= SPREAD.fromTerms ? Math.max(SPREAD.passages, limit) : limit;
  const passages = readPassages(db, view, { keys, limit: wanted, except });
  return rank(question, { memories, messages, passages }).slice(0, limit);
}
