import { eq } from "drizzle-orm";
import { readConversation } from "../../actor/conversations/conversations.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import { partsShowing, shownAs, shownParts } from "../../actor/outbox/sent-parts.ts";
import type { Database } from "../../platform/db/database.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import type { TextSource } from "../../cortex/erase/shortlist.ts";
import { requireMatrix } from "../settings.ts";
import { isOurs } from "../users.ts";
import { CHANNEL } from "./place.ts";
import { reviseSummary } from "./summaries.ts";
import { threadLog, threadSummaries, unopened } from "./tables.ts";
import { ERASED, findLine, type Line, reviseLine } from "./thread-log.ts";

const source: TextSource<typeof threadLog> = {
  table: threadLog,
  texts: (_db, line) => wordsIn(line),
};

export const threadLogForgetter: Forgetter = {
  sources: [source],
  *find(actor, { touches, messages, repeats, rowsOf, conversations }, found) {
    const { db } = actor;
    const asked = new Set(found.map(({ id }) => id));
    const lines = new Map([...linesShowing(db, messages), ...rowsOf(source)].map((line) => [line.seq, line]));
    for (const line of lines.values()) {
      const { id, body, conversation } = line;
      if (body === "") continue;
      const reply = isOurs(requireMatrix(actor.env), line.sender) && shownAs(db, id)?.message;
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
    for (const { key, event } of db.select().from(unopened).all()) {
      if (touches(JSON.stringify(event.content)))
        yield { erase: () => db.delete(unopened).where(eq(unopened.key, key)).run() };
    }
  },
};

/** The lines that are some messages of the transcript, or parts of them. */
function linesShowing(db: Database, positions: Iterable<number>): Line[] {
  return [...positions].flatMap((seq) => {
    const { id, run, conversation } = readMessage(db, seq);
    const { channel, room } = readConversation(db, conversation);
    if (channel !== CHANNEL) return [];
    const parts = shownParts(db, id);
    // An aside is shown under a name of its own.
    const handles = (parts.length > 0 || run ? parts : partsShowing(db, seq)).flatMap(
      ({ handle }) => handle ?? [],
    );
    return [id, ...handles].flatMap((each) => findLine(db, room, each) ?? []);
  });
}

function wordsIn({ body, upload, edits }: Line): string[] {
  return [body, upload?.name ?? "", ...edits.map(({ before }) => before)];
}
