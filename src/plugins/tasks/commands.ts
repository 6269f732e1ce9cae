import {
  type Actor,
  allAgents,
  type Command,
  type CommandAnswer,
  ConfigName,
  commandUsageError,
  findModel,
  firstWord,
  readConversation,
  splitMention,
} from "../../actor/index.ts";
import { bulletList, inlineCode, UserError } from "../../platform/index.ts";
import {
  cancelTask,
  continueTask,
  deleteTask,
  findTask,
  isTaskOpen,
  listTasks,
  moveTask,
  readTaskStatus,
  requireTask,
  startTask,
  type Task,
} from "./tasks.ts";

const LISTED = 20;
const MAX_CHOICES = 9;

export const tasksCommand: Command = {
  name: "tasks",
  quotesStored: true,
  usage: "[cancel <id> | delete <id> | reply <id> <text>]",
  summary: "List the background tasks, or steer one",
  access: "private",
  run({ actor }, words) {
    const [action, rest] = firstWord(words);
    const [id, text] = firstWord(rest);
    if (action === "" || action === "list") {
      const unnamed = listTasks(actor).filter(({ name }) => !name);
      return listing(actor, tasksCommand, unnamed) ?? "There are no tasks.";
    }
    if (action === "reply" && text) continueTask(actor, requireTask(actor, id), { text, untrusted: false });
    else return end(actor, tasksCommand, action, id);
    return `Passed on to ${id}.`;
  },
};

/** A session is a task with a name, which the user goes on talking to. */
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

export const sessionsCommand: Command = {
  name: "sessions",
  quotesStored: true,
  usage: "[cancel <name> | delete <name>]",
  summary: "List the named sessions, or stop or end one",
  access: "private",
  run({ actor }, words) {
    const [action, name] = firstWord(words);
    if (action !== "" && action !== "list")
      return end(actor, sessionsCommand, action, name.replace(/^@/, ""));
    const named = listTasks(actor).filter((task) => task.name);
    return listing(actor, sessionsCommand, named) ?? "There are no sessions. Start one with /session.";
  },
};

function end(actor: Actor, command: Command, action: string, which: string): string {
  if (!["cancel", "stop", "delete"].includes(action) || !which) throw commandUsageError(command);
  (action === "delete" ? deleteTask : cancelTask)(actor, requireTask(actor, which));
  return `${action === "delete" ? "Deleted" : "Stopped"} ${inlineCode(which)}.`;
}

function listing(actor: Actor, command: Command, tasks: Task[]): CommandAnswer | undefined {
  if (tasks.length === 0) return undefined;
  const shown = tasks
    .map((task) => ({ ...task, status: readTaskStatus(actor, task), handle: task.name ?? task.id }))
    .sort((a, b) => Number(isTaskOpen(b.status)) - Number(isTaskOpen(a.status)))
    .slice(0, LISTED);
  const lines = shown.map(
    ({ handle, status, conversation }) =>
      `${inlineCode(handle)} (${status}): ${inlineCode(readConversation(actor.db, conversation).title)}`,
  );
  return {
    text: bulletList(tasks.length > LISTED ? [...lines, `and ${tasks.length - LISTED} older ones`] : lines),
    choices: shown
      .slice(0, MAX_CHOICES)
      .map(({ id, handle, status }) =>
        isTaskOpen(status)
          ? { label: `Stop ${handle}`, command: `/${command.name} cancel ${id}` }
          : { label: `Delete ${handle}`, command: `/${command.name} delete ${id}` },
      ),
  };
}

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
