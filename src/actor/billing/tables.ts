// A guest is named by a hash of their id, so these hold nothing to forget.
import { integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Scope } from "../../cortex/scope.ts";
import type { UsageCategory } from "../conversations/options.ts";
import type { Payer } from "./meter.ts";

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

/** Tokens and their cost by UTC day. Calls in flight are in it at the most that they can cost. */
export const spending = sqliteTable(
  "spending",
  {
    day: text().notNull(),
    model: text().notNull(),
    cause: text().$type<UsageCategory>().notNull(),
    payer: text().$type<Payer>().notNull(),
    input: integer().notNull(),
    cached: integer().notNull(),
    cacheWritten: integer("cache_written").notNull(),
    output: integer().notNull(),
    /** What counts against allowances. */
    tokens: integer().notNull(),
    calls: integer().notNull(),
    /** How many of the calls have no figures from their provider. */
    estimated: integer().notNull(),
    /** In US dollars. */
    cost: real().notNull(),
    /** How many of the calls have no known price. */
    unpriced: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.day, table.model, table.cause, table.payer] })],
);
