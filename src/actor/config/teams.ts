import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { agentOf, allAgents, displayNameOf, MAX_TEAM_SIZE } from "./agents.ts";

/** No limit on a turn's tools removes this one, which passes the limit on. */
export const DELEGATE = "delegate";

/** A team thinks and remembers. Its members act. */
const TEAM_TOOLS = ["remember", "memory_*"];
const CODE = /```.*?(```|$)|`[^`\n]*`/gs;
const MENTION = /(?<![\p{L}\p{N}_@/.-])@([\w-]+)(?![\p{L}\p{N}_@/-]|[.:]\w)/gu;

/** What stands for several agents that answer one message together. No configured name has a plus sign. */
export function together(names: readonly string[]): string {
  return names.join("+");
}

/** The agent, team, or several of them `together`. */
export function answererOf(actor: Actor, name: string | undefined, version?: number | null): AgentConfig {
  const agent = name?.includes("+") ? adHocTeam(actor, name, version) : agentOf(actor, name, version);
  return agent.agents ? { ...agent, tools: TEAM_TOOLS } : agent;
}

/** The agents and teams that a text names with `@`, outside code, in its order. */
export function namedIn(actor: Actor, text: string): string[] {
  if (!text.includes("@")) return [];
  const names = new Map(allAgents(actor).map(({ name }) => [name.toLowerCase(), name]));
  const typed = [...text.replace(CODE, " ").matchAll(MENTION)].map(([, name = ""]) => name.toLowerCase());
  return [...new Set(typed)].flatMap((name) => names.get(name) ?? []);
}

function adHocTeam(actor: Actor, name: string, version?: number | null): AgentConfig {
  const called = name.split("+").map((each) => agentOf(actor, each, version));
  const agents = [...new Set(called.flatMap((each) => each.agents ?? each.name))];
  if (agents.length > MAX_TEAM_SIZE)
    throw new Refusal("invalid", `At most ${MAX_TEAM_SIZE} agents can answer together. Mention fewer.`);
  return { name, display_name: called.map(displayNameOf).join(" and "), agents, mode: "collaborate" };
}
