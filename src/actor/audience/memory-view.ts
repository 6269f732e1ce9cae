import type { Scope, View } from "../../cortex/scope.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { teamsSection } from "../config/agents.ts";
import { roomScope } from "./audience.ts";
import { configOf } from "../config/config.ts";
import type { Conversation } from "../conversations/conversations.ts";
import { sharedMemories } from "../conversations/shares.ts";

/** A private turn sees the room's memory too. A shared turn sees only that, and what the owner shared with the room. */
export function viewOf(actor: Actor, conversation: Conversation, scope: Scope, agent: AgentConfig): View {
  if (scope !== "owner") return { reads: [scope], writes: scope, granted: sharedMemories(actor.db, scope) };
  const isTeam = Object.hasOwn(configOf(actor, teamsSection), agent.name);
  return {
    reads: [...scopesOf(actor, agent.name), roomScope(conversation)],
    writes: isTeam ? `team:${agent.name}` : scope,
  };
}

/** The view of an agent that works for another. It brings its own memory only where the other has the owner's. */
export function viewFor(actor: Actor, agent: string, asker: View): View {
  if (asker.reads === "all" || !asker.reads.includes("owner")) return asker;
  const rooms = asker.reads.filter((scope) => scope.startsWith("room:"));
  return { reads: [...new Set([...scopesOf(actor, agent), ...rooms, asker.writes])], writes: asker.writes };
}

function scopesOf(actor: Actor, name: string): Scope[] {
  const teams = Object.entries(configOf(actor, teamsSection))
    .filter(([team, { agents }]) => team === name || agents.includes(name))
    .map(([team]): Scope => `team:${team}`);
  return ["owner", `agent:${name}`, ...teams];
}
