import type { Actor } from "../../actor/index.ts";
import { kv } from "../../platform/index.ts";
import type { TelegramSettings } from "./settings.ts";

/** How long a turn waits for the name. */
const PATIENCE_MS = 1500;
const RETRY_MS = 60 * 60_000;

/** Kept with the account, so that its prompts do not change with what an isolate happens to know. */
const knownBot = kv<{ id: number; username: string | null; at: number }>("telegram-bot");

export async function fetchBotName({ db }: Actor, settings: TelegramSettings): Promise<string | undefined> {
  const id = Number.parseInt(settings.TELEGRAM_BOT_TOKEN, 10);
  let known = knownBot.read(db);
  if (known?.id !== id || (!known.username && Date.now() - known.at >= RETRY_MS)) {
    const asking = (await import("./bot.ts")).getBot(settings).username();
    const username = await Promise.race([asking.catch(() => null), scheduler.wait(PATIENCE_MS)]);
    known = { id, username: username ?? null, at: Date.now() };
    knownBot.write(db, known);
  }
  return known.username ? `@${known.username}` : undefined;
}
