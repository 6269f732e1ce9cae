import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Answer, Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { bullets, literal } from "../../platform/markdown.ts";
import { firstWord } from "../../actor/commands/command-line.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { cancelTask, continueTask, deleteTask, isOpen, listTasks, requireTask, statusOf, type Task } from "./tasks.ts";

const LISTED = 20;
const MOST_CHOICES = 9;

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
  if (!["cancel", "stop", "delete"].includes(action) || !which) throw misuse(command);
  (action === "delete" ? deleteTask : cancelTask)(actor, requireTask(actor, which));
  return `${action === "delete" ? "Deleted" : "Stopped"} ${literal(which)}.`;
}

function listing(actor: Actor, command: Command, tasks: Task[]): Answer | undefined {
  if (tasks.length === 0) return undefined;
  const shown = tasks
    .map((task) => ({ ...task, status: statusOf(actor, task), handle: task.name ?? task.id }))
    .sort((a, b) => Number(isOpen(b.status)) - Number(isOpen(a.status)))
    .slice(0, LISTED);
  const lines = shown.map(
    ({ handle, status, conversation }) =>
      `${literal(handle)} (${status}): ${literal(readConversation(actor.db, conversation).title)}`,
  );
  return {
    text: bullets(tasks.length > LISTED ? [...lines, `and ${tasks.length - LISTED} older ones`] : lines),
    choices: shown
      .slice(0, MOST_CHOICES)
      .map(({ id, handle, status }) =>
        isOpen(status)
          ? { label: `Stop ${handle}`, command: `/${command.name} cancel ${id}` }
          : { label: `Delete ${handle}`, command: `/${command.name} delete ${id}` },
      ),
  };
}
