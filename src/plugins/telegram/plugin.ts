// All that talks to Telegram is loaded on first use, so a deployment without a bot never compiles it.

import { z } from "zod";
import { shown, withheld } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { channel } from "./channel.ts";
import { features } from "./feature.ts";
import { forgetter } from "./forgetter.ts";
import { farewell, linkedPeople, linker } from "./linker.ts";
import { adopt, hear, withdraw } from "./operations.ts";
import { CHANNEL, TAKE_JOB, WITHDRAW_JOB } from "./place.ts";
import { isHintDue, linkPerson, pointGroup } from "./pointer.ts";
import { telegramSettings, WEBHOOK_PATH } from "./settings.ts";
import { groups, pending } from "./tables.ts";

export const telegram: Plugin = {
name: "telegram",
channels: [channel],
rpcs: [hear, adopt, withdraw, isHintDue, linkPerson, pointGroup],
jobs: [
    {
      name: TAKE_JOB,
      run: async (actor, key, failures) => (await import("./ask.ts")).take(actor, Number(key), failures),
    },
    { name: WITHDRAW_JOB, run: (actor, chats) => withdraw.run(actor, JSON.parse(chats)) },
  ],
data: { tables: [shown(groups, { erase: forgetter }), withheld(pending, { erase: forgetter })], linker, onDelete: farewell },
health: {
settings: [telegramSettings],
probes: [
    {
      name: CHANNEL,
      check: async (env) => telegramSettings(env) && (await import("./setup.ts")).checkWebhook(env),
    },
  ] },
on: {
features,
prepareTurn: (context) =>
    linkedPeople(context.actor).length > 0
      ? import("./send-tool.ts").then(({ equip }) => equip(context))
      : undefined },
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
  ] },
};
