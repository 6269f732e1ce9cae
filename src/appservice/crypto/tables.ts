import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The device of each agent that has been in an encrypted room. */
export const devices = sqliteTable("matrix_devices", {
  agent: text().primaryKey(),
  id: text().notNull(),
  /** The id, sealed. If it cannot be unsealed, the operator's key has changed and the device's keys are lost. */
  sealed: text().notNull(),
  /** Its keys and their cross-signature are on the homeserver. */
  published: integer({ mode: "boolean" }).notNull().default(false),
  /** How far its inbox on the homeserver has been read. */
  since: text(),
});

/** What the crypto library stores for a device. */
export const records = sqliteTable(
  "matrix_keys",
  { device: text().notNull(), store: text().notNull(), key: text().notNull(), sealed: text().notNull() },
  (table) => [primaryKey({ columns: [table.device, table.store, table.key] })],
);

/** The library's indexes over those records. */
export const lookups = sqliteTable(
  "matrix_key_lookups",
  {
    device: text().notNull(),
    store: text().notNull(),
    name: text().notNull(),
    term: text().notNull(),
    key: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.device, table.store, table.name, table.term, table.key] })],
);
