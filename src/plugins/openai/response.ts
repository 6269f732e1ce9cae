// A reply in OpenAI's shapes.
import type { RevocationWatcher } from "../../actor/index.ts";
import { estimateTokens } from "../../cortex/index.ts";
import type { ClientReply } from "./reply.ts";

export interface ClientCompletion {
  id: string;
  model: string;
  /** An estimate, for a reply that no model was asked for. */
  promptTokens: number;
  watch(signal: AbortSignal, listen: (reply: ClientReply) => void): void;
  onRefusal: RevocationWatcher;
  /** Called when nobody will read the rest of a run. */
  abandon(run: string | undefined): void;
}

const NO_STORE = { "Cache-Control": "no-store, no-transform" };
const REWRITTEN = "The answer was interrupted, and began again differently. Ask again.";

export async function wholeResponse(completion: ClientCompletion): Promise<Response> {
  const reply = await lastReply(completion);
  if (reply.status === "failed") {
    // The model has been tried again already, and a client's own retry would repeat what the turn has done.
    return Response.json(failure(reply.text), { status: 502, headers: { "X-Should-Retry": "false" } });
  }
  const tool_calls = toWireCalls(reply);
  const message = {
    role: "assistant",
    content: reply.text || (tool_calls ? null : ""),
    refusal: null,
    tool_calls,
  };
  return Response.json(
    {
      ...buildHead(completion, "chat.completion"),
      choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(reply) }],
      usage: toWireUsage(completion, reply),
      dormouse: { run: reply.run, status: reply.status, notes: reply.notes },
    },
    { headers: NO_STORE },
  );
}

function lastReply(completion: ClientCompletion): Promise<ClientReply> {
  const waiting = new AbortController();
  let run: string | undefined;
  return new Promise<ClientReply>((resolve, reject) => {
    completion.onRefusal(waiting.signal, (refusal) => {
      reject(refusal);
      completion.abandon(run);
    });
    completion.watch(waiting.signal, (reply) => {
      run = reply.run;
      if (reply.status) resolve(reply);
    });
  }).finally(() => waiting.abort());
}

export function streamedResponse(completion: ClientCompletion, withUsage: boolean): Response {
  const head = buildHead(completion, "chat.completion.chunk");
  const chunk = (delta: object, finish_reason: string | null = null): object => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const encoder = new TextEncoder();
  const reading = new AbortController();
  let sent: ClientReply = { text: "" };

  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      const write = (frame: string): void => stream.enqueue(encoder.encode(`${frame}\n\n`));
      const send = (data: object): void => write(`data: ${JSON.stringify(data)}`);
      const end = (...last: object[]): void => {
        last.forEach(send);
        write("data: [DONE]");
        reading.abort();
        stream.close();
      };
      send(chunk({ role: "assistant", content: "" }));
      completion.onRefusal(reading.signal, ({ code, message }) => {
        end({ error: { code, message } });
        completion.abandon(sent.run);
      });
      completion.watch(reading.signal, (reply) => {
        const { run, text, status } = reply;
        if (status === "failed") return end(failure(computeDelta(sent.text, reply)?.trim() || text));
        const content = computeDelta(sent.text, reply);
        if (content === undefined) {
          end(failure(REWRITTEN));
          return queueMicrotask(() => completion.abandon(run));
        }
        sent = { run, text: content ? text : sent.text };
        if (content) send(chunk({ content }));
        else write(":");
        if (!status) return;
        const calls = toWireCalls(reply)?.map((call, index) => ({ index, ...call }));
        if (calls) send(chunk({ tool_calls: calls }));
        const usage = withUsage ? [{ ...head, choices: [], usage: toWireUsage(completion, reply) }] : [];
        end({ ...chunk({}, finishReason(reply)), dormouse: { run, status, notes: reply.notes } }, ...usage);
      });
    },
    cancel() {
      // A client may stop reading at the calls that it is to make, and the turn must still wait for it.
      if (reading.signal.aborted) return;
      reading.abort();
      completion.abandon(sent.run);
    },
  });
  return new Response(body, { headers: { ...NO_STORE, "Content-Type": "text/event-stream" } });
}

/** What to add to the text that was sent. Undefined if that text no longer holds, since none can be taken back. */
function computeDelta(sent: string, { text, status, fromDormouse }: ClientReply): string | undefined {
  if (text.startsWith(sent)) return text.slice(sent.length);
  if (fromDormouse) return `\n\n${text}`;
  return !status && sent.startsWith(text) ? "" : undefined;
}

function buildHead({ id, model }: ClientCompletion, object: string): object {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(Date.now() / 1000), model };
}

function toWireCalls({ calls = [] }: ClientReply): object[] | undefined {
  if (calls.length === 0) return undefined;
  return calls.map(({ id, name, arguments: json }) => ({
    id,
    type: "function",
    function: { name, arguments: json },
  }));
}

function finishReason({ status, calls }: ClientReply): string {
  if (calls?.length) return "tool_calls";
  return status === "completed" || status === "waiting" ? "stop" : "length";
}

function toWireUsage({ promptTokens }: ClientCompletion, { text, usage }: ClientReply): object {
  const { input, cached, output } = usage ?? { input: promptTokens, cached: 0, output: estimateTokens(text) };
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  };
}

function failure(message: string): object {
  return { error: { code: "turn_failed", type: "server_error", message } };
}
