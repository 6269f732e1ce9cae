import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { InternalRun } from "../../actor/conversations/options.ts";
import type { Scope } from "../../cortex/scope.ts";

/** A reminder delivers its text as it is. A task is a prompt that starts a turn. */
export const KINDS = ["reminder", "task"] as const;

export const schedules = sqliteTable(
  "schedules",
  {
    id: text().primaryKey(),
    kind: text({ enum: KINDS }).notNull(),
    text: text().notNull(),
    untrusted: integer({ mode: "boolean" }).notNull(),
    /** With neither of these it fires once. */
    cron: text(),
    every: text(),
    timezone: text().notNull(),
    /** Null once it has no more to do. */
    next: integer(),
    endedAt: integer("ended_at"),
    /** Storage was full at its last time, and the user has been told. */
    held: integer({ mode: "boolean" }).notNull().default(false),
    /** Null for wherever the owner last wrote in private. */
    conversation: integer(),
    scope: text().$type<Scope>().notNull(),
    setup: text({ mode: "json" })
      .$type<Pick<InternalRun, "agent" | "model" | "tools" | "chosen" | "origin" | "guest">>()
      .notNull(),
  },
  (table) => [index("schedules_ended").on(table.endedAt).where(sql`ended_at IS NOT NULL`)],
);
