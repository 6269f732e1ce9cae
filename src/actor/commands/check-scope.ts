import { checkCaller } from "../account/check-caller.ts";
import type { Credential } from "../account/credential.ts";
import type { Actor } from "../interfaces/actor.ts";
import { firstWord, splitCommand, splitMention } from "./command-line.ts";

const CHAT_COMMANDS = ["help", "status", "new", "compact", "stop", "interrupt", "model", "agents"];

/** A key for chat alone may steer its conversation, but commands such as /config reach the whole account. */
export function checkCommand(actor: Actor, credential: Credential | undefined, text: string): void {
  // A link would outlive the key that made it.
  if (splitCommand(text)?.name === "link") checkCaller(actor.db, { credential, need: "token" });
  if (reachesAccount(actor, text)) checkCaller(actor.db, { credential, need: "all" });
}

function reachesAccount(actor: Actor, text: string): boolean {
  const [typed, mention] = [splitCommand(text), splitMention(text)];
  // It changes the configuration.
  if (typed?.name === "model" && firstWord(typed.words)[0] === "default") return true;
  return actor.commands.some(
    (command) =>
      (mention ? command.takesMention?.(actor, mention.name) : command.name === typed?.name) &&
      !CHAT_COMMANDS.includes(command.name),
  );
}
