import type { Choice } from "../../cortex/messages/messages.ts";
import type { Conversation, ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "./actor.ts";

export interface Audience {
  /** Only the owner and the owner's agents can read along. */
  private: boolean;
}

/** `Seen` is the audience with whatever else the channel learnt in asking, which its transport gets back. */
export interface Channel<Seen extends Audience = Audience> {
  name: string;
  /** Tells the model where its answers appear, and what is shown there as it was written. */
  description?: string;
  /** Who can read the conversation at this moment, asked of its source. */
  audience(actor: Actor, conversation: Conversation): Promise<Seen>;
  /** Absent where clients read the transcript themselves. */
  transport?: Transport<Seen>;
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
  /** Sent again after a crash, it should show nothing new and give the same handle, where the channel allows. */
  id: string;
  text: string;
  choices: Choice[];
  /** A `draft` will be edited, and a `note` is an aside that should alert nobody. */
  kind: "message" | "draft" | "note";
  /** Its links were defused, so no markup in it may make one. */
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
export interface SendTarget<Seen extends Audience = Audience> {
  actor: Actor;
  conversation: Conversation;
  audience: Seen;
}

/** A handle is the channel's own id for something that it shows. */
export interface Transport<Seen extends Audience = Audience> {
  split(text: string): string[];
  /** Fits what Dormouse itself says, as in a command's answer, to the channel. A model's replies do not pass here. */
  reword?(actor: Actor, notice: string): string;
  /** Where previews cannot be switched off: rewrites a text so that no app fetches an address in it, but those `kept`. */
  defuseLinks?(text: string, kept: readonly string[]): string;
  send(outlet: SendTarget<Seen>, part: MessagePart): Promise<string>;
  sendFile(outlet: SendTarget<Seen>, file: FilePart): Promise<string>;
  /** Shows several files as one, and returns the handle of each. If it is refused, they are sent one by one. */
  sendAlbum?(outlet: SendTarget<Seen>, files: FilePart[]): Promise<string[]>;
  /** Returns a new handle if the old message was gone, and the part had to be sent anew. */
  edit(outlet: SendTarget<Seen>, handle: string, part: MessagePart): Promise<string | undefined>;
  retract(outlet: SendTarget<Seen>, handle: string): Promise<void>;
  /** Where buttons are not part of their message: draws a part's choices under it, and returns their handles. */
  sendButtons?(outlet: SendTarget<Seen>, handle: string, part: MessagePart): Promise<string[]>;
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
