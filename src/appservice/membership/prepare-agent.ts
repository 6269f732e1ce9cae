import { findAgent, getDisplayName, type Rpc } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { homeserverAs } from "../homeserver.ts";
import { ownAgentName } from "../owner.ts";
import { ensureDevice } from "../wire.ts";

/** Makes an agent's user ready to join a room. */
export const prepareAgent: Rpc<{ agent: string; encrypted: boolean }, void> = {
  name: "matrix.prepare-agent",
  async run(actor, { agent, encrypted }) {
    const config = findAgent(actor, ownAgentName(actor, agent) ?? "");
    if (!config) throw new UserError("not_found", "This agent is not in its owner's configuration.");
    await homeserverAs(actor, agent).register(getDisplayName(config));
    if (encrypted) await ensureDevice(actor, agent);
  },
};
