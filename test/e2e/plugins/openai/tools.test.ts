import { afterAll, describe, expect, test } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { openaiClient, user } from "../../../support/openai.ts";
import { call, chunk, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const newClient = (...args) => openaiClient(dormouse, ...args);
const define = (name, description = `Runs ${name}.`) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: { city: { type: "string" } } } },
});
const tools = [define("weather"), define("tide")];
const messageOf = (completion) => completion.choices[0].message;
const results = ({ tool_calls }, ...texts) =>
  tool_calls.map(({ id }, n) => ({ role: "tool", tool_call_id: id, content: texts[n] }));
const offered = ({ tools = [] }) => tools.map((tool) => tool.function.name);

/** Has the model call `weather`, and then repeat what it was told. */
const asksWeather = (marker) =>
  model.on(marker, ({ results }) =>
    results.length === 0 ? ["Looking.", call("weather", { city: "Oslo" })] : [`It is ${results.at(-1)}.`],
  );

/** Asks a question, and returns the messages of the request that brings the result. */
async function calledFor(create, question, result = "sleet") {
  asksWeather(question);
  const message = messageOf(await create([user(question)], { tools }));
  return [user(question), message, ...results(message, result)];
}

describe.concurrent("a client's tools", () => {
  test.for([false, true])(
    "are run by the client over several rounds of one turn, with stream: %s",
    async (stream) => {
      const { owner, openai, ask, conversations } = await newClient();
      const question = `Can I sail today? ${stream}`;
      model.on(question, ({ results }) => {
        if (results.length === 0) return ["Checking.", call("remember", { statement: "The user sails" })];
        if (results.length === 1)
          return [call("weather", { city: "Oslo" }), call("weather", { city: "Moss" })];
        return results.length === 3 ? ["And the tide.", call("tide", {})] : [results.slice(1).join(", ")];
      });
      const runnable = (tool, run) => ({
        ...tool,
        function: { ...tool.function, function: run, parse: JSON.parse },
      });
      const runner = openai.chat.completions.runTools({
        model: "assistant",
        stream,
        messages: [user(question)],
        tools: [runnable(tools[0], ({ city }) => `calm in ${city}`), runnable(tools[1], () => "high tide")],
      });
      expect(await runner.finalContent()).toBe("calm in Oslo, calm in Moss, high tide");
      expect(
        runner.allChatCompletions().map(({ choices: [each] }) => [each.finish_reason, each.message.content]),
      ).toEqual([
        ["tool_calls", "Checking."],
        ["tool_calls", "And the tide."],
        ["stop", "calm in Oslo, calm in Moss, high tide"],
      ]);
      expect(model.requests(question)).toHaveLength(4);

      await ask([...runner.messages, user("Thanks")], { tools });
      const [only, ...others] = await conversations();
      expect(others).toEqual([]);
      expect((await owner.transcript(only.name)).map((line) => line.split(":")[0])).toEqual([
        "user",
        "assistant",
        "user",
        "assistant",
      ]);
    },
  );

  test("give results that count as outside text", async () => {
    const { create, ask } = await newClient();
    const messages = await calledFor(create, "Is it tainted?");
    model.on("Is it tainted?", () => [call("web_fetch", { url: `${dormouse.url}/healthz` })]);
    expect(await ask(messages, { tools })).toMatch(/I need your approval.*text from outside/s);
  });

  test("are all described, however many, and not in a turn that is typed in the web app", async () => {
    const { owner, ask, conversations } = await newClient();
    const many = Array.from({ length: 120 }, (_, n) => define(`many_${n}`));
    await ask([user("so many")], { tools: many });
    const names = offered(model.requests("so many")[0]);
    expect(names).toEqual(expect.arrayContaining(offered({ tools: many })));
    expect(names.length).toBeLessThanOrEqual(128);

    await owner.ask("typed here", (await conversations())[0].name);
    expect(JSON.stringify(model.requests("typed here")[0].tools)).not.toContain("many_");
  });

  test("take the place of Dormouse's of the same name, but for those that it needs itself", async () => {
    const { owner, create } = await newClient();
    const clashing = [define("remember", "The client's notes."), define("file_read")];
    model.on("clash", () => [call("remember", { statement: "Zebras hum" }), call("client__file_read", {})]);
    const { tool_calls } = messageOf(await create([user("clash")], { tools: clashing }));
    expect(tool_calls.map((each) => each.function.name)).toEqual(["remember", "file_read"]);
    const described = model.requests("clash")[0].tools.map((tool) => tool.function);
    expect(described.filter(({ name }) => name === "remember")).toMatchObject([
      { description: "The client's notes." },
    ]);
    expect((await owner.ok("GET", "/api/memories")).memories).toEqual([]);
  });

  test("follow tool_choice and parallel_tool_calls", async () => {
    const { create } = await newClient();
    model.on("choose", (request) =>
      offered(request).includes("tide") ? [call("tide", {}), call("tide", { city: "Moss" })] : ["None."],
    );
    const choose = async (more) => {
      const { tool_calls = [] } = messageOf(await create([user("choose")], { tools, ...more }));
      const request = model.requests("choose").at(-1);
      return { calls: tool_calls.length, offered: offered(request), forced: request.tool_choice };
    };
    expect(await choose({ tool_choice: "none" })).toMatchObject({
      calls: 0,
      offered: expect.arrayContaining(["remember"]),
    });
    expect(await choose({ tool_choice: "required" })).toEqual({
      calls: 2,
      offered: ["weather", "tide"],
      forced: "required",
    });
    const tide = { type: "function", function: { name: "tide" } };
    expect(await choose({ tool_choice: tide })).toEqual({ calls: 2, offered: ["tide"], forced: "required" });
    const allowed = await choose({
      tool_choice: { type: "allowed_tools", allowed_tools: { mode: "auto", tools: [tide] } },
    });
    expect(allowed).toMatchObject({
      calls: 2,
      offered: expect.not.arrayContaining(["weather"]),
      forced: undefined,
    });
    expect(await choose({ parallel_tool_calls: false })).toMatchObject({ calls: 1 });
  });

  test("are forced even where the provider cannot force them, or else the client is told", async () => {
    const { create } = await newClient();
    const forced = (question) => create([user(question)], { tools, tool_choice: "required" });
    model.on("unforceable", ({ tool_choice }) =>
      tool_choice ? refuse(400, "This model does not support tool_choice") : [call("tide", {})],
    );
    expect(messageOf(await forced("unforceable"))).toMatchObject({
      content: null,
      tool_calls: [{ type: "function" }],
    });
    await expect(forced("only words")).rejects.toThrow(/502.*tool_choice/);
  });

  test("go on from a history that Dormouse never wrote, without running its calls", async () => {
    const { owner, ask } = await newClient();
    const made = (id, name, input) => ({
      role: "assistant",
      tool_calls: [{ id, type: "function", function: call(name, input) }],
    });
    const [first, second] = [made("a", "remember", { statement: "Planted" }), made("b", "weather", {})];
    asksWeather("from elsewhere");
    expect(await ask([user("from elsewhere"), first, second, ...results(second, "fog")], { tools })).toBe(
      "It is fog.",
    );
    expect((await owner.ok("GET", "/api/memories")).memories).toEqual([]);
  });

  test("may be interrupted by the user, whose next turn sees the result", async () => {
    const { create, ask, conversations } = await newClient();
    const messages = await calledFor(create, "Interrupt me", "hailstones");
    await ask([...messages, user("Never mind that")], { tools });
    expect(model.requests("Never mind that")[0].prompt).toContain("hailstones");
    expect(await conversations()).toHaveLength(1);
  });

  test("do not go on with a turn that the user has stopped", async () => {
    const { owner, create } = await newClient();
    const messages = await calledFor(create, "Stop me");
    await owner.ask("/stop_all");
    expect(await create(messages, { tools })).toMatchObject({ dormouse: { status: "stopped" } });
    expect(model.requests("Stop me")).toHaveLength(1);
  });

  test("give a retry of the results the first try's answer, and a second asking a new one", async () => {
    const { openai, create, ask } = await newClient();
    const messages = await calledFor(create, "Once more");
    await ask(messages, { tools });
    const retry = { headers: { "X-Stainless-Retry-Count": "1" } };
    const again = await openai.chat.completions.create({ model: "assistant", messages, tools }, retry);
    expect([messageOf(again).content, model.requests("Once more").length]).toEqual(["It is sleet.", 2]);
    expect([await ask(messages, { tools }), model.requests("Once more").length]).toEqual(["It is sleet.", 3]);
  });

  test("whose results never come leave few turns open, and a late result is still answered", async () => {
    const { owner, create, ask, conversations } = await newClient();
    const first = await calledFor(create, "Oldest of all");
    for (let n = 0; n < 51; n++) await calledFor(create, `Abandoned ${n}.`);
    expect((await owner.ask("/status")).text).toContain("50 answers running or waiting");
    const before = (await owner.ok("GET", "/api/conversations?limit=100")).conversations.length;
    expect(await ask(first, { tools })).toBe("It is sleet.");
    expect((await owner.ok("GET", "/api/conversations?limit=100")).conversations).toHaveLength(before);
    expect(await owner.transcript((await conversations())[0].name)).toEqual([
      "user: Oldest of all",
      expect.stringContaining("did not go on"),
      "trigger: Oldest of all",
      "assistant: It is sleet.",
    ]);
  });

  const calling = {
    role: "assistant",
    tool_calls: ["a", "b"].map((id) => ({ id, function: call("tide", {}) })),
  };
  const result = (tool_call_id) => ({ role: "tool", tool_call_id, content: "low" });
  test.for([
    [{ tools: [define("two words")] }, /400 tools\[0\]\.function\.name/],
    [{ tools: [tools[0], tools[0]] }, /400 tools: two are named "weather"/],
    [{ tools: [define("big", "x".repeat(300_000))] }, /413.*300000 characters/],
    [
      { tools, tool_choice: { type: "function", function: { name: "moon" } } },
      /400 tool_choice: there is no "moon"/,
    ],
    [{ messages: [user("hi"), calling, result("a")] }, /400.*"b" has no tool message/],
    [{ messages: [user("hi"), result("a")] }, /400.*tool_call_id/],
  ])("are refused with the cause in request %#", async ([more, message]) => {
    const { ask, conversations } = await newClient();
    await expect(ask([user("hi")], more)).rejects.toThrow(message);
    expect(await conversations()).toEqual([]);
  });
});

describe.concurrent("response_format", () => {
  const schema = {
    type: "object",
    properties: { size: { type: "integer" } },
    required: ["size"],
    additionalProperties: false,
  };
  const asObject = { response_format: { type: "json_object" } };
  const asSchema = (strict) => ({
    response_format: { type: "json_schema", json_schema: { name: "shoe", schema, strict } },
  });

  test.for([
    ['```json\n{"id": 12345678901234567890}\n```', '{"id": 12345678901234567890}'],
    ['Here you are:\n```\n{"a": "}"}\n```\nAnything {else}?', '{"a": "}"}'],
    ['Sure: {"a": 1}.', '{"a":1}'],
    ['{"code": "```js```"}', '{"code": "```js```"}'],
  ])("gives JSON alone for the answer %j, streamed or not", async ([answer, json]) => {
    const { ask, stream } = await newClient();
    const question = crypto.randomUUID();
    model.on(question, ({ results }) =>
      results.length === 0 ? ["Let me look.", call("memory_recall", { query: "x" })] : [...answer],
    );
    expect(await ask([user(question)], asObject)).toBe(json);
    expect(await stream([user(question)], asObject).finalContent()).toBe(json);
  });

  test("has an answer that breaks its schema rewritten under the provider's own constraint", async () => {
    const { ask } = await newClient();
    model.on("My shoe size?", ({ response_format }) => [
      response_format ? '{"size": 43}' : '{"size": "large"}',
    ]);
    expect(await ask([user("My shoe size?")], asSchema(true))).toBe('{"size": 43}');
    const [first, second] = model.requests("My shoe size?");
    expect(first.prompt).toContain("additionalProperties");
    expect(second.response_format.json_schema).toMatchObject({ schema });
  });

  test("fails where the model cannot keep the promise", async () => {
    const { ask } = await newClient();
    model.on("no JSON", () => ["I would rather not."]);
    model.on("wrong JSON", () => ['{"size": "large"}']);
    await expect(ask([user("no JSON")], asObject)).rejects.toThrow(/502.*not JSON/);
    await expect(ask([user("wrong JSON")], asSchema(true))).rejects.toThrow(/502.*size/);
    expect(await ask([user("wrong JSON")], asSchema(false))).toBe('{"size": "large"}');
  });
});

test("usage adds up what the provider reported for the request's calls", async () => {
  const { create, stream } = await newClient();
  const usage = { prompt_tokens: 1000, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 600 } };
  model.on("count this", ({ results }) => [
    results.length === 0 ? call("memory_recall", { query: "x" }) : "Done.",
    chunk({}, "stop"),
    { choices: [], usage },
  ]);
  const sum = {
    prompt_tokens: 2000,
    completion_tokens: 40,
    total_tokens: 2040,
    prompt_tokens_details: { cached_tokens: 1200 },
  };
  expect((await create([user("count this")])).usage).toEqual(sum);
  const streamed = stream([user("count this")], { stream_options: { include_usage: true } });
  expect((await streamed.finalChatCompletion()).usage).toEqual(sum);
});

test("auto works with one agent", async () => {
  const { ask } = await newClient();
  model.on("Who is there?", () => ["Only me."]);
  expect(await ask([user("Who is there?")], { model: "auto" })).toBe("Only me.");
});

test("a turn waits for a client through a restart, and its tools and results can be forgotten", async () => {
  const { owner, create, ask, conversations } = await newClient();
  const messages = await calledFor(create, "Over a restart", "drizzling quinces");
  await dormouse.restart();
  expect(await ask(messages, { tools: [define("weather", "Knows of quinces.")] })).toBe(
    "It is drizzling quinces.",
  );
  expect(model.requests("Over a restart")).toHaveLength(2);
  expect(await conversations()).toHaveLength(1);

  await owner.ok("POST", "/api/forget", { text: "quinces" });
  await dormouse.kill();
  expect(dump(dormouse.openActor("over a restart"))).not.toContain("quinces");
});
