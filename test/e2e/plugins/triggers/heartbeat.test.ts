import { afterAll, describe, expect, test, vi } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { call, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const RESTLESS = { enabled: true, every: "1s", cooldown: "0s", active_hours: "00:00-24:00" };

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const status = (user) => user.ok("GET", "/api/heartbeat");
const count = async (user, wanted) => (await status(user)).runs.filter((run) => run.status === wanted).length;
const write = (user, text) =>
  user.ok("PUT", "/api/files?path=HEARTBEAT.md", text, { "Content-Type": "text/markdown" });

async function beating(checklist) {
  const user = await dormouse.newUser();
  await write(user, checklist);
  await user.ok("PUT", "/api/config", { heartbeat: RESTLESS });
  return user;
}

describe.concurrent("the heartbeat", () => {
  test("keeps quiet until there is news, and tells it where the user last wrote", async () => {
    const user = await dormouse.newUser();
    const answers = ["NO_REPLY", "All is well.\n\n**HEARTBEAT_OK**", "The ferry is cancelled."];
    model.on("Check the ferry", () => [answers.shift() ?? "NO_REPLY"]);
    await user.ask("Hello", "older");
    await user.ask("Hello again", "newer");
    await write(user, "# Checks\n- Check the ferry");
    expect(await status(user)).toEqual({ state: "off", runs: [] });
    await user.ok("PUT", "/api/config", { heartbeat: RESTLESS });

    await until(async () => expect(await count(user, "quiet")).toBeGreaterThan(2));
    expect((await user.transcript("newer")).slice(2)).toEqual(["assistant: The ferry is cancelled."]);
    expect(model.requests("Check the ferry")[3].prompt).toContain("The ferry is cancelled.");
    expect(await user.recall("NO_REPLY")).toEqual([]);
    expect((await user.ask("/heartbeat off")).text).toContain("is off");
    expect((await user.ok("GET", "/api/config")).heartbeat).toMatchObject({ enabled: false, every: "1s" });
  });

  test("keeps its runs when it is switched off, and on again", async () => {
    model.on("Check the mooring", () => ["NO_REPLY"]);
    const user = await beating("Check the mooring");
    await until(async () => expect(await count(user, "quiet")).toBeGreaterThan(1));
    await user.ask("/heartbeat off");
    const { state, runs } = await status(user);
    expect([state, runs.length >= 2]).toEqual(["off", true]);
    await user.ok("PUT", "/api/config", { heartbeat: { enabled: true, every: "12h" } });
    expect((await status(user)).runs).toEqual(runs);
  });

  test("calls no model for an empty checklist, and starts when the agent writes one", async () => {
    const user = await beating(
      "\ufeff# Rainfall\r\n\r\n<!-- - an example -->\r\n- [ ]\r\n1. \r\n- [x] done\r\n---\r\n",
    );
    expect(await status(user)).toEqual({ state: "empty", runs: [] });
    expect((await user.ask("/heartbeat run")).text).toContain("nothing to check");

    model.on("雨量$", () => ["NO_REPLY"]);
    await user.use("file_write", { path: "HEARTBEAT.md", content: "- [ ] 雨量", overwrite: true });
    await until(async () => expect(await count(user, "quiet")).toBeGreaterThan(0));
    expect(model.requests("Rainfall")).toEqual([]);
    await user.ask("/heartbeat off");
  });

  test("with a refused key it pauses, and says so once", async () => {
    let broken = true;
    model.on("Check the key", () => (broken ? refuse(401, "bad key") : ["NO_REPLY"]));
    const user = await beating("Check the key");
    await until(async () => expect((await status(user)).state).toBe("paused"));
    expect(await user.transcript()).toEqual([expect.stringMatching(/heartbeat .*paused.*refused the key/s)]);
    expect(model.requests("Check the key")).toHaveLength(3);

    broken = false;
    await user.ask((await user.ask("/heartbeat")).choices[0].command);
    await until(async () => expect(await count(user, "quiet")).toBeGreaterThan(0));
    await user.ask("/heartbeat off");
  });

  test("a fact that 20 turns and heartbeats recall stays one memory, and only the user's words are mined", async () => {
    const fact = "My ferret is called Biscotti";
    model.on("about my ferret", ({ results }) =>
      results.length ? [`From memory: ${fact}.`] : [call("memory_recall", { query: "ferret" })],
    );
    const user = await beating("- Think about my ferret hourly");
    await user.use("remember", { statement: fact });
    for (let turn = 0; turn < 10; turn++) await user.ask(`Tell me about my ferret, ${turn}`);
    await until(async () => expect(await count(user, "completed")).toBeGreaterThan(9));
    await user.ask("/heartbeat off");
    await user.ask("That is all on ferrets");
    await until(() => expect(model.cheap.requests("all on ferrets")).not.toEqual([]));

    expect(model.requests("ferret hourly").at(-1).prompt).toContain("Biscotti");
    expect((await user.ok("GET", "/api/memories")).memories).toHaveLength(1);
    expect([...model.cheap.requests("ferret hourly"), ...model.cheap.requests("From memory")]).toEqual([]);
  });

  test.each([
    [{ active_hours: "8am to 10pm" }, /^heartbeat.active_hours: .*08:00-22:00/],
    [{ active_hours: "09:00-25:00" }, /^heartbeat.active_hours: .*08:00-22:00/],
    [{ active_hours: "09:00-09:00" }, /^heartbeat.active_hours: .*All day/],
    [{ every: 30 }, /^heartbeat.every: .*unit/],
    [{ model: "none" }, /^heartbeat.model: .*"none"/],
  ])("refuses %j", async (heartbeat, message) => {
    const user = await dormouse.newUser();
    expect((await user.request("PUT", "/api/config", { heartbeat })).body.error.message).toMatch(message);
  });
});
