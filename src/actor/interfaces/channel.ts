import type { Choice } from "../../cortex/messages/messages.ts";
import type { Conversation, ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "./actor.ts";

export interface Audience {
  /** Only the owner and the owner's agents can read along. */
  private: boolean;
}

/** A channel can add what else it learnt to its audience, and its transport then gets that back. */
export interface Channel<ChannelAudience extends Audience = Audience> {
  name: string;
  /** Tells the model where its answers appear, and what is shown there as it was written. */
  description?: string;
  /** The ids of its people and rooms, which the configuration may name. */
  ids?: ChannelIds;
  /** Who can read the conversation at this moment, asked of its source. */
  audience(actor: Actor, conversation: Conversation): Promise<ChannelAudience>;
  /** Absent where clients read the transcript themselves. */
  transport?: Transport<ChannelAudience>;
  /** What one person sends while a reply is being written is answered by one following turn. */
  batches?: boolean;
  /** Where others can join in: the rooms that the owner's agents are in, with what people call each. */
  rooms?(actor: Actor): Promise<{ id: string; names: string[] }[]>;
  /** Where the owner can have schedules and other jobs report. */
  privateChats?: PrivateChats;
  /** Whether a room is encrypted end to end. Undefined for one that the channel no longer knows. */
  isEncrypted?(actor: Actor, room: string): boolean | undefined;
  /** The conversations that the owner's other agents have in the same place, which to a person are one with it. */
  siblingAddresses?(actor: Actor, address: ConversationAddress): ConversationAddress[];
  /** Whether one conversation can be seen from another of the same room, as a thread can from the room itself. */
  isVisibleFrom?(address: ConversationAddress, from: ConversationAddress): boolean;
  /** The owner can be shown a call here, and approve it. */
  approves?: boolean;
  /** Fetches a voice message's audio. A UserError says why it cannot be had; after other errors it is asked again. */
  download?(actor: Actor, conversation: Conversation, source: unknown, maxBytes: number): Promise<Uint8Array>;
}

export interface ChannelIds {
  /** What may stand under `guests`. */
  user: IdFormat;
  room: IdFormat;
  /** The entry under `guests` that stands for a person and others like them. Undefined for another channel's people. */
  toWildcard?(user: string): string | undefined;
}

export interface IdFormat {
  pattern: RegExp;
  /** Completes "must be ...". */
  description: string;
}

export interface PrivateChats {
  /** What people call the channel. */
  label: string;
  /** One for each room that only the owner could read when last seen. `agent` speaks in those that it is in. */
  list(actor: Actor, agent: string | undefined): ConversationAddress[];
  /** What the owner calls one. Never a name that someone else gave it. */
  fetchName?(actor: Actor, address: ConversationAddress): Promise<string | undefined>;
  /** How to get such a chat, or undefined if the channel is off. */
  howToLink(env: object): string | undefined;
}

/** As much of a message as its channel takes at once. */
export interface MessagePart {
  /** The same when the part is sent again after a crash. Where it can, the channel then returns the first handle. */
  id: string;
  text: string;
  choices: Choice[];
  /** A `draft` will be edited, and a `note` is an aside that should alert nobody. */
  kind: "message" | "draft" | "note";
  /** `defuseLinks` has rewritten it, so the channel must not turn any of it into a link. */
  defused?: boolean;
  /** The id of the message that it answers. */
  question: string | null;
}

export interface FilePart extends Pick<MessagePart, "id" | "question"> {
  name: string;
  type: string;
  bytes: Uint8Array;
  /** It is a spoken reply, in Ogg Opus or MP3. */
  speech?: { seconds: number };
}

/** A conversation whose audience has just been checked. */
export interface SendTarget<ChannelAudience extends Audience = Audience> {
  actor: Actor;
  conversation: Conversation;
  audience: ChannelAudience;
}

/** A handle is the channel's own id for something that it shows. */
export interface Transport<ChannelAudience extends Audience = Audience> {
  split(text: string): string[];
  /** Fits what Dormouse itself says, as in a command's answer, to the channel. A model's replies do not pass here. */
  reword?(actor: Actor, notice: string): string;
  /** Where previews cannot be switched off: rewrites a text so that no app fetches an address in it, but those `kept`. */
  defuseLinks?(text: string, kept: readonly string[]): string;
  send(target: SendTarget<ChannelAudience>, part: MessagePart): Promise<string>;
  sendFile(target: SendTarget<ChannelAudience>, file: FilePart): Promise<string>;
  /** Shows several files as one, and returns the handle of each. If it is refused, they are sent one by one. */
  sendAlbum?(target: SendTarget<ChannelAudience>, files: FilePart[]): Promise<string[]>;
  /** Returns a new handle if the old message was gone, and the part had to be sent anew. */
  edit(target: SendTarget<ChannelAudience>, handle: string, part: MessagePart): Promise<string | undefined>;
  retract(target: SendTarget<ChannelAudience>, handle: string): Promise<void>;
  /** Where buttons are not part of their message: draws a part's choices under it, and returns their handles. */
  sendButtons?(target: SendTarget<ChannelAudience>, handle: string, part: MessagePart): Promise<string[]>;
  /** Shows that the agent is writing for so long, or no longer if that is 0. */
  typing?(actor: Actor, conversation: Conversation, ms: number): Promise<void>;
  /** How long that lasts, where the channel decides it. */
  typingMs?: number;
}

/** Thrown by a channel when trying again cannot help. */
export class Undeliverable extends Error {}

/** Undefined for the conversation of an internal run. */
export function findChannel(actor: Actor, { channel }: Pick<Conversation, "channel">): Channel | undefined {
  return actor.channels.find(({ name }) => name === channel);
}
