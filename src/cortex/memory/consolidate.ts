import { asc, desc } from "drizzle-orm";
import { isCurrent, summariesOf } from "./validity.ts";
import { type Database, steady } from "../../platform/db/database.ts";
import { findMemories } from "../recall/find.ts";
import { commit, type Memory, storedMemory } from "../journal/projection.ts";
import { createMemory, linkMemories } from "./memories.ts";
import { salience } from "./salience.ts";
import { OWNER } from "../scope.ts";
import { heads } from "../tables.ts";
import { currentWeights, standingOf, usageOf } from "./usage.ts";

const FOLDABLE_TYPES = ["fact", "event", "belief"];
/** Recency aside, since age is tested by itself. An unused memory of middling importance has 0.1. */
const LOW_SALIENCE = 0.15;
const IMPORTANT = 7;
const SMALLEST_GROUP = 4;
const LARGEST_GROUP = 12;
const MOST_CANDIDATES = 2000;

const oldest = steady((db) => db.select().from(heads).orderBy(asc(heads.key)).limit(1).prepare());
const newest = steady((db) =>
  db.select({ key: heads.key }).from(heads).orderBy(desc(heads.key)).limit(1).prepare(),
);

/** The entry of the latest write, and the time of the earliest that still stands. */
export function spanOfWrites(db: Database): { latest: number; since: number } | undefined {
  const first = oldest(db).get();
  return first && { latest: newest(db).get()?.key ?? first.key, since: first.version.at };
}

/** Memories that nobody has written or used since a time and that matter little, in groups of one scope and tag. */
export function foldableGroups(db: Database, untouchedSince: number): Memory[][] {
  const weights = currentWeights(db);
  const candidates = findMemories(db, OWNER, {})
    .filter(
      ({ type, head, version }) =>
        FOLDABLE_TYPES.includes(type) &&
        !head.pinned &&
        head.importance < IMPORTANT &&
        version.author !== "consolidation",
    )
    .filter((memory) => Math.max(memory.version.at, usageOf(db, memory.id).usedAt) <= untouchedSince)
    .filter((memory) => salience({ ...standingOf(db, memory), recency: 0 }, weights) < LOW_SALIENCE)
    .filter((memory) => isUnfolded(db, memory))
    .take(MOST_CANDIDATES)
    .toArray()
    .reverse();
  return [...Map.groupBy(candidates, ({ scope, head }) => JSON.stringify([scope, head.tags[0]])).values()]
    .flatMap((group) =>
      Array.from({ length: Math.ceil(group.length / LARGEST_GROUP) }, (_, n) =>
        group.slice(n * LARGEST_GROUP, (n + 1) * LARGEST_GROUP),
      ),
    )
    .filter((group) => group.length >= SMALLEST_GROUP);
}

/**
 * Stores a group's summary, linked to each member, with a checkpoint. The members stay, and rank lower. Does nothing
 * if one of them changed or was forgotten while the summary was being written.
 */
export function fold(db: Database, group: readonly Memory[], statement: string): string | undefined {
  const [first] = group;
  const unchanged = (memory: Memory): boolean => {
    const now = storedMemory(db, memory.id);
    return now?.key === memory.key && now.headSeq === memory.headSeq && isUnfolded(db, now);
  };
  if (!first || !group.every(unchanged)) return undefined;
  return db.transaction(() => {
    const head = { scope: first.scope, tags: first.head.tags.slice(0, 1) };
    const summary = createMemory(
      db,
      OWNER,
      {
        data: { type: "fact", statement },
        author: "consolidation",
        untrusted: group.some(({ version }) => version.untrusted) || undefined,
      },
      head,
    );
    for (const { id } of group) linkMemories(db, OWNER, { from: summary, type: "derived_from", to: id });
    commit(db, "consolidation", {
      kind: "checkpoint",
      content: { summary, folded: group.map(({ id }) => id) },
    });
    return summary;
  });
}

function isUnfolded(db: Database, memory: Memory): boolean {
  return isCurrent(db, memory, Date.now()) && summariesOf(db, memory).length === 0;
}
