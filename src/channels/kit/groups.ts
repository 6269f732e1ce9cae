// Which chats an account's agents may speak in: the owner's private ones, and the groups that the owner hosts.
import { eq, or, type SQL } from "drizzle-orm";
import { type Actor, type ActorBinding, callActor, Undeliverable } from "../../actor/index.ts";
import { isOwner, qualifyId, toChatAccount, unqualifyId } from "./address.ts";
import type { ChannelDefinition } from "./definition.ts";
import { pointGroupRpc } from "./pointer.ts";

interface Group {
  room: string;
  chat: string;
  title: string;
  host: string | null;
}

/** The oldest first. Ids in an integer column are read as numbers, so they are turned into strings here. */
export function listGroups({ tables: { groups } }: ChannelDefinition, { db }: Actor, where?: SQL): Group[] {
  const rows = db.select().from(groups).where(where).orderBy(groups.key).all();
  return rows.map((row) => ({ ...row, chat: String(row.chat), host: row.host?.toString() ?? null }));
}

export function listHostedGroups(channel: ChannelDefinition, actor: Actor, where?: SQL): Group[] {
  return listGroups(channel, actor, where).filter((group) => isHosted(channel, actor, group));
}

/** A group whose new id arrived before the news of its move has two rows, and the older has the history. */
export function findGroup(channel: ChannelDefinition, actor: Actor, chat: string): Group | undefined {
  const { groups } = channel.tables;
  return listGroups(channel, actor, or(eq(groups.chat, chat), eq(groups.room, qualifyId(channel, chat))))[0];
}

/** Undefined unless the chat is the owner's own, or a group that they host. */
export function findChatRoom(channel: ChannelDefinition, actor: Actor, chat: string): string | undefined {
  if (!channel.isGroup(chat)) return isOwner(channel, actor, chat) ? qualifyId(channel, chat) : undefined;
  const group = findGroup(channel, actor, chat);
  return group && isHosted(channel, actor, group) ? group.room : undefined;
}

/** The id that a room's chat has now. */
export function requireRoomChat(channel: ChannelDefinition, actor: Actor, room: string): string {
  const id = unqualifyId(channel, room);
  const chat = channel.isGroup(id)
    ? listHostedGroups(channel, actor, eq(channel.tables.groups.room, room))[0]?.chat
    : isOwner(channel, actor, id) && id;
  if (!chat) throw new Undeliverable("The chat is no longer this account's.");
  return chat;
}

/** A group that comes back has its old room again. */
export async function hostGroup(
  channel: ChannelDefinition,
  actor: Actor,
  group: Omit<Group, "room">,
): Promise<void> {
  const { groups } = channel.tables;
  const { chat } = group;
  const row = { ...group, room: qualifyId(channel, chat) };
  if (findGroup(channel, actor, chat)) updateGroup(channel, actor, chat, group);
  else actor.db.insert(groups).values(row).run();
  await setPointer(channel, actor, chat, true);
}

export async function giveUpGroup(channel: ChannelDefinition, actor: Actor, chat: string): Promise<void> {
  await setPointer(channel, actor, chat, false);
  updateGroup(channel, actor, chat, { host: null });
}

/** The old id keeps its pointer, for events that are on their way. */
export async function moveGroup(
  channel: ChannelDefinition,
  actor: Actor,
  from: string,
  to: string,
): Promise<void> {
  await setPointer(channel, actor, to, true);
  updateGroup(channel, actor, from, { chat: to });
}

export function updateGroup(
  { tables: { groups } }: ChannelDefinition,
  { db }: Actor,
  chat: string,
  changes: Partial<Group>,
): void {
  db.update(groups).set(changes).where(eq(groups.chat, chat)).run();
}

function isHosted(channel: ChannelDefinition, actor: Actor, { host }: Group): boolean {
  return host !== null && isOwner(channel, actor, host);
}

function setPointer(channel: ChannelDefinition, actor: Actor, chat: string, on: boolean): Promise<void> {
  const input = { home: actor.account, on };
  return callActor(actor.env as ActorBinding, toChatAccount(channel, chat), pointGroupRpc(channel), input);
}
