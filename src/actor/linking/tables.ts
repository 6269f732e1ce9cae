import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** What the other account's keys have become here. Emptied when its move is over. */
export const movedKeys = sqliteTable(
  "moved_keys",
  {
    account: text().notNull(),
    kind: text({ enum: ["conversation", "message"] }).notNull(),
    was: integer().notNull(),
    now: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.account, table.kind, table.was] })],
);
