import { allAgents, displayNameOf } from "../../actor/config/agents.ts";
import type { Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { literal } from "../../platform/markdown.ts";
import { Refusal } from "../../platform/errors.ts";
import { CHANNEL, placeOf } from "../chat/place.ts";
import { Rejected } from "../homeserver.ts";
import { ownAgentName } from "../owner.ts";
import { bringIn } from "./founding.ts";
import { userOf } from "./profiles.ts";

export const bring: Command = {
  name: "bring",
  usage: "<agent or team>",
  summary: "Bring another of your agents into this Matrix room",
  access: "owner",
  async run({ actor, conversation }, words) {
    if (conversation.channel !== CHANNEL)
      throw new Refusal("invalid", "That is for Matrix rooms. Here, write @ and the agent's name.");
    if (!words) throw misuse(bring);
    const agent = allAgents(actor).find(
      ({ name }) => name.toLowerCase() === words.replace(/^@/, "").toLowerCase(),
    );
    if (!agent) throw new Refusal("not_found", `There is no agent ${literal(words)}. /agents lists them.`);
    const { room, agent: host } = placeOf(conversation);
    try {
      await bringIn(actor, room, ownAgentName(actor, host) ?? "", agent.name);
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      throw new Refusal(
        "forbidden",
        `I may not invite here. Invite it yourself: ${literal(userOf(actor, agent.name))}`,
      );
    }
    return `${literal(displayNameOf(agent))} is here now.`;
  },
};
