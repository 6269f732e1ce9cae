// Reads an update. Only the fields that Dormouse uses are checked, since Telegram keeps adding others.

import { z } from "zod";
import { FORWARDED } from "../../actor/index.ts";
import type { InboundEvent, InboundEventBody, InboundMessage } from "../kit/index.ts";
import type { Bot } from "./bot.ts";
import { isGroup, type Series, toMessageId } from "./ids.ts";
import { RichMessage } from "./rich.ts";

export const UPDATE_KINDS = ["message", "edited_message", "callback_query", "my_chat_member"] as const;

const User = z.object({ id: z.int(), first_name: z.string().default(""), is_bot: z.boolean().optional() });
const Chat = z.object({ id: z.int(), type: z.string(), title: z.string().default("") });
const Media = z.object({
  file_id: z.string(),
  file_unique_id: z.string().default(""),
  file_name: z.string().optional(),
  mime_type: z.string().optional(),
  file_size: z.number().optional(),
  duration: z.number().optional(),
});
const Entities = z.array(
  z.object({ type: z.string(), offset: z.int(), length: z.int(), url: z.string().optional() }),
);

const Content = z.object({
  message_id: z.int(),
  from: User.optional(),
  text: z.string().optional(),
  entities: Entities.optional(),
  rich_message: RichMessage.optional(),
  caption: z.string().optional(),
  caption_entities: Entities.optional(),
  photo: z.array(Media).optional(),
  document: Media.optional(),
  video: Media.optional(),
  video_note: Media.optional(),
  voice: Media.optional(),
  audio: Media.optional(),
  sticker: z.object({ emoji: z.string().default("") }).optional(),
  location: z.object({ latitude: z.number(), longitude: z.number() }).optional(),
  venue: z.object({ title: z.string(), address: z.string() }).optional(),
  contact: z
    .object({ first_name: z.string(), last_name: z.string().default(""), phone_number: z.string() })
    .optional(),
  poll: z.object({ question: z.string(), options: z.array(z.object({ text: z.string() })) }).optional(),
  dice: z.unknown().optional(),
  story: z.unknown().optional(),
  checklist: z.unknown().optional(),
  game: z.unknown().optional(),
  paid_media: z.unknown().optional(),
  forum_topic_created: z.unknown().optional(),
});

const Message = Content.extend({
  chat: Chat,
  sender_chat: Chat.optional(),
  message_thread_id: z.int().optional(),
  is_topic_message: z.boolean().optional(),
  media_group_id: z.string().optional(),
  forward_origin: z.unknown().optional(),
  via_bot: z.unknown().optional(),
  reply_to_message: Content.optional(),
  quote: z.object({ text: z.string() }).optional(),
  new_chat_members: z.array(User).optional(),
  group_chat_created: z.boolean().optional(),
  left_chat_member: User.optional(),
  migrate_to_chat_id: z.int().optional(),
  migrate_from_chat_id: z.int().optional(),
});

const Update = z.object({
  update_id: z.int(),
  message: Message.optional(),
  edited_message: Message.optional(),
  callback_query: z.object({ id: z.string(), from: User, data: z.string(), message: Message }).optional(),
  my_chat_member: z
    .object({ chat: Chat, from: User, new_chat_member: z.object({ status: z.string() }) })
    .optional(),
});

type Content = z.infer<typeof Content>;
type Message = z.infer<typeof Message>;

const MAX_QUOTE_LENGTH = 500;
const COMMAND = /^(\/\w+)(?:@(\w+))?(?=\s|$)/;

/** Undefined for whatever is not Dormouse's business. */
export async function parseUpdate(json: unknown, bot: Bot): Promise<InboundEvent | undefined> {
  const update = Update.safeParse(json).data;
  const { callback_query: press, my_chat_member: change, edited_message: edited } = update ?? {};
  const message = update?.message ?? edited ?? press?.message;
  const chat = message?.chat ?? change?.chat;
  const sender = press?.from ?? change?.from ?? (message && getSender(message));
  if (!update || !chat || !sender || chat.type === "channel") return undefined;

  let body: InboundEventBody | undefined;
  if (press) {
    const messageId = toMessageId({ bot: bot.id, chat: chat.id }, press.message.message_id);
    body = { kind: "press", pressId: press.id, data: press.data, messageId };
  } else if (!message) {
    const isOut = ["left", "kicked"].includes(change?.new_chat_member.status ?? "");
    body = isOut && isGroup(chat.id) ? { kind: "removed" } : undefined;
  } else if (edited) {
    // A reaction can bring any message again as an edit, so an edited service message is ignored.
    body = await parseUserMessage(message, bot, true);
  } else {
    body = parseServiceMessage(message, bot) ?? (await parseUserMessage(message, bot, false));
  }
  if (!body) return undefined;
  // Outside a forum, a thread id only says which message a reply goes back to.
  const topic = message?.is_topic_message ? message.message_thread_id : undefined;
  return {
    ...body,
    id: String(update.update_id),
    chat: String(message?.migrate_from_chat_id ?? chat.id),
    thread: topic ? String(topic) : undefined,
    title: chat.title,
    sender: { id: String(sender.id), name: sender.first_name },
  };
}

/** An anonymous admin or a channel is nobody in particular, and so never the owner. */
function getSender({ from, sender_chat: chat }: Message): z.infer<typeof User> | undefined {
  return chat ? { id: chat.id, first_name: chat.title } : from;
}

function parseServiceMessage(message: Message, bot: Bot): InboundEventBody | undefined {
  const { migrate_to_chat_id: to, migrate_from_chat_id: from, left_chat_member: leaver } = message;
  if (to ?? from) return { kind: "moved", to: String(to ?? message.chat.id) };
  if (leaver) return leaver.id === bot.id ? { kind: "removed" } : { kind: "left", person: String(leaver.id) };
  const isAdded = message.group_chat_created || message.new_chat_members?.some(({ id }) => id === bot.id);
  return isAdded ? { kind: "added" } : undefined;
}

async function parseUserMessage(
  message: Message,
  bot: Bot,
  isEdit: boolean,
): Promise<InboundEventBody | undefined> {
  const { chat, media_group_id: album, voice, audio } = message;
  const sound = voice ?? audio;
  const words = getMessageText(message);
  // A live location is edited every few seconds.
  if (getSender(message)?.is_bot || (isEdit && !words)) return undefined;
  const written = words || describe(message);
  const series = { bot: bot.id, chat: chat.id };
  const file = getMessageFile(series, message);
  if (!written && !sound && !file) return undefined;

  const forwarded = Boolean(message.forward_origin ?? message.via_bot);
  const name = !forwarded && written.includes("@") ? await bot.username() : undefined;
  const { text, mentioned, forOther } = withoutName(written, name);
  // Every message of a topic is a reply to the one that opened it.
  const replied = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const isBots = replied?.from?.id === bot.id;
  if (isGroup(chat.id) && forOther) return undefined;
  // A quotation from another chat comes without its message.
  const quotation = message.quote?.text ?? (replied && (getMessageText(replied) || describe(replied)));
  const parsed: InboundMessage = {
    id: toMessageId(series, message.message_id),
    text: forwarded ? `${FORWARDED}\n${text}` : text.replace(/^\/start$/i, "/help"),
    // Unlike a voice message, an audio file can be of anyone.
    untrusted: forwarded || audio !== undefined,
    quoted: quotation
      ? {
          from: replied?.from?.first_name ?? "someone",
          text: quotation.slice(0, MAX_QUOTE_LENGTH).toWellFormed(),
          bots: isBots ? toMessageId(series, replied.message_id) : undefined,
        }
      : undefined,
    file: file ?? (replied && !isBots ? getMessageFile(series, replied) : undefined),
    recording: sound && { source: sound.file_id, seconds: sound.duration, bytes: sound.file_size },
    album: sound ? undefined : album,
    addressed: !isGroup(chat.id) || mentioned || isBots,
  };
  return { kind: isEdit ? "edit" : "message", message: parsed };
}

/** Clients write a command as `/help@bot`, and people open with `@bot`. */
function withoutName(
  written: string,
  name: string | undefined,
): { text: string; mentioned: boolean; forOther: boolean } {
  const [whole, command = "", target] = COMMAND.exec(written) ?? [];
  if (whole && target) {
    const mentioned = target.toLowerCase() === name?.toLowerCase();
    return { text: command + written.slice(whole.length), mentioned, forOther: !mentioned };
  }
  if (!name) return { text: written, mentioned: false, forOther: false };
  const mentioned = new RegExp(`(?<![\\w/@])@${name}\\b`, "i").test(written);
  const text = written.replace(new RegExp(`^\\s*@${name}\\b[\\s,:]*`, "i"), "");
  return { text: text || written, mentioned, forOther: false };
}

/** With the addresses of links, which Telegram keeps apart from their words. */
function getMessageText({ text, caption, entities, caption_entities, rich_message }: Content): string {
  if (rich_message) return rich_message;
  return (entities ?? caption_entities ?? []).reduceRight(
    (words, { url, offset, length }) =>
      url ? `${words.slice(0, offset + length)} (${url})${words.slice(offset + length)}` : words,
    text ?? caption ?? "",
  );
}

/** Empty for a service message. */
function describe({ sticker, location, venue, contact, poll, ...other }: Content): string {
  if (sticker) return `[Sent a sticker: ${sticker.emoji}]`;
  const place = venue ? `${venue.title}, ${venue.address}, at ` : "";
  if (location) return `[Sent a location: ${place}${location.latitude}, ${location.longitude}]`;
  if (contact) return `[Sent a contact: ${contact.first_name} ${contact.last_name} ${contact.phone_number}]`;
  if (poll) return `[Sent a poll: ${[poll.question, ...poll.options.map(({ text }) => text)].join(" / ")}]`;
  const unseen =
    other.dice ?? other.story ?? other.checklist ?? other.game ?? other.paid_media ?? other.rich_message;
  return unseen === undefined ? "" : "[Sent a kind of message that you cannot see]";
}

function getMessageFile(
  series: Series,
  { message_id, photo, document, video, video_note }: Content,
): InboundMessage["file"] {
  const file = photo?.at(-1) ?? document ?? video ?? video_note;
  return (
    file && {
      id: file.file_id,
      origin: `${toMessageId(series, message_id)}/${file.file_unique_id}`,
      name: photo ? "photo.jpg" : (file.file_name ?? (document ? "file" : "video.mp4")),
      type: file.mime_type,
      size: file.file_size,
    }
  );
}
