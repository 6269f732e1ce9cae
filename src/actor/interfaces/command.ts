import type { Choice, Message } from "../../cortex/messages/messages.ts";
import type { RequiredScope } from "../account/scopes.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { StartedRun } from "../runs/runs.ts";
import type { Actor } from "./actor.ts";

/** A command such as /help. It works on every channel. */
export interface Command {
  /** In lower case. */
  name: string;
  /** What may follow the name, for help. */
  usage?: string;
  summary: string;
  /** `owner` ones work in shared conversations too, so they must show nothing private there. */
  access: "anyone" | "owner" | "private";
  /** What an API key needs to send it. By default `all`. One that only steers its own conversation needs `chat`. */
  scope?: RequiredScope | ((words: string) => RequiredScope);
  /** Its answer may quote untrusted text from storage, and so is marked as untrusted. */
  quotesStored?: boolean;
  /** Whether `@name text` is short for this command with those words. */
  takesMention?(actor: Actor, name: string): boolean;
  /** It shares a transaction with its reply, up to its first `await`. What comes after that can run twice. */
  run(context: CommandContext, words: string): CommandAnswer | Promise<CommandAnswer>;
}

export interface CommandContext {
  actor: Actor;
  conversation: Conversation;
  run: StartedRun;
  asked: Message;
  fromOwner: boolean;
  /** The owner is asking, and nobody else will see the answer. */
  private: boolean;
}

/** Markdown. An `open` answer holds nothing private, and is sent even if the conversation is no longer private. */
export type CommandAnswer =
  string | { text: string; choices?: Choice[]; open?: boolean; untrusted?: boolean };
