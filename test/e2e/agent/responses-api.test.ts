import { afterAll, beforeEach, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { calls, responsesApi, says, thinks } from "../../support/responses-api.ts";
import { refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const api = responsesApi();
const server = await serve(api.fetch);
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: server.url });
afterAll(async () => {
  await dormouse.stop();
  server.stop();
});
beforeEach(() => {
  api.requests.length = 0;
  api.script = () => [says("Hi.")];
});

async function newUser(more = {}) {
  const user = await dormouse.newUser();
  const models = { own: { id: "own", base_url: `${server.url}/v1`, provider: "openai", ...more } };
  await user.ok("PUT", "/api/config", { models, agents: { assistant: { model: "own" } } });
  return user;
}

const inTurn = (...answers) => {
  api.script = () => (answers.length > 1 ? answers.shift() : answers[0]);
};
const lookUp = [
  thinks("sealed"),
  says("Let me look.", "commentary"),
  calls("call_1", "memory_recall", { query: "bike" }),
  calls("call_2", "memory_recall", { query: "car" }),
];

test("OpenAI's model calls tools, gets its reasoning back, is metered, and is told to store nothing", async () => {
  const user = await newUser();
  await user.store("My bike is red");
  inTurn(lookUp, [thinks("more"), says("It is red.")]);
  expect(await user.ask("Which colour?")).toEqual({
    status: "completed",
    text: "Let me look.\n\nIt is red.",
  });

  const [first, second] = api.requests;
  expect(api.requests).toHaveLength(2);
  expect(first).toMatchObject({
    store: false,
    max_output_tokens: 8192,
    input: [{ role: "system" }, { role: "user" }, { role: "user" }],
  });
  expect(first.tools).toContainEqual(
    expect.objectContaining({ type: "function", name: "memory_recall", strict: false }),
  );
  expect(second.input.slice(3)).toEqual([
    thinks("sealed"),
    { type: "message", role: "assistant", content: "Let me look.", phase: "commentary" },
    ...lookUp.slice(2),
    { type: "function_call_output", call_id: "call_1", output: expect.stringContaining("My bike is red") },
    { type: "function_call_output", call_id: "call_2", output: "Nothing found." },
  ]);
  const { usage } = await user.ok("GET", "/api/usage");
  expect(usage.filter(({ model }) => model === "own")).toMatchObject([
    { input: 200, output: 80, estimated: 0 },
  ]);
});

test("a message goes back with the phase that the model gave it, whether or not it reasoned", async () => {
  const again = [thinks("more"), says("Once more."), calls("call_3", "memory_recall", { query: "van" })];
  inTurn(lookUp.slice(1), again, [says("Red.")]);
  await (await newUser()).ask("Which colour?");
  const replies = api.requests.at(-1).input.filter(({ role }) => role === "assistant");
  expect(replies.map(({ phase }) => phase)).toEqual(["commentary", undefined]);
});

test("an image goes as an input part, and two messages in one answer are two paragraphs", async () => {
  const user = await newUser({ output_tokens: 9 });
  await user.ok("PUT", "/api/files?path=cat.png", "pixels", { "Content-Type": "image/png" });
  inTurn([says("A cat."), says("Asleep.")]);
  expect((await user.ask("What is it?", "main", { attachments: ["cat.png"] })).text).toBe(
    "A cat.\n\nAsleep.",
  );
  expect(api.requests[0].input.at(-1).content).toEqual([
    { type: "input_text", text: expect.stringContaining("What is it?") },
    { type: "input_image", image_url: `data:image/png;base64,${btoa("pixels")}`, detail: "auto" },
  ]);
});

const stopped = (reason) => ({ status: "incomplete", incomplete_details: { reason } });

test.each([
  ["runs out of room", stopped("max_output_tokens"), "incomplete", /^Half/],
  ["is filtered", stopped("content_filter"), "failed", /refused to answer/],
  ["fails", { status: "failed", error: { message: "Ran dry" } }, "failed", /Ran dry/],
  ["ends in an error event", { type: "error", message: "Slow down" }, "failed", /Slow down/],
  ["breaks off", { status: undefined }, "failed", /broke off/],
])("an answer that %s says so", async (_name, ending, status, text) => {
  inTurn([says("Half"), ending]);
  expect(await (await newUser()).ask("Go")).toEqual({ status, text: expect.stringMatching(text) });
});

test("a call that comes whole runs beside one that streams, each with its own arguments", async () => {
  inTurn(
    [{ ...lookUp[2], atOnce: true }, lookUp[3], { ...lookUp[2], call_id: "call_3", atOnce: true }],
    [says("Done.")],
  );
  await (await newUser()).ask("Go");
  expect(api.requests[1].input.filter(({ type }) => type === "function_call")).toEqual([
    ...lookUp.slice(2),
    { ...lookUp[2], call_id: "call_3" },
  ]);
});

test("arguments are paid for even if the stream stops in them", async () => {
  const user = await newUser();
  const call = calls("call_1", "memory_recall", { query: "bike ".repeat(600) });
  inTurn([{ ...call, unfinished: true }], [says("Done.")]);
  expect((await user.ask("Go")).text).toBe("Done.");
  const { usage } = await user.ok("GET", "/api/usage");
  expect(usage.filter(({ model }) => model === "own")).toMatchObject([
    { output: call.arguments.length / 3 + 40 },
  ]);
});

test("reasoning that another key cannot open is left out, and the turn goes on", async () => {
  const refusal = () => refuse(400, "The encrypted content gAAA could not be verified.");
  api.script = ({ input }) =>
    input.length === 3
      ? lookUp
      : input.some(({ type }) => type === "reasoning")
        ? refusal()
        : [says("Done.")];
  expect((await (await newUser()).ask("Go")).text).toMatch(/Done\.$/);
  expect(api.requests).toHaveLength(3);
});

test("a gateway whose refusal names the Responses API is asked through it for the rest of the turn", async () => {
  inTurn(lookUp, [says("Done.")]);
  expect((await (await newUser({ provider: undefined })).ask("Go")).text).toMatch(/Done\.$/);
  expect(api.requests.map(({ path }) => path)).toEqual([
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/responses",
  ]);
});
