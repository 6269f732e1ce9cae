// Takes an update to the account that serves its chat. It is acknowledged only once that account has stored it.
import {
  type ActorBinding,
  callActor,
  type LinkCode,
  parseLinkCode,
  resolveHomeAccount,
  voidLinkCode,
  type WorkerCall,
} from "../../actor/index.ts";
import { isSameSecret, UserError } from "../../platform/index.ts";
import { getBot } from "./bot.ts";
import type { ChatEvent, IngestResult, TelegramMessage } from "./events.ts";
import { adoptRpc, ingestRpc } from "./operations.ts";
import { isGroup, toChatAccount, toTelegramName } from "./place.ts";
import { isHintDue, linkPerson } from "./pointer.ts";
import { telegramSettings } from "./settings.ts";
import { parseUpdate } from "./update.ts";

const SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token";
const HOW_TO_LINK =
  "In the Dormouse web app, open Settings, then Channels, and choose Link a chat app, or send /link in its chat.";

/** The answer can be one call of the Bot API. That serves whoever has no account, and so no outbox. */
export async function takeUpdate({ env, request }: WorkerCall): Promise<object> {
  if (!telegramSettings(env)) throw new UserError("unauthorized", "Telegram is not set up here.");
  const bot = getBot(env);
  if (!isSameSecret(request.headers.get(SECRET_HEADER) ?? "", bot.secret))
    throw new UserError("unauthorized", `The header ${SECRET_HEADER} is not this bot's secret.`);
  const body = await request.json().catch(() => {
    throw new UserError("invalid", "The body is not JSON.");
  });
  const event = await parseUpdate(body, bot);
  if (!event) return {};

  const text = await route(env, event).catch((error: unknown) => {
    // Telegram brings the update again.
    if (!(error instanceof UserError) || error.code === "unavailable") throw error;
    return error.message;
  });
  if (event.kind === "press") return { method: "answerCallbackQuery", callback_query_id: event.query, text };
  const { chat, topic } = event.place;
  return text ? { method: "sendMessage", chat_id: chat, message_thread_id: topic, text } : {};
}

/** Returns what to tell the sender, if anything. */
async function route(env: ActorBinding, event: ChatEvent): Promise<string | undefined> {
  if (event.kind === "added") return welcome(env, event);
  const said = "said" in event ? event.said : undefined;
  const code = said && parseLinkCode(env, said.text);
  if (code) return useCode(env, event, said, code);
  if (said && !mayBeForUs(said)) return undefined;

  const heard = await deliver(env, event);
  if (heard) return heard.say;
  if (event.kind === "press") return "This chat is not linked to an account.";
  if (event.kind !== "message" || !said?.addressed) return undefined;
  if (isGroup(event.place.chat) && (await findHost(env, event))) return (await deliver(env, event))?.say;
  if (/^[/!](start|link) +\S/i.test(said.text)) return `That is not a link code. ${HOW_TO_LINK}`;
  return hint(env, event);
}

/** The rest of a group's talk wakes no object, and is stored nowhere. */
function mayBeForUs({ addressed, album, text }: TelegramMessage): boolean {
  return addressed || album !== undefined || /^[/!]\w/.test(text);
}

/** Undefined if no account serves the chat. */
async function deliver(env: ActorBinding, event: ChatEvent): Promise<IngestResult> {
  const own = toChatAccount(event.place.chat);
  const home = await callActor(env, own, resolveHomeAccount, null);
  return home === own ? undefined : callActor(env, home, ingestRpc, event).catch(ignoreDeleted);
}

/** Makes a group the sender's, if they are linked. */
async function findHost(env: ActorBinding, event: ChatEvent): Promise<boolean | undefined> {
  const own = toChatAccount(event.sender.id);
  const home = await callActor(env, own, resolveHomeAccount, null);
  return home !== own && callActor(env, home, adoptRpc, event).catch(ignoreDeleted);
}

async function welcome(env: ActorBinding, event: ChatEvent): Promise<string | undefined> {
  const earlier = await deliver(env, event);
  if (earlier?.repeated) return undefined;
  if (!(await findHost(env, event))) return hint(env, event);
  return `Hello! I am ${event.sender.name}'s assistant. Mention me or reply to me, and I answer. Nothing private of theirs is known to me here. This group is ${toTelegramName(event.place.chat)}.`;
}

async function useCode(
  env: ActorBinding,
  { place, kind }: ChatEvent,
  { untrusted }: TelegramMessage,
  code: LinkCode,
): Promise<string | undefined> {
  if (isGroup(place.chat)) {
    await callActor(env, code.home, voidLinkCode, code);
    return "Others can read this chat, so that code no longer works. Make a new one, and send it to me in private.";
  }
  if (kind !== "message") return undefined;
  // Its author would read all that is said here from then on.
  if (untrusted)
    return `That message holds a link code that may be someone else's, so I have ignored it. For one of your own: ${HOW_TO_LINK}`;
  await callActor(env, toChatAccount(place.chat), linkPerson, { person: place.chat, code });
  return undefined;
}

async function hint(env: ActorBinding, { place }: ChatEvent): Promise<string | undefined> {
  if (!(await callActor(env, toChatAccount(place.chat), isHintDue, null))) return undefined;
  return isGroup(place.chat)
    ? `I answer here once someone with a linked account addresses me. ${HOW_TO_LINK}`
    : `This chat is not linked to an account yet. ${HOW_TO_LINK}`;
}

function ignoreDeleted(error: unknown): undefined {
  if (!(error instanceof UserError) || error.code !== "moved") throw error;
}
