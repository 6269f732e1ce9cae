import type { EraseTarget } from "../../../cortex/erase/erase-set.ts";
import { findMessage } from "../../../cortex/messages/messages.ts";
import { UserError } from "../../../platform/errors.ts";
import { commandUsageError } from "../../commands/command.ts";
import { splitCommand } from "../../commands/command-line.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import { forgetInChat, parseConfirmation } from "./chat.ts";
import { targetsAskedIn } from "./tool.ts";

export const forgetCommand: Command = {
  name: "forget",
  quotesStored: true,
  usage: "<id or phrase>",
  summary: "Erase a memory, or everything that holds a phrase, for good",
  access: "private",
  run(context, words) {
    const confirmation = parseConfirmation(`/forget ${words}`);
    const targets = confirmation ? askedBefore(context, confirmation.question) : [parseTarget(words)];
    return forgetInChat(context.actor, context.run, { targets, confirmation, isSeen: !confirmation });
  },
};

/** By a command, or by the model in answer to a message. */
function askedBefore({ actor, run }: CommandContext, seq: number): EraseTarget[] {
  const message = seq < run.question ? findMessage(actor.db, seq) : undefined;
  if (message?.text && message.scope === "owner") {
    const line = message.role === "command" && splitCommand(message.text);
    if (line && line.name === forgetCommand.name) return [parseTarget(line.words)];
    const targets = targetsAskedIn(actor.db, message.run ?? "");
    if (targets.length > 0) return targets;
  }
  throw new UserError("not_found", "That has been forgotten already.");
}

function parseTarget(words: string): EraseTarget {
  const phrase = words.replace(/^["“„](.*)["”“]$/s, "$1").trim();
  if (phrase.length < 2 || phrase.length > 4000) throw commandUsageError(forgetCommand);
  return /^(m_[0-9a-f]{12}|said_\d+)$/i.test(phrase) ? { id: phrase.toLowerCase() } : { phrase };
}
