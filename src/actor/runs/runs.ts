import { and, count, eq, isNull, sql } from "drizzle-orm";
import { appendMessage, readMessage } from "../../cortex/messages/messages.ts";
import type { Scope } from "../../cortex/scope.ts";
import { type Database, param, params, prepared } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { type RunEnding, runs } from "./tables.ts";

export type Run = typeof runs.$inferSelect;
export type StartedRun = Run & { question: number };
type NewRun = Pick<Run, "id" | "conversation" | "scope" | "waiting" | "setup">;

const BY_ID = eq(runs.id, param("id"));

const select = prepared((db) => db.select().from(runs).where(BY_ID));
const insert = prepared((db) =>
  db
    .insert(runs)
    .values({ ...params("id", "conversation", "setup", "scope"), waiting: sql.placeholder("waiting") }),
);
const start = prepared((db) =>
  db
    .update(runs)
    .set({ waiting: null, ...params("question", "scope", "config", "attempt") })
    .where(BY_ID),
);
const end = prepared((db) =>
  db
    .update(runs)
    .set(params("ending", "reply", "streamed"))
    .where(BY_ID),
);

const open = prepared((db) =>
  db
    .select()
    .from(runs)
    .where(
      and(
        isNull(runs.ending),
        eq(runs.conversation, sql`coalesce(${param("conversation")}, ${runs.conversation})`),
      ),
    ),
);

const openCount = prepared((db) => db.select({ runs: count() }).from(runs).where(isNull(runs.ending)));

export function findRun(db: Database, id: string): Run | undefined {
  return select(db).get({ id });
}

export function requireRun(db: Database, id: string): Run {
  const run = findRun(db, id);
  if (!run) throw new UserError("not_found", `There is no run "${id}".`);
  return run;
}

export function createRun(db: Database, run: NewRun): void {
  insert(db).run({ ...run, setup: run.setup && JSON.stringify(run.setup) });
}

/** Counts an attempt. The first moves the message into the transcript and fixes the scope for good. */
export function startRun(db: Database, run: Run, scope: Scope): StartedRun {
  return db.transaction(() => {
    const { id, conversation, waiting } = run;
    const first = waiting && {
      scope,
      question: appendMessage(db, { ...waiting, conversation, scope, run: id }),
    };
    const started = { ...run, ...first, waiting: null, attempt: run.attempt + 1 } as StartedRun;
    start(db).run(started);
    return started;
  });
}

export function updateRun(db: Database, id: string, changes: Partial<Run>): void {
  db.update(runs).set(changes).where(eq(runs.id, id)).run();
}

/**
 * Records that a later run was given this run's text, so that both are erased together. Discarded runs are dropped from
 * the list.
 */
export function notePassedTo(db: Database, id: string, later: string): void {
  const run = findRun(db, id);
  const known = run?.setup?.passedTo ?? [];
  if (!run || known.includes(later)) return;
  const passedTo = [...known.filter((each) => findRun(db, each)), later];
  updateRun(db, id, { setup: { ...run.setup, passedTo } });
}

export function readPassedTo(db: Database, id: string): Run[] {
  return (findRun(db, id)?.setup?.passedTo ?? []).flatMap((later) => findRun(db, later) ?? []);
}

export function endRun(
  db: Database,
  id: string,
  result: { ending: RunEnding; reply: number; streamed: number },
): void {
  end(db).run({ id, ...result });
}

/** The runs that have not ended, oldest first: of one conversation, or of all. */
export function openRuns(db: Database, conversation?: number): Run[] {
  return open(db)
    .all({ conversation: conversation ?? null })
    .sort((a, b) => (a.waiting?.at ?? 0) - (b.waiting?.at ?? 0));
}

export function countOpenRuns(db: Database): number {
  return openCount(db).get()?.runs ?? 0;
}

export function earlierTries(db: Database, { setup }: Run): Run[] {
  return (setup?.replaces ?? []).flatMap((id) => findRun(db, id) ?? []);
}

export function hasAnswer(db: Database, { reply }: Run): boolean {
  const message = reply ? readMessage(db, reply) : undefined;
  return message?.role === "assistant" && message.text !== "";
}
