import { type Api, InputFile, InputMediaBuilder } from "grammy";
import {
  type Actor,
  type Conversation,
  type FilePart,
  type MessagePart,
  type SendTarget,
  Undeliverable,
} from "../../actor/index.ts";
import { hash, RetryLater } from "../../platform/index.ts";
import { getBot, ignoreBotRejection, TelegramRejection } from "./bot.ts";
import { buildKeyboard } from "./buttons.ts";
import { findRoomChat, followGroup } from "./chats.ts";
import { isUnconfirmed, SENT_AGAIN, trackUnconfirmed } from "./doubt.ts";
import { type Formatted, format, unformatted } from "./format.ts";
import { paced } from "./pace.ts";
import { getTopic, isGroup, messageIn, type Series, toExternalId } from "./place.ts";

/** A conversation's chat as it is now. */
interface ChatTarget extends Series {
  actor: Actor;
  topic: number | undefined;
}

/** Telegram would turn a GIF into a still picture. */
const PHOTO_TYPES = ["image/jpeg", "image/png"];
/** Telegram fetches a link to preview it, which would hand whatever the model put in its address to that site. */
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

/** By conversation, what was last sent, which the outbox may follow with an edit to the very same. */
const justSent = new WeakMap<Actor, Map<number, string>>();

export async function send(outlet: SendTarget, part: MessagePart): Promise<string> {
  const line = findChatTarget(outlet);
  const { actor, chat } = line;
  const draft = part.kind === "draft";
  // Only the finished text is worth showing twice.
  if (draft && isUnconfirmed(actor, part.id)) throw new RetryLater(0);
  const options = {
    ...replyOptions(line, part),
    ...displayOptions(part),
    disable_notification: part.kind === "note",
  };
  const { message_id } = await paced(actor, chat, { draft }, () =>
    trackUnconfirmed(actor, part.id, (again) =>
      formatted(part.text, ({ text, entities }) =>
        call(line, (api) =>
          api.sendMessage(chat, again ? `${text}\n\n${SENT_AGAIN}` : text, { ...options, entities }),
        ),
      ),
    ),
  );
  const handle = toExternalId(line, message_id);
  justSent
    .getOrInsertComputed(actor, () => new Map())
    .set(outlet.conversation.key, hashAppearance(handle, part));
  return handle;
}

export async function edit(
  outlet: SendTarget,
  handle: string,
  part: MessagePart,
): Promise<string | undefined> {
  const line = findChatTarget(outlet);
  const { actor, chat } = line;
  const isSame = justSent.get(actor)?.get(outlet.conversation.key) === hashAppearance(handle, part);
  justSent.get(actor)?.delete(outlet.conversation.key);
  if (isSame) return undefined;
  const message = messageIn(line, handle);
  if (!message) return send(outlet, part);
  try {
    await paced(actor, chat, { draft: part.kind === "draft" }, () =>
      formatted(part.text, ({ text, entities }) =>
        call(line, (api) => api.editMessageText(chat, message, text, { ...displayOptions(part), entities })),
      ),
    );
    return undefined;
  } catch (error) {
    if (!(error instanceof TelegramRejection)) throw error;
    // Someone has deleted it. A draft is not worth bringing back.
    return /not modified/i.test(error.message) || part.kind === "draft" ? undefined : send(outlet, part);
  }
}

export async function retract(outlet: SendTarget, handle: string): Promise<void> {
  const line = findChatTarget(outlet);
  const message = messageIn(line, handle);
  if (message) await call(line, (api) => api.deleteMessage(line.chat, message));
}

/** A picture of odd proportions, or speech to someone who takes no voice messages, goes as a document. */
export async function sendFile(outlet: SendTarget, file: FilePart): Promise<string> {
  const line = findChatTarget(outlet);
  const { actor, chat } = line;
  const { message_id } = await paced(actor, chat, {}, () =>
    trackUnconfirmed(actor, file.id, async (again) => {
      const options = { ...replyOptions(line, file), caption: again ? SENT_AGAIN : undefined };
      const asItself = async (api: Api): Promise<{ message_id: number } | undefined> => {
        if (file.speech)
          return api.sendVoice(chat, toInputFile(file), {
            ...options,
            duration: Math.ceil(file.speech.seconds),
          });
        return isPhoto(file) ? api.sendPhoto(chat, toInputFile(file), options) : undefined;
      };
      const sent = await call(line, asItself).catch(ignoreBotRejection);
      return sent ?? call(line, (api) => api.sendDocument(chat, toInputFile(file), options));
    }),
  );
  return toExternalId(line, message_id);
}

/** An album holds photos or documents, and never both. */
export async function sendAlbum(outlet: SendTarget, files: FilePart[]): Promise<string[]> {
  const line = findChatTarget(outlet);
  const { actor, chat } = line;
  const [first] = files as [FilePart];
  const sent = await paced(actor, chat, { messages: files.length }, () =>
    trackUnconfirmed(actor, first.id, (again) => {
      const captionOf = (file: FilePart): object => (again && file === first ? { caption: SENT_AGAIN } : {});
      const media = files.every(isPhoto)
        ? files.map((file) => InputMediaBuilder.photo(toInputFile(file), captionOf(file)))
        : files.map((file) => InputMediaBuilder.document(toInputFile(file), captionOf(file)));
      return call(line, (api) => api.sendMediaGroup(chat, media, replyOptions(line, first)));
    }),
  );
  return sent.map(({ message_id }) => toExternalId(line, message_id));
}

/** It ends by itself, with the next message or after five seconds. */
export async function typing(actor: Actor, conversation: Conversation, ms: number): Promise<void> {
  if (ms === 0) return;
  const line = findChatTarget({ actor, conversation });
  await call(line, (api) => api.sendChatAction(line.chat, "typing", { message_thread_id: line.topic })).catch(
    ignoreBotRejection,
  );
}

function findChatTarget({ actor, conversation }: Pick<SendTarget, "actor" | "conversation">): ChatTarget {
  const chat = findRoomChat(actor, conversation.room);
  if (chat === undefined) throw new Undeliverable("The chat is no longer this account's.");
  return { actor, bot: getBot(actor.env).id, chat, topic: getTopic(conversation) };
}

/** A send can be the first to learn that its group has a new id. */
async function call<Result>(
  { actor, chat }: ChatTarget,
  request: (api: Api) => Promise<Result>,
): Promise<Result> {
  try {
    return await getBot(actor.env).call(request);
  } catch (error) {
    if (!(error instanceof TelegramRejection) || !error.migratedTo) throw error;
    await followGroup(actor, chat, error.migratedTo);
    throw new RetryLater(0);
  }
}

/** Telegram has rules for entities that it does not publish, such as which addresses it takes for a link. */
async function formatted<Result>(
  markdown: string,
  show: (text: Formatted) => Promise<Result>,
): Promise<Result> {
  try {
    return await show(format(markdown, SENT_AGAIN.length + 2));
  } catch (error) {
    if (error instanceof TelegramRejection && /entit|url/i.test(error.message))
      return show(unformatted(markdown));
    throw error;
  }
}

/** In a group, an answer points at its question. */
function replyOptions(line: ChatTarget, { question }: Pick<MessagePart, "question">): object {
  const message_id = isGroup(line.chat) && messageIn(line, question);
  return {
    message_thread_id: line.topic,
    ...(message_id && { reply_parameters: { message_id, allow_sending_without_reply: true } }),
  };
}

function displayOptions({ choices }: MessagePart): object {
  return { ...NO_PREVIEW, reply_markup: buildKeyboard(choices) };
}

function hashAppearance(handle: string, { text, choices }: MessagePart): string {
  return hash("look", handle, text, JSON.stringify(choices));
}

function isPhoto({ type }: FilePart): boolean {
  return PHOTO_TYPES.includes(type);
}

/** The name goes into a header of the upload. */
function toInputFile({ bytes, name }: FilePart): InputFile {
  return new InputFile(bytes, name.replace(/[\p{C}";\\]/gu, "_"));
}
