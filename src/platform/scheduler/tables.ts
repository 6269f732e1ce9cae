import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const agenda = sqliteTable(
  "agenda",
  {
    /** Orders the entries of one lane, and those that are due at the same moment. */
    id: integer().notNull(),
    lane: text().notNull(),
    job: text().notNull(),
    ref: text().notNull(),
    /** Null while it waits behind another entry in its lane. */
    due: integer(),
    failures: integer().notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.lane, table.id] }),
    index("agenda_by_due").on(table.due, table.id).where(sql`due IS NOT NULL`),
  ],
);
