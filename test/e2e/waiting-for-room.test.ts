// Scheduled work that meets a full cap or a full storage goes on by itself afterwards.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { startDormouse } from "../support/dormouse.ts";
import { withFiles } from "../support/files.ts";
import { call, chunk } from "../support/scripted-model.ts";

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

test("a task that no day's tokens can pay for fails in the end, and says so", async () => {
  const { dormouse, newUser, inMinutes } = await start({ PLAN_DAILY_TOKENS: "100" });
  const user = await newUser();
  await user.ok("POST", "/api/schedules", { kind: "task", text: "Too dear", at: inMinutes(5) });
  for (const minutes of [10, 4 * DAY]) await dormouse.pass(minutes);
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
