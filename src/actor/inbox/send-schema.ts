// What a message sent through the API may say besides its content.
import { z } from "zod";
import type { Actor } from "../interfaces/actor.ts";
import { Choice, choose } from "./selection.ts";
import { ConversationName } from "../conversations/conversations.ts";
import { profileOf, setTimeZone, TimeZone } from "../account/profile.ts";

export const Sending = z.object({
  conversation: ConversationName.optional().describe('Any name; "main" if left out'),
  id: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Sending an id again gives the run of its first message"),
  timezone: TimeZone.optional().describe("Becomes the user's time zone, unless they have fixed one"),
  ...Choice.shape,
});

export const Accepted = z.object({ run: z.string(), conversation: z.string() });

/** Keeps the agent, model and time zone that came with a message. */
export function adopt(actor: Actor, conversation: number, sending: z.infer<typeof Sending>): void {
  choose(actor, conversation, sending);
  if (sending.timezone && !profileOf(actor.db)?.fixedZone) setTimeZone(actor.db, sending.timezone);
}
