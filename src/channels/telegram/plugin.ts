// All that talks to Telegram is loaded on first use, so a deployment without a bot never compiles it.
import { z } from "zod";
import { defineChannel } from "../kit/index.ts";
import { fetchBotName } from "./bot-name.ts";
import { isGroup } from "./ids.ts";
import { telegramSettings, WEBHOOK_PATH } from "./settings.ts";
import { groups, pending } from "./tables.ts";

/** Telegram asks for about one message a second in a chat, and allows 20 a minute in a group. Edits count too. */
const BURST = { count: 3, ms: 3000 };
const CHAT_RATES = {
  messages: [BURST],
  drafts: [
    { count: 1, ms: 1000 },
    { count: 2, ms: 3000 },
  ],
};
const GROUP_RATES = {
  messages: [BURST, { count: 20, ms: 61_000 }],
  drafts: [
    { count: 1, ms: 3000 },
    { count: 12, ms: 61_000 },
  ],
};

/** Stored configurations may have any word before the colon. */
const ID = { pattern: /^[a-z]+:-?\d{1,20}$/, description: 'a channel with ":" and a number' };

export const telegram = defineChannel({
  name: "telegram",
  label: "Telegram",
  description:
    "This chat is on Telegram, mostly read on a phone. Bold, italics, links, lists and code render, but no tables, images or HTML.",
  howToLink: "Send /link in the web chat, open the t.me link that it gives, and press Start in Telegram.",
  settings: telegramSettings,
  tables: { groups, pending },
  ids: { user: ID, room: ID },
  isGroup,
  idempotentSend: false,
  limits: {
    // Of 4096. The rest is for a code block that is closed and opened again, and the note on a repeated send.
    partLength: 3900,
    typingMs: 5000,
    rates: (chat) => (isGroup(chat) ? GROUP_RATES : CHAT_RATES),
  },
  sendToolNote: "Several files make an album.",
  connect: async (settings) => (await import("./client.ts")).createClient(settings),
  fetchAddress: fetchBotName,
  webhook: {
    path: WEBHOOK_PATH,
    summary: "Take an update from Telegram, which proves itself with the webhook's secret",
    response: z.object({ method: z.string().optional() }),
  },
  routes: [
    {
      path: "/api/operator/telegram",
      summary:
        "Register the bot's webhook, under the `url` in the body, with its secret and the command menu",
      access: "operator",
      response: z.object({
        bot: z.string(),
        webhook: z.string(),
        commands: z.int(),
        hearsMentions: z.boolean().describe("Whether the bot's privacy mode is off"),
      }),
      run: async (call) => (await import("./setup.ts")).setUp(call),
    },
  ],
});
