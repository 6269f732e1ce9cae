import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { McpConnection } from "./client/connection.ts";
import type { Definition } from "./tools/definition.ts";

export const SERVER_STATES = ["connecting", "ready", "needs_sign_in", "failing", "silent"] as const;

export const mcpServers = sqliteTable("mcp_servers", {
  /** New whenever a name gets a new URL, so that nothing of the old server's can reach the new one. */
  id: text().primaryKey(),
  name: text().notNull(),
  connection: text({ mode: "json" }).$type<McpConnection>().notNull(),
  /** Where the user reaches Dormouse, and so where a sign-in returns to. */
  origin: text(),
  state: text({ enum: SERVER_STATES }).notNull(),
  /** In Dormouse's own words, so fit for a prompt. */
  fault: text(),
  /** In the server's words. */
  detail: text(),
  failures: integer().notNull().default(0),
  checkedAt: integer("checked_at").notNull().default(0),
  listedAt: integer("listed_at"),
  hasResources: integer("has_resources", { mode: "boolean" }).notNull().default(false),
  skipped: text({ mode: "json" }).$type<string[]>().notNull().default([]),
  // These four are sealed.
  session: text(),
  challenge: text(),
  tokens: text(),
  signIn: text("sign_in"),
  signInExpiresAt: integer("sign_in_expires_at").notNull().default(0),
});

export const mcpTools = sqliteTable(
  "mcp_tools",
  {
    server: text().notNull(),
    /** As the model calls it. */
    name: text().notNull(),
    definition: text({ mode: "json" }).$type<Definition>().notNull(),
    version: text().notNull(),
    /** Whether the user has accepted this version. */
    pinned: integer({ mode: "boolean" }).notNull(),
    /** The last version that the user accepted, while this one is not accepted. */
    previous: text({ mode: "json" }).$type<Definition>(),
  },
  (table) => [primaryKey({ columns: [table.server, table.name] })],
);
