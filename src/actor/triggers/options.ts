// The keys that every trigger has in the configuration.
import { z } from "zod";
import { UserError } from "../../platform/errors.ts";
import {
  DestinationName,
  listDestinations,
  matchDestinations,
  requireDestination,
} from "../audience/destinations.ts";
import { checkAgentAndModel, NameList } from "../config/agents.ts";
import { ConfigName, currentConfig } from "../config/config.ts";
import { valueAt } from "../config/diff.ts";
import { apiAddress, ConversationName, openConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigReader } from "../interfaces/config-section.ts";
import type { UnattendedJob } from "../interfaces/trigger.ts";

export const JobOptions = z.strictObject({
  agent: ConfigName.optional(),
  model: ConfigName.optional(),
  tools: NameList.optional().describe("Which of the agent's tools it may use. All of them if left out"),
  to: DestinationName.optional().describe(
    "Where it reports: telegram, matrix, web or a private chat. By default where you last wrote in private",
  ),
  conversation: ConversationName.optional().describe(
    "In place of `to`: a web chat, which is made if it is new",
  ),
});
type JobOptions = z.infer<typeof JobOptions>;

export function* checkJobOptions(
  path: string,
  options: JobOptions,
  read: ConfigReader,
  actor: Actor,
): Iterable<string> {
  const { to, conversation } = options;
  yield* checkAgentAndModel(path, options, read);
  if (to && conversation) yield `${path}.to: give only one of to and conversation`;
  // A chat that was unlinked since must not hold up changes to the rest of the document.
  else if (to && to !== valueAt(currentConfig(actor).document, [...path.split("."), "to"]))
    yield* checkDestination(actor, `${path}.to`, to);
}

/** `title` is for the conversation, if that is new. While `to` names no chat, the job has no home. */
export function resolveJobOptions(
  actor: Actor,
  { agent, model, tools, to, conversation }: JobOptions,
  title: string,
): Omit<UnattendedJob, "id" | "trigger"> {
  const address = to
    ? matchDestinations(actor, listDestinations(actor, agent), to)[0]?.address
    : conversation && apiAddress(conversation);
  const home = address && openConversation(actor.db, address, title);
  return { agent, model, tools, ...(home && { home: { conversation: home.key, scope: "owner" } }) };
}

function checkDestination(actor: Actor, path: string, to: string): string[] {
  try {
    requireDestination(actor, listDestinations(actor), to);
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [`${path}: ${error.message}`];
  }
}
