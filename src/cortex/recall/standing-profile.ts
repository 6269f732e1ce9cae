// The memories that go into every prompt. The choice depends only on the memories, so providers can cache it.

import { and, desc, type SQL, sql } from "drizzle-orm";
import { cachedQuery } from "../../platform/db/cache.ts";
import { type Database, eqParam } from "../../platform/db/database.ts";
import { memoryCache } from "../journal/projection.ts";
import { MEDIUM_TOKENS } from "../memory/forms.ts";
import { isValidAt } from "../memory/validity.ts";
import { MEMORY_IN_VIEW, type MemoryView, viewValues } from "../scope.ts";
import { edges, heads, IMPORTANCE, IN_USE_AND_TRUSTED } from "../tables.ts";
import { clipToTokens, estimateTokens } from "../tokens.ts";
import { quoteLine } from "./lines.ts";

export interface ProfileEntry {
  id: string;
  text: string;
  /** As the prompt has it. */
  line: string;
}

export interface StandingProfile {
  /** Oldest first, so that of two that disagree the later one is read last. */
  entries: ProfileEntry[];
  /** True if every candidate fitted the budget. */
  whole: boolean;
}

/** Budgets in tokens. Identity, pinned memories and active goals get the larger one. Hard rules have no limit. */
export const PROFILE_TOKENS = { usual: 1100, pinned: 3000 };
const WINDOW_SHARE = 0.125;
const MAX_CANDIDATES = 100;
const OUTCOMES = 3;

const FIELDS = {
  id: heads.id,
  key: heads.key,
  text: heads.text,
  importance: IMPORTANCE,
  validFrom: sql<string | undefined>`${heads.version} ->> 'validFrom'`,
  validUntil: sql<string | undefined>`${heads.version} ->> 'validUntil'`,
};

const NOT_REPLACED: SQL = sql`NOT EXISTS (SELECT 1 FROM ${edges} WHERE ${edges.to} = ${heads.id} AND ${edges.type} IN ('supersedes', 'tombstones'))`;

const inTier = cachedQuery(memoryCache, (db) =>
  db
    .select(FIELDS)
    .from(heads)
    .where(and(eqParam(heads.tier, "tier"), MEMORY_IN_VIEW, NOT_REPLACED))
    .orderBy(desc(heads.at))
    .limit(sql.placeholder("limit")),
);
const mostImportant = cachedQuery(memoryCache, (db) =>
  db
    .select(FIELDS)
    .from(heads)
    .where(and(eqParam(heads.scope, "scope"), IN_USE_AND_TRUSTED, NOT_REPLACED))
    .orderBy(desc(IMPORTANCE), desc(heads.key))
    .limit(MAX_CANDIDATES),
);

type Row = ReturnType<ReturnType<typeof inTier>["all"]>[number];

/** Takes all memories if they fit, and otherwise the most important. Untrusted memories are never included. */
export function selectProfile(
  db: Database,
  view: MemoryView,
  now: number,
  windowTokens: number,
): StandingProfile {
  const isValid = (version: Row): boolean => isValidAt({ version }, now);
  const tier = (name: typeof heads.$inferSelect.tier, limit: number): Row[] =>
    inTier(db)
      .all({ tier: name, limit, ...viewValues(view) })
      .filter(isValid);
  const byImportance = (a: Row, b: Row): number => b.importance - a.importance || b.key - a.key;
  const taken = new Map<number, ProfileEntry>();
  let spent = 0;
  let whole = true;
  const take = (rows: Row[], budget: number): void => {
    for (const { id, key, text } of rows) {
      if (taken.has(key)) continue;
      const line = `- (${id}) ${quoteLine(budget === Infinity ? text : clipToTokens(text, MEDIUM_TOKENS))}`;
      const fits = spent + estimateTokens(line) <= budget;
      whole &&= fits;
      if (!fits) continue;
      spent += estimateTokens(line);
      taken.set(key, { id, text, line });
    }
  };

  const room = windowTokens * WINDOW_SHARE;
  const usual = Math.min(PROFILE_TOKENS.usual, room);
  take(tier("rule", -1), Infinity);
  take(
    [...tier("identity", MAX_CANDIDATES), ...tier("pinned", MAX_CANDIDATES).sort(byImportance)],
    Math.min(PROFILE_TOKENS.pinned, room) + Math.max(0, spent - usual / 2),
  );
  // However many rules and pins there are, they cannot crowd out everything else.
  spent = Math.min(spent, usual / 2);
  const scopes = view.reads === "all" ? [view.writes] : view.reads;
  const others = scopes.flatMap((scope) => mostImportant(db).all({ scope })).filter(isValid);
  const outcomes = tier("outcome", OUTCOMES * 3).slice(0, OUTCOMES);
  take(outcomes, usual);
  take(others.sort(byImportance), usual);
  return { entries: [...taken].sort(([a], [b]) => a - b).map(([, entry]) => entry), whole };
}
