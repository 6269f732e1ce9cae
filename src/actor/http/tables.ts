import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The latest calls that came with an Idempotency-Key. An Actor and the Accounts object each have one. */
export const idempotencyKeys = sqliteTable(
  "idempotency_keys",
  {
    seq: integer().primaryKey(),
    /** The key itself is not stored, and the answer cannot be opened without it. */
    keyHash: text("key_hash").notNull().unique(),
    /** A hash of the request. Null until the call has succeeded. */
    request: text(),
    /** Sealed. Null if it was too long, or has been forgotten. */
    answer: text(),
    at: integer().notNull(),
  },
  (table) => [index("idempotency_keys_by_time").on(table.at)],
);
