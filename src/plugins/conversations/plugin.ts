import { z } from "zod";
import {
  type Conversation,
  getTimeZone,
  type Plugin,
  readConversation,
  resultLimit,
  tool,
} from "../../actor/index.ts";
import {
  datesIn,
  findImported,
  findMessage,
  foldText,
  type Message,
  messagesWithin,
  readMessage,
} from "../../cortex/index.ts";
import {
  conversationPage,
  fillPage,
  formatPageLink,
  listPage,
  messagePage,
  type Page,
  type PageArguments,
  TOOL_NAME,
} from "./pages.ts";
import { type ChatReader, END, findChats, isChat, isReadable, listChats } from "./reader.ts";

/** A page stays in the conversation's later requests, so only a message that is asked for by id may take more. */
const PAGE_TOKENS = 4000;
const POSITION = /^\W*(?:said[_ ]?)?(\d{1,15})\W*$/i;

/** Models send a number for an id, and null or "" for what they leave out. */
const Argument = z.preprocess(
  (value) =>
    typeof value === "number"
      ? String(value)
      : (typeof value === "string" ? value.trim() : value) || undefined,
  z.string().optional(),
);

/** An argument under another name would be dropped, and the model would get a list that it did not ask for. */
const ALIASES = new Map(
  Object.entries({
    title: "name",
    conversation: "name",
    message: "id",
    message_id: "id",
    date: "day",
    offset: "cursor",
  }),
);

export const conversationRead = tool({
  name: TOOL_NAME,
  description:
    "Read past conversations in full: by name or title, by message id (said_12), or by day (YYYY-MM-DD). With none of these, list them.",
  parameters: z.preprocess(
    renameAliases,
    z.object({ name: Argument, id: Argument, day: Argument, cursor: Argument }),
  ),
  effect: "read",
  surface: "search",
  shared: true,
  run(context, call) {
    const { name, id, day, cursor } = call;
    const limit = resultLimit(context);
    const tokens = Math.min(PAGE_TOKENS, limit);
    const chats = name === undefined ? undefined : findChats(context, name);
    // A list shows each conversation's first message, whose id a model may pass as the name.
    const named = id ?? (chats?.length === 0 && name && /said_\d/i.test(name) ? name : undefined);
    if (named !== undefined) return openMessage(context, named, chats, { cursor, tokens, limit });
    if (chats?.length === 0)
      throw new Error(
        `no conversation is called "${name}". Leave out the name to list them, or search what was said with memory_recall.`,
      );
    if (day !== undefined) return openDay(context, day, chats, call, tokens);
    const [only] = chats?.length === 1 ? chats : [];
    if (only && cursor !== undefined)
      throw new Error("cursor: copy the whole call from the end of the last page, which has an id too.");
    if (only) return conversationPage(context, only.key, { side: "before", position: END, tokens });
    return listPage(context, chats ?? listChats(context), { from: numberIn(cursor), tokens, call });
  },
});

export const conversations: Plugin = {
  name: "conversations",
  priority: 4,
  tools: [conversationRead],
};

function renameAliases(input: unknown): unknown {
  return Object.fromEntries(
    Object.entries(input ?? {}).map(([key, value]) => [ALIASES.get(key) ?? key, value]),
  );
}

function openMessage(
  reader: ChatReader,
  id: string,
  chats: Conversation[] | undefined,
  { cursor, tokens, limit }: { cursor: string | undefined; tokens: number; limit: number },
): Page {
  const found = findMessages(reader, id, chats);
  const [message] = found;
  if (!message) {
    const hint = id.startsWith("m_") ? "Read a memory with memory_read." : "An id looks like said_12.";
    throw new Error(`there is no message "${id}" that can be read here. ${hint}`);
  }
  if (found.length > 1) {
    const holders = found.map(({ conversation }) => readConversation(reader.actor.db, conversation));
    const list = listPage(reader, holders, { from: numberIn(cursor), tokens, call: { id } });
    return { ...list, text: `Several messages have the id "${id}". Give a name too.\n${list.text}` };
  }
  if ((cursor === "after" || cursor === "before") && isChat(reader, message.conversation))
    return conversationPage(reader, message.conversation, { side: cursor, position: message.seq, tokens });
  const offset = numberIn(cursor);
  if (offset >= message.text.length)
    throw new Error(`cursor: the message has only ${message.text.length} characters.`);
  return messagePage(reader, message, offset, limit);
}

/** By its position, as prompts cite it, or by the id that it was imported with. A name settles which "12" is meant. */
function findMessages(reader: ChatReader, id: string, chats: Conversation[] | undefined): Message[] {
  const { db } = reader.actor;
  const readable = (some: (Message | undefined)[]): Message[] =>
    some.flatMap((message) => (message && isReadable(reader, message) ? [message] : []));
  const importedIn = (some: Conversation[]): Message[] =>
    readable(some.map(({ key }) => findImported(db, key, id)));
  const inNamed = importedIn(chats ?? []);
  if (inNamed.length > 0) return inNamed;
  const [, position] = POSITION.exec(id) ?? [];
  const cited = readable([position ? findMessage(db, Number(position)) : undefined]);
  return cited.length > 0 ? cited : importedIn(listChats(reader));
}

function openDay(
  reader: ChatReader,
  day: string,
  chats: Conversation[] | undefined,
  call: PageArguments,
  tokens: number,
): Page {
  const { db } = reader.actor;
  const { periods } = datesIn(foldText(day), Date.now(), getTimeZone(db));
  if (periods.length === 0) throw new Error(`day: "${day}" is not a date. Write it as YYYY-MM-DD.`);
  const messages = messagesWithin(db, reader.view, periods, numberIn(call.cursor))
    .map((seq) => readMessage(db, seq))
    .filter(
      ({ conversation }) => chats?.some(({ key }) => key === conversation) ?? isChat(reader, conversation),
    )
    .filter((message) => isReadable(reader, message));
  const { text, untrusted, shown, more } = fillPage(reader, messages, tokens);
  if (shown.length === 0) return { text: `Nothing was said on ${day}.`, untrusted };
  const onward = formatPageLink("More", { ...call, cursor: String(shown.at(-1)?.seq) });
  return { text: more ? `${text}\n${onward}` : text, untrusted };
}

function numberIn(cursor = "0"): number {
  if (/^\d{1,12}$/.test(cursor)) return Number(cursor);
  throw new Error("cursor: copy it from the end of the last page, or leave it out.");
}
