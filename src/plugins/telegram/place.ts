// How Telegram's chats, people and messages are named inside Dormouse.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import type { Address } from "../../actor/conversations/conversations.ts";
import { type AccountId, accountId } from "../../actor/account/identity.ts";
import { isOwn } from "../../actor/linking/links.ts";
import type { Scope } from "../../cortex/scope.ts";

export const CHANNEL = "telegram";
export const TAKE_JOB = "telegram.take";
export const WITHDRAW_JOB = "telegram.withdraw";

export interface Place {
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
export function nameOf(id: number): string {
  return `${CHANNEL}:${id}`;
}

export function idOf(name: string): number {
  return Number(name.slice(CHANNEL.length + 1));
}

/** The Actor that holds a chat's pointer, and nothing else. */
export function accountOf(chat: number): AccountId {
  return accountId(CHANNEL, nameOf(chat));
}

export function isOwner(actor: Actor, person: number): boolean {
  return isOwn(actor, accountOf(person));
}

export function addressOf(room: string, topic?: number): Address {
  return { channel: CHANNEL, name: topic ? `${room}/${topic}` : room, room };
}

export function topicOf({ name }: Address): number | undefined {
  return Number(name.split("/")[1]) || undefined;
}

export function scopeOf(room: string): Scope {
  return isGroup(idOf(room)) ? roomScope({ channel: CHANNEL, room }) : "owner";
}

export function handleOf(series: Series, message: number): string {
  return `${nameOfSeries(series)}#${message}`;
}

/** Undefined for a message of another chat, such as this one before it became a supergroup. */
export function messageIn(series: Series, handle: string | null): number | undefined {
  const [name, message] = handle?.split("#") ?? [];
  return name === nameOfSeries(series) ? Number(message) : undefined;
}

function nameOfSeries({ bot, chat }: Series): string {
  return `${nameOf(chat)}@${bot}`;
}
