import { asc, desc } from "drizzle-orm";
import { cachedQuery } from "../../platform/db/cache.ts";
import type { Database } from "../../platform/db/database.ts";
import { commitChange, findStoredMemory, type Memory, memoryCache } from "../journal/projection.ts";
import { findMemories } from "../recall/find.ts";
import { OWNER_VIEW } from "../scope.ts";
import { heads } from "../tables.ts";
import { createMemory, linkMemories } from "./memories.ts";
import { salience } from "./salience.ts";
import { currentWeights, readMemoryUsage, readSalienceFactors } from "./usage.ts";
import { isCurrent, listMemorySummaries } from "./validity.ts";

const FOLDABLE_TYPES = ["fact", "event", "belief"];
/** Salience without recency, since age is tested separately. An unused memory of middling importance has 0.1. */
const LOW_SALIENCE = 0.15;
const IMPORTANT = 7;
const MIN_GROUP_SIZE = 4;
const MAX_GROUP_SIZE = 12;
const MAX_CANDIDATES = 2000;

const oldest = cachedQuery(memoryCache, (db) => db.select().from(heads).orderBy(asc(heads.key)).limit(1));
const newest = cachedQuery(memoryCache, (db) =>
  db.select({ key: heads.key }).from(heads).orderBy(desc(heads.key)).limit(1),
);

/** The journal position of the newest memory version, and the time of the oldest current one. */
export function spanOfWrites(db: Database): { latest: number; since: number } | undefined {
  const first = oldest(db).get();
  return first && { latest: newest(db).get()?.key ?? first.key, since: first.version.at };
}

/** Memories that nobody has written or used since a time and that matter little, in groups of one scope and tag. */
export function foldableGroups(db: Database, untouchedSince: number): Memory[][] {
  const weights = currentWeights(db);
  const candidates = findMemories(db, OWNER_VIEW, {})
    .filter(
      ({ type, head, version }) =>
        FOLDABLE_TYPES.includes(type) &&
        !head.pinned &&
        head.importance < IMPORTANT &&
        version.author !== "consolidation",
    )
    .filter((memory) => Math.max(memory.version.at, readMemoryUsage(db, memory.id).usedAt) <= untouchedSince)
    .filter((memory) => salience({ ...readSalienceFactors(db, memory), recency: 0 }, weights) < LOW_SALIENCE)
    .filter((memory) => isUnfolded(db, memory))
    .take(MAX_CANDIDATES)
    .toArray()
    .reverse();
  return [...Map.groupBy(candidates, ({ scope, head }) => JSON.stringify([scope, head.tags[0]])).values()]
    .flatMap((group) =>
      Array.from({ length: Math.ceil(group.length / MAX_GROUP_SIZE) }, (_, n) =>
        group.slice(n * MAX_GROUP_SIZE, (n + 1) * MAX_GROUP_SIZE),
      ),
    )
    .filter((group) => group.length >= MIN_GROUP_SIZE);
}

/**
 * Stores a group's summary, linked to each member, with a checkpoint. The members stay, and rank lower. Does nothing
 * if one of them changed or was forgotten while the summary was being written.
 */
export function foldMemories(db: Database, group: readonly Memory[], statement: string): string | undefined {
  const [first] = group;
  const unchanged = (memory: Memory): boolean => {
    const now = findStoredMemory(db, memory.id);
    return now?.key === memory.key && now.headSeq === memory.headSeq && isUnfolded(db, now);
  };
  if (!first || !group.every(unchanged)) return undefined;
  return db.transaction(() => {
    const head = { scope: first.scope, tags: first.head.tags.slice(0, 1) };
    const untrusted = group.some(({ version }) => version.untrusted) || undefined;
    const draft = { data: { type: "fact", statement }, author: "consolidation", untrusted } as const;
    const summary = createMemory(db, OWNER_VIEW, draft, head);
    const folded = group.map(({ id }) => id);
    for (const to of folded) linkMemories(db, OWNER_VIEW, { from: summary, type: "derived_from", to });
    commitChange(db, "consolidation", { kind: "checkpoint", content: { summary, folded } });
    return summary;
  });
}

function isUnfolded(db: Database, memory: Memory): boolean {
  return isCurrent(db, memory, Date.now()) && listMemorySummaries(db, memory).length === 0;
}
