import type { BotCommand } from "grammy/types";
import { z } from "zod";
import { type Command, invalidInput, type WorkerCall } from "../../actor/index.ts";
import { HttpUrl, UserError } from "../../platform/index.ts";
import { type Bot, getBot } from "./bot.ts";
import { telegramSettings, WEBHOOK_PATH } from "./settings.ts";
import { UPDATE_KINDS } from "./update.ts";

const MENU = { commands: 100, name: /^[a-z0-9_]{1,32}$/, description: 256 };

const SetupBody = z.object({ url: HttpUrl });

/** Registers the webhook, its secret and the command menu. Doing it again changes nothing. */
export async function setUp({ env, request, commands }: WorkerCall): Promise<object> {
  const settings = telegramSettings(env);
  if (!settings)
    throw new UserError(
      "bad_setting",
      "The setting TELEGRAM_BOT_TOKEN is missing. Set it to the token from @BotFather, and restart Dormouse.",
    );
  const body = SetupBody.safeParse(await request.json().catch(() => undefined));
  if (!body.success) throw invalidInput(body.error);
  const webhook = new URL(WEBHOOK_PATH, body.data.url).href;
  const { call, secret } = getBot(settings);
  const menus = {
    all_private_chats: buildMenu(commands),
    all_group_chats: buildMenu(commands.filter(({ access }) => access !== "private")),
  };
  try {
    const me = await call((api) => api.getMe());
    await call((api) => api.setWebhook(webhook, { secret_token: secret, allowed_updates: UPDATE_KINDS }));
    for (const type of ["all_private_chats", "all_group_chats"] as const)
      await call((api) => api.setMyCommands(menus[type], { scope: { type } }));
    return {
      bot: me.username,
      webhook,
      commands: menus.all_private_chats.length,
      hearsMentions: me.can_read_all_group_messages,
    };
  } catch (error) {
    throw new UserError("unavailable", `Telegram did not accept the setup. ${(error as Error).message}`);
  }
}

/** For the operator's health check. */
export async function checkWebhook(bot: Bot): Promise<string> {
  const { url, pending_update_count, last_error_message } = await bot.call((api) => api.getWebhookInfo());
  if (!url?.endsWith(WEBHOOK_PATH)) throw new Error("The bot has no webhook here. Run `npm run telegram`.");
  if (last_error_message && pending_update_count > 0)
    throw new Error(`Telegram cannot deliver ${pending_update_count} updates: ${last_error_message}`);
  return `@${await bot.username()}`;
}

function buildMenu(commands: readonly Command[]): BotCommand[] {
  return commands
    .filter(({ name }) => MENU.name.test(name))
    .map(({ name, summary }) => ({ command: name, description: summary.slice(0, MENU.description) }))
    .sort((a, b) => a.command.localeCompare(b.command))
    .slice(0, MENU.commands);
}
