import { z } from "zod";
import { Undeliverable } from "../../../src/actor/index.ts";
import { type ChannelClient, type Chat, NotSent } from "../../../src/channels/kit/index.ts";
import { RetryLater, UserError } from "../../../src/platform/index.ts";
import type { SampleSettings } from "./settings.ts";
import { answerHandshake, readEvent } from "./webhook.ts";

const TIMEOUT_MS = 30_000;

const Sent = z.object({ id: z.string() });

export function createClient(settings: SampleSettings): ChannelClient {
  const call = async (method: string, input: object): Promise<Response> => {
    const response = await fetch(`${settings.SAMPLE_API_URL}/${method}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${settings.SAMPLE_TOKEN}`, "Content-Type": "application/json" },
      body: JSON.stringify(input),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw toError(response);
    return response;
  };
  /** Sample shows a message once for each `key`. */
  const send = async (chat: Chat, key: string, content: object): Promise<string> =>
    Sent.parse(await (await call("send", { chat: chat.id, key, ...content })).json()).id;

  return {
    async handleWebhook(request, ingest) {
      if (request.method !== "POST") return answerHandshake(request, settings.SAMPLE_WEBHOOK_SECRET);
      const event = await readEvent(request, settings.SAMPLE_WEBHOOK_SECRET);
      const text = event && (await ingest(event));
      if (event && text) await send({ id: event.chat }, `answer-${event.id}`, { text });
      return new Response("ok");
    },
    send: (chat, { id, text, buttons, replyTo }) => send(chat, id, { text, buttons, reply_to: replyTo }),
    sendFile: (chat, { id, name, bytes }) =>
      send(chat, id, { name, base64: Buffer.from(bytes).toString("base64") }),
    async edit(_chat, id, { text, buttons }) {
      await call("edit", { id, text, buttons });
    },
    async retract(_chat, id) {
      await call("delete", { id });
    },
    async download(id, maxBytes) {
      const response = await call("download", { id }).catch((error: unknown) => {
        throw error instanceof Undeliverable
          ? new UserError("not_found", "Sample does not have the file.")
          : error;
      });
      if (Number(response.headers.get("Content-Length")) <= maxBytes) return response.bytes();
      await response.body?.cancel();
      throw new UserError("too_large", `A file can have at most ${maxBytes / 2 ** 20} MB.`);
    },
  };
}

function toError({ status, headers }: Response): Error {
  const message = `Sample answered with ${status}.`;
  if (status === 429) return new RetryLater(Number(headers.get("Retry-After") ?? 1) * 1000);
  // A wrong token is the operator's to mend, and until then messages wait.
  if (status === 401) return new NotSent(message);
  return status < 500 ? new Undeliverable(message) : new Error(message);
}
