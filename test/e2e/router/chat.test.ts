import { afterAll, describe, expect, test } from "vitest";
import { shownText } from "../../support/client.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { call, chunk, never, refuse } from "../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

/** A script that says its first words, and the rest once released. */
function paused(marker) {
  const gate = Promise.withResolvers();
  model.on(marker, async function* () {
    yield "One, ";
    await gate.promise;
    yield* ["two, ", "three."];
  });
  return gate.resolve;
}

describe("a message", () => {
  test("can be sent and followed in one request, and again by its id without a second turn", async () => {
    const user = await dormouse.newUser();
    const follow = () =>
      Array.fromAsync(user.stream("POST", "/api/chat/stream", { message: "in one go", id: "once" }));
    const [accepted, ...events] = await follow();
    expect(accepted).toEqual({ event: "accepted", data: { run: expect.any(String), conversation: "main" } });
    expect(shownText(events)).toBe("Echo: in one go");
    expect(events.at(-1).data).toEqual({ status: "completed", text: "Echo: in one go" });
    expect(await user.outcome(accepted.data.run)).toEqual(events.at(-1).data);

    const again = await follow();
    expect([again[0], shownText(again)]).toEqual([accepted, "Echo: in one go"]);
    expect(await user.transcript()).toEqual(["user: in one go", "assistant: Echo: in one go"]);
  });

  test("is accepted, streamed and kept with its answer", async () => {
    const user = await dormouse.newUser();
    const { status, body } = await user.request("POST", "/api/chat", {
      message: "hello",
      conversation: "a b/ü?",
    });
    expect({ status, body }).toEqual({
      status: 202,
      body: { run: expect.any(String), conversation: "a b/ü?" },
    });

    const events = await Array.fromAsync(user.events(body.run));
    expect(shownText(events)).toBe("Echo: hello");
    expect(events.at(-1)).toMatchObject({
      event: "done",
      data: { status: "completed", text: "Echo: hello" },
    });
    expect(await user.transcript("a b/ü?")).toEqual(["user: hello", "assistant: Echo: hello"]);
    expect(model.requests("hello")[0]).toMatchObject({
      model: "scripted",
      headers: { authorization: "Bearer the-model-key" },
    });
  });

  test("sent again under its id is the same message", async () => {
    const user = await dormouse.newUser();
    const runs = await Promise.all([1, 2, 3].map(() => user.say("only once", "main", { id: "m1" })));
    await user.outcome(runs[0]);
    runs.push(await user.say("only once", "elsewhere", { id: "m1" }));

    expect(new Set(runs).size).toBe(1);
    expect(model.requests("only once")).toHaveLength(1);
    expect((await user.ok("GET", "/api/conversations/main/messages")).messages).toMatchObject([
      { id: "m1" },
      { role: "assistant" },
    ]);
  });

  test("waits for the turn before it, but not for another conversation", async () => {
    const user = await dormouse.newUser();
    const release = paused("slow first");
    await user.say("slow first", "a");
    const second = await user.say("queued second", "a");
    expect((await user.ask("elsewhere", "b")).status).toBe("completed");
    expect(await user.transcript("a")).toEqual(["user: slow first", "user: queued second"]);
    expect(model.requests("queued second")).toEqual([]);

    release();
    await user.outcome(second);
    expect(model.requests("queued second")[0].talk).toEqual([
      { role: "user", content: "slow first" },
      { role: "assistant", content: "One, two, three." },
      { role: "user", content: "queued second" },
    ]);
  });

  test("reaches the model with the date in the user's time zone", async () => {
    const user = await dormouse.newUser();
    const today = () => new Date().toLocaleDateString("sv", { timeZone: "Pacific/Kiritimati" });
    const dates = [today()];
    await user.ask("zone given", "a", { timezone: "pacific/kiritimati" });
    await user.ask("zone kept", "b");
    dates.push(today());
    expect(model.requests("zone kept")[0].prompt).toMatch(
      new RegExp(`(${dates.join("|")}) .{5} \\(Pacific/Kiritimati\\)`),
    );

    await user.ask('use set_timezone {"timezone":"Asia/Tokyo"}');
    await user.ask("zone changed", "c");
    expect(model.requests("zone changed")[0].prompt).toContain("Asia/Tokyo");
  });

  test("that outgrows the window has the oldest summarised", async () => {
    const user = await dormouse.newUser();
    for (const word of ["alpha ", "bravo ", "delta "]) await user.ask(word.repeat(3000));
    await user.ask("after the long ones");
    const { prompt } = model.requests("after the long ones")[0];
    expect(prompt).toContain("delta");
    expect(prompt).not.toContain("alpha");
  });
});

test("conversations are listed by last activity, and both lists page", async () => {
  const user = await dormouse.newUser();
  for (const [text, name] of [
    ["About  the\ngarden", "a"],
    ["About the boat", "b"],
    ["More", "a"],
  ])
    await user.ask(text, name);

  const first = await user.ok("GET", "/api/conversations?limit=1");
  expect(first.conversations).toMatchObject([{ name: "a", title: "About the garden" }]);
  expect(await user.ok("GET", `/api/conversations?before=${first.next}`)).toEqual({
    conversations: [{ name: "b", title: "About the boat", at: expect.any(String) }],
  });

  const latest = await user.ok("GET", "/api/conversations/a/messages?limit=3");
  const earlier = await user.ok("GET", `/api/conversations/a/messages?limit=3&before=${latest.next}`);
  expect([earlier, latest].map(({ messages }) => messages.map(({ role }) => role))).toEqual([
    ["user"],
    ["assistant", "user", "assistant"],
  ]);
});

test("paging loses no conversation, however many were active in the same millisecond", async () => {
  const user = await dormouse.newUser();
  const at = new Date(Date.now() + 2500).toISOString();
  for (let n = 0; n < 12; n++)
    await user.ok("POST", "/api/schedules", { kind: "reminder", text: "x", conversation: `c${n}`, at });
  await expect.poll(async () => (await user.ok("GET", "/api/schedules")).schedules).toEqual([]);
  const names = new Set();
  for (let next = "", pages = 0; next !== undefined && pages < 20; pages++) {
    const page = await user.ok("GET", `/api/conversations?limit=1${next && `&before=${next}`}`);
    for (const { name } of page.conversations) names.add(name);
    next = page.next;
  }
  expect(names.size).toBe(12);
});

describe("a reader", () => {
  test("that reconnects gets the rest, while the run goes on and after it", async () => {
    const user = await dormouse.newUser();
    const release = paused("reconnect");
    const run = await user.say("reconnect");
    const dropped = user.events(run);
    const { value: first } = await dropped.next();
    await dropped.return();
    expect(first.data).toEqual({ text: "One, " });

    const resumed = Array.fromAsync(user.events(run, first.id));
    const joined = user.events(run);
    expect((await joined.next()).value.data).toEqual({ text: "One, " });
    release();
    expect(shownText(await resumed)).toBe("two, three.");
    expect(shownText(await Array.fromAsync(joined))).toBe("two, three.");
    expect(
      (await Array.fromAsync(user.events(run, first.id))).map(({ event, data }) => [event, data.text]),
    ).toEqual([
      ["delta", "two, three."],
      ["done", "One, two, three."],
    ]);
  });

  test("that comes late gets text and tool activity in order", async () => {
    const user = await dormouse.newUser();
    model.on("late reader", ({ results }) =>
      results.length ? ["Nothing."] : ["Looking.", call("memory_recall", { query: "x" })],
    );
    const run = await user.say("late reader");
    await user.outcome(run);

    const events = await Array.fromAsync(user.events(run));
    expect(events.map(({ event }) => event)).toEqual(["delta", "tool_call", "tool_result", "delta", "done"]);
    expect(shownText(events)).toBe("Looking.\n\nNothing.");
    expect(events.at(-1).data.text).toBe("Looking.\n\nNothing.");
  });
});

describe("stopping", () => {
  test("keeps what was said so far, and frees the conversation", async () => {
    const user = await dormouse.newUser();
    paused("stop me");
    const run = await user.say("stop me");
    const events = user.events(run);
    await events.next();

    expect(await user.ok("POST", `/api/runs/${run}/stop`)).toEqual({ status: "stopped" });
    expect((await Array.fromAsync(events)).at(-1).data).toEqual({
      status: "stopped",
      text: expect.stringMatching(/^One, \n\nStopped/),
    });
    expect((await user.ask("go on")).status).toBe("completed");
    expect(await user.transcript()).toHaveLength(4);
  });

  test("a turn that is still waiting never asks the model", async () => {
    const user = await dormouse.newUser();
    model.on("blocker", never);
    const blocker = await user.say("blocker");
    const waiting = await user.say("never asked");
    await user.ok("POST", `/api/runs/${waiting}/stop`);
    await user.ok("POST", `/api/runs/${blocker}/stop`);

    const last = await user.say("afterwards");
    await user.outcome(last);
    expect((await user.outcome(waiting)).status).toBe("stopped");
    expect(model.requests("never asked")).toEqual([]);
    expect(await user.ok("POST", `/api/runs/${last}/stop`)).toEqual({ status: "completed" });
  });
});

describe("a model that misbehaves", () => {
  const refusal = (status, message) => () => refuse(status, message);

  test.each([
    ["rejects the key", refusal(401, "Bad key the-model-key"), "failed", /refused the key.*MODEL_API_KEY/],
    ["is unknown", refusal(404, "no such model"), "failed", /"scripted" was not found.*MODEL_MAIN/],
    ["is over quota", refusal(429, "quota spent"), "failed", /rate limit or quota.*quota spent/],
    ["is broken", refusal(500, "on fire with the-model-key"), "failed", /error.*on fire with \[key\]/],
    ["is out of credit", refusal(402, "pay up"), "failed", /out of credit.*pay up/],
    ["hangs up", () => Promise.reject(), "failed", /could not be reached/],
    ["ends with no reason", () => ["Half", chunk({})], "failed", /^Half\n\n.*broke off/],
    ["puts an error in its stream", () => [{ error: { message: "overloaded" } }], "failed", /overloaded/],
    ["filters the answer", () => [chunk({}, "content_filter")], "failed", /refused to answer/],
    ["says nothing", () => [" "], "failed", /empty answer/],
    [
      "falls silent after looking",
      ({ results }) => (results.length ? [] : ["Let me look.", call("memory_recall", { query: "x" })]),
      "failed",
      /empty answer/,
    ],
    [
      "writes without end",
      () => Array(40).fill("x".repeat(10_000)),
      "incomplete",
      /^x{120000,123000}…\n\n.*length limit/,
    ],
    ["runs out of room", () => ["Half", chunk({}, "length")], "incomplete", /^Half\n\n.*length limit/],
    [
      "never stops calling",
      () => [call("memory_recall", { query: "x" })],
      "incomplete",
      /kept repeating myself/,
    ],
  ])("%s: the user is told why, and the message is kept", async (name, script, status, text) => {
    const user = await dormouse.newUser();
    model.on(name, script);
    const outcome = await user.ask(name);
    expect(outcome).toEqual({ status, text: expect.stringMatching(text) });
    expect(outcome.text).not.toContain("the-model-key");
    expect(await user.transcript()).toEqual([`user: ${name}`, expect.stringContaining(outcome.text)]);
    expect((await user.ask("and now?")).status).toBe("completed");
  });

  test("once is asked again", async () => {
    const user = await dormouse.newUser();
    model.on("hiccup", () => (model.requests("hiccup").length === 1 ? refusal(503, "busy")() : ["Fine."]));
    expect(await user.ask("hiccup")).toEqual({ status: "completed", text: "Fine." });
  });

  test("is not blamed for what Dormouse says about it", async () => {
    const user = await dormouse.newUser();
    model.on("notice please", refusal(400, "no"));
    await user.ask("notice please");
    await user.ask("after the notice");
    expect((await user.transcript())[1]).toMatch(/^notice: /);
    expect(model.requests("after the notice")[0].talk.map(({ role }) => role)).toEqual(["user", "user"]);
  });

  test.each([
    ["an unknown tool", call("fly", {}), /no tool named "fly"/],
    ["cut-off arguments", call("remember", '{"statement": "half'), /not a complete JSON object/],
    ["a wrong field", call("remember", { statement: 7 }), /statement/],
  ])("with %s gets an error back, and nothing runs", async (name, bad, error) => {
    const user = await dormouse.newUser();
    model.on(name, ({ results }) => (results.length ? ["Sorry."] : [bad]));
    expect((await user.ask(name)).status).toBe("completed");
    expect(model.requests(name)[1].results).toEqual([expect.stringMatching(error)]);
    expect((await user.ok("GET", "/api/journal/root")).entries).toBe(0);
  });
});

describe("bad input", () => {
  test.each([
    ["malformed JSON", '{"message": ', 400, /Malformed JSON/],
    ["no message", {}, 400, /^message:/],
    ["a blank message", { message: " \n" }, 400, /^message: must not be empty/],
    ["a wrong type", { message: "x", conversation: 7 }, 400, /^conversation:/],
    ["a misspelt field", { message: "x", converstion: "a" }, 400, /converstion/],
    ["an unknown zone", { message: "x", timezone: "Mars/Olympus" }, 400, /^timezone:/],
    ["a message past the limit", { message: "x".repeat(65_537) }, 413, /65537.*65536/],
    ["a body past the limit", { message: "x".repeat(2_000_000) }, 413, /1048576 bytes/],
  ])("%s is refused with its cause, and nothing is stored", async (_name, body, status, message) => {
    const user = await dormouse.newUser();
    expect(await user.request("POST", "/api/chat", body)).toMatchObject({
      status,
      body: { error: { code: expect.any(String), message: expect.stringMatching(message) } },
    });
    expect((await user.ok("GET", "/api/conversations")).conversations).toEqual([]);
  });

  test.each(["/api/nothing", "/nothing", "/api/events?run=none", "/api/conversations/none/messages"])(
    "%s is not found",
    async (path) => {
      const user = await dormouse.newUser();
      expect(await user.request("GET", path)).toMatchObject({
        status: 404,
        body: { error: { code: "not_found" } },
      });
    },
  );
});

test("none of this made the Worker log a fault", () => {
  expect(dormouse.log).toBe("");
});
