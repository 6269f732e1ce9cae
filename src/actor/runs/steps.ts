import { and, eq, gte, sql } from "drizzle-orm";
import type { Step } from "../../agent/transcript.ts";
import type { Message } from "../../cortex/messages/messages.ts";
import { type Database, param, prepared } from "../../platform/db/database.ts";
import { buildProgress } from "./progress.ts";
import { steps } from "./tables.ts";

const select = prepared((db) =>
  db
    .select({ step: steps.step })
    .from(steps)
    .where(and(eq(steps.run, param("run")), gte(steps.position, param("from"))))
    .orderBy(steps.position),
);
const upsert = prepared((db) =>
  db
    .insert(steps)
    .values({ run: param("run"), position: param("position"), step: sql.placeholder("step") })
    .onConflictDoUpdate({ target: [steps.run, steps.position], set: { step: sql`excluded.step` } }),
);

export function saveStep(db: Database, run: string, position: number, step: Step): void {
  upsert(db).run({ run, position, step });
}

export function readSteps(db: Database, run: string, from = 0): Step[] {
  return select(db)
    .all({ run, from })
    .map(({ step }) => step);
}

/** A turn's reply without what the model said along the way. */
export function finalAnswer(db: Database, { run, text }: Pick<Message, "run" | "text">): string {
  const narration = buildProgress(0, readSteps(db, run ?? "")).text;
  return (text.startsWith(narration) && text.slice(narration.length).trim()) || text;
}

export function dropSteps(db: Database, run: string): void {
  db.delete(steps).where(eq(steps.run, run)).run();
}
