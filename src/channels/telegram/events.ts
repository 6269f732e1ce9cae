// What is left of an update once the Worker has read it.
import type { ConversationAddress, Recording, SentFile } from "../../actor/index.ts";
import type { TelegramPlace } from "./place.ts";

export interface TelegramMessage {
  /** Its handle. */
  id: string;
  /** What its sender typed, without the bot's name. */
  text: string;
  /** Other people's words are in it. */
  untrusted: boolean;
  /** The message that it replies to. `bots` is its handle, if the bot sent it. */
  quoted?: { from: string; text: string; bots: string | undefined } | undefined;
  /** Its own, or that of the message that it replies to. `origin` is the same for both. */
  file?: (SentFile & { id: string; origin: string }) | undefined;
  recording?: Recording | undefined;
  album?: string | undefined;
  /** In a group, a command that names no bot may be for another, and only one part of an album has the caption. */
  addressed: boolean;
}

export type ChatEventBody =
  | { kind: "message" | "edit"; said: TelegramMessage }
  | { kind: "press"; query: string; handle: string; data: string }
  | { kind: "added" | "removed" }
  | { kind: "left"; person: number }
  | { kind: "migrated"; to: number };

export type ChatEvent = ChatEventBody & {
  update: number;
  place: TelegramPlace;
  title: string;
  sender: { id: number; name: string };
};

/** A message that an agent is to answer. */
export interface AgentRequest extends TelegramMessage {
  address: ConversationAddress;
  agent?: string | undefined;
  guest?: string | undefined;
  speaker?: string | undefined;
}

/** Undefined if the chat is not the account's after all. `say` is a passing word for the sender. */
export type IngestResult = { say?: string | undefined; repeated?: boolean } | undefined;
