import { z } from "zod";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { availableCommands, reasonToDenyCommand } from "../../commands/command.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Command } from "../../interfaces/command.ts";

const SHORTCUTS =
  "Start a command with / or !. Start a message with `@model` to have that model answer it, or with `@session` to send it to a session.";

export const helpCommand: Command = {
  name: "help",
  usage: "[command]",
  summary: "List the commands that you can use here",
  access: "anyone",
  scope: "chat",
  run(context, words) {
    const usable = availableCommands(context).filter((command) => !reasonToDenyCommand(command, context));
    const wanted = words.replace(/^[/!]/, "").toLowerCase();
    const lines = usable
      .filter(({ name }) => wanted === "" || name === wanted)
      .sort((a, b) => a.name.localeCompare(b.name))
      .map(({ name, usage = "", summary }) => `${inlineCode(`/${name} ${usage}`)} ${summary}`);
    if (lines.length === 0)
      throw new UserError("not_found", "There is no such command here. /help lists them.");
    return wanted || !context.private ? bulletList(lines) : `${bulletList(lines)}\n\n${SHORTCUTS}`;
  },
};

export const listCommands = endpoint({
  method: "get",
  path: "/api/commands",
  summary: "List the commands, the user's own included. To run one, send it as a message",
  response: z.object({
    commands: z.array(z.object({ name: z.string(), usage: z.string(), summary: z.string() })),
  }),
  run(actor) {
    const commands = availableCommands({ actor, fromOwner: true });
    return { commands: commands.map(({ name, usage = "", summary }) => ({ name, usage, summary })) };
  },
});
