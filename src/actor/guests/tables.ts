// A guest is named by a hash of their id, so these hold nothing to forget.
import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Scope } from "../../cortex/scope.ts";

/** What each guest has spent on the last UTC day that they spent anything. */
export const guestTokens = sqliteTable("guest_tokens", {
  guest: text().primaryKey(),
  day: text().notNull(),
  tokens: integer().notNull(),
});

/** An estimate of what each guest has added in a room since it was last cleared. */
export const guestStorage = sqliteTable(
  "guest_storage",
  { guest: text().notNull(), scope: text().$type<Scope>().notNull(), bytes: integer().notNull() },
  (table) => [primaryKey({ columns: [table.guest, table.scope] })],
);
