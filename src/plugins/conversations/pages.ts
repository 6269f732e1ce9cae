// Lays out lists and messages for the model, a page at a time. Each message and title is cited as `(said_N)`, which
// is how forgetting finds the results that showed it.
import { type Conversation, getTimeZone, localTime, readConversation } from "../../actor/index.ts";
import { clipToTokens, DAY, estimateTokens, type Message, quoteLine } from "../../cortex/index.ts";
import { type ChatReader, channelLabel, type Heading, isChat, readableFrom, readHeading } from "./reader.ts";

export const TOOL_NAME = "conversation_read";

export interface Page {
  text: string;
  untrusted: boolean;
}

/** The arguments of a call that gives another page. */
export type PageArguments = Partial<Record<"name" | "id" | "day" | "cursor", string | undefined>>;

/** Kept free on each page for the lines that lead to other pages. */
const LINK_TOKENS = 100;
/** However small the window, reading on gets further. */
const MIN_PIECE_TOKENS = 20;
const MAX_LISTED = 30;
const NEIGHBOURS = 2;
const NEIGHBOUR_TOKENS = 150;
/** Recall often cites a request when it is the answer that is wanted. */
const ANSWER_TOKENS = 1000;

export function listPage(
  reader: ChatReader,
  conversations: readonly Conversation[],
  { from, tokens, call }: { from: number; tokens: number; call: PageArguments },
): Page {
  const lines: string[] = [];
  let [room, untrusted] = [tokens - LINK_TOKENS, false];
  for (const [offset, conversation] of conversations.slice(from).entries()) {
    const heading = readHeading(reader, conversation);
    if (!heading) continue;
    const line = `- ${headingLine(reader, heading)}, last on ${formatMessageTime(reader, heading.last)}`;
    room -= estimateTokens(line) + 1;
    if (lines.length === MAX_LISTED || (room < 0 && lines.length > 0)) {
      lines.push(formatPageLink("More", { ...call, cursor: String(from + offset) }));
      break;
    }
    lines.push(line);
    untrusted ||= heading.untrusted;
  }
  const intro = "Conversations, the latest first. Open one by its title as name, or by its id:";
  return { text: lines.length > 0 ? [intro, ...lines].join("\n") : "There are no conversations.", untrusted };
}

/** As many of some messages as fit, and whether that was all. They come nearest first, and are shown in order. */
export function fillPage(
  reader: ChatReader,
  messages: Iterable<Message>,
  tokens: number,
): Page & { shown: Message[]; more: boolean } {
  const headings = new Map<number, Page>();
  const taken = new Map<Message, string>();
  let [room, more] = [tokens - LINK_TOKENS, false];
  for (const message of messages) {
    const heading = headings.get(message.conversation) ?? sectionHeading(reader, message);
    if (!headings.has(message.conversation)) room -= estimateTokens(heading.text) + 1;
    // Only a message that would not fit a page of its own is cut.
    const entry = entryFor(reader, message, taken.size === 0 ? room : tokens);
    room -= estimateTokens(entry) + 1;
    more = room < 0 && taken.size > 0;
    if (more) break;
    headings.set(message.conversation, heading);
    taken.set(message, entry);
  }
  const shown = [...taken.keys()].sort((a, b) => a.seq - b.seq);
  const sections = [...Map.groupBy(shown, ({ conversation }) => conversation)].map(([key, some]) =>
    [headings.get(key)?.text, ...some.map((message) => taken.get(message))].join("\n"),
  );
  const untrusted = shown.some(isTainted) || headings.values().some((heading) => heading.untrusted);
  return { text: sections.join("\n\n"), untrusted, shown, more };
}

/** A stretch of one conversation, with the way to what lies before and after it. */
export function conversationPage(
  reader: ChatReader,
  conversation: number,
  { side, position, tokens }: { side: "after" | "before"; position: number; tokens: number },
): Page {
  const page = fillPage(reader, readableFrom(reader, conversation, side, position), tokens);
  if (page.shown.length === 0) return { text: "There are no more messages.", untrusted: false };
  // The page on the other side is the one that led here.
  return { ...page, text: [page.text, ...linkBeyond(reader, page.shown, side)].join("\n") };
}

/** One message, whole if it fits, and in the room that is left the start of those around it. */
export function messagePage(reader: ChatReader, message: Message, offset: number, tokens: number): Page {
  const heading = sectionHeading(reader, message);
  let room = tokens - LINK_TOKENS - estimateTokens(heading.text);
  const entry = entryFor(reader, message, room, offset);
  room -= estimateTokens(entry);
  const withContext = offset === 0 && isChat(reader, message.conversation);
  const neighbours = (side: "after" | "before"): [Message, string][] => {
    const found: [Message, string][] = [];
    if (!withContext) return found;
    for (const other of readableFrom(reader, message.conversation, side, message.seq).take(NEIGHBOURS)) {
      const isAnswer = side === "after" && found.length === 0 && message.role === "user";
      const text = entryFor(reader, other, isAnswer ? Math.min(ANSWER_TOKENS, room - 1) : NEIGHBOUR_TOKENS);
      if (estimateTokens(text) >= room) break;
      room -= estimateTokens(text) + 1;
      found.push([other, text]);
    }
    return found;
  };
  const entries = new Map([...neighbours("before").reverse(), [message, entry], ...neighbours("after")]);
  const shown = [...entries.keys()];
  const links = withContext
    ? [...linkBeyond(reader, shown, "before"), ...linkBeyond(reader, shown, "after")]
    : [];
  return {
    text: [heading.text, ...entries.values(), ...links].join("\n"),
    untrusted: heading.untrusted || shown.some(isTainted),
  };
}

export function formatPageLink(label: string, call: PageArguments): string {
  return `[${label}: ${TOOL_NAME} ${JSON.stringify(call)}]`;
}

function linkBeyond(reader: ChatReader, shown: readonly Message[], side: "after" | "before"): string[] {
  const edge = shown.at(side === "after" ? -1 : 0);
  if (!edge || readableFrom(reader, edge.conversation, side, edge.seq).next().done) return [];
  return [formatPageLink(side === "after" ? "Later" : "Earlier", { id: `said_${edge.seq}`, cursor: side })];
}

function sectionHeading(reader: ChatReader, message: Message): Page {
  const { conversation } = message;
  const heading =
    isChat(reader, conversation) &&
    readHeading(reader, readConversation(reader.actor.db, conversation), message);
  if (!heading) return { text: "## From background work", untrusted: false };
  return { text: `## ${headingLine(reader, heading)}`, untrusted: heading.untrusted };
}

function headingLine({ run }: ChatReader, { conversation, title, first }: Heading): string {
  const place = conversation.key === run.conversation ? "this conversation" : channelLabel(conversation);
  return `${quoteLine(title)}, ${place}, begins at (said_${first.seq})`;
}

/** A message from an offset on, cut if it does not fit in some tokens. */
function entryFor(reader: ChatReader, message: Message, tokens: number, offset = 0): string {
  const { seq, role, speaker, text, attachments } = message;
  const who = speaker?.replace(/\s+/g, " ") ?? (role === "user" ? "the user" : "you");
  const start = `(said_${seq}) ${formatMessageTime(reader, message)}, ${who}: ${offset > 0 ? "…" : ""}`;
  const files = attachments ? `\n[Attached: ${attachments.join(", ")}]` : "";
  const rest = text.slice(offset).toWellFormed();
  if (estimateTokens(start + rest + files) <= tokens) return start + rest + files;
  const onward = (end: number): string =>
    formatPageLink(`Cut at ${end} of ${text.length} characters. The rest`, {
      id: `said_${seq}`,
      cursor: String(end),
    });
  const room = Math.max(MIN_PIECE_TOKENS, tokens - estimateTokens(start + onward(text.length)) - 1);
  const piece = clipToTokens(rest, room);
  if (piece === rest) return start + rest + files;
  // A piece of white space alone is trimmed to nothing.
  const length = piece.length - 1 || rest.length - rest.trimStart().length;
  return `${start}${piece}\n${onward(offset + length)}`;
}

/** "Tue 2027-01-05 09:30" on the user's clock. Midnight in UTC stands for a date without a time. */
function formatMessageTime({ actor }: ChatReader, { at }: Message): string {
  const isDate = at % DAY === 0;
  const [weekday = "", date, clock] = localTime(at, isDate ? "UTC" : getTimeZone(actor.db)).split(" ");
  return `${weekday.slice(0, 3)} ${date}${isDate ? "" : ` ${clock}`}`;
}

/** A file's name is text from outside too. */
function isTainted({ untrusted, attachments }: Message): boolean {
  return untrusted || attachments !== null;
}
