import { guestBudget } from "../billing/meter.ts";
import { allAgents } from "../config/agents.ts";
import { isListedGuest } from "../config/guests.ts";
import { configuredRooms } from "../config/rooms.ts";
import { toAdHocTeamName } from "../config/teams.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { hasSomethingToAdd, type RoutingInput, routeToAgent } from "../models/choose-agent.ts";
import { countOpenRuns } from "../runs/runs.ts";
import { type MessageSituation, type ResponderDecision, whoAnswers } from "./policy.ts";

/** Guests get only this much of the inbox, so that they cannot lock the owner out. */
const GUESTS_WAITING = 50;

/** A message in a room, as a channel describes it to `chooseResponder`. */
export interface RoomMessage {
  room: string;
  /** The sender's id on its channel. */
  sender: string;
  situation: MessageSituation;
  /** The last few messages of its thread as "speaker: text", ending with this one. Read only if a model must choose. */
  recentLines(): string[];
}

export interface Responder {
  /** The agent or team in whose name the answer is sent. */
  voice: string;
  /** Passed to `receive`, as is `guest`. It equals `voice` unless several agents were mentioned. */
  agent: string;
  guest: string | undefined;
}

/** The agents that may be addressed in a room: by a guest, or with none named, by the owner. */
export function agentsOpenTo(actor: Actor, room: string, guest?: string): AgentConfig[] {
  const inRoom = configuredRooms(actor).find(({ id }) => id === room)?.guests;
  return allAgents(actor).filter(
    ({ guests }) => !guest || isListedGuest(actor, guests, guest) || isListedGuest(actor, inRoom, guest),
  );
}

/** Applies the owner's configuration to `whoAnswers`, and asks the cheap model where that leaves a choice. */
export async function chooseResponder(actor: Actor, message: RoomMessage): Promise<Responder | undefined> {
  const { sender, situation } = message;
  const guest = situation.sender === "owner" ? undefined : sender;
  const room = configuredRooms(actor).find(({ id }) => id === message.room);
  const open = agentsOpenTo(actor, message.room, guest);
  // The owner can still address an agent that was removed from the configuration, and is then told that it is gone.
  const names = guest ? open.map(({ name }) => name) : situation.present;
  const decision = whoAnswers(situation, { open: names, joinsIn: room?.joins_in });
  if (decision.kind === "nobody" || (guest && countOpenRuns(actor.db) >= GUESTS_WAITING)) return undefined;

  const routing = (): RoutingInput => ({
    lines: message.recentLines(),
    cause: guest ? "guest" : "routing",
    budget: guestBudget(actor, guest),
  });
  const agents = await resolveDecision(actor, decision, open, routing);
  const [voice] = agents;
  return voice ? { voice, agent: toAdHocTeamName(agents), guest } : undefined;
}

async function resolveDecision(
  actor: Actor,
  decision: Exclude<ResponderDecision, { kind: "nobody" }>,
  open: AgentConfig[],
  routing: () => RoutingInput,
): Promise<readonly string[]> {
  if (decision.kind === "answer") return decision.agents;
  if (decision.kind === "route") {
    const among = open.filter(({ name }) => decision.among.includes(name));
    const chosen = await routeToAgent(actor, among, routing());
    return chosen ? [chosen] : decision.among.slice(0, 1);
  }
  const agent = open.find(({ name }) => name === decision.agent);
  return agent && (await hasSomethingToAdd(actor, agent, routing())) ? [agent.name] : [];
}
