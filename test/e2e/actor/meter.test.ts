import { afterAll, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { chunk, never } from "../../support/scripted-model.ts";

const CAP = 60_000;
const dormouse = await startDormouse({ PLAN_DAILY_TOKENS: `${CAP}` });
const { model } = dormouse;
afterAll(() => dormouse.stop());

const spent = async (user) =>
  (await user.ok("GET", "/api/usage")).usage.reduce((sum, { input, output }) => sum + input + output, 0);

test("sixty parallel turns cannot pass the cap, and what needs no model still works at it", async () => {
  const user = await dormouse.newUser();
  let billed = 0;
  // A provider that bills the whole request and writes all that it is allowed to.
  model.on("costly", ({ messages, tools, max_tokens, max_completion_tokens }) => {
    const usage = {
      prompt_tokens: Math.ceil(JSON.stringify([messages, tools]).length / 4),
      completion_tokens: max_completion_tokens ?? max_tokens,
    };
    billed += usage.prompt_tokens + usage.completion_tokens;
    return ["Done.", chunk({}, "stop"), { choices: [], usage }];
  });
  const outcomes = await Promise.all(
    Array.from({ length: 60 }, (_, n) => user.ask("costly", `c${n}`, { timezone: "Asia/Tokyo" })),
  );

  expect(billed).toBeLessThanOrEqual(CAP);
  expect(billed).toBeGreaterThan(CAP * 0.85);
  const refused = outcomes.filter(({ status }) => status !== "completed");
  expect(refused).toHaveLength(60 - model.requests("costly").length);
  expect(refused[0]).toEqual({
    status: "failed",
    text: expect.stringMatching(/used up.*starts again on \w+ [\d-]+ 09:00 \(Asia\/Tokyo\)/),
  });

  await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "Still here",
    at: new Date().toISOString(),
  });
  await expect.poll(() => user.transcript()).toEqual(["assistant: Still here"]);
  expect(await user.recall("costly")).not.toEqual([]);
  expect(await spent(user)).toBeLessThanOrEqual(CAP);
  expect((await (await dormouse.newUser()).ask("another user")).status).toBe("completed");
});

test("cheap turns wait for each other's reservations instead of being refused", async () => {
  const user = await dormouse.newUser();
  model.on("thrifty", () => [
    "Ok.",
    chunk({}, "stop"),
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 2 } },
  ]);
  const outcomes = await Promise.all(Array.from({ length: 30 }, (_, n) => user.ask("thrifty", `c${n}`)));
  expect(new Set(outcomes.map(({ status }) => status))).toEqual(new Set(["completed"]));
  expect((await user.ok("GET", "/api/usage")).usage).toContainEqual({
    day: expect.any(String),
    model: "scripted",
    cause: "chat",
    input: 3000,
    cached: 0,
    cacheWritten: 0,
    output: 60,
    tokens: 3060,
    cost: null,
    unpriced: 30,
    calls: 30,
    estimated: 0,
    ownKey: 0,
  });
});

test("background work is metered, and a provider that reports nothing is estimated", async () => {
  const user = await dormouse.newUser();
  await user.ask("My usage goes unreported");
  await expect
    .poll(async () =>
      (await user.ok("GET", "/api/usage")).usage
        .map(({ model, cause, estimated, input }) => [model, cause, estimated, input > 0])
        .sort(),
    )
    .toEqual([
      ["cheap", "write-back", 1, true],
      ["scripted", "chat", 1, true],
    ]);
});

test("a call cut off by a crash stays counted", async () => {
  const user = await dormouse.newUser();
  model.on("lost call", () => (model.requests("lost call").length === 1 ? never() : ["Ok."]));
  const run = await user.say("lost call");
  await expect.poll(() => model.requests("lost call")).toHaveLength(1);
  const reserved = await spent(user);
  await dormouse.restart();
  await user.outcome(run);
  expect(reserved).toBeGreaterThan(1000);
  expect(await spent(user)).toBeGreaterThan(reserved);
});
