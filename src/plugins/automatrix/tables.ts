import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const OPPORTUNITY_STATUSES = ["queued", "running", "done", "failed", "dismissed", "expired"] as const;

/** The queue, and the latest that have left it, so that they are not noted again. */
export const opportunities = sqliteTable("opportunities", {
  id: text().primaryKey(),
  /** The brief for the run. */
  task: text().notNull(),
  /** How much it would help, from 1 to 5. */
  value: integer().notNull(),
  status: text({ enum: OPPORTUNITY_STATUSES }).notNull(),
  /** The goal or the message that it was drawn from, and is forgotten with. */
  goal: text(),
  message: integer(),
  untrusted: integer({ mode: "boolean" }).notNull(),
  at: integer().notNull(),
});

export type Opportunity = typeof opportunities.$inferSelect;
