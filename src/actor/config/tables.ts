import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The latest versions of the user's configuration. The last is in force. */
export const config = sqliteTable("config", {
  version: integer().primaryKey(),
  document: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
  at: integer().notNull(),
  author: text({ enum: ["api", "command", "agent", "forgetting"] }).notNull(),
  /** The sections that differ from the version before. */
  changed: text({ mode: "json" }).$type<string[]>().notNull(),
  /** Where the user last reached Dormouse over HTTP. */
  origin: text(),
});
