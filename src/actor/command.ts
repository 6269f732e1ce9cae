import { type Choice, type Message, readMessage } from "../cortex/messages.ts";
import { Refusal } from "../cortex/refusal.ts";
import type { Actor } from "./actor.ts";
import type { Job } from "./agenda.ts";
import { splitCommand, splitMention } from "./command-line.ts";
import { type Conversation, readConversation } from "./conversations.ts";
import { endTurn, failure } from "./ending.ts";
import { nearest } from "./nearest.ts";
import { requireRun, type StartedRun, startRun } from "./runs.ts";
import { templateCommands } from "./templates.ts";

/** One row of the table that serves every channel. */
export interface Command {
  /** In lower case. */
  name: string;
  /** What may follow the name, for help. */
  usage?: string;
  summary: string;
  /** `owner` ones work in shared conversations too, so they must show nothing private there. */
  access: "anyone" | "owner" | "private";
  /** Its answer can quote what was stored after reading outside text, and so is marked as such. */
  quotesStored?: boolean;
  /** Whether `@name text` is short for this command with those words. */
  takesMention?(actor: Actor, name: string): boolean;
  /** It shares a transaction with its reply, up to its first `await`. What comes after that can run twice. */
  run(context: CommandContext, words: string): Answer | Promise<Answer>;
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

/** Markdown. One that is `open` holds nothing private, and is sent even if its conversation has stopped being so. */
export type Answer = string | { text: string; choices?: Choice[]; open?: boolean; untrusted?: boolean };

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

/** Someone's words as a code span, in which Markdown means nothing. Escapes would hide them from forgetting. */
export function literal(text: string): string {
  const words = text.replace(/\s+/g, " ").trim();
  const fence = "`".repeat(Math.max(0, ...(words.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${words} ${fence}` : `${fence}${words || " "}${fence}`;
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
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
