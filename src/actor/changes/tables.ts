import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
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

export type Change = typeof changes.$inferSelect;
