import { expect, test } from "vitest";
import { withFallbacks } from "../../src/agent/client/fallbacks.ts";
import { ContextOverflow, ModelError } from "../../src/agent/model.ts";
import { ask, connectTo } from "../support/ask-provider.ts";
import { chunk, refuse, scriptedModel } from "../support/scripted-model.ts";

const photo = { name: "cat.png", type: "image/png", base64: "AAAA" };
const said = (message, more) => ({ error: { message, ...more } });

const REFUSALS = [
  [
    "OpenAI",
    400,
    said(
      "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens.",
    ),
    128_000,
  ],
  ["OpenAI's Responses API", 400, said("Too much.", { code: "context_length_exceeded" }), undefined],
  ["OpenAI's input limit", 400, said("Input tokens exceed the configured limit of 272,000 tokens."), 272_000],
  ["Anthropic", 400, said("prompt is too long: 213462 tokens > 200000 maximum"), 200_000],
  [
    "Anthropic's output limit",
    400,
    said("input length and `max_tokens` exceed context limit: 195000 + 8192 > 200000"),
    200_000,
  ],
  [
    "Gemini",
    400,
    [said("The input token count (81881) exceeds the maximum number of tokens allowed (65536).")],
    65_536,
  ],
  [
    "OpenRouter",
    400,
    said("This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens"),
    8192,
  ],
  [
    "a host behind OpenRouter",
    400,
    said("Provider returned error", {
      metadata: { raw: '{"message":"prompt is too long: 9000 tokens \\u003e 8000 maximum"}' },
    }),
    8000,
  ],
  ["Groq", 400, said("Please reduce the length of the messages or completion."), undefined],
  [
    "Groq's limit for a minute",
    413,
    said("Request too large for model `x` on tokens per minute (TPM): Limit 6000, Requested 12000"),
    6000,
  ],
  [
    "DeepSeek",
    400,
    said(
      "This model's maximum context length is 65536 tokens. However, you requested 70000 tokens (61808 in the messages, 8192 in the completion).",
    ),
    65_536,
  ],
  [
    "Mistral",
    400,
    {
      object: "error",
      message:
        "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length",
    },
    32_768,
  ],
  [
    "vLLM",
    400,
    said(
      "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 4096 tokens and your request has 100 input tokens",
    ),
    4096,
  ],
  [
    "vLLM's prompt check",
    400,
    said("The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
    4096,
  ],
  [
    "llama.cpp",
    400,
    said("the request exceeds the available context size, try increasing it", {
      n_prompt_tokens: 5000,
      n_ctx: 4096,
    }),
    4096,
  ],
  ["llama.cpp in an answer", 500, said("Context size has been exceeded."), undefined],
  ["Ollama", 400, said("prompt too long; exceeded max context length by 4021 tokens"), undefined],
  [
    "Workers AI",
    413,
    {
      errors: [
        {
          code: 5021,
          message:
            "The estimated number of input and maximum output tokens (30000) exceeded this model context window limit (24000).",
        },
      ],
    },
    24_000,
  ],
];

test.each(REFUSALS)(
  "an overflow at %s is told at once, with any size that it names",
  async (_, status, body, size) => {
    const inStream = () => [
      [body].flat().map((part) => (part.error || part.errors ? part : { error: part }))[0],
    ];
    for (const answer of [() => Response.json(body, { status }), inStream]) {
      let requests = 0;
      const script = () => ++requests && answer();
      const format = { name: "f", schema: {}, strict: true };
      const error = await ask("generic", { script, media: [photo], format }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ContextOverflow);
      expect([error.windowTokens, requests]).toEqual([size, 1]);
    }
  },
);

test.each([
  [
    429,
    "Rate limit reached on tokens per minute (TPM): Limit 6000. Please reduce the length of the messages.",
  ],
  [400, "Invalid 'tools[0].name': string too long."],
  [500, "context deadline exceeded"],
])("%i %s is no overflow", async (status, message) => {
  const error = await ask("generic", { script: () => refuse(status, message) }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelError);
  expect(error).not.toBeInstanceOf(ContextOverflow);
});

test("a full window is an overflow before the first word, and a cut-off answer after it", async () => {
  const full = chunk({}, "model_context_window_exceeded");
  await expect(ask("generic", { script: () => [full] })).rejects.toBeInstanceOf(ContextOverflow);
  expect(await ask("generic", { script: () => ["Half", full] })).toMatchObject({ cutOff: true });
});

test.each([
  "This model's maximum context length is 5000 tokens.",
  "Please reduce the length of the messages or completion.",
])("when only the output limit did not fit, the next request's does: %s", async (message) => {
  const model = scriptedModel();
  model.on("", ({ max_tokens }) => (max_tokens >= 5000 ? refuse(400, message) : ["Hi."]));
  const step = connectTo("generic", model.fetch);
  await expect(step()).rejects.toBeInstanceOf(ContextOverflow);
  expect((await step()).reply.text).toBe("Hi.");
});

test.each([
  "max_tokens is too large: 8192. This model supports at most 4096 completion tokens, whereas you provided 8192.",
  "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens for this model",
  "`max_tokens` must be less than or equal to `4096`, the maximum value for `max_tokens` is less than the `context_window`",
])("a model's own output limit is kept to, with no compaction: %s", async (message) => {
  const script = ({ max_tokens }) => (max_tokens > 4096 ? refuse(400, message) : ["Hi."]);
  expect((await ask("generic", { script })).requests.map(({ max_tokens }) => max_tokens)).toEqual([
    8192, 4096,
  ]);
});

test("the chosen model's overflow goes to the caller, and a fallback's leads to the next fallback", async () => {
  const candidate = (name, error) => ({
    name,
    windowTokens: 32_000,
    model: async () => (error ? Promise.reject(error) : { reply: { text: name } }),
  });
  const overflow = new ContextOverflow("Too long.", 4096);
  const request = { system: "", entries: [], tools: [], onReset() {} };
  await expect(withFallbacks(candidate("a", overflow), [candidate("b")])(request)).rejects.toBe(overflow);
  const others = [candidate("b", overflow), candidate("c")];
  expect((await withFallbacks(candidate("a", new ModelError("Down.")), others)(request)).reply.text).toBe(
    "c",
  );
});
