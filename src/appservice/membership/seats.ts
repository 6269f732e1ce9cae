import { displayNameOf, findAgent } from "../../actor/config/agents.ts";
import type { Operation } from "../../actor/interfaces/rpc.ts";
import { Refusal } from "../../platform/errors.ts";
import { homeserverAs } from "../homeserver.ts";
import { ownAgentName } from "../owner.ts";
import { ensureDevice } from "../wire.ts";

/** Makes an agent's user ready to join a room. */
export const prepareAgent: Operation<{ agent: string; encrypted: boolean }, void> = {
  name: "matrix.prepare-agent",
  async run(actor, { agent, encrypted }) {
    const config = findAgent(actor, ownAgentName(actor, agent) ?? "");
    if (!config) throw new Refusal("not_found", "This agent is not in its owner's configuration.");
    await homeserverAs(actor, agent).register(displayNameOf(config));
    if (encrypted) await ensureDevice(actor, agent);
  },
};
