// Which conversations and messages a turn may read.

import {
  API_CHANNEL,
  type Conversation,
  listConversations,
  readConversation,
  roomScope,
  type TurnContext,
  toTitle,
} from "../../actor/index.ts";
import {
  canRead,
  foldText,
  isRecallable,
  isStopWord,
  type Message,
  messagesFrom,
} from "../../cortex/index.ts";

export type ChatReader = Pick<TurnContext, "actor" | "view" | "run">;

/** A conversation as one reader sees it. */
export interface Heading {
  conversation: Conversation;
  title: string;
  first: Message;
  last: Message;
  /** The title was cut from text from outside. */
  untrusted: boolean;
}

/** Of each channel, the most recently active. */
const MAX_CONVERSATIONS = 5000;
/** How many messages in a row may be out of view or forgotten before the search for one gives up. */
const MAX_SKIPPED = 200;
/** Words of a request such as "our Lisbon chat" that no title needs to have. */
const FILLER = new Set(["chat", "conversation", "thread"]);
export const END = Number.MAX_SAFE_INTEGER;

/** The turn's own question is left out, or a new conversation would match every name that it asks for. */
export function isReadable({ view, run }: ChatReader, message: Message): boolean {
  const isOwn = message.conversation === run.conversation && message.seq >= run.question;
  return !isOwn && isRecallable(message) && canRead(view, message.scope);
}

/** The readable messages after or before a position, nearest first. */
export function* readableFrom(
  reader: ChatReader,
  conversation: number,
  side: "after" | "before",
  position: number,
): Generator<Message> {
  let skipped = 0;
  for (const message of messagesFrom(reader.actor.db, conversation, side, position)) {
    if (isReadable(reader, message)) {
      skipped = 0;
      yield message;
    } else if (++skipped === MAX_SKIPPED) return;
  }
}

/** The channels that people write in. The others hold the work of tasks, plans and sub-agents. */
function chatChannels({ actor }: ChatReader): string[] {
  return actor.channels.map(({ name }) => name);
}

export function isChat(reader: ChatReader, key: number): boolean {
  return chatChannels(reader).includes(readConversation(reader.actor.db, key).channel);
}

/** The chats that may hold something readable, the most recently active first. */
export function listChats(reader: ChatReader): Conversation[] {
  const { actor, view } = reader;
  return chatChannels(reader)
    .flatMap((channel) => listConversations(actor.db, channel, undefined, MAX_CONVERSATIONS))
    .filter((conversation) => canRead(view, "owner") || canRead(view, roomScope(conversation)))
    .sort((a, b) => b.activeAt - a.activeAt || b.key - a.key);
}

/** Undefined if nothing in the conversation is readable. */
export function readHeading(
  reader: ChatReader,
  conversation: Conversation,
  known?: Message,
): Heading | undefined {
  const { actor, view } = reader;
  const [last = known] = readableFrom(reader, conversation.key, "before", END);
  const [first = last] = readableFrom(reader, conversation.key, "after", 0);
  if (!first || !last) return undefined;
  // The stored title is cut from the opening words, which may be from a time when the room was private.
  const [opening = first] = messagesFrom(actor.db, conversation.key, "after", 0);
  const stored = canRead(view, "owner") && canRead(view, opening.scope);
  const title = stored ? conversation.title : toTitle(first.text);
  return { conversation, title, first, last, untrusted: (stored ? opening : first).untrusted };
}

export function channelLabel({ channel }: Conversation): string {
  return channel === API_CHANNEL ? "web" : channel;
}

/** The chats with exactly this title or name, or else those whose title, name and channel hold its words. */
export function findChats(reader: ChatReader, name: string): Conversation[] {
  const plain = (text: string): string =>
    foldText(text)
      .replace(/[^\p{L}\p{N}\p{M}\p{So}]+/gu, " ")
      .trim();
  const wanted = plain(name);
  const words = wanted.split(" ");
  const topics = words.filter((word) => !isStopWord(word) && !FILLER.has(word));
  const isOwner = canRead(reader.view, "owner");
  const chats = listChats(reader).map((conversation) => {
    const title = isOwner ? conversation.title : (readHeading(reader, conversation)?.title ?? "");
    const names = [title, conversation.channel === API_CHANNEL ? conversation.name : ""].map(plain);
    return { conversation, names, text: [...names, channelLabel(conversation)].join(" ") };
  });
  type Chat = (typeof chats)[number];
  const tests = [
    ({ conversation, names }: Chat) =>
      conversation.name === name || (wanted !== "" && names.includes(wanted)),
    ({ text }: Chat) => wanted !== "" && words.every((word) => text.includes(word)),
    ({ text }: Chat) => topics.length > 0 && topics.every((word) => text.includes(word)),
  ];
  for (const test of tests) {
    const found = chats.filter(test).map(({ conversation }) => conversation);
    const readable = found.filter(({ key }) => !readableFrom(reader, key, "before", END).next().done);
    if (readable.length > 0) return readable;
  }
  return [];
}
