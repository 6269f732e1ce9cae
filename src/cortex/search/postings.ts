import { sql } from "drizzle-orm";
import { type Database, listParam, paged, prepared } from "../../platform/db/database.ts";
import type { MemoryView } from "../scope.ts";
import { heads } from "../tables.ts";
import { buildIndexTokens, ROWIDS_PER_KEY, toRowid, toScopeSuffix, weekTokens } from "./index-entry.ts";
import { hasScopeEntries, INDEXES, memoryEntry } from "./keyword-index.ts";
import type { SearchKind } from "./match.ts";
import { DAY, isInPeriods, type Period } from "./text/dates.ts";

/** Asks for the entries that have a token from each of the groups and, if there are periods, lie in one. */
export interface IndexProbe {
  groups: string[][];
  periods?: Period[] | undefined;
}

/** One index, as far as it is in view. */
export interface Postings {
  kind: SearchKind;
  /** The highest key, which stands in for the number of entries. */
  last: number;
  /** For each probe the rowids of its newest entries, newest first. */
  newest(probes: IndexProbe[], depth: number): number[][];
}

/** An index, and the table whose rows it holds. Only one with an `at` can be asked for periods. */
interface Source {
  index: string;
  table: string;
  key: string;
  dated?: boolean;
}

const SOURCES: Record<SearchKind, Source> = {
  memory: { index: INDEXES.memory, table: "heads", key: "key", dated: true },
  message: { index: INDEXES.message, table: "messages", key: "seq", dated: true },
};

/** The SQL form of `isInPeriods`, for a row's `at` and one `period` of a JSON list. */
const IN_PERIOD = `at >= period.value ->> iif(at % ${DAY}, 'start', 'firstDay')
  AND at < period.value ->> iif(at % ${DAY}, 'end', 'dayAfter')`;

const grantedMemories = prepared((db) =>
  db
    .select()
    .from(heads)
    .where(sql`${heads.id} IN ${listParam("ids")}`),
);

export function openPostings(db: Database, view: MemoryView, kind: SearchKind): Postings {
  const { last, newest: indexed } = postingsIn(db, SOURCES[kind], view.reads);
  const newest = kind === "memory" && view.granted?.length ? withGranted(db, view.granted, indexed) : indexed;
  return { kind, last, newest };
}

export function postingsIn(
  db: Database,
  source: Source,
  scopes: readonly string[] | "all",
): Omit<Postings, "kind"> {
  const { index, table, key } = source;
  const suffixes = listScopeSuffixes(db, index, scopes);
  const highest = `SELECT max(${key}) AS last FROM ${table}`;
  const last = suffixes.length > 0 ? db.$client.sql.exec<{ last: number | null }>(highest).one().last : 0;
  const expression = ({ groups }: IndexProbe): string =>
    groups.map((tokens) => buildOrQuery(tokens, suffixes)).join(" AND ");
  const indexed: Postings["newest"] = (probes, depth) => {
    if (!last || probes.length === 0) return probes.map(() => []);
    const asked = probes.map((probe) => [expression(probe), probe.periods]);
    const { found } = db.$client.sql
      .exec<{ found: string }>(buildProbeSql(source), JSON.stringify(asked), depth)
      .one();
    return JSON.parse(found) as number[][];
  };
  return { last: last ?? 0, newest: indexed };
}

/** The positions, in order and after a given one, of the messages in view that were said in some periods. */
export function messagesWithin(
  db: Database,
  view: MemoryView,
  periods: Period[],
  after: number,
): Generator<number> {
  const index = INDEXES.message;
  const suffixes = listScopeSuffixes(db, index, view.reads);
  const weeks = buildOrQuery([...new Set(periods.flatMap(weekTokens))], suffixes);
  const query = `SELECT seq FROM ${index} CROSS JOIN messages ON seq = ${index}.rowid / ${ROWIDS_PER_KEY}
    WHERE ${index} MATCH ?1 AND ${index}.rowid >= CAST(?2 AS INTEGER)
      AND EXISTS (SELECT 1 FROM json_each(?3) period WHERE ${IN_PERIOD})
    ORDER BY ${index}.rowid LIMIT ?4`;
  return paged<number>((last = after, limit) => {
    if (suffixes.length === 0) return [];
    const from = (last + 1) * ROWIDS_PER_KEY;
    const rows = db.$client.sql.exec<{ seq: number }>(query, weeks, from, JSON.stringify(periods), limit);
    return rows.toArray().map(({ seq }) => seq);
  });
}

/** A word costs a look-up for each scope, so scopes with no entry are dropped first. */
function listScopeSuffixes(db: Database, index: string, scopes: readonly string[] | "all"): string[] {
  if (scopes === "all") return ['_"*'];
  return scopes
    .filter((scope) => hasScopeEntries(db, index, scope))
    .map((scope) => `${toScopeSuffix(scope)}"`);
}

function buildOrQuery(tokens: readonly string[], suffixes: readonly string[]): string {
  return `(${tokens.flatMap((token) => suffixes.map((end) => `"${token}${end}`)).join(" OR ")})`;
}

/**
 * All the probes in one statement and one row, since each crossing from SQLite costs more than a posting does.
 * Without the plus after LIMIT, it would be compiled again at each call.
 */
function buildProbeSql({ index, table, key, dated }: Source): string {
  const inPeriod = `AND (probe.value ->> 1 IS NULL OR EXISTS (
        SELECT 1 FROM ${table} source, json_each(probe.value, '$[1]') period
        WHERE source.${key} = ${index}.rowid / ${ROWIDS_PER_KEY} AND ${IN_PERIOD}))`;
  return `SELECT '[' || group_concat((SELECT json_group_array(id) FROM (
      SELECT ${index}.rowid AS id FROM ${index}
      WHERE ${index} MATCH probe.value ->> 0 ${dated ? inPeriod : ""}
      ORDER BY ${index}.rowid DESC LIMIT +?2))) || ']' AS found
    FROM json_each(?1) probe`;
}

/** Memories granted one by one are indexed under scopes that are out of view. They are few, so each is read. */
function withGranted(db: Database, ids: readonly string[], indexed: Postings["newest"]): Postings["newest"] {
  const granted = grantedMemories(db)
    .all({ ids: JSON.stringify(ids) })
    .map(memoryEntry)
    .map((memory) => ({ rowid: toRowid(memory), tokens: buildIndexTokens(memory), at: memory.at }));
  const matching = ({ groups, periods }: IndexProbe): number[] =>
    granted
      .filter(({ tokens }) => groups.every((group) => group.some((token) => tokens.has(token))))
      .filter(({ at }) => !periods || isInPeriods(at, periods))
      .map(({ rowid }) => rowid);
  return (probes, depth) => {
    const found = indexed(probes, depth);
    return probes.map((probe, n) =>
      [...new Set([...(found[n] ?? []), ...matching(probe)])].sort((a, b) => b - a),
    );
  };
}
