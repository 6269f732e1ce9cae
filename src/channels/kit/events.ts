// What a client makes of a webhook's request. All ids are the service's own, and may be any string.
import type { ConversationAddress, Recording, SentFile } from "../../actor/index.ts";

export interface InboundMessage {
  /** Unique across all chats. An edit has the id of the message that it changes. */
  id: string;
  /** What its sender typed, without the bot's name. */
  text: string;
  /** It holds other people's words, as a forwarded message does. */
  untrusted: boolean;
  /** It is in a private chat, mentions the bot or replies to it. */
  addressed: boolean;
  /** The message that it replies to. `bots` is that message's id, if the bot sent it. */
  quoted?: { from: string; text: string; bots: string | undefined } | undefined;
  /** `id` is passed to `download`. Files with the same `origin` are stored once. */
  file?: (SentFile & { id: string; origin: string }) | undefined;
  /** A voice message. Its `source` is passed to `download`. */
  recording?: Recording | undefined;
  /** Messages with the same album are answered as one. */
  album?: string | undefined;
}

export type InboundEventBody =
  | { kind: "message" | "edit"; message: InboundMessage }
  | { kind: "press"; pressId: string; messageId: string; data: string }
  /** The bot was added to a group, or removed from it. */
  | { kind: "added" | "removed" }
  | { kind: "left"; person: string }
  /** The group has a new id. */
  | { kind: "moved"; to: string };

export type InboundEvent = InboundEventBody & {
  /** The same when the service delivers the event again. */
  id: string;
  chat: string;
  thread?: string | undefined;
  /** The group's name. */
  title?: string;
  sender: { id: string; name: string };
};

/** A message whose sender may address an agent. It is stored as JSON while it waits, so its keys must stay. */
export interface AdmittedMessage extends InboundMessage {
  address: ConversationAddress;
  agent?: string | undefined;
  guest?: string | undefined;
  speaker?: string | undefined;
}
