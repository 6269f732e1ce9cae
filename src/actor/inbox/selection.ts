// Which agent and model answer in a conversation.
import { z } from "zod";
import { UserError } from "../../platform/errors.ts";
import { AUTO_AGENT, findAgent } from "../config/agents.ts";
import { ConfigName } from "../config/config.ts";
import { updateTurnOptions } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { modelNames } from "../models/models.ts";

export const AgentSelection = z.object({
  agent: ConfigName.optional().describe(
    `Becomes the conversation's agent or team; "${AUTO_AGENT}" has one picked for each message`,
  ),
  model: z
    .string()
    .min(1)
    .max(200)
    .nullish()
    .describe("Becomes the conversation's model; null goes back to its agent's"),
});
type AgentSelection = z.infer<typeof AgentSelection>;

export function checkSelection(actor: Actor, { agent, model }: AgentSelection): void {
  if (agent && agent !== AUTO_AGENT && !findAgent(actor, agent))
    throw unknown("agent", agent, "agents or teams");
  if (model && !modelNames(actor).includes(model)) throw unknown("model", model, "models");
}

export function applySelection({ db }: Actor, conversation: number, { agent, model }: AgentSelection): void {
  if (agent !== undefined) updateTurnOptions(db, conversation, { agent });
  if (model !== undefined) updateTurnOptions(db, conversation, { model: model ?? undefined });
}

function unknown(field: string, name: string, section: string): UserError {
  return new UserError("invalid", `${field}: there is no "${name}" under ${section} in the configuration.`);
}
