import { z } from "zod";
import { bullets, literal } from "../../platform/markdown.ts";
import type { Command } from "../../actor/interfaces/command.ts";
import { commandsFor, reasonToDeny } from "../../actor/commands/command.ts";
import { endpoint } from "../../actor/http/endpoint.ts";
import { Refusal } from "../../platform/errors.ts";

const SHORTCUTS =
  "Start a command with / or !. Start a message with `@model` to have that model answer it, or with `@session` to send it to a session.";

export const help: Command = {
  name: "help",
  usage: "[command]",
  summary: "List the commands that you can use here",
  access: "anyone",
  run(context, words) {
    const usable = commandsFor(context).filter((command) => !reasonToDeny(command, context));
    const wanted = words.replace(/^[/!]/, "").toLowerCase();
    const lines = usable
      .filter(({ name }) => wanted === "" || name === wanted)
      .sort((a, b) => a.name.localeCompare(b.name))
      .map(({ name, usage = "", summary }) => `${literal(`/${name} ${usage}`)} ${summary}`);
    if (lines.length === 0)
      throw new Refusal("not_found", "There is no such command here. /help lists them.");
    return wanted || !context.private ? bullets(lines) : `${bullets(lines)}\n\n${SHORTCUTS}`;
  },
};

export const listCommands = endpoint({
  method: "get",
  path: "/api/commands",
  summary: "List the commands, the user's own included. To run one, send it as a message",
  response: z.object({
    commands: z.array(z.object({ name: z.string(), usage: z.string(), summary: z.string() })),
  }),
  run: (actor) => ({
    commands: commandsFor({ actor, fromOwner: true }).map(({ name, usage = "", summary }) => ({
      name,
      usage,
      summary,
    })),
  }),
});
