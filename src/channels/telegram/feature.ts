// What the model and the user are told of this deployment's bot.
import type { Actor, Feature } from "../../actor/index.ts";
import { kv, validSettings } from "../../platform/index.ts";
import { telegramSettings } from "./settings.ts";

export const HOW_TO_LINK =
  "Send /link in the web chat, open the t.me link that it gives, and press Start in Telegram.";

/** A turn waits for the name. */
const PATIENCE_MS = 1500;
const RETRY_MS = 60 * 60_000;

/** Kept with the account, so that its prompts do not change with what an isolate happens to know. */
const knownBot = kv<{ id: number; username: string | null; at: number }>("telegram-bot");

export async function features(actor: Actor): Promise<Feature[]> {
  const token = validSettings(telegramSettings, actor.env)?.TELEGRAM_BOT_TOKEN;
  const feature = { name: "Telegram", guides: ["telegram", "linking"] };
  if (!token) return [{ ...feature, on: false, note: "There is no bot to link to." }];
  const username = await fetchUsername(actor, Number.parseInt(token, 10));
  return [{ ...feature, on: true, address: username ? `@${username}` : undefined, note: HOW_TO_LINK }];
}

async function fetchUsername({ db, env }: Actor, id: number): Promise<string | null> {
  const known = knownBot.read(db);
  if (known?.id === id && (known.username || Date.now() - known.at < RETRY_MS)) return known.username;
  const { getBot } = await import("./bot.ts");
  const asking = getBot(env).username();
  const username = await Promise.race([asking.catch(() => null), scheduler.wait(PATIENCE_MS)]);
  knownBot.write(db, { id, username: username ?? null, at: Date.now() });
  return username ?? null;
}
