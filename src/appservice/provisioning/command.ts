import { allAgents, type Command, commandUsageError, getDisplayName } from "../../actor/index.ts";
import { inlineCode, UserError } from "../../platform/index.ts";
import { MATRIX_CHANNEL, toMatrixPlace } from "../chat/place.ts";
import { MatrixRejection } from "../homeserver.ts";
import { getAgentUserId, ownAgentName } from "../owner.ts";
import { addAgentToRoom } from "./create-room.ts";

export const bring: Command = {
  name: "bring",
  usage: "<agent or team>",
  summary: "Bring another of your agents into this Matrix room",
  access: "owner",
  async run({ actor, conversation }, words) {
    if (conversation.channel !== MATRIX_CHANNEL)
      throw new UserError("invalid", "That is for Matrix rooms. Here, write @ and the agent's name.");
    if (!words) throw commandUsageError(bring);
    const agent = allAgents(actor).find(
      ({ name }) => name.toLowerCase() === words.replace(/^@/, "").toLowerCase(),
    );
    if (!agent)
      throw new UserError("not_found", `There is no agent ${inlineCode(words)}. /agents lists them.`);
    const { room, agent: host } = toMatrixPlace(conversation);
    try {
      await addAgentToRoom(actor, room, ownAgentName(actor, host) ?? "", agent.name);
    } catch (error) {
      if (!(error instanceof MatrixRejection)) throw error;
      throw new UserError(
        "forbidden",
        `I may not invite here. Invite it yourself: ${inlineCode(getAgentUserId(actor, agent.name))}`,
      );
    }
    return `${inlineCode(getDisplayName(agent))} is here now.`;
  },
};
