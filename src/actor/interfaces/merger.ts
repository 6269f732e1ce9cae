// How channels and plugins take part in linking.
import type { Table } from "drizzle-orm";
import type { Link } from "../account/tables.ts";
import type { Conversation, ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "./actor.ts";

/** A channel whose people have accounts of their own, which they can link to one on the web. */
export interface Linker {
  channel: string;
  /** Nobody signs up through it, so its people bring nothing along. */
  hasNoAccounts?: true;
  /** Tables that an account needs again if it is unlinked. They must hold no one's words. */
  keptTables?: readonly Table[];
  /** The channel's name for the owner of an account that it signed up. */
  subject(actor: Actor, conversation: Conversation): string;
  /** The address that one of the other account's conversations has in this one. */
  remapAddress(actor: Actor, address: ConversationAddress): ConversationAddress;
  /** An address that opens the channel's app and uses a code there, if the channel is on. */
  deepLink?(env: object, code: string): Promise<string | undefined>;
  /** Called after unlinking, to leave the chats of a person who is no longer the owner. */
  release(actor: Actor, link: Link): void;
}

export type MovedKind = "conversation" | "message";

export interface MergeContext {
  link: Link;
  /** The key here of a conversation or a message of the other account. Those arrive before any plugin's things. */
  findNewKey(kind: MovedKind, was: number): number | undefined;
  recordKey(kind: MovedKind, was: number, now: number): void;
}

export interface MergeItem {
  key: string | number;
}

/** Copies one kind of data from an account into the account that it is linked to. Data without a merger is erased. */
export interface Merger<Item extends MergeItem = MergeItem> {
  name: string;
  /** Runs in the source account, which is frozen. Returns the next few items by key, and none at the end. */
  export(actor: Actor, after: Item["key"] | undefined): Item[] | Promise<Item[]>;
  /** In the new account: what has to be done outside it. This can run twice. */
  prepare?(actor: Actor, item: Item, move: MergeContext): Promise<void>;
  /** In the new account, in the transaction that counts the item as moved. So this runs once. */
  import?(actor: Actor, item: Item, move: MergeContext): void;
}
