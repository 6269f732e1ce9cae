import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { waitUntil } from "../scripts/system/wait.ts";

export const TOKEN = "Squeak";
/** From the instructions of write-back. */
const MINING = "You pick out what is worth remembering";
const PATIENCE_MS = 120_000;

/** An OpenAI-compatible endpoint. Unless its deltas come slowly it takes no time, so all time measured is the caller's. */
export async function startInstantModel(
  deltasFor: (request: string) => object | AsyncIterable<object> = () => ({ content: TOKEN }),
): Promise<string> {
  const frameOf = (choice: object): string =>
    `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
  const last = `${frameOf({ delta: {}, finish_reason: "stop" })}data: [DONE]\n\n`;
  const server = createServer(async (request, response) => {
    const deltas = deltasFor(await text(request));
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    if (!(Symbol.asyncIterator in deltas)) return void response.end(frameOf({ delta: deltas }) + last);
    for await (const delta of deltas) response.write(frameOf({ delta }));
    response.end(last);
  });
  // Closing an idle connection could cross with the next call on it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

export interface Script {
  /** What follows the token in an answer. */
  reply?(): string;
  /** A call to make before answering. */
  tool?(): { name: string; input: object };
  /** Spreads a delta over time. */
  pace?(delta: Delta, call: "answer" | "tool" | "write-back"): AsyncIterable<Delta> | undefined;
}

export interface Delta {
  content?: string;
  tool_calls?: object[];
}

export interface PlainModel {
  url: string;
  /** For each message, when the call came that draws memories from it. */
  mined: number[];
  calls(): number;
  /** Resolves once so many messages have been read by such calls. */
  untilMined(count: number): Promise<void>;
  lastPrompt(): { messages: number; tools: number; kB: number };
}

/** Answers a turn with the token, and finds nothing to remember in its message afterwards. */
export async function startPlainModel({ reply, tool, pace }: Script = {}): Promise<PlainModel> {
  const mined: number[] = [];
  let calls = 0;
  let prompt = "{}";
  const paced = (delta: Delta, call: "answer" | "tool" | "write-back"): object =>
    pace?.(delta, call) ?? delta;
  const url = await startInstantModel((request) => {
    calls++;
    if (request.includes(MINING)) {
      const messages =
        JSON.parse(request)
          .messages.at(-1)
          .content.match(/^\d+\. /gm) ?? [];
      mined.push(...messages.map(() => performance.now()));
      return paced({ content: '{"memories":[]}' }, "write-back");
    }
    prompt = request;
    if (!tool || JSON.parse(request).messages.at(-1).role === "tool")
      return paced({ content: reply ? `${TOKEN} ${reply()}` : TOKEN }, "answer");
    const { name, input } = tool();
    const call = { index: 0, id: `call${calls}`, function: { name, arguments: JSON.stringify(input) } };
    return paced({ tool_calls: [call] }, "tool");
  });
  return {
    url,
    mined,
    calls: () => calls,
    async untilMined(count) {
      if (!(await waitUntil(() => mined.length >= count, PATIENCE_MS)))
        throw new Error(`Only ${mined.length} of ${count} turns were followed by their write-back.`);
    },
    lastPrompt() {
      const { messages, tools = [] } = JSON.parse(prompt);
      return { messages: messages.length, tools: tools.length, kB: Math.round(prompt.length / 1000) };
    },
  };
}
