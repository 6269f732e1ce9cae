import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { RUN_ENDINGS } from "../../actor/runs/tables.ts";

export const TASK_STATUSES = ["running", ...RUN_ENDINGS] as const;

/** A task's instructions, questions and results are the messages of its own conversation. */
export const tasks = sqliteTable("tasks", {
  id: text().primaryKey(),
  /** In lower case. Only a session has one. */
  name: text().unique(),
  conversation: integer().notNull(),
  /** The conversation that it reports to. */
  origin: integer().notNull(),
  status: text({ enum: TASK_STATUSES }).notNull(),
  at: integer().notNull(),
  /** Whether its brief, and so its title, was written after reading text from outside. */
  untrusted: integer({ mode: "boolean" }).notNull(),
});
