// The outbox's way to a client: each send is paced, counted until it is confirmed, and follows a chat that has moved.
import {
  type Actor,
  type FilePart,
  type MessagePart,
  type SendTarget,
  splitMarkdown,
  type Transport,
  Undeliverable,
} from "../../actor/index.ts";
import { hash, RetryLater } from "../../platform/index.ts";
import { getThread } from "./address.ts";
import { toButton } from "./buttons.ts";
import {
  type ChannelClient,
  type Chat,
  ChatMoved,
  ignoreUndeliverable,
  type OutgoingText,
} from "./client.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";
import { moveGroup, requireRoomChat } from "./groups.ts";
import { paced } from "./pace.ts";
import { countUnconfirmed, trackUnconfirmed } from "./unconfirmed.ts";

/** A conversation's chat as it is now, with the client that reaches it. */
interface OpenChat {
  channel: ChannelDefinition;
  actor: Actor;
  client: ChannelClient;
  chat: Chat;
  conversation: number;
}

/** By conversation, a hash of what was last sent. The outbox may follow it with an edit that changes nothing. */
const lastSent = new WeakMap<Actor, Map<number, string>>();

export function createTransport(channel: ChannelDefinition): Transport {
  const open = async ({ actor, conversation }: Omit<SendTarget, "audience">): Promise<OpenChat> => {
    const client = await openClient(channel, actor.env);
    const chat = { id: requireRoomChat(channel, actor, conversation.room), thread: getThread(conversation) };
    return { channel, actor, client, chat, conversation: conversation.key };
  };
  return {
    split: (text) => splitMarkdown(text, channel.limits.partLength),
    send: async (target, part) => sendText(await open(target), part),
    edit: async (target, id, part) => editText(await open(target), id, part),
    sendFile: async (target, file) => sendFile(await open(target), file),
    sendAlbum: async (target, files) => sendAlbum(await open(target), files),
    async retract(target, id) {
      const to = await open(target);
      await followMove(to, to.client.retract(to.chat, id));
    },
    async typing(actor, conversation, ms) {
      // It ends by itself, with the next message or after `typingMs`.
      if (ms === 0) return;
      const to = await open({ actor, conversation });
      await followMove(to, to.client.showTyping?.(to.chat)).catch(ignoreUndeliverable);
    },
    typingMs: channel.limits.typingMs,
  };
}

async function sendText(to: OpenChat, part: MessagePart): Promise<string> {
  const draft = part.kind === "draft";
  // Only the finished text is worth showing twice.
  if (draft && countUnconfirmed(to.channel, to.actor, part.id) > 0) throw new RetryLater(0);
  const id = await sendTracked(to, { id: part.id, draft }, (again) =>
    to.client.send(to.chat, { ...toOutgoingText(to, part), again }),
  );
  lastSent.getOrInsertComputed(to.actor, () => new Map()).set(to.conversation, hashAppearance(id, part));
  return id;
}

async function editText(to: OpenChat, id: string, part: MessagePart): Promise<string | undefined> {
  const { channel, actor, client, chat, conversation } = to;
  const isSame = lastSent.get(actor)?.get(conversation) === hashAppearance(id, part);
  lastSent.get(actor)?.delete(conversation);
  if (isSame) return undefined;
  if (client.canEdit?.(chat, id) === false) return sendText(to, part);
  const draft = part.kind === "draft";
  try {
    await paced(channel, actor, { chat: chat.id, draft }, () =>
      followMove(to, client.edit(chat, id, toOutgoingText(to, part))),
    );
    return undefined;
  } catch (error) {
    ignoreUndeliverable(error);
    // Someone has deleted the message. A draft is not worth bringing back.
    return draft ? undefined : sendText(to, part);
  }
}

function sendFile(to: OpenChat, file: FilePart): Promise<string> {
  return sendTracked(to, { id: file.id }, (again) =>
    to.client.sendFile(to.chat, { ...file, replyTo: getReplyTo(to, file.question), again }),
  );
}

function sendAlbum(to: OpenChat, [first, ...rest]: FilePart[]): Promise<string[]> {
  const send = to.client.sendAlbum?.bind(to.client);
  // The outbox then sends the files one by one.
  if (!first || !send) throw new Undeliverable(`${to.channel.label} has no albums.`);
  return sendTracked(to, { id: first.id, count: rest.length + 1 }, (again) =>
    send(to.chat, [{ ...first, replyTo: getReplyTo(to, first.question), again }, ...rest]),
  );
}

function sendTracked<Result>(
  to: OpenChat,
  { id, ...options }: { id: string; draft?: boolean; count?: number },
  send: (again: boolean) => Promise<Result>,
): Promise<Result> {
  const { channel, actor, chat } = to;
  return paced(channel, actor, { ...options, chat: chat.id }, () =>
    trackUnconfirmed(channel, actor, id, (again) => followMove(to, send(again))),
  );
}

/** A call can be the first to learn that its group has a new id. */
async function followMove<Result>(to: OpenChat, call: Promise<Result> | Result): Promise<Result> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof ChatMoved)) throw error;
    await moveGroup(to.channel, to.actor, to.chat.id, error.to);
    throw new RetryLater(0);
  }
}

function toOutgoingText(to: OpenChat, part: MessagePart): OutgoingText {
  const { id, text, choices, kind } = part;
  const replyTo = getReplyTo(to, part.question);
  return { id, text, buttons: choices.map(toButton), silent: kind === "note", replyTo };
}

/** Only in a group does an answer point at its question. */
function getReplyTo({ channel, chat }: OpenChat, question: string | null): string | undefined {
  return (channel.isGroup(chat.id) && question) || undefined;
}

function hashAppearance(id: string, { text, choices }: MessagePart): string {
  return hash("look", id, text, JSON.stringify(choices));
}
