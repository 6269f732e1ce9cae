import { expect, test } from "vitest";
import { z } from "zod";
import { ask } from "../support/ask-provider.ts";
import { responsesApi } from "../support/responses-api.ts";
import { call, chunk, refuse } from "../support/scripted-model.ts";

const tool = (name, parameters, jsonSchema) => ({ name, description: "", parameters, jsonSchema });
const photo = { name: "cat.png", type: "image/png", base64: "AAAA" };
const kindsIn = ({ messages }) =>
  [messages.at(-1).content]
    .flat()
    .map(({ type = "text" }) => type)
    .join(" ");

test("OpenAI is asked through the Responses API, with an answer's schema in its place there", async () => {
  const api = responsesApi();
  const format = { name: "facts", schema: { type: "object" }, strict: true };
  expect((await ask("openai", { fetch: api.fetch, format })).reply.text).toBe("Hi.");
  expect(api.requests).toMatchObject([
    { path: "/v1/responses", text: { format: { type: "json_schema", ...format } } },
  ]);
});

// The scripted model has no Responses API, so from here on OpenAI is asked again through chat completions.
test.each([
  ["openai", "max_completion_tokens"],
  ["anthropic", "max_tokens"],
  ["gemini", "max_tokens"],
  ["openrouter", "max_tokens"],
  ["groq", "max_completion_tokens"],
  ["deepseek", "max_tokens"],
  ["ollama", "max_tokens"],
  ["generic", "max_tokens"],
])("%s is told from its URL, and gets its limit in %s", async (provider, field) => {
  const { sent } = await ask(provider, { media: [photo] });
  expect(Object.keys(sent).filter((key) => key.startsWith("max_"))).toEqual([field]);
  expect(kindsIn(sent)).toBe("text image_url");
});

test("a model that refuses an image is asked without it, and both it and the user are told", async () => {
  const script = (request) => (kindsIn(request).includes("image") ? refuse(400, "bad part") : ["No idea."]);
  const { requests, sent, reply } = await ask("generic", { script, media: [photo] });
  expect(requests.map(kindsIn)).toEqual(["text image_url", "text"]);
  expect(sent.question).toContain("cannot see the attachment cat.png");
  expect(reply.notes).toEqual([expect.stringContaining("cat.png")]);
});

test("the limit fits the window together with the input", async () => {
  const { sent } = await ask("generic", {
    windowTokens: 4000,
    earlier: [{ role: "user", text: "x".repeat(9000) }],
  });
  expect(sent.max_tokens).toSatisfy((limit) => limit > 900 && limit < 1000);
});

test("a schema loses the keywords that a provider refuses, but no property of the same name", async () => {
  const tools = [
    tool("find", z.strictObject({ pattern: z.string().max(9).regex(/a/), format: z.array(z.literal("md")) })),
    tool("now", z.object({})),
    tool("either", z.unknown(), {
      anyOf: [{ properties: { a: { type: "array" } } }, { properties: { b: {} } }],
    }),
  ];
  const schemasFor = async (provider) =>
    (await ask(provider, { tools })).sent.tools.map((sent) => sent.function.parameters);
  const [generic, gemini] = [await schemasFor("generic"), await schemasFor("gemini")];
  expect(generic[0].properties.pattern).toEqual({ type: "string" });
  expect(generic.slice(1)).toEqual([
    { type: "object", properties: {} },
    { type: "object", properties: { a: { type: "array", items: {} }, b: {} } },
  ]);
  expect(gemini.slice(0, 2)).toEqual([
    {
      type: "object",
      required: ["pattern", "format"],
      properties: {
        pattern: { type: "string", maxLength: 9, pattern: "a" },
        format: { type: "array", items: { type: "string", enum: ["md"] } },
      },
    },
    undefined,
  ]);
});

test.each([
  ["generic", "tool_calls", ["{}", ""]],
  ["anthropic", "tool_calls", ["{}", "{}"]],
  ["anthropic", "length", ["", ""]],
])(
  "no arguments from %s, ending in %s, are {} only where nothing can be missing",
  async (provider, reason, expected) => {
    const tools = [tool("now", z.object({})), tool("clear", z.object({ only: z.string().optional() }))];
    const script = () => [call("now", ""), call("clear", ""), chunk({}, reason)];
    expect((await ask(provider, { tools, script })).reply.calls.map((made) => made.arguments)).toEqual(
      expected,
    );
  },
);

test.each([
  ["openai", "x".repeat(41), null],
  ["anthropic", "functions.now:0", null],
])(
  "%s gets another provider's calls with ids that it accepts, and no empty content",
  async (provider, id, content) => {
    const earlier = [
      { role: "assistant", text: "\n", calls: [{ id, name: "", arguments: "{" }] },
      { role: "tool", call: id, text: "" },
    ];
    const [, reply, result] = (await ask(provider, { earlier })).sent.messages;
    expect(reply).toMatchObject({
      content,
      tool_calls: [{ id: result.tool_call_id, function: { name: "unnamed", arguments: "{}" } }],
    });
    expect(result).toMatchObject({ tool_call_id: expect.stringMatching(/^\w{1,40}$/), content: "(empty)" });
  },
);

test("Groq's reasoning is not kept, since Groq refuses to take it back", async () => {
  const script = () => [chunk({ reasoning: "Hm." }), "Hi.", chunk({}, "stop")];
  expect((await ask("groq", { script })).reply.opaque).toBeUndefined();
  expect((await ask("ollama", { script })).reply.opaque.data.message).toEqual({ reasoning: "Hm." });
});

test("Ollama gets its own defaults for sampling, and a GIF costs it no other image", async () => {
  const gif = { name: "dance.gif", type: "image/gif", base64: "AAAA" };
  const { requests, sent, reply } = await ask("ollama", { media: [gif, photo] });
  expect(requests).toMatchObject([{ temperature: 0.8, top_p: 0.9 }]);
  expect([kindsIn(sent), sent.prompt.includes("image/gif")]).toEqual(["text image_url", false]);
  expect(sent.question).toContain("cannot see the attachment dance.gif");
  expect(reply.notes).toEqual([expect.stringContaining("dance.gif")]);
});

test.each([
  ["workers-ai", "any"],
  ["generic", "workers-ai/@cf/meta/llama-4"],
])("Workers AI, as %s with %s, gets no null content, and its digits are text", async (provider, model) => {
  const earlier = [
    { role: "assistant", text: "", calls: [{ id: "a", name: "now", arguments: "{}" }] },
    { role: "tool", call: "a", text: "Noon" },
  ];
  const script = () => [chunk({ content: 1 }), chunk({ content: 0 }), chunk({}, "stop")];
  const { sent, reply } = await ask(provider, { model, earlier, script });
  expect([sent.messages[1].content, reply.text]).toEqual(["", "10"]);
});

test("a chat template that wants roles to alternate gets neighbours joined", async () => {
  const script = ({ messages }) =>
    /^system(,user,assistant)*,user$/.test(messages.map(({ role }) => role))
      ? ["Hi."]
      : refuse(500, "Conversation roles must alternate user/assistant/user/assistant/...");
  const said = (text) => ({ role: "assistant", text, calls: [] });
  const earlier = [said("Tea."), said("Jam."), { role: "user", text: "It is noon." }];
  const { sent, requests } = await ask("llama.cpp", { script, earlier });
  expect([requests.length, ...sent.messages.slice(2).map(({ content }) => content)]).toEqual([
    2,
    "Tea.\n\nJam.",
    "It is noon.\n\nHello",
  ]);
});
