import { UserError } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { allAgents, getDisplayName, MAX_TEAM_SIZE, requireAgent } from "./agents.ts";

const CODE = /```.*?(```|$)|`[^`\n]*`/gs;
const MENTION = /(?<![\p{L}\p{N}_@/.-])@([\w-]+)(?![\p{L}\p{N}_@/-]|[.:]\w)/gu;

/** What stands for several agents that answer one message together. No configured name has a plus sign. */
export function toAdHocTeamName(names: readonly string[]): string {
  return names.join("+");
}

/** Who answers under a name: an agent, a team, or an ad hoc team from `toAdHocTeamName`. */
export function resolveAnswerer(
  actor: Actor,
  name: string | undefined,
  version?: number | null,
): AgentConfig {
  const agent = name?.includes("+") ? adHocTeam(actor, name, version) : requireAgent(actor, name, version);
  // A team has only the tools that are marked `forTeams`.
  return agent.agents ? { ...agent, tools: [] } : agent;
}

/** The agents and teams that a text names with `@`, outside code, in its order. */
export function findMentionedAgents(actor: Actor, text: string): string[] {
  if (!text.includes("@")) return [];
  const names = new Map(allAgents(actor).map(({ name }) => [name.toLowerCase(), name]));
  const typed = [...text.replace(CODE, " ").matchAll(MENTION)].map(([, name = ""]) => name.toLowerCase());
  return [...new Set(typed)].flatMap((name) => names.get(name) ?? []);
}

function adHocTeam(actor: Actor, name: string, version?: number | null): AgentConfig {
  const called = name.split("+").map((each) => requireAgent(actor, each, version));
  const agents = [...new Set(called.flatMap((each) => each.agents ?? each.name))];
  if (agents.length > MAX_TEAM_SIZE)
    throw new UserError("invalid", `At most ${MAX_TEAM_SIZE} agents can answer together. Mention fewer.`);
  return { name, display_name: called.map(getDisplayName).join(" and "), agents, mode: "collaborate" };
}
