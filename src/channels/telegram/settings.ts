import { z } from "zod";
import { HttpUrl, optionalSettings } from "../../platform/index.ts";

export const WEBHOOK_PATH = "/api/telegram";

export const telegramSettings = optionalSettings({
  TELEGRAM_BOT_TOKEN: z
    .string()
    .regex(/^\d+:[\w-]+$/, "must be the token from @BotFather, such as 123456:ABC-DEF")
    .describe("The [Telegram bot](../channels/telegram.md)'s token from @BotFather"),
  TELEGRAM_API_URL: HttpUrl.default("https://api.telegram.org").describe("The Bot API server"),
});

export type TelegramSettings = NonNullable<ReturnType<typeof telegramSettings>>;
