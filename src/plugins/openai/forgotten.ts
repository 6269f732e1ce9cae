// A client keeps its own copy of a conversation, and sends all of it with each request. Short hashes of what was
// erased here let it be left out, without keeping the words.
import { inArray } from "drizzle-orm";
import { type Actor, type Eraser, readConversation } from "../../actor/index.ts";
import { type Message, messagesFrom, readMessage } from "../../cortex/index.ts";
import { type Database, hash, sqlList } from "../../platform/index.ts";
import { isClients } from "./conversation.ts";
import type { ParsedRequest } from "./request.ts";
import { forgottenTexts } from "./tables.ts";

/** A line this long is recognised by itself, since a client may hold more or less of an answer than was stored. */
const DISTINCTIVE_LINE = 24;
/** For the same reason only the start of a neighbouring message counts. */
const NEIGHBOUR_LENGTH = 100;

type Side = "before" | "after";

export const clientCopyEraser: Eraser = {
  *find({ db }, { messages, touches }) {
    const texts = [...messages]
      .map((seq) => readMessage(db, seq))
      .filter(({ text, conversation }) => text !== "" && isClients(readConversation(db, conversation)))
      .flatMap((message) => {
        const isKnownAlone = (text: string): boolean =>
          text.trim().length >= DISTINCTIVE_LINE || touches(text);
        const { text } = message;
        return isKnownAlone(text) ? [text, ...text.split("\n").filter(isKnownAlone)] : inContext(db, message);
      });
    if (texts.length > 0) yield { erase: () => noteForgotten(db, texts) };
  },
};

/** Many chats have a "No", so it is known by the message before it, or if it is the first by the one after. */
function inContext(db: Database, { conversation, seq, text }: Message): string {
  const neighbour = (side: Side): string | undefined =>
    messagesFrom(db, conversation, side, seq).find((each) => each.text !== "" && each.role !== "trigger")
      ?.text;
  const before = neighbour("before");
  return before ? withNeighbour(text, "before", before) : withNeighbour(text, "after", neighbour("after"));
}

function withNeighbour(text: string, side: Side, neighbour = ""): string {
  return JSON.stringify([squeezed(text), side, squeezed(neighbour).slice(0, NEIGHBOUR_LENGTH)]);
}

export function noteForgotten(db: Database, texts: readonly string[]): void {
  for (const text of texts)
    db.insert(forgottenTexts)
      .values({ hash: fingerprint(text) })
      .onConflictDoNothing()
      .run();
}

/** A request without the earlier messages and the lines of instructions that were forgotten. */
export function withoutForgotten({ db }: Actor, asked: ParsedRequest, linesKept: number): ParsedRequest {
  if (!db.select().from(forgottenTexts).limit(1).get()) return asked;
  const cleaned = (text: string, contexts: string[] = []): string => {
    const lines = text.split("\n");
    const [wholes, each] = [[text, ...contexts].map(fingerprint), lines.map(fingerprint)];
    const rows = db
      .select()
      .from(forgottenTexts)
      .where(inArray(forgottenTexts.hash, sqlList([...wholes, ...each])))
      .all();
    const known = new Set(rows.map((row) => row.hash));
    return wholes.some((one) => known.has(one))
      ? ""
      : lines.filter((_, n) => !known.has(each[n] ?? 0)).join("\n");
  };
  const sent = asked.history;
  const history: ParsedRequest["history"][number][] = [];
  for (const [position, line] of [...sent.entries()].slice(-linesKept)) {
    // Its neighbour may have been erased along with it, or earlier.
    const lastKept = history.at(-1);
    const text = cleaned(line.text, [
      withNeighbour(line.text, "before", sent[position - 1]?.text),
      lastKept
        ? withNeighbour(line.text, "before", lastKept.text)
        : withNeighbour(line.text, "after", sent[position + 1]?.text),
    ]);
    if (text.trim() !== "") history.push({ ...line, text });
  }
  return { ...asked, instructions: cleaned(asked.instructions), history };
}

function fingerprint(text: string): number {
  return Number.parseInt(hash("forgotten", squeezed(text)).slice(0, 8), 16);
}

/** Clients trim and join what they are sent, so white space does not count. */
function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}
