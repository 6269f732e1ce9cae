// The thread log as an export shows it.
import { Buffer } from "node:buffer";
import { and, eq, ne, sql } from "drizzle-orm";
import { type Database, hash, paged, UserError } from "../../platform/index.ts";
import { threadLog, threadSummaries } from "../chat/tables.ts";
import { findLine, type LogEntry } from "../chat/threads/thread-log.ts";
import { type ExportedRoom, isoTime, type ThreadEntry, type ThreadList } from "./format.ts";
import { checkThreadSize } from "./pass.ts";
import { loadYamlWriter } from "./yaml.ts";

/** What a message's other fields take in a file. */
const BYTES_BESIDE_BODY = 400;

interface Tally {
  id: string;
  replies: number;
  messages: number;
  bytes: number;
  senders: string;
  lastAt: number;
  state: string;
  summary: string | null;
}

/** Summed up in SQLite, so that no message's text comes into memory. */
const TALLY = `
  WITH threads AS (SELECT DISTINCT thread FROM matrix_log WHERE room = ?1 AND thread GLOB '$*'),
  lines AS (
    SELECT thread AS root, 1 AS reply, seq, sender, at, body, edits FROM matrix_log WHERE room = ?1 AND thread GLOB '$*'
    UNION ALL
    SELECT id, 0, seq, sender, at, body, edits FROM matrix_log WHERE room = ?1 AND id IN threads
  )
  SELECT root AS id,
    total(reply) FILTER (WHERE body != '') AS replies,
    count(*) FILTER (WHERE body != '') AS messages,
    total(length(CAST(body AS BLOB))) AS bytes,
    json_group_array(DISTINCT sender) FILTER (WHERE body != '') AS senders,
    max(at) FILTER (WHERE body != '') AS lastAt,
    max(seq) || ' ' || coalesce(group_concat(edits ->> '$[#-1].id'), '') AS state,
    (SELECT text FROM matrix_summaries WHERE room = ?1 AND thread = root) AS summary
  FROM lines GROUP BY root ORDER BY lastAt DESC, root`;

export function listThreads(db: Database, room: ExportedRoom): ThreadList {
  const tallies = db.$client.sql.exec<Tally & Record<string, SqlStorageValue>>(TALLY, room.id).toArray();
  return {
    room,
    threads: tallies.filter(({ replies }) => replies > 0).map((tally) => toThreadEntry(room, tally)),
    withdrawn: tallies.filter(({ replies }) => replies === 0).map(({ id }) => id),
  };
}

/** Nothing is awaited after the library loads, so the thread cannot change while it is read. */
export async function threadFile(db: Database, room: ExportedRoom, id: string): Promise<string> {
  const toYaml = await loadYamlWriter();
  const messages: string[] = [];
  let bytes = 0;
  for (const line of readThreadLines(db, room.id, id)) {
    const message = toYaml([toExportedMessage(line)]);
    bytes += Buffer.byteLength(message);
    checkThreadSize(bytes);
    messages.push(message);
  }
  if (messages.length === 0) throw new UserError("not_found", `There is no thread "${id}" in this room.`);
  const summary = db
    .select()
    .from(threadSummaries)
    .where(and(eq(threadSummaries.room, room.id), eq(threadSummaries.thread, id)))
    .get()?.text;
  const thread = {
    id,
    source: "matrix",
    summary: summary || undefined,
    exported_at: isoTime(Date.now()),
    message_count: messages.length,
  };
  return `${toYaml({ version: 1, room, thread })}messages:\n${messages.join("")}`;
}

function toThreadEntry(room: ExportedRoom, tally: Tally): ThreadEntry {
  const { id, messages, bytes, senders, summary, lastAt } = tally;
  return {
    id,
    version: hash("thread", JSON.stringify([room, tally])).slice(0, 16),
    messages,
    bytes: bytes + messages * BYTES_BESIDE_BODY,
    participants: (JSON.parse(senders) as string[]).sort(),
    summary: summary || undefined,
    lastAt,
  };
}

function* readThreadLines(db: Database, room: string, thread: string): Generator<LogEntry> {
  const root = findLine(db, room, thread);
  if (root?.body) yield root;
  const { at, seq, body } = threadLog;
  yield* paged<LogEntry>((last, limit) =>
    db
      .select()
      .from(threadLog)
      .where(
        and(
          eq(threadLog.room, room),
          eq(threadLog.thread, thread),
          ne(body, ""),
          last && sql`(${at}, ${seq}) > (${last.at}, ${last.seq})`,
        ),
      )
      .orderBy(at, seq)
      .limit(limit)
      .all(),
  );
}

function toExportedMessage({ id, sender, at, body, edits, thread, replyTo, msgtype }: LogEntry): object {
  const edit = edits.at(-1);
  return {
    event_id: id,
    latest_event_id: edit?.id ?? id,
    sender,
    timestamp: at,
    body,
    timestamp_iso: isoTime(at),
    edited_timestamp: edit?.at,
    edited_timestamp_iso: edit && isoTime(edit.at),
    thread_id: thread ?? undefined,
    reply_to_event_id: replyTo ?? undefined,
    msgtype: msgtype === "m.text" ? undefined : msgtype,
  };
}
