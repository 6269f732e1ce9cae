// Scheduled work that meets a full cap or a full storage goes on by itself afterwards.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { outline, step } from "../../../support/outlines.ts";
import { planUser, scriptPlan } from "../../../support/plans.ts";
import { call, chunk } from "../../../support/scripted-model.ts";

const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 100 });
const DAY = 24 * 60;

async function start(settings) {
  const dormouse = await startDormouse(settings, undefined, { clock: true });
  onTestFinished(() => dormouse.stop());
  // An hour into a UTC day, so that no midnight comes unasked.
  const { ahead } = await dormouse.pass(DAY - (Math.floor(Date.now() / 60_000) % DAY) + 60);
  const newUser = async () =>
    withFiles(dormouse.as(await dormouse.issuer.sign({ sub: crypto.randomUUID(), exp: 4e9 })), dormouse.url);
  const inMinutes = (minutes) => new Date(Date.now() + ahead + minutes * 60_000).toISOString();
  return { dormouse, newUser, inMinutes };
}

const costly = (delta, finish) => [
  chunk(delta, finish),
  { choices: [], usage: { prompt_tokens: 100_000, completion_tokens: 1 } },
];
const read = (user, { id }) => user.ok("GET", `/api/schedules/${id}`);

test("at the deployment's ceiling a repeating and a one-off task wait, say so once, and run when it lifts", async () => {
  const { dormouse, newUser, inMinutes } = await start({ DEPLOYMENT_DAILY_TOKENS: "100000" });
  const [spender, member] = [await newUser(), await newUser()];
  dormouse.model.on("Spend it all", () => costly({ content: "Spent." }, "stop"));
  const schedule = (fields) => member.ok("POST", "/api/schedules", { kind: "task", ...fields });
  const hourly = await schedule({ text: "Check the tide", every: "1h" });
  const once = await schedule({ text: "Book the berth", at: inMinutes(30) });
  await spender.ask("Spend it all");
  for (let hour = 0; hour < 12; hour++) await dormouse.pass(60);

  expect(await read(member, hourly)).toMatchObject({ state: "active" });
  expect((await read(member, once)).runs).toMatchObject([
    { status: "queued", reason: expect.stringContaining("allowance") },
  ]);
  expect(await member.transcript()).toEqual([expect.stringMatching(/is waiting.*everyone on this Dormouse/)]);
  expect((await member.ask("/status", "other")).status).toBe("completed");

  await dormouse.pass(11 * 60 + 5);
  await until(async () => {
    const said = (await member.transcript()).join("\n");
    expect(said).toMatch(/Book the berth\s+\(This is late/);
    expect(said).toMatch(/Check the tide\s+\(This is late/);
  });
  expect(dormouse.model.requests("Book the berth")).toHaveLength(1);
  expect((await read(member, hourly)).state).toBe("active");
});

test("a task that meets the account's cap halfway goes on from there, and does nothing twice", async () => {
  const { dormouse, newUser, inMinutes } = await start({ PLAN_DAILY_TOKENS: "100000" });
  const user = await newUser();
  const { name, arguments: input } = call("set_reminder", { text: "Pay", at: "2100-01-01T09:00" });
  const calls = [{ index: 0, id: "one", function: { name, arguments: input } }];
  dormouse.model.on("Arrange it", ({ results }) =>
    results.length > 0 ? ["Arranged."] : costly({ tool_calls: calls }, "tool_calls"),
  );
  await user.ok("POST", "/api/schedules", { kind: "task", text: "Arrange it", at: inMinutes(5) });
  await dormouse.pass(10);
  await until(async () => expect((await user.transcript()).join()).toContain("is waiting"));
  await dormouse.pass(DAY);
  await until(async () => expect((await user.transcript()).at(-1)).toContain("Arranged."));
  expect((await user.ok("GET", "/api/schedules")).schedules).toMatchObject([{ text: "Pay" }]);
});

test("a background task and a plan's step wait for the cap to lift, and each says so once", async () => {
  const { dormouse, newUser } = await start({ PLAN_DAILY_TOKENS: "100000" });
  const user = await planUser(await newUser(), undefined, { tools: [] });
  const plan = await user.propose(scriptPlan(dormouse.model, { plan: outline(step("write")) }));
  dormouse.model.on("Spend it all", () => costly({ content: "Spent." }, "stop"));
  await user.ask("Spend it all", "other");
  await user.act(plan.id, "accept", { hash: plan.hash });
  await user.ok("POST", "/api/tasks", { task: "Book the berth" });
  const notices = async () => (await user.transcript()).filter((line) => line.includes("is waiting,"));
  await until(async () => expect(await notices()).toHaveLength(2));
  await dormouse.pass(60);

  await dormouse.pass(DAY - 100);
  await user.until(plan.id, "completed");
  await until(async () => expect((await user.transcript()).join()).toMatch(/is done.*Book the berth/s));
  expect(await notices()).toHaveLength(2);
});

test("a one-off task that finds the tokens used up after days of waiting goes on waiting", async () => {
  const { dormouse, newUser, inMinutes } = await start({ PLAN_DAILY_TOKENS: "100000" });
  const user = await newUser();
  dormouse.model.on("Work it out", ({ results: { length } }) => {
    const { name, arguments: input } = call("memory_recall", { query: `part ${length}` });
    const calls = [{ index: 0, id: `part${length}`, function: { name, arguments: input } }];
    return length < 5 ? costly({ tool_calls: calls }, "tool_calls") : ["Worked out."];
  });
  await user.ok("POST", "/api/schedules", { kind: "task", text: "Work it out", at: inMinutes(5) });
  for (let day = 1; day <= 6; day++) {
    await dormouse.pass(day === 1 ? 10 : DAY);
    await until(() => expect(dormouse.model.requests("Work it out")).toHaveLength(day));
  }
  await until(async () => expect((await user.transcript()).at(-1)).toContain("Worked out."));
});

test("a task that no day's tokens can pay for fails, and says so", async () => {
  const { dormouse, newUser, inMinutes } = await start({ PLAN_DAILY_TOKENS: "100" });
  const user = await newUser();
  await user.ok("POST", "/api/schedules", { kind: "task", text: "Too dear", at: inMinutes(5) });
  await dormouse.pass(10);
  await until(async () => expect((await user.transcript()).at(-1)).toMatch(/failed.*used up/s));
});

test("an export that is being downloaded takes none of the storage", async () => {
  const { newUser } = await start({ PLAN_STORAGE_MB: "40" });
  const user = await newUser();
  for (const name of "abcd") await user.upload(`${name}.bin`, randomBytes(8 * 2 ** 20));
  const stored = async () => (await user.ok("GET", "/api/usage")).storedBytes;
  const before = await stored();
  const download = await user.raw("GET", "/api/export");
  expect((await user.ask("Still there?")).text).toBe("Echo: Still there?");
  expect(Math.abs((await stored()) - before)).toBeLessThan(2 ** 19);
  expect((await download.arrayBuffer()).byteLength).toBeGreaterThan(32 * 2 ** 20);
  await until(async () => expect(Math.abs((await stored()) - before)).toBeLessThan(2 ** 19));
});
