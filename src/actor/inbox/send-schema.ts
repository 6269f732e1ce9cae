// What a message sent through the API may say besides its content.
import { z } from "zod";
import { getProfile, setTimeZone, TimeZone } from "../account/profile.ts";
import { ConversationName } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { AgentSelection, applySelection } from "./selection.ts";

export const SendOptions = z.object({
  conversation: ConversationName.optional().describe('Any name; "main" if left out'),
  id: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Sending an id again gives the run of its first message"),
  timezone: TimeZone.optional().describe("Becomes the user's time zone, unless they have fixed one"),
  ...AgentSelection.shape,
});

export const AcceptedResponse = z.object({ run: z.string(), conversation: z.string() });

/** Keeps the agent, model and time zone that came with a message. */
export function applySendOptions(
  actor: Actor,
  conversation: number,
  sending: z.infer<typeof SendOptions>,
): void {
  applySelection(actor, conversation, sending);
  if (sending.timezone && !getProfile(actor.db)?.fixedZone) setTimeZone(actor.db, sending.timezone);
}
