// The commands that a user defines: each stands for a prompt.

import { z } from "zod";
import { UserError } from "../../platform/errors.ts";
import { checkAgentAndModel } from "../config/agents.ts";
import { ConfigName, getConfig, namedEntries } from "../config/config.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Command } from "../interfaces/command.ts";
import type { ConfigSection } from "../interfaces/config-section.ts";

const SLOT = "{args}";
const MAX_COMMANDS = 100;

const Prompt = z.string().trim().min(1).max(20_000);
const Template = z.strictObject({
  prompt: Prompt.describe(
    `${SLOT} stands for what follows the command. Without it, that is added at the end`,
  ),
  description: z.string().trim().max(200).optional().describe("For /help"),
  agent: ConfigName.optional(),
  model: ConfigName.optional(),
  shared: z.boolean().optional().describe("Lets you use it where others can read along"),
});

type Template = z.infer<typeof Template>;

export const templatesSection: ConfigSection<Record<string, Template>> = {
  key: "commands",
  schema: namedEntries(
    ConfigName,
    z.union([Prompt.transform((prompt) => ({ prompt })), Template], "must be a prompt, or a map with one"),
    MAX_COMMANDS,
    "commands",
  ),
  *check(templates, read, actor) {
    const taken = new Set(actor.commands.map(({ name }) => name));
    for (const [name, template] of Object.entries(templates)) {
      if (taken.has(name.toLowerCase())) yield `commands.${name}: there is a command of that name already`;
      taken.add(name.toLowerCase());
      yield* checkAgentAndModel(`commands.${name}`, template, read);
    }
  },
};

export function findTemplate(actor: Actor, name: string): Template | undefined {
  return Object.entries(getConfig(actor, templatesSection)).find(([key]) => key.toLowerCase() === name)?.[1];
}

export function fillTemplate({ prompt }: Template, words: string): string {
  return prompt.includes(SLOT) ? prompt.replaceAll(SLOT, () => words) : `${prompt}\n\n${words}`.trim();
}

/**
 * The user's commands, for /help and for errors. A valid use becomes an ordinary message in the inbox, and never runs
 * these.
 */
export function templateCommands(actor: Actor): Command[] {
  return Object.entries(getConfig(actor, templatesSection)).map(
    ([name, { prompt, description, shared }]) => ({
      name: name.toLowerCase(),
      ...(prompt.includes(SLOT) && { usage: "<words>" }),
      summary: description ?? "A prompt of your own",
      access: shared ? "owner" : "private",
      run() {
        throw new UserError("invalid", `/${name.toLowerCase()} needs some words after it.`);
      },
    }),
  );
}

export function isTemplateUsable({ prompt, shared }: Template, words: string, isPrivate: boolean): boolean {
  return (isPrivate || shared === true) && (words !== "" || !prompt.includes(SLOT));
}
