// How Telegram's chats, people and messages are named inside Dormouse.
import {
  type AccountId,
  type Actor,
  accountId,
  type ConversationAddress,
  isOwnAccount,
  roomScope,
} from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";

export const TELEGRAM_CHANNEL = "telegram";
export const DRAIN_JOB = "telegram.take";
export const WITHDRAW_JOB = "telegram.withdraw";

export interface TelegramPlace {
  chat: number;
  topic?: number | undefined;
}

/** What a message's number is unique in. If the operator changes the bot, a chat keeps its id and the numbers start again. */
export interface Series {
  bot: number;
  chat: number;
}

/** A private chat has its person's id, and a group's is negative. */
export function isGroup(chat: number): boolean {
  return chat < 0;
}

/** Of a person or a chat: the subject of a link, a guest, or a room. */
export function toTelegramName(id: number): string {
  return `${TELEGRAM_CHANNEL}:${id}`;
}

export function parseTelegramId(name: string): number {
  return Number(name.slice(TELEGRAM_CHANNEL.length + 1));
}

/** The Actor that holds a chat's pointer, and nothing else. */
export function toChatAccount(chat: number): AccountId {
  return accountId(TELEGRAM_CHANNEL, toTelegramName(chat));
}

export function isTelegramOwner(actor: Actor, person: number): boolean {
  return isOwnAccount(actor, toChatAccount(person));
}

export function toTelegramAddress(room: string, topic?: number): ConversationAddress {
  return { channel: TELEGRAM_CHANNEL, name: topic ? `${room}/${topic}` : room, room };
}

export function getTopic({ name }: ConversationAddress): number | undefined {
  return Number(name.split("/")[1]) || undefined;
}

export function toTelegramScope(room: string): Scope {
  return isGroup(parseTelegramId(room)) ? roomScope({ channel: TELEGRAM_CHANNEL, room }) : "owner";
}

export function toExternalId(series: Series, message: number): string {
  return `${nameOfSeries(series)}#${message}`;
}

/** Undefined for a message of another chat, such as this one before it became a supergroup. */
export function messageIn(series: Series, handle: string | null): number | undefined {
  const [name, message] = handle?.split("#") ?? [];
  return name === nameOfSeries(series) ? Number(message) : undefined;
}

function nameOfSeries({ bot, chat }: Series): string {
  return `${toTelegramName(chat)}@${bot}`;
}
