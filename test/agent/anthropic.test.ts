import { expect, test } from "vitest";
import { z } from "zod";
import { ContextOverflow } from "../../src/agent/model.ts";
import { anthropicApi, blocksOfType, failure, text, thinking, toolUse } from "../support/anthropic-api.ts";
import { ask, connectTo } from "../support/ask-provider.ts";

const tool = (name) => ({ name, description: "d", parameters: z.object({ q: z.string().optional() }) });
const tools = [tool("look")];
const user = (words) => ({ role: "user", text: words });
const resultsFor = ({ calls }) =>
  calls.map(({ id }) => ({ role: "tool", call: id, outcome: "ok", text: "Found." }));

function connect(script, endpoint) {
  const api = anthropicApi();
  if (script) api.script = script;
  return { api, step: connectTo("anthropic", api.fetch, endpoint) };
}

/** Takes one more step, and returns the entries with its reply and results. */
async function advance(step, entries, more) {
  const { reply } = await step({ entries, tools, ...more });
  return [...entries, JSON.parse(JSON.stringify(reply)), ...resultsFor(reply)];
}

test("a reply goes back whole and in its order, and its thinking is not shown", async () => {
  const blocks = [
    thinking("Let me look."),
    text("Looking."),
    { type: "redacted_thinking", data: "sealed" },
    toolUse("look", { q: "a long question" }),
    thinking(),
    toolUse("look", {}),
  ];
  const { api, step } = connect(() => blocks);
  const { seen, reply } = await step({ tools });
  expect([seen.at(-1), reply.calls.map((call) => call.arguments)]).toEqual([
    "Looking.",
    ['{"q":"a long question"}', "{}"],
  ]);
  await step({ tools, entries: [user("Hello"), reply, ...resultsFor(reply)] });
  expect(api.faults).toEqual([]);
  expect(api.requests[1]).toMatchObject({
    thinking: { type: "adaptive" },
    messages: [{}, { content: blocks }, {}],
  });
});

test.each([
  ["the tools", { tools: [...tools, tool("more")] }, (entries) => entries],
  ["the system prompt", { system: "Be long." }, (entries) => entries],
  ["the history", {}, (entries) => [user("[A summary]"), ...entries]],
])("once %s changes, earlier thinking is left out and later thinking is kept", async (_, change, edit) => {
  const { api, step } = connect(() => [thinking(`Step ${api.requests.length}`), toolUse("look", {})]);
  const before = await advance(step, await advance(step, [user("Hello")]));
  await advance(step, await advance(step, edit(before), change), change);
  expect(api.faults).toEqual([]);
  expect(
    api.requests.map((request) => blocksOfType(request, "thinking").map((block) => block.thinking)),
  ).toEqual([[], ["Step 1"], [], ["Step 3"]]);
});

test("thinking that is refused all the same is left out, and the turn goes on", async () => {
  const { api, step } = connect(() => [thinking("Hm."), toolUse("look", {})]);
  const entries = await advance(step, [user("Hello")]);
  entries[1].opaque.data[0].signature = "another account's";
  await advance(step, entries);
  expect(api.requests.map((request) => blocksOfType(request, "thinking").length)).toEqual([0, 1, 0]);
});

test.each([
  ["claude-haiku-4-5-20251001", 1],
  ["house-4-5", 2],
])("%s, which cannot think adaptively, answers in %i requests", async (model, count) => {
  const { api, step } = connect(undefined, { model });
  await step({ tools });
  expect(api.requests).toHaveLength(count);
});

test.each([
  ["claude-sonnet-4-6", ["any"]],
  ["claude-opus-5-6", ["any", undefined]],
])("%s is made to call a tool if it can be", async (model, choices) => {
  const { api, step } = connect(undefined, { model });
  await step({ tools, mustCall: true });
  expect(api.requests.map(({ tool_choice }) => tool_choice?.type)).toEqual(choices);
});

test("another provider's history is made acceptable", async () => {
  const { api, step } = connect();
  const calls = [{ id: "functions.now:0", name: "a.b", arguments: "{" }];
  const entries = [
    { role: "assistant", text: "A reminder.", calls: [] },
    user(" "),
    { role: "assistant", text: "\n", calls, opaque: { provider: "other", data: { message: {} } } },
    { role: "tool", call: "functions.now:0", outcome: "error", text: "" },
    user("Go on"),
  ];
  await step({ entries, tools, cache: { key: "k", history: 4 } });
  expect(api.faults).toEqual([]);
  expect(blocksOfType(api.requests[0], "tool_result")).toMatchObject([{ is_error: true }]);
});

test("a structured answer is asked for with the keywords that it takes, and a call with no sequel has no marks", async () => {
  const { api, step } = connect();
  const schema = z.toJSONSchema(z.strictObject({ count: z.int().max(9), name: z.string().max(9) }));
  await step({ format: { name: "f", schema, strict: true } });
  expect(api.faults).toEqual([]);
  expect(api.requests[0].output_config.format).toMatchObject({
    type: "json_schema",
    schema: { additionalProperties: false, properties: { count: { type: "integer" } } },
  });
  expect(JSON.stringify(api.requests)).not.toContain("cache_control");
});

test.each([
  ["max_tokens", true],
  ["model_context_window_exceeded", true],
  ["end_turn", false],
])("the stop reason %s means that the answer is cut off: %s", async (stop_reason, cutOff) => {
  expect(await connect(() => [text("Half"), { stop_reason }]).step()).toMatchObject({
    cutOff,
    reply: { text: "Half" },
  });
});

test.each([
  [() => [text("No"), { stop_reason: "refusal" }], 1, /refused to answer/],
  [() => [text("Ha"), { error: { type: "overloaded_error", message: "Overloaded" } }], 3, /\(Overloaded\)/],
  [() => failure(529, "overloaded_error", "Overloaded"), 3, /\(529 Overloaded\)/],
  [() => failure(401, "authentication_error", "invalid x-api-key"), 1, /refused the key/],
  [() => failure(404, "not_found_error", "model: any"), 1, /"any" was not found/],
  [
    () => failure(400, "invalid_request_error", "Your credit balance is too low to access the API."),
    1,
    /out of credit/,
  ],
  [
    () =>
      failure(429, "rate_limit_error", "Limit", { details: { error_code: "enforced_spend_limit_reached" } }),
    1,
    /out of credit/,
  ],
  [
    () => failure(400, "invalid_request_error", "anthropic-workspace-id is required"),
    1,
    /which workspace.*Name it/,
  ],
])("a failure is explained, and repeated only if that can help (%#)", async (script, count, message) => {
  const { api, step } = connect(script);
  await expect(step()).rejects.toThrow(message);
  expect(api.requests).toHaveLength(count);
});

test("a prompt that is too long is an overflow", async () => {
  const { step } = connect(() =>
    failure(400, "invalid_request_error", "prompt is too long: 9 tokens > 8000 maximum"),
  );
  const error = await step().catch((thrown) => thrown);
  expect([error instanceof ContextOverflow, error.windowTokens]).toEqual([true, 8000]);
});

test("a gateway may answer without streaming, or have only chat completions", async () => {
  const message = {
    type: "message",
    content: [text("Hi."), toolUse("look", { q: "x" })],
    stop_reason: "tool_use",
  };
  const { reply } = await connect(() => Response.json(message)).step({ tools });
  expect(reply).toMatchObject({ text: "Hi.", calls: [{ name: "look", arguments: '{"q":"x"}' }] });
  const { sent } = await ask("anthropic", { cache: { key: "k", history: 0 } });
  expect(sent.messages.map(({ content }) => content)).toEqual(["Be brief.", "Hello"]);
});

const pdf = (name, pages, extraTokens) => ({
  name,
  pages,
  extraTokens,
  excerpt: `[Text of ${name}]`,
  readBase64: () => "AAAA",
});
const withPdfs = (...documents) => ({
  entries: [{ ...user(documents.map(({ excerpt }) => excerpt).join(" ")), documents }],
});

test("PDFs go as files while they fit the window and the page limit, and are reserved for", async () => {
  const { api, step } = connect();
  const { used } = await step(
    withPdfs(pdf("a", 60, 9000), pdf("b", 60, 10), pdf("c", 1, 20_000), pdf("d", 1, 10)),
  );
  expect(api.requests[0].messages[0].content).toMatchObject([
    { type: "document", title: "a" },
    { type: "document", title: "d" },
    { text: "[Attached: a] [Text of b] [Text of c] [Attached: d]" },
  ]);
  expect(used.reserved).toBeGreaterThan(9010);
});

test.each([
  "The PDF specified was not valid.",
  "Could not process image",
  "prompt is too long: 40000 tokens > 32000 maximum",
])("a PDF that is refused goes as its text: %s", async (message) => {
  const { api, step } = connect((request) =>
    blocksOfType(request, "document").length > 0
      ? failure(400, "invalid_request_error", message)
      : [text("Read.")],
  );
  expect((await step(withPdfs(pdf("a", 1, 10)))).reply.text).toBe("Read.");
  expect(api.requests[1].messages[0].content).toEqual([text("[Text of a]")]);
});
