import { and, eq, gt, ne } from "drizzle-orm";
import {
  type Actor,
  type Eraser,
  findSentPart,
  listMessageParts,
  listSentParts,
  type Match,
  type RoomName,
  readConversation,
} from "../../../actor/index.ts";
import { readMessage, type TextSource } from "../../../cortex/index.ts";
import { type Database, paged } from "../../../platform/index.ts";
import { isOurUser } from "../../owner.ts";
import { MATRIX_CHANNEL } from "../place.ts";
import { threadLog, threadSummaries, undecrypted } from "../tables.ts";
import { reviseSummary } from "./summaries.ts";
import { ERASED, findLine, findLineBySeq, type LogEntry, reviseLine } from "./thread-log.ts";

const source: TextSource<typeof threadLog> = {
  table: threadLog,
  texts: (_db, line) => wordsIn(line),
};

export const threadLogEraser: Eraser = {
  sources: [source],
  *find(actor, { touches, messages, repeats, candidateRows: rowsOf, conversations }, found) {
    const { db } = actor;
    const asked = new Set(found.map(({ id }) => id));
    const lines = new Map([...linesShowing(db, messages), ...rowsOf(source)].map((line) => [line.seq, line]));
    for (const line of lines.values()) {
      const { id, body, conversation } = line;
      if (body === "") continue;
      const reply = isOurUser(actor, line.sender) && findSentPart(db, id)?.message;
      const goes =
        asked.has(id) ||
        (reply && messages.has(reply) && (repeats?.(body) ?? true)) ||
        wordsIn(line).some(touches);
      if (!goes) continue;
      const erase = (): void => {
        reviseLine(actor, line, ERASED);
        reviseSummary(actor, line);
      };
      // The others are counted as messages of the transcript.
      yield conversation === null && !reply
        ? { item: { kind: "message", id, text: body }, erase }
        : { erase };
    }
    if (conversations.size > 0) return;
    for (const { room, thread, text } of db.select().from(threadSummaries).all()) {
      if (touches(text)) yield { erase: () => reviseSummary(actor, { room, thread, id: thread }) };
    }
    for (const { key, event } of db.select().from(undecrypted).all()) {
      if (touches(JSON.stringify(event.content)))
        yield { erase: () => db.delete(undecrypted).where(eq(undecrypted.key, key)).run() };
    }
  },
};

/** Finds a room's log for erasure. Erased rows stay, so that a repeated event is not taken as new. */
export function* findRoomLog(actor: Actor, { channel, room }: RoomName): Iterable<Match> {
  if (channel !== MATRIX_CHANNEL) return;
  const { db } = actor;
  const lines = paged<LogEntry>((last, limit) =>
    db
      .select()
      .from(threadLog)
      .where(and(eq(threadLog.room, room), gt(threadLog.id, last?.id ?? ""), ne(threadLog.body, "")))
      .orderBy(threadLog.id)
      .limit(limit)
      .all(),
  );
  for (const { seq, id, conversation } of lines) {
    // The others are counted as messages of the transcript.
    const isOverheard = conversation === null && !findSentPart(db, id)?.message;
    yield {
      ...(isOverheard && { item: { kind: "message", id, text: "" } }),
      erase() {
        const line = findLineBySeq(db, seq);
        if (line) reviseLine(actor, line, ERASED);
      },
    };
  }
  yield { erase: () => db.delete(threadSummaries).where(eq(threadSummaries.room, room)).run() };
}

/** The log lines that show the given transcript messages, or parts of them. */
function linesShowing(db: Database, positions: Iterable<number>): LogEntry[] {
  return [...positions].flatMap((seq) => {
    const { id, run, conversation } = readMessage(db, seq);
    const { channel, room } = readConversation(db, conversation);
    if (channel !== MATRIX_CHANNEL) return [];
    const parts = listSentParts(db, id);
    // A note is sent under an id other than its message's, so its parts are found by the message.
    const handles = (parts.length > 0 || run ? parts : listMessageParts(db, seq)).flatMap(
      ({ handle }) => handle ?? [],
    );
    return [id, ...handles].flatMap((each) => findLine(db, room, each) ?? []);
  });
}

function wordsIn({ body, upload, edits }: LogEntry): string[] {
  return [body, upload?.name ?? "", ...edits.map(({ before }) => before)];
}
