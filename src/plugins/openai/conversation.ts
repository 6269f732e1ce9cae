// The protocol names no conversation: a client sends all of it each time. This finds the one that a request goes on with.
import {
  API_CHANNEL,
  apiAddress,
  type Conversation,
  listConversations,
  openConversation,
} from "../../actor/index.ts";
import {
  messagesBefore,
  OWNER_VIEW,
  type HistoryMessage as StoredLine,
  storeImported,
} from "../../cortex/index.ts";
import { type Database, shortId } from "../../platform/index.ts";
import { BLOCKED } from "./images.ts";
import type { ChatLine, ParsedRequest } from "./request.ts";

const PREFIX = "openai";
const CONVERSATIONS_SEARCHED = 200;
/** A turn is shown no more than this of any conversation. */
export const LINES_KEPT = 100;

interface Exchange {
  asked: string | undefined;
  answered: string;
}

export function isClients({ channel, name }: Conversation): boolean {
  return channel === API_CHANNEL && name.startsWith(`${PREFIX}_`);
}

/** A history that no conversation ends in, as after an edit, starts a new one from `kept`: what of it is not forgotten. */
export function conversationFor(
  db: Database,
  { history, question }: ParsedRequest,
  kept: readonly ChatLine[],
): Conversation {
  const find = (lines: readonly ChatLine[]): Conversation | undefined =>
    lines.length > 0 ? findEnding(db, lines.slice(-LINES_KEPT)) : undefined;
  return (
    find(history) ??
    (kept === history ? undefined : find(kept)) ??
    begin(db, kept.slice(-LINES_KEPT), question)
  );
}

export function latestOfClients(db: Database, limit: number): Conversation[] {
  return listConversations(db, API_CHANNEL, undefined, limit).filter(isClients);
}

export function latestLines(db: Database, conversation: number, limit: number): StoredLine[] {
  return messagesBefore(db, OWNER_VIEW, { conversation, before: Number.MAX_SAFE_INTEGER, limit }).lines;
}

/** A client has less of an answer than is stored if it stopped reading, and more if it was given choices. */
function endsIn(stored: readonly StoredLine[], history: readonly ChatLine[]): boolean {
  const [ours, theirs] = [toExchanges(stored), toExchanges(history)];
  return theirs.every(({ asked, answered }, position) => {
    const own = ours.at(position - theirs.length);
    if (!own || own.asked !== (asked ?? own.asked)) return false;
    return own.answered.includes(answered) || (own.answered !== "" && answered.startsWith(own.answered));
  });
}

function findEnding(db: Database, lines: readonly ChatLine[]): Conversation | undefined {
  // Each of the client's messages can match three stored ones: a notice, the message that resumed a turn, and its
  // reply.
  const endsThus = ({ key }: Conversation, tail: readonly ChatLine[]): boolean =>
    endsIn(latestLines(db, key, tail.length * 3), tail);
  return latestOfClients(db, CONVERSATIONS_SEARCHED).find(
    (each) => endsThus(each, lines.slice(-2)) && endsThus(each, lines),
  );
}

/** The history is not indexed, since most of it is stored already. Nothing says what its answers had read. */
function begin(db: Database, lines: readonly ChatLine[], question: string): Conversation {
  const conversation = openConversation(db, apiAddress(shortId(PREFIX)), lines[0]?.text ?? question);
  storeImported(
    db,
    conversation.key,
    lines.map((line, position) => ({
      ...line,
      id: `${conversation.name}-${position}`,
      speaker: null,
      at: Date.now(),
      untrusted: line.role === "assistant",
    })),
  );
  return conversation;
}

/** Clients trim and join what they are sent, so white space does not count. Nor do the marks that defuse images. */
function toExchanges(lines: readonly Pick<StoredLine, "role" | "text">[]): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const { role, text } of lines) {
    const words = text.replace(/\s+/g, "").replaceAll(BLOCKED, "");
    const current = exchanges.at(-1);
    if (role === "user" || role === "command") exchanges.push({ asked: words, answered: "" });
    else if (role === "trigger") continue;
    else if (current) current.answered += words;
    else exchanges.push({ asked: undefined, answered: words });
  }
  return exchanges;
}
