import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Step } from "../../agent/transcript.ts";
import type { Scope } from "../../cortex/scope.ts";
import type { Recording, TurnOptions } from "../conversations/options.ts";

export const RUN_ENDINGS = ["completed", "incomplete", "waiting", "stopped", "failed"] as const;

export type RunEnding = (typeof RUN_ENDINGS)[number];

export interface Question {
  id: string;
  role: "user" | "trigger" | "command";
  speaker?: string | undefined;
  text: string;
  at: number;
  /** Paths in the workspace. */
  attachments?: string[] | undefined;
  untrusted?: boolean | undefined;
  /** Of a voice message, until it has been transcribed. `text` is then its caption. */
  recording?: Recording | undefined;
}

/** One row for each accepted message. Those that have not started are the inbox. */
export const runs = sqliteTable(
  "runs",
  {
    id: text().primaryKey(),
    conversation: integer().notNull(),
    /** The message, until its turn starts and it moves into the transcript. */
    waiting: text({ mode: "json" }).$type<Question>(),
    question: integer(),
    /** How many messages the turn answers. They follow `question` in the transcript. */
    gathered: integer().notNull().default(1),
    /** The run that answered this one's message along with its own. */
    joined: text(),
    /** How this turn differs from the others of its conversation. */
    setup: text({ mode: "json" }).$type<TurnOptions>(),
    /** Who could read the message when it came. `decideTurnScope` fixes it when the turn starts. */
    scope: text().$type<Scope>().notNull(),
    /** The version of the configuration that it started with, and keeps to its end. */
    config: integer(),
    /** How often the turn was started: more than once only after a crash. */
    attempt: integer().notNull().default(0),
    ending: text({ enum: RUN_ENDINGS }),
    reply: integer(),
    /** How many of the reply's characters the model wrote. The rest explains the ending. */
    streamed: integer().notNull().default(0),
  },
  (table) => [index("runs_open").on(table.conversation).where(sql`ending IS NULL`)],
);

/** Matches the steps that may quote a message or a memory. A quotation always includes the id. */
export const QUOTING = "(instr(step, '(said_') OR step GLOB '*m_[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*')";

export const steps = sqliteTable(
  "steps",
  {
    run: text().notNull(),
    position: integer().notNull(),
    step: text({ mode: "json" }).$type<Step>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.run, table.position] }),
    index("steps_quoting").on(table.run).where(sql.raw(QUOTING)),
  ],
);
