// Index look-ups for the messages that repeat, cite or answer something being erased.
import { and, inArray, isNotNull, sql } from "drizzle-orm";
import { type Database, sqlList } from "../../platform/db/database.ts";
import { findMessage, type Message, messagesFrom } from "../messages/messages.ts";
import { INDEXES, keysWithWords } from "../search/keyword-index.ts";
import { messages, UNINDEXED } from "../tables.ts";

/** How many commands and posts can come between a question and its reply. */
const MAX_BEFORE_REPLY = 200;

/** The messages that may contain a text, judging by its keywords. */
export function messagesMentioning(db: Database, text: string): Message[] {
  // SQLite folds the case of ASCII alone.
  const [longest = ""] = (text.toLowerCase().match(/[a-z\d]+/g) ?? []).sort((a, b) => b.length - a.length);
  const unindexed = db.$client.sql.exec<{ seq: number }>(
    `SELECT seq FROM messages INDEXED BY messages_unindexed
      WHERE ${UNINDEXED} AND instr(lower(text || coalesce(choices, '')), ?)`,
    longest,
  );
  return [...unindexed.toArray().map(({ seq }) => seq), ...keysWithWords(db, INDEXES.message, text)].flatMap(
    (seq) => findMessage(db, seq) ?? [],
  );
}

/** The replies and posts that drew on a memory. */
export function messagesCiting(db: Database, memory: string): Message[] {
  return db.$client.sql
    .exec<{ seq: number }>(
      "SELECT seq FROM messages INDEXED BY messages_citing WHERE drew_on IS NOT NULL AND instr(drew_on, ?)",
      memory,
    )
    .toArray()
    .flatMap(({ seq }) => findMessage(db, seq) ?? []);
}

/** The reply of a message's turn, if that comes after it. */
export function findReply(db: Database, { conversation, seq, id, run }: Message): Message | undefined {
  if (!run || id === run) return undefined;
  return messagesFrom(db, conversation, "after", seq)
    .take(MAX_BEFORE_REPLY)
    .find((later) => later.id === run && later.run === run);
}

/** What jobs posted from some turns, in whichever conversation. */
export function postsFrom(db: Database, runs: Iterable<string>): number[] {
  return db
    .select({ seq: messages.seq })
    .from(messages)
    .where(and(isNotNull(messages.job), inArray(messages.run, sqlList(runs))))
    .all()
    .map(({ seq }) => seq);
}

/** Whether a file is attached in any conversation but one. */
export function isAttachedElsewhere(db: Database, path: string, conversation: number): boolean {
  const holders = sql`SELECT 1 FROM messages INDEXED BY messages_with_files WHERE attachments IS NOT NULL
    AND instr(attachments, ${JSON.stringify(path)}) AND conversation != ${conversation} LIMIT 1`;
  return db.all(holders).length > 0;
}
