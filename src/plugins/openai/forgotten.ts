// A client keeps its own copy of a conversation, and sends all of it with each request. Short hashes of what was
// erased here let it be left out, without keeping the words.
import { inArray } from "drizzle-orm";
import type { Actor } from "../../actor/actor.ts";
import { readConversation } from "../../actor/conversations.ts";
import type { Forgetter } from "../../actor/forget.ts";
import { type Database, listOf } from "../../cortex/database.ts";
import { hash } from "../../cortex/hash.ts";
import { readMessage } from "../../cortex/messages.ts";
import { isClients } from "./conversation.ts";
import type { Asked } from "./request.ts";
import { forgottenTexts } from "./tables.ts";

/** A line this long is known by itself, since a client can hold more or less of an answer than was stored. */
const DISTINCTIVE_LINE = 24;

export const clientCopyForgetter: Forgetter = {
  tables: [forgottenTexts],
  *find({ db }, { messages, touches }) {
    const texts = [...messages]
      .map((seq) => readMessage(db, seq))
      .filter(({ text, conversation }) => text !== "" && isClients(readConversation(db, conversation)))
      .flatMap(({ text }) => [
        text,
        ...text.split("\n").filter((line) => line.trim().length >= DISTINCTIVE_LINE || touches(line)),
      ]);
    if (texts.length > 0) yield { erase: () => noteForgotten(db, texts) };
  },
};

export function noteForgotten(db: Database, texts: readonly string[]): void {
  for (const text of texts)
    db.insert(forgottenTexts)
      .values({ hash: fingerprint(text) })
      .onConflictDoNothing()
      .run();
}

/** A request without the earlier messages and the lines of instructions that were forgotten. */
export function withoutForgotten({ db }: Actor, asked: Asked, linesKept: number): Asked {
  if (!db.select().from(forgottenTexts).limit(1).get()) return asked;
  const cleaned = (text: string): string => {
    const lines = text.split("\n");
    const hashes = [text, ...lines].map(fingerprint);
    const rows = db
      .select()
      .from(forgottenTexts)
      .where(inArray(forgottenTexts.hash, listOf(hashes)))
      .all();
    const known = new Set(rows.map((row) => row.hash));
    const [whole, ...each] = hashes.map((one) => known.has(one));
    return whole ? "" : lines.filter((_, n) => !each[n]).join("\n");
  };
  return {
    ...asked,
    instructions: cleaned(asked.instructions),
    history: asked.history
      .slice(-linesKept)
      .map((line) => ({ ...line, text: cleaned(line.text) }))
      .filter(({ text }) => text.trim() !== ""),
  };
}

/** Clients trim and join what they are sent, so white space does not count. */
function fingerprint(text: string): number {
  return Number.parseInt(hash("forgotten", text.replace(/\s+/g, "")).slice(0, 8), 16);
}
