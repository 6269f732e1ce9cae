import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ConversationAddress } from "../conversations/conversations.ts";
import type { AccountId } from "./identity.ts";
import type { KeyScope } from "./scopes.ts";

export const apiKeys = sqliteTable("api_keys", {
  hash: text().primaryKey(),
  id: text().notNull(),
  name: text().notNull(),
  /** The key's last characters, by which its owner can tell it from the others. */
  hint: text().notNull(),
  scopes: text({ mode: "json" }).$type<KeyScope[]>().notNull(),
  createdAt: integer("created_at").notNull(),
  expiresAt: integer("expires_at"),
  usedAt: integer("used_at"),
});

export const profile = sqliteTable("profile", {
  id: integer().primaryKey(),
  name: text().notNull().default(""),
  timezone: text(),
  /** The user chose the zone, so their device's does not replace it. */
  fixedZone: integer("fixed_zone", { mode: "boolean" }).notNull().default(false),
  /** They have been through the web app's first run, or skipped it. */
  introduced: integer({ mode: "boolean" }).notNull().default(false),
});

export const secrets = sqliteTable("secrets", {
  name: text().primaryKey(),
  destination: text().notNull(),
  sealed: text().notNull(),
  at: integer().notNull(),
});

/** The merger that is running, and the key of the last item that it copied. */
export interface MergeProgress {
  mover: string;
  after?: string | number;
}

/** The people on other channels who are this account's owner. */
export const links = sqliteTable("links", {
  /** The account that the person would have without the link. */
  account: text().$type<AccountId>().primaryKey(),
  channel: text().notNull(),
  subject: text().notNull(),
  /** The hash of the code that made it, so that redeeming can be repeated after a crash. */
  code: text().notNull(),
  /** Where the person is waiting to hear that it is done. */
  askedIn: text("asked_in", { mode: "json" }).$type<ConversationAddress>(),
  progress: text({ mode: "json" }).$type<MergeProgress>(),
  moved: integer({ mode: "boolean" }).notNull().default(false),
  /** The link is no longer valid. The row stays until the other account has been told. */
  removed: integer({ mode: "boolean" }).notNull().default(false),
  at: integer().notNull(),
});

export type Link = typeof links.$inferSelect;
