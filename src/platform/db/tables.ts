import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Single values, such as how far some background work has got. They hold nothing that anyone said. */
export const kvTable = sqliteTable("marks", {
  name: text().primaryKey(),
  value: text({ mode: "json" }).notNull(),
});
