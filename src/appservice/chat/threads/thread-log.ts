import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import type { Actor } from "../../../actor/index.ts";
import { type Database, param, params, prepared } from "../../../platform/index.ts";
import type { MatrixMessage } from "../inbound/parse-event.ts";
import { MATRIX_CHANNEL } from "../place.ts";
import { threadLog } from "../tables.ts";

export type LogEntry = typeof threadLog.$inferSelect;

/** Who sent an event, where and when, and whether only the owner and their agents could read it. */
export type EventMeta = Pick<LogEntry, "room" | "id" | "sender" | "at" | "private">;

/** What is left of a line that was redacted or forgotten. */
export const ERASED = { body: "", mentions: [], upload: null, edits: [], pendingSince: null };

const IN_ROOM = eq(threadLog.room, param("room"));
const BY_SEQ = eq(threadLog.seq, param("seq"));

const insert = prepared((db) =>
  db
    .insert(threadLog)
    .values({
      ...params("room", "id", "thread", "sender", "at", "msgtype", "body", "replyTo"),
      mentions: sql.placeholder("mentions"),
      upload: param("upload"),
      private: sql.placeholder("private"),
    })
    .onConflictDoNothing()
    .returning(),
);
const bySeq = prepared((db) => db.select().from(threadLog).where(BY_SEQ));
const byId = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, eq(threadLog.id, param("id")))),
);
const latest = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, sql`${threadLog.thread} IS ${param("thread")}`))
    .orderBy(desc(threadLog.at), desc(threadLog.seq))
    .limit(sql.placeholder("limit")),
);
const pending = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, eq(threadLog.sender, param("sender")), isNotNull(threadLog.pendingSince)))
    .orderBy(threadLog.seq),
);
const settle = prepared((db) =>
  db
    .update(threadLog)
    .set({ pendingSince: param("since"), conversation: param("conversation") })
    .where(BY_SEQ),
);

/** Undefined if the log has it already. */
export function logMessage(actor: Actor, arrival: EventMeta, message: MatrixMessage): LogEntry | undefined {
  const { db } = actor;
  const { words, replyTo, thread } = message;
  const line = insert(db).get({
    ...arrival,
    ...words,
    upload: words.upload && JSON.stringify(words.upload),
    replyTo,
    // A client that knows no threads can only reply to what is in one.
    thread: thread ?? findLine(db, arrival.room, replyTo)?.thread ?? null,
  });
  if (line) announce(actor, line);
  return line;
}

export function reviseLine(actor: Actor, line: LogEntry, changes: Partial<LogEntry>): LogEntry {
  actor.db.update(threadLog).set(changes).where(eq(threadLog.seq, line.seq)).run();
  announce(actor, line);
  return { ...line, ...changes };
}

export function markPending(db: Database, { seq }: LogEntry): void {
  settle(db).run({ seq, since: Date.now(), conversation: null });
}

/** Ends a line's wait, and records the conversation that took it, if any. */
export function settleLine(db: Database, { seq }: LogEntry, conversation: number | null): void {
  settle(db).run({ seq, since: null, conversation });
}

export function findLineBySeq(db: Database, seq: number): LogEntry | undefined {
  return bySeq(db).get({ seq });
}

export function findLine(db: Database, room: string, id: string | null): LogEntry | undefined {
  return id ? byId(db).get({ room, id }) : undefined;
}

/** The line that an edit belongs to. */
export function findEdited(db: Database, room: string, edit: string): LogEntry | undefined {
  const edited = and(eq(threadLog.room, room), sql`edits != '[]'`);
  const hasEdit = sql`EXISTS (SELECT 1 FROM json_each(edits) WHERE value ->> 'id' = ${edit})`;
  return db.select().from(threadLog).where(and(edited, hasEdit)).get();
}

/** A thread's root and its latest lines, or the latest of the main timeline: oldest first, without the erased. */
export function readThread(db: Database, room: string, thread: string | null, limit: number): LogEntry[] {
  const root = findLine(db, room, thread);
  const lines = latest(db).all({ room, thread, limit }).reverse();
  return (root ? [root, ...lines] : lines).filter(({ body }) => body !== "");
}

/** Whether anyone has written in a message's thread, even if that has been erased. */
export function isThread(db: Database, room: string, thread: string): boolean {
  return latest(db).all({ room, thread, limit: 1 }).length > 0;
}

/** One sender's pending lines in one thread, in the order that they came. */
export function pendingLines(db: Database, { room, sender, thread }: LogEntry): LogEntry[] {
  return pending(db)
    .all({ room, sender })
    .filter((line) => line.thread === thread);
}

function announce(actor: Actor, { room, thread, id }: LogEntry): void {
  actor.emit("roomChanged", { channel: MATRIX_CHANNEL, room, thread: thread ?? id });
}
