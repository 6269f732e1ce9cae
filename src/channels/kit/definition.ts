import { type Actor, type ChannelIds, type PublicRoute, Undeliverable } from "../../actor/index.ts";
import type { Settings } from "../../platform/index.ts";
import type { ChannelClient } from "./client.ts";
import type { ChannelTables } from "./tables.ts";

/** What is particular to one chat service. It is loaded at every start, so it must import no large library. */
export interface ChannelDefinition<Values = unknown> {
  /** In lower-case letters. It begins the channel's ids, and the names of its jobs, RPCs and send tool. */
  name: string;
  /** What people call the service. */
  label: string;
  /** Tells the model where its answers appear, and which formatting shows there. */
  description: string;
  /** Tells a user how to link a chat to their account. */
  howToLink: string;
  /** The channel is off while these are not set. */
  settings: Settings<Values | undefined>;
  tables: ChannelTables;
  /** What the configuration accepts for a guest and a room. They have the form `name:id`. */
  ids: ChannelIds;
  /** A private chat must have the id of its person. Every other chat is a group, and so never private. */
  isGroup(chat: string): boolean;
  /** The route that `handleWebhook` serves. */
  webhook: Pick<PublicRoute, "path" | "summary"> & Partial<Pick<PublicRoute, "methods" | "response">>;
  /** Further routes, such as one for the operator to set the channel up. */
  routes?: readonly PublicRoute[];
  /** Whether the service shows a message only once, however often it is sent with the same id. */
  idempotentSend: boolean;
  limits: {
    /** A longer text is sent in several parts. */
    partLength: number;
    /** For how long the service shows that the agent is typing. */
    typingMs?: number;
    /** How fast a chat takes messages and edits. Drafts should leave room for finished messages. */
    rates?(chat: string): { messages: Rate[]; drafts: Rate[] };
  };
  /** A last sentence for the description of the send tool. */
  sendToolNote?: string;
  /** Called for each use. Load the client with `import()`. */
  connect(settings: Values): Promise<ChannelClient>;
  /** Where people reach this deployment's bot. Every turn asks, so keep the answer. */
  fetchAddress?(actor: Actor, settings: Values): Promise<string | undefined>;
}

/** At most `count` messages in any `ms` milliseconds. */
export interface Rate {
  count: number;
  ms: number;
}

export async function openClient(channel: ChannelDefinition, env: object): Promise<ChannelClient> {
  const settings = channel.settings(env);
  if (!settings) throw new Undeliverable(`${channel.label} is not set up here.`);
  return channel.connect(settings);
}
