import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Database, given, prepared } from "../../platform/db/database.ts";
import type { Said } from "./meaning.ts";
import { CHANNEL } from "./place.ts";
import { threadLog } from "./tables.ts";

export type Line = typeof threadLog.$inferSelect;

/** Who sent an event, where and when, and whether only the owner's household could read it. */
export type Arrival = Pick<Line, "room" | "id" | "sender" | "at" | "private">;

/** What is left of a line that was redacted or forgotten. */
export const ERASED = { body: "", mentions: [], upload: null, edits: [], pendingSince: null };

const IN_ROOM = eq(threadLog.room, given("room"));
const BY_SEQ = eq(threadLog.seq, given("seq"));

const insert = prepared((db) =>
  db
    .insert(threadLog)
    .values({
      room: given("room"),
      id: given("id"),
      thread: given("thread"),
      sender: given("sender"),
      at: given("at"),
      msgtype: given("msgtype"),
      body: given("body"),
      replyTo: given("replyTo"),
      mentions: sql.placeholder("mentions"),
      upload: given("upload"),
      private: sql.placeholder("private"),
    })
    .onConflictDoNothing()
    .returning()
    .prepare(),
);
const bySeq = prepared((db) => db.select().from(threadLog).where(BY_SEQ).prepare());
const byId = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, eq(threadLog.id, given("id"))))
    .prepare(),
);
const latest = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, sql`${threadLog.thread} IS ${given("thread")}`))
    .orderBy(desc(threadLog.at), desc(threadLog.seq))
    .limit(sql.placeholder("limit"))
    .prepare(),
);
const pending = prepared((db) =>
  db
    .select()
    .from(threadLog)
    .where(and(IN_ROOM, eq(threadLog.sender, given("sender")), isNotNull(threadLog.pendingSince)))
    .orderBy(threadLog.seq)
    .prepare(),
);
const settle = prepared((db) =>
  db
    .update(threadLog)
    .set({ pendingSince: given("since"), conversation: given("conversation") })
    .where(BY_SEQ)
    .prepare(),
);

/** Undefined if the log has it already. */
export function logMessage(
  actor: Actor,
  arrival: Arrival,
  { words, replyTo, thread }: Said,
): Line | undefined {
  const { db } = actor;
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

export function reviseLine(actor: Actor, line: Line, changes: Partial<Line>): Line {
  actor.db.update(threadLog).set(changes).where(eq(threadLog.seq, line.seq)).run();
  announce(actor, line);
  return { ...line, ...changes };
}

export function markPending(db: Database, { seq }: Line): void {
  settle(db).run({ seq, since: Date.now(), conversation: null });
}

/** Records whom a pending line was put to, if anyone. */
export function settleLine(db: Database, { seq }: Line, conversation: number | null): void {
  settle(db).run({ seq, since: null, conversation });
}

export function lineAt(db: Database, seq: number): Line | undefined {
  return bySeq(db).get({ seq });
}

export function findLine(db: Database, room: string, id: string | null): Line | undefined {
  return id ? byId(db).get({ room, id }) : undefined;
}

/** The line that an edit belongs to. */
export function findEdited(db: Database, room: string, edit: string): Line | undefined {
  const edited = and(eq(threadLog.room, room), sql`edits != '[]'`);
  const hasEdit = sql`EXISTS (SELECT 1 FROM json_each(edits) WHERE value ->> 'id' = ${edit})`;
  return db.select().from(threadLog).where(and(edited, hasEdit)).get();
}

/** A thread's root and its latest lines, or the latest of the main timeline: oldest first, without the erased. */
export function readThread(db: Database, room: string, thread: string | null, limit: number): Line[] {
  const root = findLine(db, room, thread);
  const lines = latest(db).all({ room, thread, limit }).reverse();
  return (root ? [root, ...lines] : lines).filter(({ body }) => body !== "");
}

/** Whether anyone has written in a message's thread, even if that has been erased. */
export function isThread(db: Database, room: string, thread: string): boolean {
  return latest(db).all({ room, thread, limit: 1 }).length > 0;
}

/** One sender's pending lines in one thread, in the order that they came. */
export function pendingLines(db: Database, { room, sender, thread }: Line): Line[] {
  return pending(db)
    .all({ room, sender })
    .filter((line) => line.thread === thread);
}

function announce(actor: Actor, { room, thread, id }: Line): void {
  actor.emit("roomChanged", { channel: CHANNEL, room, thread: thread ?? id });
}
