import { eq, sql } from "drizzle-orm";
import { type Database, given, prepared } from "../../platform/db/database.ts";
import type { Memory } from "../journal/projection.ts";
import { type Factors, learnedWeights, STARTING_WEIGHTS, standing } from "./salience.ts";
import { usage } from "../tables.ts";

export type Usage = Omit<typeof usage.$inferSelect, "memory">;

const select = prepared((db) =>
  db
    .select()
    .from(usage)
    .where(eq(usage.memory, given("memory")))
    .prepare(),
);
const add = prepared((db) =>
  db
    .insert(usage)
    .values({
      memory: given("memory"),
      accesses: given("accesses"),
      citations: given("citations"),
      usedAt: given("now"),
    })
    .onConflictDoUpdate({
      target: usage.memory,
      set: {
        accesses: sql`${usage.accesses} + excluded.accesses`,
        citations: sql`max(0, ${usage.citations} + excluded.citations)`,
        usedAt: sql`excluded.used_at`,
      },
    })
    .prepare(),
);

export function usageOf(db: Database, memory: string): Usage {
  return select(db).get({ memory }) ?? { accesses: 0, citations: 0, usedAt: 0 };
}

export function addUsage(db: Database, memory: string, counts: Omit<Usage, "usedAt">): void {
  add(db).run({ memory, ...counts, now: Date.now() });
}

export function dropUsage(db: Database, memory: string): void {
  db.delete(usage).where(eq(usage.memory, memory)).run();
}

export function currentWeights(db: Database): Factors {
  return learnedWeights.read(db) ?? STARTING_WEIGHTS;
}

/** `similarity` is how well it matches what is being looked for, from 0 to 1. */
export function standingOf(db: Database, { id, version, head }: Memory, similarity = 0): Factors {
  const { accesses, citations, usedAt } = usageOf(db, id);
  const touchedAt = Math.max(version.at, usedAt);
  return standing({ touchedAt, accesses, citations, importance: head.importance, similarity }, Date.now());
}
