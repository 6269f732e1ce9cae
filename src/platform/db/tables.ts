import { sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Single values, such as the progress of background work. They never hold anyone's words. */
export const kvTable = sqliteTable("marks", {
  name: text().primaryKey(),
  value: text({ mode: "json" }).notNull(),
});
