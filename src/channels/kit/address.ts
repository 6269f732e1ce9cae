// How a service's chats and people are named inside Dormouse.
import {
  type AccountId,
  type Actor,
  accountId,
  type ConversationAddress,
  isOwnAccount,
  listLinks,
  roomScope,
} from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
import type { ChannelDefinition } from "./definition.ts";

/** Such as `telegram:123`. This is how a link, a guest and a room are named. */
export function qualifyId({ name }: ChannelDefinition, id: string): string {
  return `${name}:${id}`;
}

export function unqualifyId({ name }: ChannelDefinition, qualified: string): string {
  return qualified.slice(name.length + 1);
}

/** The Actor that holds a chat's pointer, and nothing else. */
export function toChatAccount(channel: ChannelDefinition, chat: string): AccountId {
  return accountId(channel.name, qualifyId(channel, chat));
}

export function isOwner(channel: ChannelDefinition, actor: Actor, person: string): boolean {
  return isOwnAccount(actor, toChatAccount(channel, person));
}

/** The rooms of the owner's private chats. */
export function listLinkedRooms({ name }: ChannelDefinition, { db }: Actor): string[] {
  return listLinks(db).flatMap(({ channel, subject }) => (channel === name ? subject : []));
}

export function toAddress({ name }: ChannelDefinition, room: string, thread?: string): ConversationAddress {
  return { channel: name, name: thread ? `${room}/${thread}` : room, room };
}

export function getThread({ name, room }: ConversationAddress): string | undefined {
  return name.slice(room.length + 1) || undefined;
}

export function toScope(channel: ChannelDefinition, room: string): Scope {
  return channel.isGroup(unqualifyId(channel, room)) ? roomScope({ channel: channel.name, room }) : "owner";
}
