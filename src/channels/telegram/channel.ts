import { type Channel, listLinks, splitMarkdown, Undeliverable } from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { findRoomChat, hostedGroups } from "./chats.ts";
import { HOW_TO_LINK } from "./feature.ts";
import { isGroup, TELEGRAM_CHANNEL, toTelegramAddress } from "./place.ts";
import { telegramSettings } from "./settings.ts";

/** Of 4096. The rest is for a code block that is closed and opened again, and a word on a repeated send. */
const PART_LENGTH = 3900;

const sending = (): Promise<typeof import("./transport.ts")> => import("./transport.ts");

export const telegramChannel: Channel = {
  name: TELEGRAM_CHANNEL,
  description:
    "This chat is on Telegram, mostly read on a phone. Bold, italics, links, lists and code render, but no tables, images or HTML.",
  // Nobody can join a private chat, and a bot cannot list who is in a group. So Telegram need not be asked.
  async audience(actor, { room }) {
    const chat = findRoomChat(actor, room);
    if (chat === undefined) throw new Undeliverable("The chat is no longer this account's.");
    return { private: !isGroup(chat) };
  },
  transport: {
    split: (text) => splitMarkdown(text, PART_LENGTH),
    send: async (...args) => (await sending()).send(...args),
    sendFile: async (...args) => (await sending()).sendFile(...args),
    sendAlbum: async (...args) => (await sending()).sendAlbum(...args),
    edit: async (...args) => (await sending()).edit(...args),
    retract: async (...args) => (await sending()).retract(...args),
    typing: async (...args) => (await sending()).typing(...args),
    typingMs: 5000,
  },
  download: async ({ env }, _conversation, file, maxBytes) =>
    (await import("./bot.ts")).getBot(env).download(String(file), maxBytes),
  rooms: async (actor) =>
    hostedGroups(actor).map(({ room, title }) => ({ id: room, names: title ? [title] : [] })),
  privateChats: {
    label: "Telegram",
    list: ({ db, env }) =>
      listLinks(db)
        .filter((link) => link.channel === TELEGRAM_CHANNEL && validSettings(telegramSettings, env))
        .map(({ subject }) => toTelegramAddress(subject)),
    howToLink: (env) => validSettings(telegramSettings, env) && HOW_TO_LINK,
  },
  batches: true,
  approves: true,
};
