import { InputFile, InputMediaBuilder } from "grammy";
import type { InlineKeyboardMarkup } from "grammy/types";
import { isSameSecret, UserError } from "../../platform/index.ts";
import {
  type Button,
  type ChannelClient,
  type Chat,
  type Ingest,
  type OutgoingFile,
  SENT_AGAIN,
} from "../kit/index.ts";
import { type Bot, getBot, TelegramRejection } from "./bot.ts";
import { type Formatted, format, unformatted } from "./format.ts";
import { parseMessageId, toMessageId } from "./ids.ts";
import type { TelegramSettings } from "./settings.ts";
import { checkWebhook } from "./setup.ts";
import { parseUpdate } from "./update.ts";

const SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token";
/** Telegram would turn a GIF into a still picture. */
const PHOTO_TYPES = ["image/jpeg", "image/png"];
const MAX_BUTTONS = 100;
const MAX_LABEL_LENGTH = 64;
/** What a phone shows side by side without cutting labels short. */
const ROW = { buttons: 3, characters: 30 };

export function createClient(settings: TelegramSettings): ChannelClient {
  const bot = getBot(settings);
  const { call } = bot;
  const toId = (chat: Chat, sent: { message_id: number }): string =>
    toMessageId({ bot: bot.id, chat: chat.id }, sent.message_id);
  const toNumber = (chat: Chat, id: string | undefined): number | undefined =>
    parseMessageId({ bot: bot.id, chat: chat.id }, id);
  const placement = (chat: Chat, replyTo?: string): object => {
    const message_id = toNumber(chat, replyTo);
    return {
      message_thread_id: Number(chat.thread) || undefined,
      ...(message_id && { reply_parameters: { message_id, allow_sending_without_reply: true } }),
    };
  };

  return {
    handleWebhook: (request, ingest) => handleUpdate(bot, request, ingest),
    async send(chat, { text: markdown, buttons, silent, replyTo, again }) {
      const options = { ...placement(chat, replyTo), ...appearance(buttons), disable_notification: silent };
      const note = again ? `\n\n${SENT_AGAIN}` : "";
      const sent = await sendFormatted(markdown, ({ text, entities }) =>
        call((api) => api.sendMessage(Number(chat.id), text + note, { ...options, entities })),
      );
      return toId(chat, sent);
    },
    canEdit: (chat, id) => toNumber(chat, id) !== undefined,
    async edit(chat, id, { text: markdown, buttons }) {
      const message = toNumber(chat, id) ?? 0;
      await sendFormatted(markdown, ({ text, entities }) =>
        call((api) =>
          api.editMessageText(Number(chat.id), message, text, { ...appearance(buttons), entities }),
        ),
      ).catch((error: unknown) => {
        if (!(error instanceof TelegramRejection && /not modified/i.test(error.message))) throw error;
      });
    },
    async retract(chat, id) {
      const message = toNumber(chat, id);
      if (message) await call((api) => api.deleteMessage(Number(chat.id), message));
    },
    async sendFile(chat, file) {
      const to = Number(chat.id);
      const options = { ...placement(chat, file.replyTo), ...caption(file) };
      const duration = file.speech && Math.ceil(file.speech.seconds);
      try {
        if (file.speech)
          return toId(
            chat,
            await call((api) => api.sendVoice(to, toInputFile(file), { ...options, duration })),
          );
        if (isPhoto(file))
          return toId(chat, await call((api) => api.sendPhoto(to, toInputFile(file), options)));
      } catch (error) {
        // A picture of odd proportions, or speech to someone who takes no voice messages, goes as a document.
        if (!(error instanceof TelegramRejection)) throw error;
      }
      return toId(chat, await call((api) => api.sendDocument(to, toInputFile(file), options)));
    },
    async sendAlbum(chat, files) {
      // An album holds photos or documents, and never both.
      const media = files.every(isPhoto)
        ? files.map((file) => InputMediaBuilder.photo(toInputFile(file), caption(file)))
        : files.map((file) => InputMediaBuilder.document(toInputFile(file), caption(file)));
      const sent = await call((api) =>
        api.sendMediaGroup(Number(chat.id), media, placement(chat, files[0].replyTo)),
      );
      return sent.map((message) => toId(chat, message));
    },
    showTyping: (chat) => call((api) => api.sendChatAction(Number(chat.id), "typing", placement(chat))),
    leaveGroup: (chat) => call((api) => api.leaveChat(Number(chat.id))),
    ping: () => call((api) => api.getMe()),
    download: bot.download,
    fetchDeepLink: async (code) => `https://t.me/${await bot.username()}?start=${code}`,
    checkHealth: () => checkWebhook(bot),
  };
}

/** The answer to an update can be one call of the Bot API. */
async function handleUpdate(bot: Bot, request: Request, ingest: Ingest): Promise<object> {
  if (!isSameSecret(request.headers.get(SECRET_HEADER) ?? "", bot.secret))
    throw new UserError("unauthorized", `The header ${SECRET_HEADER} is not this bot's secret.`);
  const body = await request.json().catch(() => {
    throw new UserError("invalid", "The body is not JSON.");
  });
  const event = await parseUpdate(body, bot);
  if (!event) return {};
  const text = await ingest(event);
  if (event.kind === "press")
    return { method: "answerCallbackQuery", callback_query_id: event.pressId, text };
  const message_thread_id = Number(event.thread) || undefined;
  return text ? { method: "sendMessage", chat_id: Number(event.chat), message_thread_id, text } : {};
}

/** Falls back to plain text, since Telegram has unpublished rules for entities, such as what counts as a link. */
async function sendFormatted<Result>(
  markdown: string,
  send: (text: Formatted) => Promise<Result>,
): Promise<Result> {
  try {
    return await send(format(markdown, SENT_AGAIN.length + 2));
  } catch (error) {
    if (!(error instanceof TelegramRejection && /entit|url/i.test(error.message))) throw error;
    return send(unformatted(markdown));
  }
}

/** Telegram fetches a link to preview it, which would hand whatever the model put in its address to that site. */
function appearance(buttons: Button[]): object {
  return { link_preview_options: { is_disabled: true }, reply_markup: buildKeyboard(buttons) };
}

function buildKeyboard(buttons: Button[]): InlineKeyboardMarkup | undefined {
  const rows: InlineKeyboardMarkup["inline_keyboard"] = [];
  for (const { label, data } of buttons.slice(0, MAX_BUTTONS)) {
    const text = label.replace(/\s+/g, " ").trim().slice(0, MAX_LABEL_LENGTH).toWellFormed() || "…";
    const button = { text, callback_data: data };
    const row = rows.at(-1) ?? [];
    const width = [...row, button].reduce((sum, each) => sum + each.text.length, 0);
    if (row.length > 0 && row.length < ROW.buttons && width <= ROW.characters) row.push(button);
    else rows.push([button]);
  }
  return rows.length > 0 ? { inline_keyboard: rows } : undefined;
}

function caption({ again }: OutgoingFile): object {
  return again ? { caption: SENT_AGAIN } : {};
}

function isPhoto({ type }: OutgoingFile): boolean {
  return PHOTO_TYPES.includes(type);
}

/** The name goes into a header of the upload. */
function toInputFile({ bytes, name }: OutgoingFile): InputFile {
  return new InputFile(bytes, name.replace(/[\p{C}";\\]/gu, "_"));
}
