import { expect, test } from "vitest";
import { anthropicApi } from "../support/anthropic-api.ts";
import { ask, connectTo } from "../support/ask-provider.ts";
import { responsesApi } from "../support/responses-api.ts";
import { chunk, refuse, scriptedModel } from "../support/scripted-model.ts";

const cache = { key: "the-key", history: 0 };
const user = (text) => ({ role: "user", text });
const said = (text) => ({ role: "assistant", text, calls: [] });
const work = (id) => [
  { role: "assistant", text: "", calls: [{ id, name: "look", arguments: "{}" }] },
  { role: "tool", call: id, outcome: "ok", text: `result-${id}` },
];

/** The requests of three turns, of which the second takes three steps. A question's context is not repeated. */
const first = [user("ask-1"), said("answer-1")];
const second = [...first, user("ask-2"), ...work("a"), ...work("b"), said("answer-2")];
const REQUESTS = [
  [[], [user("context"), user("ask-1")]],
  [first, [user("context"), user("ask-2")]],
  [first, [user("context"), user("ask-2"), ...work("a")]],
  [first, [user("context"), user("ask-2"), ...work("a"), ...work("b")]],
  [second, [user("context"), user("ask-3")]],
].map(([history, turn]) => ({
  entries: [...history, ...turn],
  cache: { ...cache, history: history.length },
}));

const MARK = /,"(cache_control|prompt_cache_breakpoint)":\{[^}]*\}/g;

function markedIn({ system, input, messages }) {
  const marked = [];
  JSON.stringify([system, input, messages], (_key, part) => {
    if (part?.cache_control || part?.prompt_cache_breakpoint) marked.push(part.text ?? part.content);
    return part;
  });
  return marked.join(" ").replace("Be brief.", "system");
}

const AT_ANY_MESSAGE = [
  "system",
  "system answer-1",
  "system answer-1 result-a",
  "system answer-1 result-a result-b",
  "system answer-1 answer-2",
];
const AT_INPUTS = [
  "system",
  "system ask-1",
  "system ask-1 result-a",
  "system ask-1 result-a result-b",
  "system ask-1 result-b",
];
const chatApi = () => {
  const model = scriptedModel();
  model.on("", () => ["Hi."]);
  return {
    fetch: model.fetch,
    get requests() {
      return model.requests();
    },
  };
};

test.each([
  ["anthropic", "claude-sonnet-5-6", anthropicApi, AT_ANY_MESSAGE.with(3, "system answer-1 result-b")],
  ["openrouter", "anthropic/claude-sonnet-5.6", chatApi, AT_ANY_MESSAGE],
  ["openrouter", "openai/gpt-5.6", chatApi, AT_INPUTS],
  ["openai", "gpt-6-luna", responsesApi, AT_INPUTS],
  ["openai", "gpt-5.6-sol", chatApi, AT_INPUTS],
])(
  "%s's %s gets marks where a later request will start alike (%#)",
  async (provider, model, makeApi, expected) => {
    const api = makeApi();
    const step = connectTo(provider, api.fetch, { model });
    for (const request of REQUESTS) await step(request);
    expect(api.requests.map(markedIn)).toEqual(expected);

    const sent = api.requests.map(({ input, messages = input }) =>
      JSON.parse(JSON.stringify(messages).replace(MARK, "")),
    );
    for (const [earlier, later, changing] of [
      [1, 2, 0],
      [2, 3, 0],
      [1, 4, provider === "anthropic" ? 1 : 2],
    ]) {
      const repeated = sent[earlier].slice(0, sent[earlier].length - changing);
      expect(sent[later].slice(0, repeated.length)).toEqual(repeated);
    }
  },
);

test("OpenAI's newer models write to the cache only at a mark, and its older ones get just the key", async () => {
  const api = responsesApi();
  await connectTo("openai", api.fetch, { model: "gpt-5.6" })({ cache });
  await connectTo("openai", api.fetch, { model: "gpt-5.6" })();
  await connectTo("openai", api.fetch, { model: "gpt-5.5" })({ cache });
  expect(
    api.requests.map((sent) => [sent.prompt_cache_key, sent.prompt_cache_options?.mode, markedIn(sent)]),
  ).toEqual([
    ["the-key", "explicit", "system"],
    [undefined, "explicit", ""],
    ["the-key", undefined, ""],
  ]);
});

test.each([
  ["openrouter", { session_id: "the-key" }],
  ["workers-ai", { headers: { "x-session-affinity": "the-key" } }],
  ["xai", { headers: { "x-grok-conv-id": "the-key" } }],
  ["llama.cpp", { cache_prompt: true }],
])("%s is sent to the same cache in its own way", async (provider, expected) => {
  expect((await ask(provider, { cache })).sent).toMatchObject({
    ...expected,
    messages: [{ content: "Be brief." }, {}],
  });
});

test.each(["generic", "gemini", "groq", "deepseek", "ollama"])(
  "%s gets no cache field, whatever the model",
  async (provider) => {
    for (const model of ["claude-sonnet-5-6", "gpt-6-luna"])
      expect((await ask(provider, { cache, model })).sent).toEqual((await ask(provider, { model })).sent);
  },
);

test.each([
  ["openai", "gpt-6", "prompt_cache_key", "Unknown parameter: 'prompt_cache_key'."],
  ["openai", "gpt-6", "prompt_cache_breakpoint", "prompt_cache_breakpoint is not supported on this model"],
  ["openai", "gpt-6", "prompt_cache_options", "Unknown parameter: 'prompt_cache_options'."],
  [
    "openrouter",
    "qwen/qwen4",
    "cache_control",
    "messages.0.content.0.cache_control: Extra inputs are not permitted",
  ],
  ["openrouter", "qwen/qwen4", '"type":"text"', "messages[0].content must be a string"],
  ["llama.cpp", "any", "cache_prompt", "Unrecognized request argument supplied: cache_prompt"],
])("%s's %s is asked again without %s when it refuses that", async (provider, model, field, message) => {
  const script = (request) => (JSON.stringify(request).includes(field) ? refuse(400, message) : ["Hi."]);
  const { reply, requests } = await ask(provider, { cache, model, script });
  expect([reply.text, requests.length]).toEqual(["Hi.", 2]);
});

test.each([
  [
    "OpenAI",
    { prompt_tokens_details: { cached_tokens: 80, cache_write_tokens: 15 } },
    { cached: 80, cacheWritten: 15 },
  ],
  ["DeepSeek", { prompt_cache_hit_tokens: 64, prompt_cache_miss_tokens: 36 }, { cached: 64 }],
  ["Moonshot", { cached_tokens: 50, prompt_tokens_details: null }, { cached: 50 }],
  [
    "LiteLLM",
    { cache_read_input_tokens: 70, cache_creation_input_tokens: 20 },
    { cached: 70, cacheWritten: 20 },
  ],
  ["a gateway that counts like Anthropic", { cache_read_input_tokens: 900 }, { input: 1000, cached: 900 }],
  [
    "OpenRouter for Gemini",
    { prompt_tokens_details: { cached_tokens: 90, cache_write_tokens: 90 } },
    { cached: 90, cacheWritten: 10 },
  ],
  ["a server with no cache", { prompt_tokens_details: { cached_tokens: null } }, {}],
])("cached tokens are read as %s reports them", async (_, reported, expected) => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, ...reported };
  const { used } = await ask("generic", { script: () => ["Hi.", { ...chunk({}, "stop"), usage }] });
  expect(used).toEqual({
    input: 100,
    output: 5,
    estimated: false,
    reserved: expect.any(Number),
    ...expected,
  });
});

test("cached tokens are read from llama.cpp's timings, the Responses API and Anthropic's events", async () => {
  const ending = { ...chunk({}, "stop"), usage: { prompt_tokens: 100 }, timings: { cache_n: 96 } };
  expect((await ask("llama.cpp", { script: () => ["Hi.", ending] })).used.cached).toBe(96);

  const responses = responsesApi();
  const input_tokens_details = { cached_tokens: 60, cache_write_tokens: 30 };
  responses.script = () => [{ usage: { input_tokens: 100, output_tokens: 1, input_tokens_details } }];
  expect((await connectTo("openai", responses.fetch)()).used).toMatchObject({
    input: 100,
    cached: 60,
    cacheWritten: 30,
  });

  const anthropic = anthropicApi();
  const step = connectTo("anthropic", anthropic.fetch);
  await step(REQUESTS[1]);
  const { used } = await step(REQUESTS[4]);
  const {
    input_tokens: fresh,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: cacheWritten,
  } = anthropic.requests[1].usage;
  expect(used).toMatchObject({ input: fresh + cached + cacheWritten, cached, cacheWritten, output: 40 });
});
