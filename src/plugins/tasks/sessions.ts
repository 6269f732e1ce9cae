// A session is a task with a name, which the user goes on talking to.
import {
  type Actor,
  allAgents,
  type Command,
  ConfigName,
  commandUsageError,
  findModel,
  splitMention,
} from "../../actor/index.ts";
import { inlineCode, UserError } from "../../platform/index.ts";
import { continueTask, findTask, moveTask, startTask } from "./tasks.ts";

export const sessionCommand: Command = {
  name: "session",
  usage: "[@name] [@model] <text>",
  summary: "Start a named session in the background, or send one a follow-up",
  access: "private",
  takesMention: (actor, name) => findTask(actor, name)?.name === name,
  run({ actor, conversation, asked, run }, words) {
    const { name = freeName(actor), model, text } = parseDirectives(actor, words);
    if (!text || /^@\S*$/.test(text)) throw commandUsageError(sessionCommand);
    const brief = { text, untrusted: false, attachments: asked.attachments ?? undefined };
    const session = findTask(actor, name);
    if (session) {
      moveTask(actor, session, conversation);
      continueTask(actor, session, { ...brief, model });
      return `Passed on to ${inlineCode(`@${name}`)}, which will answer here.`;
    }
    const unusable = ConfigName.safeParse(name).error?.issues[0]?.message;
    if (unusable) throw new UserError("invalid", `${inlineCode(name)} ${unusable}.`);
    if (allAgents(actor).some((agent) => agent.name.toLowerCase() === name))
      throw new UserError(
        "conflict",
        `${inlineCode(name)} is the name of an agent. Choose another for the session.`,
      );
    startTask(actor, conversation, brief, { ...run.setup, ...(model && { model }) }, name);
    return `Started ${inlineCode(`@${name}`)}, which will answer here. Begin a message with that to follow up.`;
  },
};

/** A name and a model, in either order. */
function parseDirectives(actor: Actor, words: string): { name?: string; model?: string; text: string } {
  const found: ReturnType<typeof parseDirectives> = { text: words };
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
