import { readMessage } from "../../cortex/messages/messages.ts";
import { findClosestWord } from "../../platform/did-you-mean.ts";
import { UserError } from "../../platform/errors.ts";
import { inlineCode } from "../../platform/markdown.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { checkCaller } from "../account/check-caller.ts";
import type { Credential } from "../account/credential.ts";
import { isPrivateRun } from "../audience/audience.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Command, CommandAnswer, CommandContext } from "../interfaces/command.ts";
import { requireRun, type StartedRun, startRun } from "../runs/runs.ts";
import { endTurn, type Outcome, toFailedOutcome } from "../turn/end-turn.ts";
import { splitCommand, splitMention } from "./command-line.ts";
import { templateCommands } from "./templates.ts";

/** Nothing is awaited before the command runs, so that it can finish before the sender's next message starts. */
export const commandJob: Job<Actor> = {
  name: "command",
  async run(actor, id) {
    const { db } = actor;
    const found = requireRun(db, id);
    if (found.ending) return;
    const run = startRun(db, found, found.scope);
    const end = (outcome: Outcome): void => {
      if (!requireRun(db, id).ending) endTurn(actor, run, outcome);
    };
    const reply = (answer: CommandAnswer): void => {
      const { text, ...more } = typeof answer === "string" ? { text: answer } : answer;
      end({ status: "completed", reason: text, ...more });
    };
    try {
      const { pending } = db.transaction(() => {
        const answer = perform(buildCommandContext(actor, run));
        return { pending: answer instanceof Promise ? answer.then(reply) : reply(answer) };
      });
      await pending;
    } catch (error) {
      end(toFailedOutcome(id, error));
    }
  },
};

/** Why a command may not be used here, or undefined if it may. */
export function reasonToDenyCommand(
  { name, access }: Pick<Command, "name" | "access">,
  asker: Pick<CommandContext, "fromOwner" | "private">,
): string | undefined {
  if (access !== "anyone" && !asker.fromOwner) return `Only my owner can use /${name}.`;
  if (access === "private" && !asker.private)
    return `Others can read this conversation, so send /${name} to me in private.`;
  return undefined;
}

/** Throws if a message is a command that its sender's API key may not run. */
export function checkCommand(actor: Actor, credential: Credential | undefined, text: string): void {
  const command = findCommand(actor, actor.commands, text);
  if (!command) return;
  const { scope = "all" } = command;
  const need = typeof scope === "function" ? scope(splitCommand(text)?.words ?? "") : scope;
  checkCaller(actor.db, { credential, need });
}

/** The error for arguments that a command cannot parse. */
export function commandUsageError({ name, usage = "" }: Pick<Command, "name" | "usage">): UserError {
  return new UserError("invalid", `Use it like this: ${inlineCode(`/${name} ${usage}`)}`);
}

function buildCommandContext(actor: Actor, run: StartedRun): CommandContext {
  const fromOwner = run.setup?.guest === undefined;
  return {
    actor,
    run,
    conversation: readConversation(actor.db, run.conversation),
    asked: readMessage(actor.db, run.question),
    fromOwner,
    private: isPrivateRun(run),
  };
}

function perform(context: CommandContext): CommandAnswer | Promise<CommandAnswer> {
  const { actor, asked } = context;

  const { name = "", words = asked.text.trim() } = splitCommand(asked.text) ?? {};
  const table = availableCommands(context);
  const command = findCommand(actor, table, asked.text);
  if (!command) {
    const usable = table.filter((each) => !reasonToDenyCommand(each, context)).map((each) => each.name);
    const meant = findClosestWord(name, usable)?.word ?? "help";
    throw new UserError(
      "not_found",
      `There is no command /${name}. Did you mean /${meant}? /help lists them all.`,
    );
  }
  const denied = reasonToDenyCommand(command, context);
  if (denied) throw new UserError("forbidden", denied);
  const answer = command.run(context, words);
  if (!command.quotesStored) return answer;
  return answer instanceof Promise ? answer.then(markUntrusted) : markUntrusted(answer);
}

function findCommand(actor: Actor, table: readonly Command[], text: string): Command | undefined {
  const mention = splitMention(text);
  const name = splitCommand(text)?.name;
  return table.find((each) => (mention ? each.takesMention?.(actor, mention.name) : each.name === name));
}

function markUntrusted(answer: CommandAnswer): CommandAnswer {
  return { ...(typeof answer === "string" ? { text: answer } : answer), untrusted: true };
}

/** The built-in commands, then the owner's own. Guests are not shown even the names of the owner's. */
export function availableCommands(asker: Pick<CommandContext, "actor" | "fromOwner">): Command[] {
  const { actor, fromOwner } = asker;
  return [...actor.commands, ...(fromOwner ? templateCommands(actor) : [])];
}
