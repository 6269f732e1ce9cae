import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { ReceivedEvent } from "../wire.ts";

/** The rooms that one of the owner's agents has joined, as their Room last described them. */
export const joinedRooms = sqliteTable("matrix_rooms", {
  id: text().primaryKey(),
  /** Everyone who has joined or is invited. */
  users: text({ mode: "json" }).$type<string[]>().notNull(),
  /** The agents that have joined, whoever owns them. */
  agents: text({ mode: "json" }).$type<string[]>().notNull(),
  encrypted: integer({ mode: "boolean" }).notNull(),
  worldReadable: integer("world_readable", { mode: "boolean" }).notNull(),
});

/** Events that have not been decrypted and handled yet. */
export const undecrypted = sqliteTable("matrix_unopened", {
  key: integer().primaryKey(),
  room: text().notNull(),
  event: text({ mode: "json" }).$type<ReceivedEvent>().notNull(),
  private: integer({ mode: "boolean" }).notNull(),
  receivedAt: integer("heard").notNull(),
  /** It has left its room's lane, to wait for its key. */
  late: integer({ mode: "boolean" }).notNull().default(false),
});

/** When someone was last told that their message could not be read, for each reason. */
export const unreadableNotices = sqliteTable(
  "matrix_unreadable_notices",
  { room: text().notNull(), sender: text().notNull(), reason: text().notNull(), at: integer().notNull() },
  (table) => [primaryKey({ columns: [table.room, table.sender, table.reason] })],
);

/** The file of a message. */
export interface MatrixUpload {
  name: string;
  size?: number | undefined;
  type?: string | undefined;
  /** The `url`, or the encrypted `file`, of its content. */
  source: Record<string, unknown>;
  /** It is a voice message. */
  voice?: { seconds?: number | undefined } | undefined;
}

export interface Edit {
  id: string;
  at: number;
  /** The text that it replaced. */
  before: string;
}

/** Every message of the joined rooms, as edited. One that was redacted or forgotten keeps its place, with no body. */
export const threadLog = sqliteTable(
  "matrix_log",
  {
    seq: integer().primaryKey(),
    room: text().notNull(),
    id: text().notNull(),
    /** The id of its thread's root. A root itself lies in the main timeline, and has none. */
    thread: text(),
    sender: text().notNull(),
    at: integer().notNull(),
    msgtype: text().notNull(),
    body: text().notNull(),
    replyTo: text("reply_to"),
    mentions: text({ mode: "json" }).$type<string[]>().notNull(),
    upload: text({ mode: "json" }).$type<MatrixUpload>(),
    /** The latest few, oldest first. */
    edits: text({ mode: "json" }).$type<Edit[]>().notNull().default([]),
    /** Only the owner and the owner's agents could read it when it came. No shared turn may see it. */
    private: integer({ mode: "boolean" }).notNull(),
    /** When it arrived. Null once it is decided who answers it. */
    pendingSince: integer("pending_since"),
    /** The conversation that it was submitted to. */
    conversation: integer(),
  },
  (table) => [
    uniqueIndex("matrix_log_by_id").on(table.room, table.id),
    index("matrix_log_by_thread").on(table.room, table.thread, table.at),
    index("matrix_log_edited").on(table.room).where(sql`edits != '[]'`),
    index("matrix_log_pending").on(table.room, table.sender).where(sql`pending_since IS NOT NULL`),
  ],
);

export const threadSummaries = sqliteTable(
  "matrix_summaries",
  {
    room: text().notNull(),
    thread: text().notNull(),
    text: text().notNull(),
    /** The last line of the log that it covers. */
    through: integer().notNull(),
    /** Its place in the transcript. */
    message: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.room, table.thread] })],
);
