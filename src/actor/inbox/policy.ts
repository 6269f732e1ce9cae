/** How many messages agents may write in a room after the last person spoke, before none answers another. */
export const MAX_AGENT_STREAK = 4;

/** One message, as one owner's Actor sees it. Names are those of that owner's agents and teams. */
export interface MessageSituation {
  /** `agent` is any of Dormouse's, whoever owns it. */
  sender: "owner" | "guest" | "agent";
  /** Those that have joined the room, without the sender. */
  present: readonly string[];
  /** Those that the message mentions, or whose message it replies to. */
  mentioned: readonly string[];
  /** It mentions, or replies to, a person or another owner's agent. */
  mentionsOthers: boolean;
  /** How many people have joined the room or are invited. */
  peopleInRoom: number;
  /** Absent outside threads. */
  thread?: ThreadFacts | undefined;
  /** How many messages agents have written anywhere in the room since a person did, this one included. */
  agentStreak: number;
}

export interface ThreadFacts {
  /** How many people have written in it, the sender and the author of its root included. */
  people: number;
  /** Those that have written in it. */
  agents: readonly string[];
  /** Another owner's agent has written in it. */
  otherAgents: boolean;
}

/** What the owner has configured. */
export interface ResponderRules {
  /** Those that the sender may address. */
  open: readonly string[];
  /** The one that may speak unasked in this room. */
  joinsIn?: string | undefined;
}

export type ResponderDecision =
  | { kind: "nobody" }
  /** Several answer as one team. */
  | { kind: "answer"; agents: readonly string[] }
  /** The cheap model picks one. */
  | { kind: "route"; among: readonly string[] }
  /** The cheap model says whether it has something to add. */
  | { kind: "consider"; agent: string };

const NOBODY: ResponderDecision = { kind: "nobody" };

export function whoAnswers(
  situation: MessageSituation,
  { open, joinsIn }: ResponderRules,
): ResponderDecision {
  const { sender, present, mentioned, mentionsOthers, agentStreak } = situation;
  const eligible = (names: readonly string[]): string[] =>
    [...new Set(names)].filter((name) => present.includes(name) && open.includes(name));

  if (sender === "agent" && agentStreak > MAX_AGENT_STREAK) return NOBODY;
  if (mentioned.length > 0) {
    const agents = eligible(mentioned);
    return agents.length > 0 ? { kind: "answer", agents } : NOBODY;
  }
  if (sender === "agent" || mentionsOthers) return NOBODY;

  const among = eligible(spokenTo(situation));
  if (among.length > 0)
    return among.length > 1 ? { kind: "route", among } : { kind: "answer", agents: among };
  const [agent] = eligible(joinsIn ? [joinsIn] : []);
  return agent ? { kind: "consider", agent } : NOBODY;
}

/**
 * The agents that a message without a mention can be meant for. Each owner's Actor decides this separately, so the
 * rules must never let two owners' agents both answer.
 */
function spokenTo({ sender, present, peopleInRoom, thread }: MessageSituation): readonly string[] {
  if (thread && (thread.people > 1 || thread.otherAgents)) return [];
  if (thread && thread.agents.length > 0) return thread.agents;
  return peopleInRoom <= 1 && sender === "owner" ? present : [];
}
