// Which chats an account's agents may speak in.
import { eq, or } from "drizzle-orm";
import { type Actor, type ActorBinding, callActor } from "../../actor/index.ts";
import { isGroup, isTelegramOwner, parseTelegramId, toChatAccount, toTelegramName } from "./place.ts";
import { pointGroup } from "./pointer.ts";
import { groups } from "./tables.ts";

type Group = typeof groups.$inferSelect;

export function hostedGroups(actor: Actor): Group[] {
  return actor.db
    .select()
    .from(groups)
    .all()
    .filter((group) => isHosted(actor, group));
}

/** Undefined unless the chat is the owner's own, or a group that they host. */
export function findChatRoom(actor: Actor, chat: number): string | undefined {
  if (!isGroup(chat)) return isTelegramOwner(actor, chat) ? toTelegramName(chat) : undefined;
  const group = findGroup(actor, chat);
  return group && isHosted(actor, group) ? group.room : undefined;
}

export function findRoomChat(actor: Actor, room: string): number | undefined {
  const id = parseTelegramId(room);
  if (!isGroup(id)) return isTelegramOwner(actor, id) ? id : undefined;
  const group = actor.db.select().from(groups).where(eq(groups.room, room)).get();
  return group && isHosted(actor, group) ? group.chat : undefined;
}

/** A group that comes back has its old room again. */
export async function hostGroup(actor: Actor, chat: number, title: string, host: number): Promise<void> {
  if (findGroup(actor, chat)) reviseGroup(actor, chat, { title, host });
  else
    actor.db
      .insert(groups)
      .values({ room: toTelegramName(chat), chat, title, host })
      .run();
  await point(actor, chat, true);
}

export async function giveUpGroup(actor: Actor, chat: number): Promise<void> {
  await point(actor, chat, false);
  reviseGroup(actor, chat, { host: null });
}

/** A group that becomes a supergroup gets a new id. The old one keeps its pointer, for updates that are on their way. */
export async function followGroup(actor: Actor, from: number, to: number): Promise<void> {
  await point(actor, to, true);
  reviseGroup(actor, from, { chat: to });
}

/** If a supergroup was heard of before its migration was, it has two rows, and the older has the history. */
export function findGroup({ db }: Actor, chat: number): Group | undefined {
  const either = or(eq(groups.chat, chat), eq(groups.room, toTelegramName(chat)));
  return db.select().from(groups).where(either).orderBy(groups.key).get();
}

export function reviseGroup({ db }: Actor, chat: number, changes: Partial<Group>): void {
  db.update(groups).set(changes).where(eq(groups.chat, chat)).run();
}

function isHosted(actor: Actor, { host }: Group): boolean {
  return host !== null && isTelegramOwner(actor, host);
}

function point({ env, account }: Actor, chat: number, on: boolean): Promise<void> {
  return callActor(env as ActorBinding, toChatAccount(chat), pointGroup, { home: account, on });
}
