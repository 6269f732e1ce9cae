import { eq, sql } from "drizzle-orm";
import { type Database, eqParam, param, params, prepared } from "../../platform/db/database.ts";
import type { Memory } from "../journal/projection.ts";
import { memoryUsageTable } from "../tables.ts";
import { learnedWeights, type SalienceFactors, STARTING_WEIGHTS } from "./salience.ts";

export type MemoryUsage = Omit<typeof memoryUsageTable.$inferSelect, "memory">;

const HALF_LIFE_MS = 30 * 24 * 60 * 60_000;

const select = prepared((db) =>
  db.select().from(memoryUsageTable).where(eqParam(memoryUsageTable.memory, "memory")),
);
const add = prepared((db) =>
  db
    .insert(memoryUsageTable)
    .values({ ...params("memory", "accesses", "citations"), usedAt: param("now") })
    .onConflictDoUpdate({
      target: memoryUsageTable.memory,
      set: {
        accesses: sql`${memoryUsageTable.accesses} + excluded.accesses`,
        citations: sql`max(0, ${memoryUsageTable.citations} + excluded.citations)`,
        usedAt: sql`excluded.used_at`,
      },
    }),
);

export function readMemoryUsage(db: Database, memory: string): MemoryUsage {
  return select(db).get({ memory }) ?? { accesses: 0, citations: 0, usedAt: 0 };
}

export function addMemoryUsage(db: Database, memory: string, counts: Omit<MemoryUsage, "usedAt">): void {
  add(db).run({ memory, ...counts, now: Date.now() });
}

export function dropMemoryUsage(db: Database, memory: string): void {
  db.delete(memoryUsageTable).where(eq(memoryUsageTable.memory, memory)).run();
}

export function currentWeights(db: Database): SalienceFactors {
  return learnedWeights.read(db) ?? STARTING_WEIGHTS;
}

/** `similarity` is how well it matches what is being looked for, from 0 to 1. */
export function readSalienceFactors(
  db: Database,
  { id, version, head }: Memory,
  similarity = 0,
): SalienceFactors {
  const { accesses, citations, usedAt } = readMemoryUsage(db, id);
  const touchedAt = Math.max(version.at, usedAt);
  const scaled = (count: number): number => Math.min(1, Math.log1p(count) / Math.log(1001));
  return {
    recency: 0.5 ** (Math.max(0, Date.now() - touchedAt) / HALF_LIFE_MS),
    access: scaled(accesses),
    citations: scaled(citations),
    importance: head.importance / 10,
    similarity,
  };
}
