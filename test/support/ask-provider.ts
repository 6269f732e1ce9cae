// Loaded ahead, because under vitest they take longer than a test waits.
import "@anthropic-ai/sdk";
import "openai";
import { connectModel } from "../../src/agent/client/model-client.ts";
import { scriptedModel } from "./scripted-model.ts";

const URLS = {
  openai: "https://api.openai.com/v1",
  anthropic: "https://api.anthropic.com/v1/",
  gemini: "https://generativelanguage.googleapis.com/v1beta/openai/",
  openrouter: "https://openrouter.ai/api/v1",
  groq: "https://api.groq.com/openai/v1",
  deepseek: "https://api.deepseek.com",
  xai: "https://api.x.ai/v1",
  ollama: "http://models.example:11434/v1",
  "workers-ai": "https://api.cloudflare.com/client/v4/accounts/0/ai/v1",
  generic: "https://api.openai.com.example/v1",
};

/** Connects to a provider whose URL only `fetch` ever sees. Each call of the result is one step of a turn. */
export function connectTo(provider, fetch, endpoint = {}) {
  const settled = [];
  const model = connectModel(
    {
      baseUrl: URLS[provider] ?? URLS.generic,
      provider: provider in URLS ? undefined : provider,
      model: "any",
      fetch: (...args) => fetch(new Request(...args)),
      windowTokens: 32_000,
      outputTokens: 8192,
      timeoutSeconds: 60,
      advice: {
        url: "Check the URL.",
        key: "Check the key.",
        model: "Check the model.",
        workspace: "Name it.",
      },
      hideKey: (text) => text,
      ...endpoint,
    },
    async (_model, { input, output }) => ({
      output,
      extend: () => 0,
      settle: (used) => settled.push({ ...used, reserved: input }),
    }),
  );
  return async (request) => {
    /** The text as a reader of the stream saw it after each event. */
    const seen = [""];
    const answer = await model({
      system: "Be brief.",
      entries: [{ role: "user", text: "Hello" }],
      tools: [],
      signal: new AbortController().signal,
      onText: (delta) => seen.push(seen.at(-1) + delta),
      onReset: () => seen.push(""),
      ...request,
    });
    return { ...answer, seen, used: settled.at(-1) };
  };
}

/** Asks a scripted provider one question. */
export async function ask(
  provider,
  { script = () => ["Hi."], media, earlier = [], windowTokens = 32_000, model = "any", fetch, ...request },
) {
  const scripted = scriptedModel();
  scripted.on("", script);
  const answer = await connectTo(provider, fetch ?? scripted.fetch, { windowTokens, model })({
    entries: [...earlier, { role: "user", text: "Hello", media }],
    ...request,
  });
  return { ...answer, sent: scripted.requests().at(-1), requests: scripted.requests() };
}
