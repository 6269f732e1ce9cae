// How the kit talks to a service, and what the errors of a client mean.
import { type FilePart, Undeliverable } from "../../actor/index.ts";
import type { InboundEvent } from "./events.ts";

/**
 * The calls to one service. Each may throw:
 * - `Undeliverable` if trying again cannot help, or `ChatMoved` if the chat has a new id
 * - `RetryLater` for a rate limit, or `NotSent` if the call did nothing and may work later
 * - anything else if the outcome is unknown. The call is then made again.
 */
export interface ChannelClient {
  /** Runs in the Worker. It must check that the service sent the request before it calls `ingest`. */
  handleWebhook(request: Request, ingest: Ingest): Promise<object>;
  /** Returns the message's id, which must be unique across all chats. */
  send(chat: Chat, message: OutgoingText): Promise<string>;
  /** If it throws `Undeliverable`, a finished message is sent anew. */
  edit(chat: Chat, id: string, message: OutgoingText): Promise<void>;
  /** False if an edit is sure to fail, so that the message is sent anew at once. */
  canEdit?(chat: Chat, id: string): boolean;
  retract(chat: Chat, id: string): Promise<void>;
  sendFile(chat: Chat, file: OutgoingFile): Promise<string>;
  /** Shows several files as one message, and returns the id of each. */
  sendAlbum?(chat: Chat, files: [OutgoingFile, ...OutgoingFile[]]): Promise<string[]>;
  showTyping?(chat: Chat): Promise<unknown>;
  /** A UserError says why the file cannot be had. After any other error it is asked for again. */
  download(file: string, maxBytes: number): Promise<Uint8Array>;
  leaveGroup?(chat: Chat): Promise<unknown>;
  /** Throws while the service is down. It is asked before an unconfirmed send is repeated. */
  ping?(): Promise<unknown>;
  /** An address that opens the service's app and sends a link code there. */
  fetchDeepLink?(code: string): Promise<string>;
  /** For the operator's health check. It says in a few words what answered, or throws what is wrong. */
  checkHealth?(): Promise<string>;
}

/**
 * Resolves once the event is stored. If it throws, answer with an error, so that the service delivers the event again.
 * A text that it returns is for the client to show to the sender, who may have no account and so no outbox.
 */
export type Ingest = (event: InboundEvent) => Promise<string | undefined>;

export interface Chat {
  id: string;
  thread?: string | undefined;
}

interface Outgoing {
  /** The same for each try of one send. */
  id: string;
  /** In a group, the id of the message that it answers. */
  replyTo?: string | undefined;
  /** An earlier try may have arrived, so show `SENT_AGAIN` with it. */
  again?: boolean;
}

export interface OutgoingText extends Outgoing {
  /** In Markdown. */
  text: string;
  buttons: Button[];
  /** It should alert nobody. */
  silent?: boolean;
}

export interface OutgoingFile extends Outgoing, Omit<FilePart, "question"> {}

export interface Button {
  label: string;
  /** 32 hex digits, which a press must bring back. */
  data: string;
}

export const SENT_AGAIN = "(Sent again, since I could not tell whether it had arrived.)";

export class NotSent extends Error {}

export class ChatMoved extends Undeliverable {
  readonly to: string;

  constructor(to: string) {
    super("The chat has a new id.");
    this.to = to;
  }
}

export function ignoreUndeliverable(error: unknown): undefined {
  if (!(error instanceof Undeliverable)) throw error;
}
