import { readMessage } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { splitCommand, splitMention } from "./command-line.ts";
import { readConversation } from "../conversations/conversations.ts";
import { endTurn, failure } from "../turn/end-turn.ts";
import { nearest } from "../../platform/did-you-mean.ts";
import { requireRun, type StartedRun, startRun } from "../runs/runs.ts";
import { templateCommands } from "./templates.ts";
import { literal } from "../../platform/markdown.ts";
import type { Command, CommandContext, Answer } from "../interfaces/command.ts";




/** So that a command can end before the sender's next message starts, nothing is awaited ahead of it. */
export const commandJob: Job<Actor> = {
  name: "command",
  async run(actor, id) {
    const { db } = actor;
    const found = requireRun(db, id);
    if (found.ending) return;
    const run = startRun(db, found, found.scope);
    const end = (outcome: Parameters<typeof endTurn>[2]): void => {
      if (!requireRun(db, id).ending) endTurn(actor, run, outcome);
    };
    const reply = (answer: Answer): void => {
      const { text, ...more } = typeof answer === "string" ? { text: answer } : answer;
      end({ status: "completed", reason: text, ...more });
    };
    try {
      const { pending } = db.transaction(() => {
        const answer = perform(contextOf(actor, run));
        return { pending: answer instanceof Promise ? answer.then(reply) : reply(answer) };
      });
      await pending;
    } catch (error) {
      end(failure(id, error));
    }
  },
};

/** Why a command may not be used here, or undefined if it may. */
export function reasonToDeny(
  { name, access }: Pick<Command, "name" | "access">,
  asker: Pick<CommandContext, "fromOwner" | "private">,
): string | undefined {
  if (access !== "anyone" && !asker.fromOwner) return `Only my owner can use /${name}.`;
  if (access === "private" && !asker.private)
    return `Others can read this conversation, so send /${name} to me in private.`;
  return undefined;
}

/** The refusal of words that a command cannot read. */
export function misuse({ name, usage = "" }: Pick<Command, "name" | "usage">): Refusal {
  return new Refusal("invalid", `Use it like this: ${literal(`/${name} ${usage}`)}`);
}



function contextOf(actor: Actor, run: StartedRun): CommandContext {
  const fromOwner = run.setup?.guest === undefined;
  return {
    actor,
    run,
    conversation: readConversation(actor.db, run.conversation),
    asked: readMessage(actor.db, run.question),
    fromOwner,
    private: fromOwner && run.scope === "owner",
  };
}

function perform(context: CommandContext): Answer | Promise<Answer> {
  const { actor, asked } = context;
  const mention = splitMention(asked.text);
  const { name = "", words = asked.text.trim() } = splitCommand(asked.text) ?? {};
  const table = commandsFor(context);
  const command = table.find((each) =>
    mention ? each.takesMention?.(actor, mention.name) : each.name === name,
  );
  if (!command) {
    const usable = table.filter((each) => !reasonToDeny(each, context)).map((each) => each.name);
    const meant = nearest(name, usable)?.word ?? "help";
    throw new Refusal(
      "not_found",
      `There is no command /${name}. Did you mean /${meant}? /help lists them all.`,
    );
  }
  const denied = reasonToDeny(command, context);
  if (denied) throw new Refusal("forbidden", denied);
  const answer = command.run(context, words);
  if (!command.quotesStored) return answer;
  return answer instanceof Promise ? answer.then(markUntrusted) : markUntrusted(answer);
}

function markUntrusted(answer: Answer): Answer {
  return { ...(typeof answer === "string" ? { text: answer } : answer), untrusted: true };
}

/** The built-in commands, then the owner's own. Even the names of those are private. */
export function commandsFor({ actor, fromOwner }: Pick<CommandContext, "actor" | "fromOwner">): Command[] {
  return [...actor.commands, ...(fromOwner ? templateCommands(actor) : [])];
}
