// These checks make real calls, because a provider may list its models even when the key, credit or name is wrong.
import { Buffer } from "node:buffer";
import { z } from "zod";
import { type HealthProbe, operatorsEndpoint } from "../../actor/index.ts";
import {
  connectModel,
  findProvider,
  type Meter,
  type ModelEndpoint,
  type ModelRequest,
  parseArguments,
  type Reply,
  type TokenUsage,
} from "../../agent/index.ts";
import { shortId } from "../../platform/index.ts";

type Ask = (
  request: Pick<ModelRequest, "entries"> & Partial<ModelRequest>,
) => Promise<{ reply: Reply; usage: TokenUsage | undefined }>;

/** Enough for a model that reasons before it answers. */
const OUTPUT_TOKENS = 1000;
const QUOTED_LENGTH = 100;

/** Over 4,096 tokens, the least that some models cache. */
const PADDING_LINES = 450;
/** A self-hosted server caches a prompt of any length, and may read a long one slowly. */
const LOCAL_PADDING_LINES = 15;
/** A line has about ten tokens. This leaves most of a small window free. */
const WINDOW_TOKENS_PER_LINE = 30;
/** A provider may need a moment to store a prefix, or send the next request to another machine. */
const CACHE_WAITS_MS = [0, 2000];

const LOOK_UP = {
  name: "look_up_code",
  description: "Look up the code of a locker.",
  parameters: z.object({ locker: z.int(), note: z.string().nullish() }),
};

/** A probe belongs to no account, so it counts against no plan. */
export const unmetered: Meter = async (_model, { output }) => ({ output, extend: () => 0, settle() {} });

export const modelProbe: HealthProbe = {
  name: "model",
  async check(env, signal) {
    const { ask, endpoint } = connect(env, signal);
    await ask({ entries: [{ role: "user", text: "Say OK." }] });
    return endpoint.model;
  },
};

/** What the assistant needs of a model beyond an answer. */
export const abilityProbes: HealthProbe[] = [
  { name: "tool calls", check: checkToolCall },
  { name: "images", check: checkImage },
  { name: "prompt cache", check: checkCache },
];

/** Tests both the tool call and its result, since some providers reject only the request that carries the result. */
async function checkToolCall(env: object, signal: AbortSignal): Promise<string> {
  const { ask } = connect(env, signal);
  const tools = [LOOK_UP];
  const text = `Call ${LOOK_UP.name} for locker 7, then tell me the code.`;
  const question = { role: "user", text } as const;
  const { reply } = await ask({ entries: [question], tools });
  const call = reply.calls.find(({ name }) => name === LOOK_UP.name);
  if (!call)
    throw new Error(
      `The model did not call the tool, so it cannot set reminders, search or use files. Choose a model that calls tools, or switch that on in its server. It answered: ${quote(reply)}`,
    );
  if (!LOOK_UP.parameters.safeParse(parseArguments(call)).success)
    throw new Error(`The model called the tool with wrong arguments: ${quote({ text: call.arguments })}.`);
  const results = reply.calls.map(
    ({ id }) => ({ role: "tool", call: id, outcome: "ok", text: "4711" }) as const,
  );
  await ask({ entries: [question, reply, ...results], tools }).catch((cause: Error) => {
    throw new Error(`The model called the tool, but failed on its result. ${cause.message}`, { cause });
  });
  return "It called a tool and took the result.";
}

/** Some servers silently drop an image, so the model must say what it shows. */
async function checkImage(env: object, signal: AbortSignal): Promise<string> {
  const { encode } = await import("fast-png");
  const side = 64;
  const red = Uint8Array.from({ length: side * side * 3 }, (_, position) => (position % 3 === 0 ? 255 : 0));
  const png = encode({ width: side, height: side, channels: 3, data: red });
  const media = [{ name: "square.png", type: "image/png", base64: Buffer.from(png).toString("base64") }];
  const text = "What colour is this image? Answer with one English word.";
  const { reply } = await connect(env, signal).ask({ entries: [{ role: "user", text, media }] });
  if (reply.notes)
    throw new Error("The model refused an image, so it will answer without seeing attached photos.");
  if (!/\bred\b/i.test(reply.text))
    throw new Error(
      `The model may not see images. Asked for the colour of a red square, it answered: ${quote(reply)}`,
    );
  return "It saw an image.";
}

async function checkCache(env: object, signal: AbortSignal): Promise<string> {
  const { ask, endpoint } = connect(env, signal);
  const isLocal = ["llama.cpp", "ollama"].includes(findProvider(endpoint.baseUrl, endpoint.provider));
  const length = Math.min(
    isLocal ? LOCAL_PADDING_LINES : PADDING_LINES,
    endpoint.windowTokens / WINDOW_TOKENS_PER_LINE,
  );
  const key = shortId("health");
  const padding = Array.from({ length }, (_, line) => `Line ${line} only makes this prompt long enough.`);
  const system = [`This is a health check, ${key}.`, ...padding].join("\n");
  const askAfterPadding = (round: number): ReturnType<Ask> =>
    ask({
      system,
      entries: [{ role: "user", text: `Round ${round}. Answer with OK.` }],
      cache: { key, history: 0 },
    });

  let { usage } = await askAfterPadding(1);
  for (const [round, wait] of CACHE_WAITS_MS.entries()) {
    if (usage?.estimated) break;
    await scheduler.wait(wait, { signal });
    ({ usage } = await askAfterPadding(round + 2));
    if (usage?.cached) return `${usage.cached} of ${usage.input} tokens came from the cache.`;
  }
  throw new Error(
    usage?.estimated
      ? "The provider reports no token counts, so a cache hit cannot be seen and usage is only estimated."
      : `A prompt of ${usage?.input} tokens was repeated, and the provider reported none as cached. Each message may cost its whole history at the full price. Behind a gateway, set MODEL_PROVIDER.`,
  );
}

function connect(env: object, signal: AbortSignal): { ask: Ask; endpoint: ModelEndpoint } {
  const configured = operatorsEndpoint({ env }, {});
  const endpoint = { ...configured, outputTokens: Math.min(configured.outputTokens, OUTPUT_TOKENS) };
  let usage: TokenUsage | undefined;
  const model = connectModel(endpoint, async (...wanted) => ({
    ...(await unmetered(...wanted)),
    settle(used) {
      usage = used;
    },
  }));
  const ask: Ask = async (request) => {
    const fixed = { system: "This is a health check.", tools: [], signal, onText() {}, onReset() {} };
    const { reply } = await model({ ...fixed, ...request });
    return { reply, usage };
  };
  return { ask, endpoint };
}

function quote({ text }: Pick<Reply, "text">): string {
  return JSON.stringify(text.trim().slice(0, QUOTED_LENGTH));
}
