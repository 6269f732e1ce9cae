import { and, between, desc, eq, gt, sql } from "drizzle-orm";
import { z } from "zod";
import { type Database, listParam, param, prepared } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import type { ConversationOptions } from "./options.ts";
import { conversations } from "./tables.ts";

export type Conversation = typeof conversations.$inferSelect;
export type ConversationAddress = Pick<Conversation, "channel" | "name" | "room">;

/** The channel of the conversations that clients name themselves: the web app's and the HTTP API's. */
export const API_CHANNEL = "api";

export const ConversationName = z
  .string()
  .min(1)
  .max(200)
  // A URL cannot carry these as a path segment, so the conversation could never be read.
  .refine((name) => name !== "." && name !== ".." && name.isWellFormed(), "is not usable as a name");

export function apiAddress(name = "main"): ConversationAddress {
  return { channel: API_CHANNEL, name, room: name };
}

export const UNTITLED = "Untitled";
const TITLE_LENGTH = 60;
/** The `activeAt` of a deleted conversation. Its row stays, for the ids of its messages and for what reports to it. */
export const DELETED_ACTIVE_AT = -1;

const BY_KEY = eq(conversations.key, param("key"));

const byName = prepared((db) =>
  db
    .select()
    .from(conversations)
    .where(and(eq(conversations.channel, param("channel")), eq(conversations.name, param("name")))),
);
const byKey = prepared((db) => db.select().from(conversations).where(BY_KEY));
const namesByKey = prepared((db) =>
  db
    .select({ key: conversations.key, name: conversations.name })
    .from(conversations)
    .where(sql`${conversations.key} IN ${listParam("keys")}`),
);
const touch = prepared((db) =>
  db
    .update(conversations)
    .set({ activeAt: param("now") })
    .where(BY_KEY),
);

export function findConversation(db: Database, address: ConversationAddress): Conversation | undefined {
  return byName(db).get(address);
}

export function requireApiConversation(db: Database, name: string): Conversation {
  const conversation = findConversation(db, apiAddress(name));
  if (conversation && conversation.activeAt !== DELETED_ACTIVE_AT) return conversation;
  throw new UserError("not_found", `There is no conversation "${name}".`);
}

/** Finds a conversation, or begins it with a title taken from its first words. A deleted one begins again. */
export function openConversation(
  db: Database,
  address: ConversationAddress,
  firstWords: string,
): Conversation {
  const found = findConversation(db, address);
  if (found && found.activeAt !== DELETED_ACTIVE_AT) return found;
  const fresh = { title: toTitle(firstWords), activeAt: Date.now() };
  if (!found)
    return db
      .insert(conversations)
      .values({ ...address, ...fresh })
      .returning()
      .get();
  updateConversation(db, found.key, fresh);
  return { ...found, ...fresh };
}

/** Takes it off the list until something is next said in it. Forgetting erases what it held. */
export function markDeleted(db: Database, key: number): void {
  updateConversation(db, key, { title: UNTITLED, activeAt: DELETED_ACTIVE_AT, setup: null });
}

export function readConversation(db: Database, key: number): Conversation {
  const conversation = byKey(db).get({ key });
  if (!conversation) throw new Error(`Conversation ${key} is missing.`);
  return conversation;
}

export function conversationNames(db: Database, keys: readonly number[]): Map<number, string> {
  const rows = namesByKey(db).all({ keys: JSON.stringify(keys) });
  return new Map(rows.map(({ key, name }) => [key, name]));
}

export function listRoomConversations(db: Database, channel: string, room: string): Conversation[] {
  return db
    .select()
    .from(conversations)
    .where(and(eq(conversations.channel, channel), eq(conversations.room, room)))
    .all();
}

/** Those whose name is `parent`, a slash and more. */
export function listChildConversations(db: Database, channel: string, parent: string): Conversation[] {
  // "0" is the character after "/".
  const named = between(conversations.name, `${parent}/`, `${parent}0`);
  return db
    .select()
    .from(conversations)
    .where(and(eq(conversations.channel, channel), named))
    .all();
}

export function markActive(db: Database, key: number): void {
  touch(db).run({ key, now: Date.now() });
}

export function updateConversation(
  db: Database,
  key: number,
  changes: Partial<Pick<Conversation, "title" | "activeAt" | "setup">>,
): void {
  db.update(conversations).set(changes).where(eq(conversations.key, key)).run();
}

export function updateTurnOptions(db: Database, key: number, changes: ConversationOptions): void {
  updateConversation(db, key, { setup: { ...readConversation(db, key).setup, ...changes } });
}

/** If a conversation took its title from a message whose words have changed, it takes the new ones. */
export function retitleConversation(db: Database, key: number, before: string, after: string): void {
  if (readConversation(db, key).title === toTitle(before))
    updateConversation(db, key, { title: toTitle(after) });
}

/** A channel's conversations, the most recently active first, from after one if it is given. */
export function listConversations(
  db: Database,
  channel: string,
  after: Pick<Conversation, "activeAt" | "key"> | undefined,
  limit: number,
): Conversation[] {
  const { activeAt, key } = conversations;
  return db
    .select()
    .from(conversations)
    .where(
      and(
        eq(conversations.channel, channel),
        gt(activeAt, DELETED_ACTIVE_AT),
        after && sql`(${activeAt}, ${key}) < (${after.activeAt}, ${after.key})`,
      ),
    )
    .orderBy(desc(activeAt), desc(key))
    .limit(limit)
    .all();
}

export function toTitle(text: string): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return characters.length > TITLE_LENGTH
    ? `${characters.slice(0, TITLE_LENGTH).join("").trimEnd()}…`
    : characters.join("");
}
