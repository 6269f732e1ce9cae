import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { JOB_RUN_STATUSES } from "../interfaces/trigger.ts";

export interface JobPrompt {
  text: string;
  /** It holds text from outside, or was written after reading some. */
  untrusted: boolean;
}

/** Only for jobs that are paused, or whose last run failed. */
export const jobStates = sqliteTable("job_states", {
  job: text().primaryKey(),
  failures: integer().notNull().default(0),
  paused: integer({ mode: "boolean" }).notNull().default(false),
});

/** The queue of unattended work, and each job's latest runs. */
export const jobRuns = sqliteTable(
  "job_runs",
  {
    key: integer().primaryKey(),
    job: text().notNull(),
    status: text({ enum: JOB_RUN_STATUSES }).notNull(),
    due: integer().notNull(),
    at: integer().notNull(),
    late: integer({ mode: "boolean" }).notNull(),
    /** Each run that calls a model has one of its own, so that it starts with an empty window. */
    conversation: integer(),
    /** Until its turn starts. */
    prompt: text({ mode: "json" }).$type<JobPrompt>(),
    /** The job tries again soon, so the user hears of a failure only if it pauses. */
    retries: integer({ mode: "boolean" }).notNull().default(false),
    /** Its turn ran out of tokens, and has been waiting for more. */
    postponed: integer({ mode: "boolean" }).notNull().default(false),
    /** The message that it ended with. */
    reply: integer(),
  },
  (table) => [
    index("job_runs_by_job").on(table.job),
    index("job_runs_unfinished").on(table.status).where(sql`status = 'queued' OR status = 'running'`),
  ],
);
