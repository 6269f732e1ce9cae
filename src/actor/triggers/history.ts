// What is stored about jobs: their runs, and whether they are paused.

import { and, desc, eq, gt, sql } from "drizzle-orm";
import { z } from "zod";
import { readMessage } from "../../cortex/messages/messages.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { type Database, paged, upsertRow } from "../../platform/db/database.ts";
import { inlineCode } from "../../platform/markdown.ts";
import { getTimeZone, localTime } from "../account/profile.ts";
import { pendingApprovals } from "../approvals/approvals.ts";
import { readConversation } from "../conversations/conversations.ts";
import { discardConversation } from "../erasure/cleanup.ts";
import { Timestamp, timestamp } from "../http/endpoint.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import type { MergeContext, Merger } from "../interfaces/merger.ts";
import { JOB_RUN_STATUSES } from "../interfaces/trigger.ts";
import { findRun, openRuns } from "../runs/runs.ts";
import { jobRuns, jobStates } from "./tables.ts";

export type JobRun = typeof jobRuns.$inferSelect;
type JobState = typeof jobStates.$inferSelect;

const KEPT_RUNS = 20;
const REASON_TOKENS = 100;
const POSTPONED = {
  status: "queued",
  reason: "It waits for the allowance of tokens to start again.",
} as const;
const UNFINISHED: readonly JobRun["status"][] = ["queued", "running", "waiting"];

export const JobRunResponse = z.object({
  status: z.enum(JOB_RUN_STATUSES),
  due: Timestamp,
  at: Timestamp.describe("When it started"),
  late: z.boolean().describe("It was held up, by an outage or for lack of tokens"),
  reason: z.string().optional().describe("Why it failed, or what it waits for"),
  notes: z
    .array(z.string())
    .optional()
    .describe("What the web reader was told, if the run may have posted no report. In Markdown"),
});

export function hasFailed({ status }: Pick<JobRun, "status">): boolean {
  return status === "failed" || status === "incomplete";
}

export function addJobRun(actor: Actor, run: Omit<typeof jobRuns.$inferInsert, "at">): void {
  const { db } = actor;
  db.insert(jobRuns)
    .values({ ...run, at: Date.now() })
    .run();
  const older = listJobRuns(db, run.job).slice(KEPT_RUNS);
  const unanswered = awaitingApproval(db, older);
  for (const old of older) if (!isJobRunActive(db, old) && !unanswered.includes(old)) dropJobRun(actor, old);
}

/** Those of some runs whose request for approval can still be answered. */
export function awaitingApproval(db: Database, runs: readonly JobRun[]): JobRun[] {
  const waiting = runs.filter(({ status }) => status === "waiting");
  if (waiting.length === 0) return [];
  const asking = new Set(pendingApprovals(db).map(({ conversation }) => conversation));
  return waiting.filter(({ conversation }) => conversation !== null && asking.has(conversation));
}

export function updateJobRun(db: Database, key: number, changes: Partial<JobRun>): void {
  db.update(jobRuns).set(changes).where(eq(jobRuns.key, key)).run();
}

/** Its messages and steps go with it. */
export function dropJobRun(actor: Actor, { key, conversation }: JobRun): void {
  actor.db.delete(jobRuns).where(eq(jobRuns.key, key)).run();
  if (conversation) discardConversation(actor, conversation);
}

/** Newest first. */
export function listJobRuns(db: Database, job: string): JobRun[] {
  return db.select().from(jobRuns).where(eq(jobRuns.job, job)).orderBy(desc(jobRuns.key)).all();
}

export function findJobRun(db: Database, job: string, conversation: number): JobRun | undefined {
  return db
    .select()
    .from(jobRuns)
    .where(and(eq(jobRuns.job, job), eq(jobRuns.conversation, conversation)))
    .get();
}

/** Of all jobs, oldest first. */
export function listJobRunsByStatus(db: Database, status: "queued" | "running"): Generator<JobRun> {
  return paged<JobRun>((last, limit) =>
    db
      .select()
      .from(jobRuns)
      // Written out, because SQLite uses a partial index only for a value that it can see.
      .where(and(sql`status = ${status}`.inlineParams(), gt(jobRuns.key, last?.key ?? 0)))
      .orderBy(jobRuns.key)
      .limit(limit)
      .all(),
  );
}

/** Queued or running. One that only waits for approval is not, so it holds up no later run. */
export function isJobRunActive(db: Database, { status, conversation }: JobRun): boolean {
  if (status !== "waiting" || conversation === null) return status === "queued" || status === "running";
  return openRuns(db, conversation).length > 0;
}

/** A run that asked for approval is over once that is withdrawn, and goes on once it is answered. */
export function isJobRunOpen(db: Database, run: JobRun): boolean {
  return isJobRunActive(db, run) || awaitingApproval(db, [run]).length > 0;
}

export function readJobHistory(actor: Actor, job: string): z.infer<typeof JobRunResponse>[] {
  const { db } = actor;
  return listJobRuns(db, job).map(({ status, due, at, late, reply, postponed }) => ({
    status,
    due: timestamp(due),
    at: timestamp(at),
    late,
    reason:
      reply && hasFailed({ status }) ? clipToTokens(readMessage(db, reply).text, REASON_TOKENS) : undefined,
    notes:
      reply && status !== "completed" && status !== "waiting" ? readDisclosures(actor, reply) : undefined,
    ...(postponed && status === "running" && POSTPONED),
  }));
}

/** The notes under a reply that tell the user what its tools sent outside. */
export function readDisclosures({ db, tools }: Actor, reply: number): string[] | undefined {
  const { id, text } = readMessage(db, reply);
  const added = text.slice(findRun(db, id)?.streamed ?? 0).split("\n\n");
  const prefixes = tools.flatMap(({ disclosurePrefix }) => disclosurePrefix ?? []);
  const notes = added.filter((paragraph) => prefixes.some((prefix) => paragraph.startsWith(prefix)));
  return notes.length > 0 ? notes : undefined;
}

/** One line for each run. A note that several runs share is shown only with the latest. */
export function describeJobHistory(actor: Actor, job: string): string[] {
  const runs = readJobHistory(actor, job);
  return runs.map(({ at, status, late, reason, notes = [] }, position) =>
    [
      `${localTime(Date.parse(at), getTimeZone(actor.db))}: ${status}${late ? ", late" : ""}`,
      reason && inlineCode(reason),
      ...notes.filter((note) => runs.findIndex((run) => run.notes?.includes(note)) === position),
    ]
      .filter(Boolean)
      .join(" "),
  );
}

/** The turns that jobs are running, also those that go on from an approval. */
export function runningTurns(db: Database): { id: string; job: string }[] {
  return openRuns(db).flatMap(({ id, conversation }) => {
    const job = readConversation(db, conversation).setup?.job;
    return job ? { id, job } : [];
  });
}

/** The jobs that have a run going or in the queue. */
export function busyJobs(db: Database): string[] {
  return [...new Set([...runningTurns(db), ...listJobRunsByStatus(db, "queued")].map(({ job }) => job))];
}

export function readJobState(db: Database, job: string): JobState {
  return (
    db.select().from(jobStates).where(eq(jobStates.job, job)).get() ?? { job, failures: 0, paused: false }
  );
}

export function saveJobState(db: Database, state: JobState): void {
  if (state.failures === 0 && !state.paused) db.delete(jobStates).where(eq(jobStates.job, state.job)).run();
  else upsertRow(db, jobStates, state);
}

export const jobEraser: Eraser = {
  find: ({ db }, { touches }) =>
    listJobRunsByStatus(db, "queued")
      .filter(({ prompt }) => prompt !== null && touches(prompt.text))
      .map(({ key }) => ({ erase: () => updateJobRun(db, key, { status: "stopped", prompt: null }) })),
};

/** `runs` are newest first. A job that has run here already keeps its own history, since two cannot be put in order. */
export function importJobRuns({ db }: Actor, job: string, runs: readonly JobRun[], move: MergeContext): void {
  if (listJobRuns(db, job).length > 0) return;
  for (const { key: _, status, conversation, reply, ...run } of runs.toReversed())
    db.insert(jobRuns)
      .values({
        ...run,
        job,
        // Turns and approvals stay behind, so nothing could finish it.
        status: UNFINISHED.includes(status) ? "stopped" : status,
        prompt: null,
        conversation: conversation && move.findNewKey("conversation", conversation),
        reply: reply && move.findNewKey("message", reply),
      })
      .run();
}

/**
 * Takes a history along when an account is linked, after the runs' conversations. It is for jobs that have the same id
 * in both accounts. `listJobs` names those that an account has.
 */
export function historyMerger(
  name: string,
  listJobs: (actor: Actor) => string[],
): Merger<{ key: string; runs: JobRun[] }> {
  return {
    name,
    export: (actor, after = "") =>
      listJobs(actor)
        .filter((job) => job > after)
        .sort()
        .map((job) => ({ key: job, runs: listJobRuns(actor.db, job) })),
    import(actor, { key: job, runs }, move) {
      if (listJobs(actor).includes(job)) importJobRuns(actor, job, runs, move);
    },
  };
}
