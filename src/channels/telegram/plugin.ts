// All that talks to Telegram is loaded on first use, so a deployment without a bot never compiles it.

import { z } from "zod";
import { excluded, exportOnly, type Plugin } from "../../actor/index.ts";
import { telegramChannel } from "./channel.ts";
import { telegramEraser } from "./eraser.ts";
import { features } from "./feature.ts";
import { linkedPeople, onTelegramDelete, telegramLinker } from "./linker.ts";
import { adoptRpc, ingestRpc, withdrawRpc } from "./operations.ts";
import { DRAIN_JOB, TELEGRAM_CHANNEL, WITHDRAW_JOB } from "./place.ts";
import { isHintDue, linkPerson, pointGroup } from "./pointer.ts";
import { telegramSettings, WEBHOOK_PATH } from "./settings.ts";
import { groups, pending } from "./tables.ts";

export const telegram: Plugin = {
  name: "telegram",
  channels: [telegramChannel],
  rpcs: [ingestRpc, adoptRpc, withdrawRpc, isHintDue, linkPerson, pointGroup],
  jobs: [
    {
      name: DRAIN_JOB,
      run: async (actor, key, failures) =>
        (await import("./ask.ts")).drainPending(actor, Number(key), failures),
    },
    { name: WITHDRAW_JOB, run: (actor, chats) => withdrawRpc.run(actor, JSON.parse(chats)) },
  ],
  data: {
    tables: [exportOnly(groups, { erase: telegramEraser }), excluded(pending, { erase: telegramEraser })],
    linker: telegramLinker,
    onDelete: onTelegramDelete,
  },
  health: {
    settings: [telegramSettings],
    probes: [
      {
        name: TELEGRAM_CHANNEL,
        check: async (env) => telegramSettings(env) && (await import("./setup.ts")).checkWebhook(env),
      },
    ],
  },
  on: {
    features,
    prepareTurn: (context) =>
      linkedPeople(context.actor).length > 0
        ? import("./send-tool.ts").then(({ prepareTelegramTurn }) => prepareTelegramTurn(context))
        : undefined,
  },
  http: {
    routes: [
      {
        path: WEBHOOK_PATH,
        summary: "Take an update from Telegram, which proves itself with the webhook's secret",
        access: "anyone",
        response: z.object({ method: z.string().optional() }),
        run: async (call) => (await import("./webhook.ts")).takeUpdate(call),
      },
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
  },
};
