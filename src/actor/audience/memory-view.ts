import type { MemoryView, Scope } from "../../cortex/scope.ts";
import { teamsSection } from "../config/agents.ts";
import { getConfig } from "../config/config.ts";
import type { Conversation } from "../conversations/conversations.ts";
import { sharedMemories } from "../conversations/shares.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { roomScope } from "./audience.ts";

/**
 * A private turn sees the owner's memory and the room's. A shared turn sees only the room's, and what the owner shared
 * with it.
 */
export function buildMemoryView(
  actor: Actor,
  conversation: Conversation,
  scope: Scope,
  agent: AgentConfig,
): MemoryView {
  if (scope !== "owner") return { reads: [scope], writes: scope, granted: sharedMemories(actor.db, scope) };
  const isTeam = Object.hasOwn(getConfig(actor, teamsSection), agent.name);
  return {
    reads: [...getAgentScopes(actor, agent.name), roomScope(conversation)],
    writes: isTeam ? `team:${agent.name}` : scope,
  };
}

/**
 * The view of an agent that another has delegated to. It gets its own memory only if the delegator can read the
 * owner's.
 */
export function buildDelegateView(actor: Actor, agent: string, asker: MemoryView): MemoryView {
  if (asker.reads === "all" || !asker.reads.includes("owner")) return asker;
  const rooms = asker.reads.filter((scope) => scope.startsWith("room:"));
  return {
    reads: [...new Set([...getAgentScopes(actor, agent), ...rooms, asker.writes])],
    writes: asker.writes,
  };
}

function getAgentScopes(actor: Actor, name: string): Scope[] {
  const teams = Object.entries(getConfig(actor, teamsSection))
    .filter(([team, { agents }]) => team === name || agents.includes(name))
    .map(([team]): Scope => `team:${team}`);
  return ["owner", `agent:${name}`, ...teams];
}
