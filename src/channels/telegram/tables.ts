import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AgentRequest } from "./events.ts";

/** The groups in which this account's agents answer, or once did. */
export const groups = sqliteTable("telegram_groups", {
  key: integer().primaryKey(),
  /** From the id that it had at first, so that its history and memory outlast a migration. */
  room: text().notNull().unique(),
  /** The id that it has now. */
  chat: integer().notNull(),
  title: text().notNull(),
  /** The linked person who brought the bot in. Null once either has left. */
  host: integer(),
});

/** Messages whose files have yet to be fetched, and those that came after them. */
export const pending = sqliteTable("telegram_pending", {
  key: integer().primaryKey({ autoIncrement: true }),
  asking: text({ mode: "json" }).$type<AgentRequest>().notNull(),
  at: integer().notNull(),
});
