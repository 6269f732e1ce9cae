import { and, desc, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { type Database, paged, sqlList } from "../../platform/db/database.ts";
import { type Memory, requireNotRebuilding } from "../journal/projection.ts";
import { type MemoryForm, renderMemory } from "../memory/forms.ts";
import { Frame, MemoryType, Tag } from "../memory/memory-types.ts";
import { isReplaced, isValidAt, parseEndTime } from "../memory/validity.ts";
import { Moment } from "../memory/vocabulary.ts";
import { MEMORY_IN_VIEW, type MemoryView, Scope, viewValues } from "../scope.ts";
import { keywordSearch } from "../search/keyword-search.ts";
import { heads } from "../tables.ts";
import { estimateTokens } from "../tokens.ts";

const TEXT_MATCHES = 500;

export const MemoryFilter = z
  .object({
    type: MemoryType,
    tag: Tag,
    scope: Scope,
    verb: Frame.shape.verb,
    kind: Frame.shape.kind,
    ref: z.string().max(500),
    since: Moment.describe("By the time it is about, or else when it was written"),
    until: Moment,
    validAt: Moment,
    text: z.string().max(2000),
    outdated: z.boolean().describe("Includes what is tombstoned or superseded"),
  })
  .partial();
export type MemoryFilter = z.infer<typeof MemoryFilter>;

/** The memories in view that pass a filter, the most recently written first, from before a key if one is given. */
export function findMemories(
  db: Database,
  view: MemoryView,
  filter: MemoryFilter,
  before = Number.MAX_SAFE_INTEGER,
): IteratorObject<Memory> {
  requireNotRebuilding(db);
  const { validAt, outdated } = filter;
  const conditions = buildConditions(db, view, filter);
  return paged<Memory>((last, limit) =>
    db
      .select()
      .from(heads)
      .where(and(MEMORY_IN_VIEW, lt(heads.key, last?.key ?? before), ...conditions))
      .orderBy(desc(heads.key))
      .limit(limit)
      .all(viewValues(view)),
  )
    .filter((memory) => outdated || !(memory.head.tombstoned || isReplaced(db, memory)))
    .filter((memory) => !validAt || isValidAt(memory, Date.parse(validAt)));
}

/** The first memories that fit a count and a budget in one form, and whether any were left. */
export function withinBudget(
  found: Iterable<Memory>,
  { limit, tokens, form }: { limit: number; tokens: number; form: MemoryForm },
): { page: Memory[]; more: boolean } {
  const page: Memory[] = [];
  let room = tokens;
  for (const memory of found) {
    room -= estimateTokens(renderMemory(memory.version, form));
    if (room < 0 || page.length === limit) return { page, more: true };
    page.push(memory);
  }
  return { page, more: false };
}

function buildConditions(db: Database, view: MemoryView, filter: MemoryFilter): (SQL | undefined)[] {
  const { type, tag, scope, verb, kind, ref, since, until, text } = filter;
  const matches = text
    ? keywordSearch(db, view, { text, limit: TEXT_MATCHES, now: Date.now(), only: "memory" })
    : undefined;
  const frame = and(
    verb ? sql`value ->> 'verb' = ${verb}` : undefined,
    kind ? sql`value ->> 'kind' = ${kind}` : undefined,
    ref ? sql`value ->> 'ref' = ${ref} COLLATE NOCASE` : undefined,
  );
  return [
    type && eq(heads.type, type),
    scope && eq(heads.scope, scope),
    tag ? sql`${tag} IN (SELECT value FROM json_each(${heads.head}, '$.tags'))` : undefined,
    frame && sql`EXISTS (SELECT 1 FROM json_each(${heads.head}, '$.frames') WHERE ${frame})`,
    since ? gte(heads.at, Date.parse(since)) : undefined,
    until ? lt(heads.at, parseEndTime(until)) : undefined,
    matches && sql`${heads.key} IN ${sqlList(matches.map(({ key }) => key))}`,
  ];
}
