import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AccountId } from "../actor/account/identity.ts";
import type { PlanLimits } from "../actor/billing/limits.ts";

const time = () => integer({ mode: "timestamp_ms" });
const record = () => ({ id: text().primaryKey(), createdAt: time().notNull(), updatedAt: time().notNull() });
const flag = () => integer({ mode: "boolean" }).notNull().default(false);
const owner = () =>
  text()
    .notNull()
    .references(() => user.id, { onDelete: "cascade" });

// better-auth fixes the names and fields of the next five tables.

export const user = sqliteTable("user", {
  ...record(),
  name: text().notNull(),
  email: text().notNull().unique(),
  emailVerified: integer({ mode: "boolean" }).notNull(),
  image: text(),
});

export const session = sqliteTable(
  "session",
  {
    ...record(),
    userId: owner(),
    token: text().notNull().unique(),
    expiresAt: time().notNull(),
    ipAddress: text(),
    userAgent: text(),
  },
  (table) => [index("session_by_user").on(table.userId)],
);

export const account = sqliteTable(
  "account",
  {
    ...record(),
    userId: owner(),
    accountId: text().notNull(),
    providerId: text().notNull(),
    password: text(),
    accessToken: text(),
    refreshToken: text(),
    idToken: text(),
    accessTokenExpiresAt: time(),
    refreshTokenExpiresAt: time(),
    scope: text(),
  },
  (table) => [index("account_by_user").on(table.userId), index("account_by_subject").on(table.accountId)],
);

export const verification = sqliteTable(
  "verification",
  { ...record(), identifier: text().notNull(), value: text().notNull(), expiresAt: time().notNull() },
  (table) => [index("verification_by_identifier").on(table.identifier)],
);

export const passkey = sqliteTable(
  "passkey",
  {
    id: text().primaryKey(),
    createdAt: time().notNull(),
    userId: owner(),
    name: text(),
    credentialID: text().notNull().unique(),
    publicKey: text().notNull(),
    counter: integer().notNull(),
    deviceType: text().notNull(),
    backedUp: integer({ mode: "boolean" }).notNull(),
    transports: text(),
    aaguid: text(),
  },
  (table) => [index("passkey_by_user").on(table.userId)],
);

/** Single-use links that confirm an address or set a password. */
export const links = sqliteTable("links", {
  codeHash: text("code_hash").primaryKey(),
  purpose: text({ enum: ["verify", "reset"] }).notNull(),
  userId: owner(),
  expiresAt: integer("expires_at").notNull(),
});

export const tries = sqliteTable(
  "tries",
  { key: text().primaryKey(), count: integer().notNull(), until: integer().notNull() },
  (table) => [index("tries_by_end").on(table.until)],
);

export const invitations = sqliteTable("invitations", {
  id: text().primaryKey(),
  codeHash: text("code_hash").notNull().unique(),
  note: text().notNull(),
  plan: text().notNull(),
  operator: flag(),
  expiresAt: integer("expires_at").notNull(),
});

/** Every known account, however it signed up. */
export const members = sqliteTable("members", {
  key: integer().primaryKey(),
  account: text().$type<AccountId>().notNull().unique(),
  /** "dormouse", "outside" or a channel. */
  issuer: text().notNull(),
  /** The user's id on that channel. */
  subject: text(),
  userId: text("user_id")
    .unique()
    .references(() => user.id, { onDelete: "cascade" }),
  plan: text().notNull().default("default"),
  suspended: flag(),
  operator: flag(),
  createdAt: integer("created_at").notNull(),
});

export const plans = sqliteTable("plans", {
  name: text().primaryKey(),
  limits: text({ mode: "json" }).$type<Partial<PlanLimits>>().notNull(),
});

/** Each account's last usage report of a day. It outlives the account, so a deletion frees none of the global budget. */
export const usage = sqliteTable(
  "usage",
  {
    day: text().notNull(),
    account: text().$type<AccountId>().notNull(),
    tokens: integer().notNull(),
    calls: integer().notNull(),
    storedBytes: integer("stored_bytes").notNull(),
    input: integer().notNull().default(0),
    cached: integer().notNull().default(0),
    cacheWritten: integer("cache_written").notNull().default(0),
    output: integer().notNull().default(0),
    cost: real().notNull().default(0),
    unpriced: integer().notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.account, table.day] }), index("usage_by_day").on(table.day)],
);

/** Events that a channel gave up on. Their content is not here. */
export const parked = sqliteTable("parked", {
  id: integer().primaryKey({ autoIncrement: true }),
  room: text().notNull(),
  event: text().notNull(),
  fault: text().notNull(),
  at: integer().notNull(),
});
