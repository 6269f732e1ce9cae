// A session is a task with a name, which the user goes on talking to.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { allAgents } from "../../actor/config/agents.ts";
import type { Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { literal } from "../../platform/markdown.ts";
import { splitMention } from "../../actor/commands/command-line.ts";
import { Name } from "../../actor/config/config.ts";
import { findModel } from "../../actor/models/models.ts";
import { Refusal } from "../../platform/errors.ts";
import { continueTask, findTask, moveTask, startTask } from "./tasks.ts";

export const sessionCommand: Command = {
  name: "session",
  usage: "[@name] [@model] <text>",
  summary: "Start a named session in the background, or send one a follow-up",
  access: "private",
  takesMention: (actor, name) => findTask(actor, name)?.name === name,
  run({ actor, conversation, asked, run }, words) {
    const { name = freeName(actor), model, text } = directivesOf(actor, words);
    if (!text || /^@\S*$/.test(text)) throw misuse(sessionCommand);
    const brief = { text, untrusted: false, attachments: asked.attachments ?? undefined };
    const session = findTask(actor, name);
    if (session) {
      moveTask(actor, session, conversation);
      continueTask(actor, session, { ...brief, model });
      return `Passed on to ${literal(`@${name}`)}, which will answer here.`;
    }
    const unusable = Name.safeParse(name).error?.issues[0]?.message;
    if (unusable) throw new Refusal("invalid", `${literal(name)} ${unusable}.`);
    if (allAgents(actor).some((agent) => agent.name.toLowerCase() === name))
      throw new Refusal(
        "conflict",
        `${literal(name)} is the name of an agent. Choose another for the session.`,
      );
    startTask(actor, conversation, brief, { ...run.setup, ...(model && { model }) }, name);
    return `Started ${literal(`@${name}`)}, which will answer here. Begin a message with that to follow up.`;
  },
};

/** A name and a model, in either order. */
function directivesOf(actor: Actor, words: string): { name?: string; model?: string; text: string } {
  const found: ReturnType<typeof directivesOf> = { text: words };
  for (let mention = splitMention(words); mention; mention = splitMention(found.text)) {
    const model = findTask(actor, mention.name) ? undefined : findModel(actor, mention.name);
    if (model ? found.model : found.name) break;
    Object.assign(found, model ? { model } : { name: mention.name }, { text: mention.words });
  }
  return found;
}

function freeName(actor: Actor): string {
  let n = 1;
  while (findTask(actor, `s${n}`)) n++;
  return `s${n}`;
}
