// What is left of an update once the Worker has read it.
import type { Address } from "../../actor/conversations/conversations.ts";
import type { Recording } from "../../actor/conversations/options.ts";
import type { SentFile } from "../../actor/workspace/uploads.ts";
import type { Place } from "./place.ts";

export interface Said {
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

export type Happening =
  | { kind: "message" | "edit"; said: Said }
  | { kind: "press"; query: string; handle: string; data: string }
  | { kind: "added" | "removed" }
  | { kind: "left"; person: number }
  | { kind: "migrated"; to: number };

export type ChatEvent = Happening & {
  update: number;
  place: Place;
  title: string;
  sender: { id: number; name: string };
};

/** A message that an agent is to answer. */
export interface Asking extends Said {
  address: Address;
  agent?: string | undefined;
  guest?: string | undefined;
  speaker?: string | undefined;
}

/** Undefined if the chat is not the account's after all. `say` is a passing word for the sender. */
export type Heard = { say?: string | undefined; repeated?: boolean } | undefined;
