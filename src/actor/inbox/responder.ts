import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { allAgents } from "../config/agents.ts";
import { isListed } from "../config/guests.ts";
import { guestPurse } from "../billing/guest-tokens.ts";
import { type Decision, type Situation, whoAnswers } from "./policy.ts";
import { configuredRooms } from "../config/rooms.ts";
import { hasSomethingToAdd, route, type Talk } from "../models/choose-agent.ts";
import { countOpenRuns } from "../runs/runs.ts";
import { together } from "../config/teams.ts";

/** Guests get only this much of the inbox, so that they cannot lock the owner out. */
const GUESTS_WAITING = 50;

/** A message in a room, of which a channel asks who answers it. */
export interface Overheard {
  room: string;
  /** The sender's id on its channel. */
  sender: string;
  situation: Situation;
  /** The last few messages of its thread as "speaker: text", ending with this one. Read only if a model must choose. */
  talk(): string[];
}

export interface Responder {
  /** The agent or team in whose name the answer is sent. */
  voice: string;
  /** For `receive`, like `guest`. It is `voice` unless several were mentioned. */
  agent: string;
  guest: string | undefined;
}

/** The agents that may be addressed in a room: by a guest, or with none named, by the owner. */
export function agentsOpenTo(actor: Actor, room: string, guest?: string): AgentConfig[] {
  const inRoom = configuredRooms(actor).find(({ id }) => id === room)?.guests;
  return allAgents(actor).filter(
    ({ guests }) => !guest || isListed(guests, guest) || isListed(inRoom, guest),
  );
}

/** Applies the owner's configuration to `whoAnswers`, and asks the cheap model where that leaves a choice. */
export async function chooseResponder(actor: Actor, heard: Overheard): Promise<Responder | undefined> {
  const { sender, situation } = heard;
  const guest = situation.sender === "owner" ? undefined : sender;
  const room = configuredRooms(actor).find(({ id }) => id === heard.room);
  const open = agentsOpenTo(actor, heard.room, guest);
  // To its owner, an agent that is no longer in the configuration says so.
  const names = guest ? open.map(({ name }) => name) : situation.present;
  const decision = whoAnswers(situation, { open: names, joinsIn: room?.joins_in });
  if (decision.kind === "nobody" || (guest && countOpenRuns(actor.db) >= GUESTS_WAITING)) return undefined;

  const talk = (): Talk => ({
    lines: heard.talk(),
    cause: guest ? "guest" : "routing",
    purse: guestPurse(actor, guest),
  });
  const agents = await settle(actor, decision, open, talk);
  const [voice] = agents;
  return voice ? { voice, agent: together(agents), guest } : undefined;
}

async function settle(
  actor: Actor,
  decision: Exclude<Decision, { kind: "nobody" }>,
  open: AgentConfig[],
  talk: () => Talk,
): Promise<readonly string[]> {
  if (decision.kind === "answer") return decision.agents;
  if (decision.kind === "route") {
    const among = open.filter(({ name }) => decision.among.includes(name));
    const chosen = await route(actor, among, talk());
    return chosen ? [chosen] : decision.among.slice(0, 1);
  }
  const agent = open.find(({ name }) => name === decision.agent);
  return agent && (await hasSomethingToAdd(actor, agent, talk())) ? [agent.name] : [];
}
