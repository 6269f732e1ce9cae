import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ToolCall } from "../../agent/transcript.ts";
import type { Scope } from "../../cortex/scope.ts";

/** What tainted turns changed without approval. One row covers all that a turn and its helpers did to one thing. */
export const changes = sqliteTable(
  "changes",
  {
    id: text().primaryKey(),
    /** The turn under whose answer it is listed, or the notice, if no turn made it. */
    run: text().notNull(),
    /** Its place in that list, from 1. */
    number: integer().notNull(),
    /** Where the user sees the list. */
    conversation: integer().notNull(),
    scope: text().$type<Scope>().notNull(),
    /** The `Undoable` that can read and restore the thing, and its name for it. */
    kind: text().notNull(),
    ref: text().notNull(),
    /** Its line in the list, in Markdown. */
    text: text().notNull(),
    /** Null if the thing did not exist, and once the change is undone. */
    before: text({ mode: "json" }).$type<object>(),
    /** A hash of the thing as the turn left it. */
    after: text().notNull(),
    state: text({ enum: ["unlisted", "listed", "undone"] }).notNull(),
    at: integer().notNull(),
  },
  (table) => [index("changes_by_run").on(table.run)],
);

export type TrackedChange = typeof changes.$inferSelect;

const covered = () => ({
  tool: text().notNull(),
  destination: text().notNull(),
  version: text().notNull(),
  /** The unattended work that it is for, or empty for what a person starts. */
  job: text().notNull(),
});

export const grants = sqliteTable("grants", { id: text().primaryKey(), ...covered() });

export const approvals = sqliteTable("approvals", {
  id: text().primaryKey(),
  run: text().notNull(),
  conversation: integer().notNull(),
  /** Whose turn `run` is, and so who goes on from the answer. */
  agent: text().notNull(),
  /** Whose call it is, if that turn had handed the work on. */
  delegate: text(),
  call: text({ mode: "json" }).$type<ToolCall>().notNull(),
  hash: text().notNull(),
  reason: text().notNull(),
  ...covered(),
  state: text({ enum: ["pending", "approved", "denied"] }).notNull(),
  /** Whether "always" is an answer. */
  grantable: integer({ mode: "boolean" }).notNull().default(true),
  resumedIn: text("resumed_in"),
  untrusted: integer({ mode: "boolean" }).notNull(),
  expiresAt: integer("expires_at").notNull(),
});
