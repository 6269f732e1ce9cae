import { and, eq, gt, ne } from "drizzle-orm";
import { type Actor, findSentPart, type Match, type RoomName } from "../../../actor/index.ts";
import { paged } from "../../../platform/index.ts";
import { MATRIX_CHANNEL } from "../place.ts";
import { threadLog, threadSummaries } from "../tables.ts";
import { ERASED, findLineBySeq, type LogEntry, reviseLine } from "./thread-log.ts";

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
