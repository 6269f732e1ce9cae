import {
  type Actor,
  type Command,
  type CommandAnswer,
  commandUsageError,
  firstWord,
  readConversation,
} from "../../actor/index.ts";
import { bulletList, inlineCode } from "../../platform/index.ts";
import {
  cancelTask,
  continueTask,
  deleteTask,
  isTaskOpen,
  listTasks,
  readTaskStatus,
  requireTask,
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
    if (action === "" || action === "list")
      return (
        listing(
          actor,
          tasksCommand,
          listTasks(actor).filter(({ name }) => !name),
        ) ?? "There are no tasks."
      );
    if (action === "reply" && text) continueTask(actor, requireTask(actor, id), { text, untrusted: false });
    else return end(actor, tasksCommand, action, id);
    return `Passed on to ${id}.`;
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
    return (
      listing(
        actor,
        sessionsCommand,
        listTasks(actor).filter((task) => task.name),
      ) ?? "There are no sessions. Start one with /session."
    );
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
