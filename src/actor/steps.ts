import { and, eq, gte, sql } from "drizzle-orm";
import { type Step, textsOf } from "../agent/transcript.ts";
import { type Database, given, prepared } from "../cortex/database.ts";
import { messageSource, type Reach } from "../cortex/forgetting.ts";
import type { Message } from "../cortex/messages.ts";
import type { TextSource } from "../cortex/shortlist.ts";
import type { Forgetter, Trace } from "./forget.ts";
import { progressOf } from "./progress.ts";
import { openRuns } from "./runs.ts";
import { QUOTING, steps } from "./tables.ts";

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
const QUOTATION = "A tool's result in another chat that quotes it. What was said there stays";

const source: TextSource<typeof steps> = {
  table: steps,
  key: [steps.run, steps.position],
  texts: (_db, { step }) => textsOf(step),
};

/** A step is blanked, not deleted: a turn that is still open must not make its calls again. */
export const stepForgetter: Forgetter = {
  tables: [steps],
  sources: [source],
  *find({ db }, reach, found) {
    const { touches, replies, conversations, rowsOf } = reach;
    const blank = (run: string, position: number, step: Step): Trace => {
      const empty = blanked(step);
      return { erase: () => saveStep(db, run, position, empty) };
    };
    const runs = new Set([...replies, ...found.flatMap(({ run }) => run ?? [])]);
    for (const run of runs) yield* readSteps(db, run).map((step, position) => blank(run, position, step));
    // A turn that went on during the search is still open, or has left a message since.
    const recent = reach.phrases
      ? new Set([
          ...openRuns(db).map(({ id }) => id),
          ...rowsOf(messageSource).flatMap(({ run }) => (run ? [run] : [])),
        ])
      : [];
    const written = [...recent].flatMap((run) =>
      readSteps(db, run).map((step, position) => ({ run, position, step })),
    );
    for (const { run, position, step } of [...rowsOf(source), ...written])
      if (!runs.has(run) && textsOf(step).some(touches)) yield blank(run, position, step);
    for (const { run, position, step } of quotingSteps(db, reach)) {
      if (runs.has(run)) continue;
      if (conversations.size === 0) yield blank(run, position, step);
      else if (step.role === "tool")
        yield {
          ...blank(run, position, step),
          item: { kind: "quotation", id: `${run}/${position}`, text: QUOTATION },
        };
    }
  },
};

/** The steps that show a memory or a message that goes. */
export function quotingSteps(
  db: Database,
  { quotes, memories, messages }: Reach,
): (typeof steps.$inferSelect)[] {
  if (memories.size + messages.size === 0) return [];
  const rows = db.$client.sql.exec<{ run: string; position: number; step: string }>(
    `SELECT run, position, step FROM steps INDEXED BY steps_quoting WHERE ${QUOTING}`,
  );
  return Iterator.from(rows)
    .filter(({ step }) => quotes(step))
    .map((row) => ({ ...row, step: JSON.parse(row.step) as Step }))
    .toArray();
}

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
