import { and, eq, gt, ne } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Trace } from "../../actor/interfaces/eraser.ts";
import type { RoomName } from "../../actor/interfaces/events.ts";
import { shownAs } from "../../actor/outbox/sent-parts.ts";
import { paged } from "../../platform/db/database.ts";
import { CHANNEL } from "./place.ts";
import { threadLog, threadSummaries } from "./tables.ts";
import { ERASED, type Line, lineAt, reviseLine } from "./thread-log.ts";

/** A room's log. Each line keeps its place, so that an event which comes again is not taken as new. */
export function* findRoomLog(actor: Actor, { channel, room }: RoomName): Iterable<Trace> {
  if (channel !== CHANNEL) return;
  const { db } = actor;
  const lines = paged<Line>((last, limit) =>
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
    const isOverheard = conversation === null && !shownAs(db, id)?.message;
    yield {
      ...(isOverheard && { item: { kind: "message", id, text: "" } }),
      erase() {
        const line = lineAt(db, seq);
        if (line) reviseLine(actor, line, ERASED);
      },
    };
  }
  yield { erase: () => db.delete(threadSummaries).where(eq(threadSummaries.room, room)).run() };
}
