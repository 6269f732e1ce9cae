import { parseArgs } from "node:util";
import { createOperator, TARGET_OPTIONS, TARGET_USAGE } from "../operator/api.ts";
import { command } from "../system/command.ts";
import { typed } from "../system/paths.ts";

const USAGE = `Usage: ${typed("telegram")} [PUBLIC_URL] [options]

Registers the bot's webhook, its secret and the command menu. Dormouse must be running with TELEGRAM_BOT_TOKEN.

  PUBLIC_URL  The https address at which Telegram reaches Dormouse, if not that of --url
${TARGET_USAGE}`;

interface Registered {
  bot: string;
  webhook: string;
  commands: number;
  hearsMentions: boolean;
}

command(async (args) => {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: TARGET_OPTIONS });
  if (values.help) return console.log(USAGE);
  const operator = await createOperator(values);
  const url = positionals[0] ?? operator.url;
  const { bot, webhook, commands, hearsMentions } = await operator.ask<Registered>("POST", "telegram", {
    url,
  });
  console.log(`@${bot} now sends its updates to ${webhook}, and its menu has ${commands} commands.`);
  if (!hearsMentions)
    console.log(
      "In groups it hears only commands and replies. For mentions too, send /setprivacy to @BotFather and choose Disable, then add the bot to its groups again.",
    );
});
