import { type Api, InputFile, InputMediaBuilder } from "grammy";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { RetryLater } from "../../platform/scheduler/agenda.ts";
import { type FilePart, type Outlet, type Part, Undeliverable } from "../../actor/interfaces/channel.ts";
import type { Conversation } from "../../actor/conversations/conversations.ts";
import { hash } from "../../platform/hash.ts";
import { botOf, ignoreRejection, Rejected } from "./bot.ts";
import { keyboardOf } from "./buttons.ts";
import { chatOf, followGroup } from "./chats.ts";
import { isInDoubt, SENT_AGAIN, withDoubt } from "./doubt.ts";
import { type Formatted, format, plain } from "./format.ts";
import { paced } from "./pace.ts";
import { handleOf, isGroup, messageIn, type Series, topicOf } from "./place.ts";

/** A conversation's chat as it is now. */
interface Line extends Series {
  actor: Actor;
  topic: number | undefined;
}

/** Telegram would turn a GIF into a still picture. */
const PHOTO_TYPES = ["image/jpeg", "image/png"];
/** Telegram fetches a link to preview it, which would hand whatever the model put in its address to that site. */
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

/** By conversation, what was last sent, which the outbox may follow with an edit to the very same. */
const justSent = new WeakMap<Actor, Map<number, string>>();

export async function send(outlet: Outlet, part: Part): Promise<string> {
  const line = lineOf(outlet);
  const { actor, chat } = line;
  const draft = part.kind === "draft";
  // Only the finished text is worth showing twice.
  if (draft && isInDoubt(actor, part.id)) throw new RetryLater(0);
  const options = { ...placing(line, part), ...dressing(part), disable_notification: part.kind === "note" };
  const { message_id } = await paced(actor, chat, { draft }, () =>
    withDoubt(actor, part.id, (again) =>
      formatted(part.text, ({ text, entities }) =>
        call(line, (api) =>
          api.sendMessage(chat, again ? `${text}\n\n${SENT_AGAIN}` : text, { ...options, entities }),
        ),
      ),
    ),
  );
  const handle = handleOf(line, message_id);
  justSent.getOrInsertComputed(actor, () => new Map()).set(outlet.conversation.key, lookOf(handle, part));
  return handle;
}

export async function edit(outlet: Outlet, handle: string, part: Part): Promise<string | undefined> {
  const line = lineOf(outlet);
  const { actor, chat } = line;
  const isSame = justSent.get(actor)?.get(outlet.conversation.key) === lookOf(handle, part);
  justSent.get(actor)?.delete(outlet.conversation.key);
  if (isSame) return undefined;
  const message = messageIn(line, handle);
  if (!message) return send(outlet, part);
  try {
    await paced(actor, chat, { draft: part.kind === "draft" }, () =>
      formatted(part.text, ({ text, entities }) =>
        call(line, (api) => api.editMessageText(chat, message, text, { ...dressing(part), entities })),
      ),
    );
    return undefined;
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    // Someone has deleted it. A draft is not worth bringing back.
    return /not modified/i.test(error.message) || part.kind === "draft" ? undefined : send(outlet, part);
  }
}

export async function retract(outlet: Outlet, handle: string): Promise<void> {
  const line = lineOf(outlet);
  const message = messageIn(line, handle);
  if (message) await call(line, (api) => api.deleteMessage(line.chat, message));
}

/** A picture of odd proportions, or speech to someone who takes no voice messages, goes as a document. */
export async function sendFile(outlet: Outlet, file: FilePart): Promise<string> {
  const line = lineOf(outlet);
  const { actor, chat } = line;
  const { message_id } = await paced(actor, chat, {}, () =>
    withDoubt(actor, file.id, async (again) => {
      const options = { ...placing(line, file), caption: again ? SENT_AGAIN : undefined };
      const asItself = async (api: Api): Promise<{ message_id: number } | undefined> => {
        if (file.speech)
          return api.sendVoice(chat, inputOf(file), { ...options, duration: Math.ceil(file.speech.seconds) });
        return isPhoto(file) ? api.sendPhoto(chat, inputOf(file), options) : undefined;
      };
      const sent = await call(line, asItself).catch(ignoreRejection);
      return sent ?? call(line, (api) => api.sendDocument(chat, inputOf(file), options));
    }),
  );
  return handleOf(line, message_id);
}

/** An album holds photos or documents, and never both. */
export async function sendAlbum(outlet: Outlet, files: FilePart[]): Promise<string[]> {
  const line = lineOf(outlet);
  const { actor, chat } = line;
  const [first] = files as [FilePart];
  const sent = await paced(actor, chat, { messages: files.length }, () =>
    withDoubt(actor, first.id, (again) => {
      const captionOf = (file: FilePart): object => (again && file === first ? { caption: SENT_AGAIN } : {});
      const media = files.every(isPhoto)
        ? files.map((file) => InputMediaBuilder.photo(inputOf(file), captionOf(file)))
        : files.map((file) => InputMediaBuilder.document(inputOf(file), captionOf(file)));
      return call(line, (api) => api.sendMediaGroup(chat, media, placing(line, first)));
    }),
  );
  return sent.map(({ message_id }) => handleOf(line, message_id));
}

/** It ends by itself, with the next message or after five seconds. */
export async function typing(actor: Actor, conversation: Conversation, ms: number): Promise<void> {
  if (ms === 0) return;
  const line = lineOf({ actor, conversation });
  await call(line, (api) => api.sendChatAction(line.chat, "typing", { message_thread_id: line.topic })).catch(
    ignoreRejection,
  );
}

function lineOf({ actor, conversation }: Pick<Outlet, "actor" | "conversation">): Line {
  const chat = chatOf(actor, conversation.room);
  if (chat === undefined) throw new Undeliverable("The chat is no longer this account's.");
  return { actor, bot: botOf(actor.env).id, chat, topic: topicOf(conversation) };
}

/** A send can be the first to learn that its group has a new id. */
async function call<Result>({ actor, chat }: Line, request: (api: Api) => Promise<Result>): Promise<Result> {
  try {
    return await botOf(actor.env).call(request);
  } catch (error) {
    if (!(error instanceof Rejected) || !error.migratedTo) throw error;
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
    if (error instanceof Rejected && /entit|url/i.test(error.message)) return show(plain(markdown));
    throw error;
  }
}

/** In a group, an answer points at its question. */
function placing(line: Line, { question }: Pick<Part, "question">): object {
  const message_id = isGroup(line.chat) && messageIn(line, question);
  return {
    message_thread_id: line.topic,
    ...(message_id && { reply_parameters: { message_id, allow_sending_without_reply: true } }),
  };
}

function dressing({ choices }: Part): object {
  return { ...NO_PREVIEW, reply_markup: keyboardOf(choices) };
}

function lookOf(handle: string, { text, choices }: Part): string {
  return hash("look", handle, text, JSON.stringify(choices));
}

function isPhoto({ type }: FilePart): boolean {
  return PHOTO_TYPES.includes(type);
}

/** The name goes into a header of the upload. */
function inputOf({ bytes, name }: FilePart): InputFile {
  return new InputFile(bytes, name.replace(/[\p{C}";\\]/gu, "_"));
}
