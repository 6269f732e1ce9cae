import { z } from "zod";
import { DEFAULT_AGENT } from "../../cortex/scope.ts";
import { UserError } from "../../platform/errors.ts";
import { parseFilePath } from "../../platform/file-path.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import type { ConfigReader, ConfigSection } from "../interfaces/config-section.ts";
import { ConfigName, getConfig, orEmpty } from "./config.ts";
import { Guests } from "./guests.ts";
import { modelsSection } from "./models-section.ts";

/** What the default agent is called, unless the user names it. */
export const DEFAULT_DISPLAY_NAME = "Dormouse";

export const MAX_TEAM_SIZE = 6;
/** Each is a user on the homeserver. */
const MAX_AGENTS = 50;
/** In place of a conversation's agent: the cheap model picks one for each message. */
export const AUTO_AGENT = "auto";

export const NameList = z.array(z.string().min(1).max(100)).max(200);

/** What agents and teams have in common. */
const Common = z.strictObject({
  display_name: z.string().trim().min(1).max(100).optional(),
  avatar: z
    .string()
    .max(300)
    .refine(isAvatar, "must be the path of an image in the workspace, or an mxc:// URI")
    .optional()
    .describe("An image in the workspace, or an mxc:// URI"),
  role: z.string().max(2000).optional(),
  instructions: z
    .union([z.string(), z.array(z.string())], "must be a text or a list of texts")
    .transform((lines) => [lines].flat().join("\n"))
    .pipe(z.string().max(20_000))
    .optional(),
  model: ConfigName.optional(),
  rooms: z
    .array(ConfigName)
    .max(50)
    .optional()
    .describe("Matrix rooms that it is in, which are made if need be"),
  guests: Guests.optional().describe("Who besides you may address it. Nobody if left out"),
  thread_mode: z.enum(["thread", "room"]).optional().describe("What one conversation is on Matrix"),
});

const Agent = Common.extend({
  tools: NameList.optional().describe("Names, which may end in *. All of them if left out"),
  skills: NameList.optional().describe("All of them if left out"),
  knowledge_bases: NameList.optional().describe("All of them if left out"),
  delegate_to: z.array(ConfigName).max(50).optional().describe("Agents that it may hand work to"),
  thread_exports: z
    .union(
      [z.boolean(), z.strictObject({ invited_rooms: z.boolean().default(true) })],
      "must be true, false, or hold invited_rooms",
    )
    .optional(),
});

const Team = Common.extend({
  agents: z.array(ConfigName).min(1).max(MAX_TEAM_SIZE),
  mode: z.enum(["coordinate", "collaborate"]).default("coordinate"),
});

export const agentsSection: ConfigSection<Record<string, z.infer<typeof Agent>>> = {
  key: "agents",
  schema: z
    .record(ConfigName, orEmpty(Agent))
    .nullish()
    .transform((agents) => ({ [DEFAULT_AGENT]: {}, ...agents })),
  *check(agents, read) {
    for (const [name, { model, delegate_to = [] }] of Object.entries(agents)) {
      yield* checkName(`agents.${name}`, name, Object.keys(agents));
      yield* checkModel(`agents.${name}`, model, read);
      yield* checkAgents(`agents.${name}.delegate_to`, delegate_to, read);
    }
  },
};

export const teamsSection: ConfigSection<Record<string, z.infer<typeof Team>>> = {
  key: "teams",
  schema: orEmpty(z.record(ConfigName, Team)),
  *check(teams, read) {
    const names = [...Object.keys(read(agentsSection)), ...Object.keys(teams)];
    if (names.length > MAX_AGENTS) yield `agents: there can be at most ${MAX_AGENTS} agents and teams`;
    for (const [name, { model, agents }] of Object.entries(teams)) {
      yield* checkName(`teams.${name}`, name, names);
      yield* checkModel(`teams.${name}`, model, read);
      yield* checkAgents(`teams.${name}.agents`, agents, read);
    }
  },
};

/** The agents, then the teams. */
export function allAgents(actor: Actor, version?: number | null): AgentConfig[] {
  return Object.entries({
    ...getConfig(actor, agentsSection, version),
    ...getConfig(actor, teamsSection, version),
  }).map(([name, agent]) => ({ ...agent, name }));
}

export function findAgent(actor: Actor, name: string, version?: number | null): AgentConfig | undefined {
  return allAgents(actor, version).find((agent) => agent.name === name);
}

/** Throws if the agent is gone. No other agent takes its place, since that one could have more tools. */
export function requireAgent(
  actor: Actor,
  name: string = DEFAULT_AGENT,
  version?: number | null,
): AgentConfig {
  const agent = findAgent(actor, name === AUTO_AGENT ? DEFAULT_AGENT : name, version);
  if (agent) return agent;
  throw new UserError(
    "not_found",
    `This conversation's agent, "${name}", is no longer in the configuration. Add it again, or choose another.`,
  );
}

export function getDisplayName({ name, display_name }: Pick<AgentConfig, "name" | "display_name">): string {
  return display_name ?? (name === DEFAULT_AGENT ? DEFAULT_DISPLAY_NAME : name);
}

export function matchesAny(patterns: readonly string[] | undefined, name: string): boolean {
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : pattern === name;
  return patterns?.some(matches) ?? true;
}

function isAvatar(given: string): boolean {
  if (given.includes("://")) return /^mxc:\/\/[\w.:[\]-]+\/[\w-]+$/.test(given);
  try {
    return parseFilePath(given) !== "";
  } catch {
    return false;
  }
}

/** A mention ignores case, so it could not tell two such names apart. */
function* checkName(path: string, name: string, all: string[]): Iterable<string> {
  if (name.toLowerCase() === AUTO_AGENT)
    yield `${path}: this name is kept for letting Dormouse choose the agent`;
  if (all.filter((other) => other.toLowerCase() === name.toLowerCase()).length > 1)
    yield `${path}: another agent or team has this name`;
}

export function* checkAgentAndModel(
  path: string,
  { agent, model }: { agent?: string | undefined; model?: string | undefined },
  read: ConfigReader,
): Iterable<string> {
  if (agent && !Object.hasOwn({ ...read(agentsSection), ...read(teamsSection) }, agent))
    yield `${path}.agent: there is no agent "${agent}" under agents or teams`;
  yield* checkModel(path, model, read);
}

function* checkModel(path: string, model: string | undefined, read: ConfigReader): Iterable<string> {
  if (model && !Object.hasOwn(read(modelsSection), model))
    yield `${path}.model: there is no model "${model}" under models`;
}

function* checkAgents(path: string, names: string[], read: ConfigReader): Iterable<string> {
  for (const [position, name] of names.entries()) {
    if (!Object.hasOwn(read(agentsSection), name)) yield `${path}: there is no agent "${name}" under agents`;
    else if (names.indexOf(name) < position) yield `${path}: "${name}" is listed twice`;
  }
}
