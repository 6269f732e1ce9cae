import { and, eq, gte, sql } from "drizzle-orm";
import { type Step, textsOf } from "../agent/transcript.ts";
import { type Database, given, paged, prepared } from "../cortex/database.ts";
import type { Message } from "../cortex/messages.ts";
import type { Forgetter } from "./forget.ts";
import { progressOf } from "./progress.ts";
import { steps } from "./tables.ts";

const select = prepared((db) =>
  db
    .select({ step: steps.step })
    .from(steps)
    .where(and(eq(steps.run, given("run")), gte(steps.position, given("from"))))
    .orderBy(steps.position)
    .prepare(),
);
const upsert = prepared((db) =>
  db
    .insert(steps)
    .values({ run: given("run"), position: given("position"), step: sql.placeholder("step") })
    .onConflictDoUpdate({ target: [steps.run, steps.position], set: { step: sql`excluded.step` } })
    .prepare(),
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
  const narration = progressOf(0, readSteps(db, run ?? "")).text;
  return (text.startsWith(narration) && text.slice(narration.length).trim()) || text;
}

const FORGOTTEN = "[forgotten]";

/** A step is blanked, not deleted: a turn that is still open must not make its calls again. */
export const stepForgetter: Forgetter = {
  tables: [steps],
  find({ db }, { touches, replies }, found) {
    const runs = new Set([...replies, ...found.map(({ run }) => run)]);
    return paged<typeof steps.$inferSelect>((last, limit) =>
      db
        .select()
        .from(steps)
        .where(last && sql`(${steps.run}, ${steps.position}) > (${last.run}, ${last.position})`)
        .orderBy(steps.run, steps.position)
        .limit(limit)
        .all(),
    )
      .filter(({ run, step }) => runs.has(run) || textsOf(step).some(touches))
      .map(({ run, position, step }) => {
        const blank = blanked(step);
        return { erase: () => saveStep(db, run, position, blank) };
      });
  },
};

export function dropSteps(db: Database, run: string): void {
  db.delete(steps).where(eq(steps.run, run)).run();
}

function blanked(step: Step): Step {
  if (step.role === "summary") return { ...step, text: FORGOTTEN };
  if (step.role === "tool")
    return { ...step, text: FORGOTTEN, links: undefined, notes: undefined, ask: step.ask && FORGOTTEN };
  return {
    ...step,
    text: "",
    opaque: undefined,
    notes: undefined,
    calls: step.calls.map((call) => ({ ...call, arguments: FORGOTTEN })),
  };
}
