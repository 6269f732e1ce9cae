import { integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Scope } from "../../cortex/scope.ts";
import type { ConversationOptions } from "./options.ts";

export const conversations = sqliteTable(
  "conversations",
  {
    key: integer().primaryKey(),
    channel: text().notNull(),
    /** Unique within the channel, which can tell from it where to send. */
    name: text().notNull(),
    /** Conversations in one room have one audience, and share that room's memory. */
    room: text().notNull(),
    title: text().notNull(),
    activeAt: integer("active_at").notNull(),
    setup: text({ mode: "json" }).$type<ConversationOptions>(),
  },
  // A list sorts them. An index by activity would cost each turn a written row, the price of a thousand read.
  (table) => [uniqueIndex("conversations_by_name").on(table.channel, table.name)],
);

/** What a conversation's older messages came to. A shared turn never sees a private turn's summary. */
export const summaries = sqliteTable(
  "summaries",
  {
    conversation: integer().notNull(),
    scope: text().$type<Scope>().notNull(),
    through: integer().notNull(),
    text: text().notNull(),
    untrusted: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.conversation, table.scope] })],
);

/** A memory or a file of the owner's that the turns in one room may read. */
export const shares = sqliteTable(
  "shares",
  {
    scope: text().$type<Scope>().notNull(),
    kind: text({ enum: ["memory", "file"] }).notNull(),
    /** A memory's id, or a file's path. */
    ref: text().notNull(),
    /** Of a memory, when it was shared. */
    version: integer(),
  },
  (table) => [primaryKey({ columns: [table.scope, table.kind, table.ref] })],
);
