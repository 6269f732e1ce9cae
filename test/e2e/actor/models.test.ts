import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { shownText } from "../../support/client.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { scriptedEmbedder } from "../../support/scripted-embedder.ts";
import { call, chunk, never, refuse, scriptedModel } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

/** A user's own provider. The operator's is `model`. */
const own = scriptedModel();
const unlisted = scriptedModel();
const embedder = scriptedEmbedder();
const servers = await Promise.all([own, unlisted, embedder].map(({ fetch }) => serve(fetch)));
const [ownUrl, unlistedUrl, embedderUrl] = servers.map(({ url }) => url);
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: ownUrl, MODEL_OFFERED: "large, small" });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  for (const server of servers) server.stop();
});

const KEY = "sk-the-users-own-key";
const mine = (more) => ({ id: "own", base_url: `${ownUrl}/v1`, secret: "OWN", ...more });
const look = call("memory_recall", { query: "x" });
const part = (fields, name, text) =>
  chunk({ tool_calls: [{ ...fields, function: { name, arguments: text } }] });
const repliesIn = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const spent = async (user, wanted = "chat") =>
  (await user.ok("GET", "/api/usage")).usage.filter(({ cause }) => cause === wanted);

/** A user whose agent has the first of these models. */
async function userWith(models, agents = { assistant: { model: Object.keys(models)[0] } }) {
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/secrets/OWN", { value: KEY, destination: ownUrl });
  await user.ok("PUT", "/api/config", { models, agents });
  return user;
}

/** Answers the first request for a marker with the first script, and so on. The last one stays. */
function inTurn(provider, marker, ...scripts) {
  provider.on(marker, (request) =>
    (scripts[provider.requests(marker).length - 1] ?? scripts.at(-1))(request),
  );
}

describe("a named model", () => {
  test("is chosen by the conversation, then by the agent, then by the operator", async () => {
    const user = await userWith(
      { big: { id: "large", output_tokens: 777 }, little: { id: "small" } },
      { coder: { model: "big" } },
    );
    await user.ask("choice 1", "a");
    await user.ask("choice 2", "b", { agent: "coder" });
    await user.ask("choice 3", "b", { model: "little" });
    await user.ask("choice 4", "b");
    await user.ask("choice 5", "b", { model: null });
    expect(model.requests("choice").map((request) => `${request.model} ${request.max_tokens}`)).toEqual([
      "scripted 8192",
      "large 777",
      "small 8192",
      "small 8192",
      "large 777",
    ]);
  });

  test("at the user's own URL gets the user's key or none, and never the operator's", async () => {
    const user = await userWith({ keyed: mine(), open: mine({ secret: undefined }) });
    expect(await user.ask("whose key 1")).toEqual({ status: "completed", text: "Echo: whose key 1" });
    await user.ask("whose key 2", "main", { model: "open" });
    const requests = own.requests("whose key");
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`, "Bearer none"]);
    expect(JSON.stringify(requests)).not.toContain("the-model-key");
    expect(model.requests("whose key")).toEqual([]);
  });

  test.each([
    [401, /refused the key.*the secret "OWN"/],
    [403, /refused the key, or does not allow this model, country or message/],
    [400, /no good: \[secret\]/],
  ])("that quotes the key in a %i does not show it", async (status, text) => {
    const user = await userWith({ a: mine() });
    own.on(`quotes ${status}`, () => refuse(status, `no good: ${KEY}`));
    const outcome = await user.ask(`quotes ${status}`);
    expect(outcome).toEqual({ status: "failed", text: expect.stringMatching(text) });
    expect(outcome.text).not.toContain(KEY);
  });

  test("on a loopback address that the operator has not listed is never called", async () => {
    const user = await userWith({ a: { id: "own", base_url: unlistedUrl } });
    expect(await user.ask("guarded")).toEqual({
      status: "failed",
      text: expect.stringContaining("address cannot be used"),
    });
    expect(unlisted.requests()).toEqual([]);
    expect(await spent(user)).toMatchObject([{ input: 0, output: 0, calls: 1 }]);
  });

  test.each([
    [{ a: { id: "dear" } }, /^models\.a\.id: .*"dear".*scripted, cheap, large, small/],
    [{ a: { id: "large", secret: "OWN" } }, /^models\.a\.secret: needs a base_url/],
    [{ a: mine({ secret: "gsk_pasted" }) }, /^models\.a\.secret: there is no secret of that name/],
    [{ a: mine({ base_url: unlistedUrl }) }, /^models\.a\.secret: "OWN" may be sent only to/],
    [{ a: mine({ base_url: `${ownUrl}/v1?key=k` }) }, /^models\.a\.base_url: must have no/],
    [{ a: mine({ provider: "acme" }) }, /^models\.a\.provider: .*gemini/],
    [{ a: mine({ timeout_seconds: 301 }) }, /^models\.a\.timeout_seconds: .*300/],
    [{ a: mine({ fallbacks: ["constructor"] }) }, /^models\.a\.fallbacks: there is no model "constructor"/],
    [{ a: mine({ fallbacks: ["a"] }) }, /^models\.a\.fallbacks: .*a → a$/],
    [
      { a: mine({ fallbacks: ["b"] }), b: mine({ fallbacks: ["c"] }), c: mine({ fallbacks: ["b"] }) },
      /^models\.b\.fallbacks: .*b → c → b/,
    ],
  ])("that is wrong is refused by its key (%#)", async (models, message) => {
    const user = await userWith({});
    expect(await user.request("PUT", "/api/config", { models })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringMatching(message) } },
    });
    expect((await user.ok("GET", "/api/config")).models).toEqual({});
  });
});

describe("a failed request", () => {
  test("is repeated no sooner than Retry-After says", async () => {
    const user = await dormouse.newUser();
    const date = new Date(Date.now() + 2500).toUTCString();
    inTurn(
      model,
      "be patient",
      () => refuse(429, "slow down", { "Retry-After": date }),
      () => [Date.now() >= Date.parse(date) - 50 ? "Waited." : "Too soon."],
    );
    expect(await user.ask("be patient")).toEqual({ status: "completed", text: "Waited." });
  });

  test.each([
    ["a long wait", () => refuse(429, "no", { "Retry-After": "3600" }), 1, /again in 60 minutes/],
    ["a bad request", () => refuse(400, "no"), 1, /400 no/],
    ["an outage", () => refuse(503, "no"), 3, /503 no/],
  ])("with %s is not repeated without end, and costs nothing", async (name, script, calls, text) => {
    const user = await dormouse.newUser();
    model.on(name, script);
    expect(await user.ask(name)).toEqual({ status: "failed", text: expect.stringMatching(text) });
    expect(model.requests(name)).toHaveLength(calls);
    expect(await spent(user)).toMatchObject([{ input: 0, output: 0, calls, estimated: 0 }]);
  });

  test("that never starts, or falls silent, is given up after one more try", async () => {
    const user = await userWith({ a: mine({ timeout_seconds: 1 }) });
    inTurn(own, "silence", never, async function* () {
      yield "Half";
      await never();
    });
    expect(await user.ask("silence")).toEqual({
      status: "failed",
      text: expect.stringMatching(/^Half\n\nThe model sent nothing for 1 s/),
    });
    expect(own.requests("silence")).toHaveLength(2);
  });

  test("goes to the fallbacks in turn, the user is told, and later steps stay with the one that answered", async () => {
    const user = await userWith({
      first: mine({ fallbacks: ["tiny", "second"] }),
      tiny: { id: "small", context_tokens: 1000 },
      second: mine({ id: "other", fallbacks: ["third"] }),
      third: { id: "large" },
    });
    own.on("fall back", (request) =>
      request.model === "own" ? refuse(503, "down") : ["Half", chunk({}, "content_filter")],
    );
    model.on("fall back", ({ results }) => (results.length ? ["Found."] : [look]));
    expect(await user.ask(`fall back ${"word ".repeat(700)}`)).toEqual({
      status: "completed",
      text: `Found.\n\n"third" answered in place of "first". The model's provider answered with an error (503 down).`,
    });
    const asked = [own, model].flatMap((provider) => provider.requests("fall back"));
    expect(asked.map((request) => request.model)).toEqual(["own", "own", "own", "other", "large", "large"]);
  });

  test("with no model left names the cause for each", async () => {
    const user = await userWith({ a: mine({ fallbacks: ["b"] }), b: { id: "large" } });
    await user.ok("DELETE", "/api/secrets/OWN");
    model.on("none left", () => refuse(400, "no"));
    expect(await user.ask("none left")).toEqual({
      status: "failed",
      text: expect.stringMatching(/- a: .*no secret "OWN"\.\n- b: .*400 no/),
    });
  });
});

describe("a stream whose ending misleads", () => {
  test.each([
    ["a cut connection", () => Promise.reject()],
    ["no finish reason", () => chunk({})],
    ["an error event", () => ({ error: { message: "overloaded" } })],
    ["an error in a choice", () => ({ choices: [{ error: { message: "gone" }, finish_reason: "stop" }] })],
    ["a lack of capacity", () => chunk({}, "insufficient_system_resource")],
    ["half of a call", () => part({ index: 0, id: "a" }, "remember", '{"statement":"ha')],
  ])("by %s is asked for again, and readers drop its text", async (name, ending) => {
    const user = await dormouse.newUser();
    const read = Promise.withResolvers();
    async function* broken() {
      yield "Half";
      await read.promise;
      yield await ending();
    }
    inTurn(model, name, broken, () => ["Whole."]);
    const events = [];
    for await (const event of user.events(await user.say(name))) {
      events.push(event);
      read.resolve();
    }
    expect(events.map(({ event }) => event).slice(0, 2)).toEqual(["delta", "reset"]);
    expect([shownText(events), events.at(-1).data]).toEqual([
      "Whole.",
      { status: "completed", text: "Whole." },
    ]);
    expect(await spent(user)).toMatchObject([
      { calls: 2, output: expect.toSatisfy((tokens) => tokens >= 4) },
    ]);
  });

  test.each(["stop", "length", null])("by the finish reason %s has its whole calls run", async (reason) => {
    const user = await dormouse.newUser();
    const calls = [part({ index: 0, id: "a" }, "remember", '{"statement":"Likes tea"}'), chunk({}, reason)];
    inTurn(
      model,
      `reason ${reason}`,
      () => calls,
      () => ["Done."],
    );
    expect(await user.ask(`reason ${reason}`)).toEqual({ status: "completed", text: "Done." });
    expect(await user.recall("tea")).toMatchObject([{ text: "Likes tea" }]);
  });

  test("by being JSON is shown as the error or the answer that it is", async () => {
    const user = await dormouse.newUser();
    model.on("json error", () => refuse(200, "upstream down"));
    model.on("json answer", () =>
      Response.json({ choices: [{ message: { content: "Hi." }, finish_reason: "stop" }] }),
    );
    expect(await user.ask("json error")).toEqual({
      status: "failed",
      text: expect.stringContaining("upstream down"),
    });
    expect(await user.ask("json answer")).toEqual({ status: "completed", text: "Hi." });
  });
});

describe("parallel calls", () => {
  const [tea, jam] = ['{"statement":"odd tea"}', '{"statement":"odd jam"}'];
  const whole = (a, b) => [part(a, "remember", tea), part(b, "remember", jam)];
  const interleaved = (a, b, moreA, moreB, name) => [
    part(a, "remember", tea.slice(0, 18)),
    part(b, "remember", jam.slice(0, 18)),
    part(moreA, name, tea.slice(18)),
    part(moreB, name, jam.slice(18)),
  ];
  const [a, b] = [
    { index: 0, id: "a" },
    { index: 1, id: "b" },
  ];

  test.each([
    [
      "one index",
      [part(a, "remember", ""), part({ index: 0 }, null, tea), part({ ...b, index: 0 }, "remember", jam)],
    ],
    ["one id", whole(a, { ...b, id: "a" })],
    ["one index and one id", whole(a, a)],
    ["neither index nor id", whole({ id: "" }, { id: "" })],
    ["sparse indexes", interleaved({ index: 7 }, { index: 3 }, { index: 7 }, { index: 3 })],
    ["ids alone", interleaved({ id: "a" }, { id: "b" }, { id: "a" }, { id: "b" })],
    ["a new id on each piece", interleaved(a, b, { ...a, id: "c" }, { ...b, id: "d" })],
    ["the name on each piece", interleaved(a, b, a, b, "remember")],
    ["each sent twice", [...whole(a, b), ...whole(a, b)]],
    ["objects for arguments", [part(a, "remember", JSON.parse(tea)), part(b, "remember", JSON.parse(jam))]],
  ])("with %s each run once with their own arguments", async (name, parts) => {
    const user = await dormouse.newUser();
    const marker = `calls with ${name}.`;
    inTurn(
      model,
      marker,
      () => [...parts, chunk({}, "tool_calls")],
      () => ["Done."],
    );
    await user.ask(marker);
    expect((await user.recall("tea jam")).map(({ text }) => text).sort()).toEqual(["odd jam", "odd tea"]);
    const { messages } = model.requests(marker)[1];
    const ids = messages.at(-3).tool_calls.map(({ id }) => id);
    expect([new Set(ids).size, messages.slice(-2).map((result) => result.tool_call_id)]).toEqual([2, ids]);
  });

  test("with broken, cut-off or missing arguments get errors, and the sound one runs", async () => {
    const user = await dormouse.newUser();
    const calls = [
      call("remember", "{statement: 'x'}"),
      call("remember", tea),
      call("remember", ""),
      call("remember", jam.slice(0, -2)),
    ];
    inTurn(
      model,
      "mixed calls",
      () => [...calls, chunk({}, "length")],
      () => ["Done."],
    );
    await user.ask("mixed calls");
    const broken = model
      .requests("mixed calls")[1]
      .results.map((text) => text.includes("not a complete JSON"));
    expect(broken).toEqual([true, false, true, true]);
    expect((await user.ok("GET", "/api/journal/root")).entries).toBe(1);
  });
});

describe("a provider's opaque fields", () => {
  const signature = { google: { thought_signature: "sig-of-call" } };
  const block = (more) => ({ type: "reasoning.text", index: 0, format: "v1", ...more });
  const sealed = { type: "reasoning.encrypted", index: 1, data: "c2VhbGVk" };
  const thinking = () => [
    chunk({ reasoning_content: "Let me ", reasoning_details: [block({ text: "Let me " })] }),
    chunk({ reasoning_content: "ponder.", reasoning_details: [block({ text: "ponder." })] }),
    chunk({ reasoning_details: [block({ signature: "sig-of-block" }), sealed] }),
    part({ index: 0, id: "a", extra_content: signature }, look.name, look.arguments),
    chunk({}, "tool_calls"),
  ];

  test("come back intact, also after a restart and in later turns, and are not shown", async () => {
    const user = await userWith({ a: mine() });
    inTurn(own, "think hard", thinking, never, () => ["Done."]);
    const run = await user.say("think hard");
    await expect.poll(() => own.requests("think hard")).toHaveLength(2);
    await dormouse.restart();
    expect(await user.outcome(run)).toEqual({ status: "completed", text: "Done." });
    await user.ask("think hard again");

    const returned = {
      role: "assistant",
      content: null,
      reasoning_content: "Let me ponder.",
      reasoning_details: [block({ text: "Let me ponder.", signature: "sig-of-block" }), sealed],
      tool_calls: [{ id: "a", type: "function", function: look, extra_content: signature }],
    };
    const later = own.requests("think hard").slice(1);
    expect(later.map((request) => repliesIn(request)[0])).toEqual([returned, returned, returned]);
  });

  test("go neither to a fallback nor to another model at the same URL", async () => {
    const user = await userWith({
      a: mine({ fallbacks: ["b"] }),
      b: { id: "large" },
      c: mine({ id: "other" }),
    });
    inTurn(own, "keep them", thinking, () => refuse(401, "no"));
    await user.ask("keep them");
    await user.ask("another model", "main", { model: "c" });
    for (const { prompt } of [model.requests("keep them")[0], own.requests("another model")[0]]) {
      expect(prompt).toContain("tool_calls");
      expect(prompt).not.toMatch(/ponder|sig-of|c2VhbGVk/);
    }
  });

  test("are stood in for where a provider demands them on another's calls", async () => {
    const user = await userWith(
      { gemini: mine({ provider: "gemini" }), deepseek: mine({ provider: "deepseek" }) },
      {},
    );
    await user.use(look.name, { query: "x" }, "main");
    for (const name of ["gemini", "deepseek"]) await user.ask("filled in", "main", { model: name });
    const [gemini, deepseek] = own.requests("filled in").map(repliesIn);
    expect(gemini[0].tool_calls[0].extra_content.google.thought_signature).toBe(
      "skip_thought_signature_validator",
    );
    expect(deepseek.map((reply) => reply.reasoning_content)).toEqual(["", "", ""]);
  });

  test("and other fields that an unknown endpoint refuses by name are left out for the rest of the turn", async () => {
    const user = await userWith({ a: mine() });
    own.on("fussy", ({ max_tokens, stream_options, prompt, results }) => {
      if (max_tokens) return refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.");
      if (stream_options) return refuse(422, "stream_options: extra inputs are not permitted");
      if (prompt.includes("ponder")) return refuse(400, "property 'reasoning_content' is unsupported");
      return results.length < 2 ? thinking() : ["Done."];
    });
    expect(await user.ask("fussy")).toEqual({ status: "completed", text: "Done." });
    const requests = own.requests("fussy");
    expect(requests.map(({ results }) => results.length)).toEqual([0, 0, 0, 1, 1, 2]);
    expect(requests.at(-1).max_completion_tokens).toBe(8192);
    expect(new Set(repliesIn(requests.at(-1)).map(({ tool_calls }) => tool_calls[0].id)).size).toBe(2);
  });
});

describe("behind a gateway with no Responses API, a model that calls tools only without reasoning", () => {
  const NO_TOOLS =
    "Function tools with reasoning_effort are not supported for own in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
  const NO_SWITCH = "Unsupported value: 'reasoning_effort' does not support 'none' with this model.";
  const luna = (effort) => (effort === "none" ? ["Done."] : refuse(400, NO_TOOLS));

  test.each([
    ["is asked that way, with OpenAI's quirks", "openai", luna, [undefined, "none"], "Done."],
    ["is asked that way, with no provider named", "generic", luna, [undefined, "none"], "Done."],
    [
      "gives the provider's reason if it cannot stop reasoning",
      "generic",
      (effort) => refuse(400, effort ? NO_SWITCH : NO_TOOLS),
      [undefined, "none", undefined, undefined],
      "Function tools with reasoning_effort are not supported",
    ],
  ])("%s", async (name, provider, answer, efforts, text) => {
    const user = await userWith({ a: mine({ provider }) });
    own.on(name, ({ reasoning_effort }) => answer(reasoning_effort));
    expect((await user.ask(name)).text).toContain(text);
    expect(own.requests(name).map(({ reasoning_effort }) => reasoning_effort)).toEqual(efforts);
  });
});

describe("an attached image", () => {
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${btoa("pixels")}` } };
  const carried = (marker) => model.requests(marker).map(({ prompt }) => prompt.includes("image_url"));
  async function show(marker) {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/files?path=cat.png", "pixels", { "Content-Type": "image/png" });
    return user.ask(marker, "main", { attachments: ["cat.png"] });
  }

  test("reaches the model, also after a failure that is not about it", async () => {
    inTurn(
      model,
      "sighted",
      () => refuse(429, "rate limit for image-model"),
      () => ["A cat."],
    );
    expect(await show("sighted")).toEqual({ status: "completed", text: "A cat." });
    expect(model.requests("sighted")[1].messages.at(-1).content).toEqual([
      { type: "text", text: expect.stringMatching(/^sighted/) },
      image,
    ]);
  });

  test.each([
    [400, "unknown variant"],
    [500, "image input is not supported"],
  ])(
    "that is refused with %i is left out for the rest of the turn, and the user is told once",
    async (status, message) => {
      const marker = `blind ${status}`;
      model.on(marker, ({ prompt, results }) => {
        if (prompt.includes("image_url")) return refuse(status, message);
        return results.length ? ["No idea."] : [look];
      });
      expect(await show(marker)).toEqual({
        status: "completed",
        text: "No idea.\n\nThe model did not accept the attachment cat.png, so it answered without seeing it.",
      });
      expect(carried(marker)).toEqual([true, false, false]);
      expect(model.requests(marker)[1].question).toContain("You cannot see the attachment cat.png");
    },
  );

  test("is not blamed for a refusal that comes without it too", async () => {
    model.on("not the image", () => refuse(400, "something else"));
    expect(await show("not the image")).toEqual({
      status: "failed",
      text: "The model's provider answered with an error (400 something else).",
    });
    expect(carried("not the image")).toEqual([true, false]);
  });
});

describe("the meter", () => {
  const usage = (prompt_tokens, completion_tokens, total_tokens) => ({
    prompt_tokens,
    completion_tokens,
    total_tokens,
  });
  const reported = { input: 100, output: 30, estimated: 0 };
  const estimated = { input: expect.toSatisfy((tokens) => tokens > 200), output: 30, estimated: 1 };

  test.each([
    ["after the end", [{ choices: [], usage: usage(100, 30, 130) }], reported],
    ["with reasoning only in the total", [{ usage: usage(100, 2, 130) }], reported],
    ["as a running total", [{ usage: usage(100, 10, 110) }, { usage: usage(100, 30, 130) }], reported],
    ["under x_groq", [{ x_groq: { usage: usage(100, 30, 130) } }], reported],
    ["nowhere", [], estimated],
    ["as nonsense", [{ usage: usage(-5, "many", null) }], estimated],
  ])("counts usage that is reported %s", async (name, ending, row) => {
    const user = await dormouse.newUser();
    model.on(name, () => [chunk({ reasoning: "x".repeat(87) }), "Hi.", chunk({}, "stop"), ...ending]);
    await user.ask(name);
    expect(model.requests(name)[0].stream_options).toEqual({ include_usage: true });
    expect(await spent(user)).toMatchObject([{ model: "scripted", calls: 1, ...row }]);
  });

  test("lets through 100 KB of text that its estimate overrates", async () => {
    const user = await dormouse.newUser();
    const text = "語🐭".repeat(15_000);
    model.on("many bytes", () => [text]);
    expect(await user.ask("many bytes")).toEqual({ status: "completed", text });
  });

  test("cuts off a provider that reasons past its limit", async () => {
    const user = await userWith({ a: mine({ output_tokens: 100 }) });
    own.on("no limit", async function* () {
      yield* Array(100).fill(chunk({ reasoning_content: "x".repeat(100) }));
      await never();
    });
    expect((await user.ask("no limit")).status).toBe("incomplete");
    expect(await spent(user)).toMatchObject([{ output: 500 }]);
  });
});

describe("after the operator changes the settings", () => {
  async function withSettings(changes) {
    await dormouse.restart(changes);
    onTestFinished(() => dormouse.restart());
  }

  test("a model no longer offered is not called, the provider can be set, and embeddings are metered", async () => {
    const user = await userWith({ a: { id: "large", fallbacks: ["b"] }, b: { id: "scripted" } });
    await withSettings({
      MODEL_OFFERED: "",
      MODEL_PROVIDER: "openai",
      MODEL_OUTPUT_TOKENS: "900",
      MODEL_EMBEDDING: "vectors-8",
      MODEL_EMBEDDING_BASE_URL: embedderUrl,
    });
    expect((await user.ask("withdrawn")).text).toContain('no longer offers "large"');
    expect(model.requests("withdrawn")).toMatchObject([{ model: "scripted", max_completion_tokens: 900 }]);

    await expect.poll(() => user.ok("GET", "/api/embeddings")).toMatchObject({ pending: 0 });
    const [before] = await spent(user, "embedding");
    expect(before).toMatchObject({ model: "vectors-8", input: expect.toSatisfy((tokens) => tokens > 0) });
    const answer = { data: [{ embedding: Array(8).fill(1) }], usage: { prompt_tokens: 77 } };
    embedder.script = ({ input }) => input[0] === "counted" && Response.json(answer);
    await user.recall("counted");
    expect(await spent(user, "embedding")).toMatchObject([
      { input: before.input + 77, calls: before.calls + 1, estimated: before.estimated },
    ]);
  });

  test("a provider is told what the cap leaves and is cut off there, and then no model is asked", async () => {
    await withSettings({ PLAN_DAILY_TOKENS: "8000" });
    const user = await userWith({ a: mine({ fallbacks: ["b"] }), b: { id: "large" } });
    own.on("at the cap", () => Array(100).fill("x".repeat(1000)));
    expect(await user.ask("at the cap")).toEqual({
      status: "incomplete",
      text: expect.stringMatching(/^x+…?\n\nToday's allowance.*less room/),
    });
    const [{ input, output }] = await spent(user);
    expect([own.requests("at the cap")[0].max_tokens, output]).toEqual([8000 - input, 8000 - input]);

    expect(await user.ask("at the cap, again")).toEqual({
      status: "failed",
      text: expect.stringMatching(/^Today's allowance of tokens is used up/),
    });
    expect([own, model].flatMap((provider) => provider.requests("at the cap, again"))).toEqual([]);
  });
});

test("no key reached the Worker's log", () => {
  expect(dormouse.log).not.toMatch(/own-key|the-model-key/);
});
