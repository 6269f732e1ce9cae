import { createHmac } from "node:crypto";
import { z } from "zod";
import { FORWARDED } from "../../../src/actor/index.ts";
import type { InboundEvent } from "../../../src/channels/kit/index.ts";
import { isSameSecret, UserError } from "../../../src/platform/index.ts";

const Common = z.object({
  id: z.string(),
  chat: z.string(),
  title: z.string().optional(),
  sender: z.object({ id: z.string(), name: z.string() }),
});

const SampleEvent = z.discriminatedUnion("type", [
  Common.extend({
    type: z.enum(["message", "edit"]),
    message_id: z.string(),
    text: z.string().default(""),
    mentions_bot: z.boolean().default(false),
    forwarded: z.boolean().default(false),
    file: z.object({ id: z.string(), name: z.string(), size: z.int() }).optional(),
  }),
  Common.extend({ type: z.literal("button"), message_id: z.string(), data: z.string() }),
  Common.extend({ type: z.enum(["added", "removed"]) }),
]);

/** When the operator registers the webhook, Sample asks it to repeat a challenge. */
export function answerHandshake(request: Request, secret: string): Response {
  const query = new URL(request.url).searchParams;
  if (!isSameSecret(query.get("token") ?? "", sign("handshake", secret)))
    throw new UserError("unauthorized", "The token is not this webhook's.");
  return new Response(query.get("challenge"), { headers: { "Content-Type": "text/plain" } });
}

/** Undefined for a kind of event that the channel does not use. */
export async function readEvent(request: Request, secret: string): Promise<InboundEvent | undefined> {
  const body = await request.text();
  if (!isSameSecret(request.headers.get("X-Sample-Signature") ?? "", sign(body, secret)))
    throw new UserError("unauthorized", "The signature is wrong.");
  const event = SampleEvent.safeParse(await new Response(body).json().catch(() => undefined)).data;
  return event && toInboundEvent(event);
}

function toInboundEvent(event: z.infer<typeof SampleEvent>): InboundEvent {
  const { id, chat, title, sender } = event;
  const common = { id, chat, title, sender };
  switch (event.type) {
    case "added":
    case "removed":
      return { ...common, kind: event.type };
    case "button":
      return { ...common, kind: "press", pressId: id, messageId: event.message_id, data: event.data };
    default: {
      const { message_id, text, mentions_bot, forwarded, file } = event;
      const message = {
        id: message_id,
        text: forwarded ? `${FORWARDED}\n${text}` : text,
        untrusted: forwarded,
        addressed: chat === sender.id || mentions_bot,
        file: file && { ...file, origin: file.id },
      };
      return { ...common, kind: event.type, message };
    }
  }
}

function sign(text: string, secret: string): string {
  return createHmac("sha256", secret).update(text).digest("hex");
}
