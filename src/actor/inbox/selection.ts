// Which agent and model answer in a conversation.
import { z } from "zod";
import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import { AUTO, findAgent } from "../config/agents.ts";
import { Name } from "../config/config.ts";
import { reviseSetup } from "../conversations/conversations.ts";
import { modelNames } from "../models/models.ts";

export const Choice = z.object({
  agent: Name.optional().describe(
    `Becomes the conversation's agent or team; "${AUTO}" has one picked for each message`,
  ),
  model: z
    .string()
    .min(1)
    .max(200)
    .nullish()
    .describe("Becomes the conversation's model; null goes back to its agent's"),
});
type Choice = z.infer<typeof Choice>;

export function checkChoice(actor: Actor, { agent, model }: Choice): void {
  if (agent && agent !== AUTO && !findAgent(actor, agent)) throw unknown("agent", agent, "agents or teams");
  if (model && !modelNames(actor).includes(model)) throw unknown("model", model, "models");
}

export function choose({ db }: Actor, conversation: number, { agent, model }: Choice): void {
  if (agent !== undefined) reviseSetup(db, conversation, { agent });
  if (model !== undefined) reviseSetup(db, conversation, { model: model ?? undefined });
}

function unknown(field: string, name: string, section: string): Refusal {
  return new Refusal("invalid", `${field}: there is no "${name}" under ${section} in the configuration.`);
}
