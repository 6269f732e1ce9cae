import { expect, test } from "vitest";
import { z } from "zod";
import { model, newUser } from "../support/actor.ts";
import { call, never } from "../support/scripted-model.ts";
import { extras } from "../support/worker.ts";

const started = [];
const hangsOnce = (name, effect) => ({
  name,
  effect,
  description: name,
  parameters: z.object({}),
  run: () =>
    started.push(name) && started.filter((other) => other === name).length === 1 ? never() : "finished",
});
extras.tools.push(hangsOnce("pay", "write"), hangsOnce("look", "read"), hangsOnce("post", "write"));

const wake = (user) => user.inside(({ agenda }) => agenda.cancel("nothing"));

test("a side effect cut off by a crash is not run again, and the model and the user are told", async () => {
  const user = await newUser();
  const run = await user.say("use pay {}");
  await expect.poll(() => started).toContain("pay");
  await user.crash();

  const { text } = await user.outcome(run);
  expect(started.filter((name) => name === "pay")).toHaveLength(1);
  expect(model.requests("use pay").at(-1).results).toEqual([expect.stringContaining("unknown")]);
  expect(text).toMatch(/cannot tell whether it took effect\.$/);
});

test("a read cut off by a crash is simply run again", async () => {
  const user = await newUser();
  const run = await user.say("use look {}");
  await expect.poll(() => started).toContain("look");
  await user.crash();
  await wake(user);
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "Tool said: finished" });
});

test("a turn stopped inside a tool that hangs frees its conversation, and leaves only matched calls", async () => {
  const user = await newUser();
  model.on("two calls", () => [call("post", {}), call("remember", { statement: "never stored" })]);
  const run = await user.say("two calls");
  await expect.poll(() => started).toContain("post");
  await user.ok("POST", `/api/runs/${run}/stop`);
  expect((await user.outcome(run)).text).toMatch(/cannot tell whether.*Stopped/s);

  await user.ask("next question");
  const [, reply, result] = model.requests("next question")[0].talk;
  expect(reply.tool_calls.map(({ id }) => id)).toEqual([result.tool_call_id]);
  expect((await user.ok("GET", "/api/journal/root")).entries).toBe(0);
});

test("a turn that crashes the object every time is given up", async () => {
  const user = await newUser();
  model.on("poison", never);
  const run = await user.say("poison");
  for (let attempt = 1; attempt <= 10; attempt++) {
    await expect.poll(() => model.requests("poison")).toHaveLength(attempt);
    await user.crash();
    await wake(user);
  }
  expect(await user.outcome(run)).toEqual({
    status: "failed",
    text: expect.stringContaining("interrupted too often"),
  });
});
