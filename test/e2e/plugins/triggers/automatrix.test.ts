import { afterAll, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { call, never, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });
const found = (...opportunities) => [JSON.stringify({ opportunities })];

async function newUser(settings) {
  const user = await dormouse.newUser();
  const configure = (more) =>
    user.ok("PATCH", "/api/config", {
      automatrix: { enabled: true, active_hours: "00:00-24:00", conversation: "ideas", ...more },
    });
  if (settings) await configure(settings);
  const status = () => user.ok("GET", "/api/automatrix");
  return {
    ...user,
    configure,
    status,
    add: (task, value) => user.ok("POST", "/api/automatrix/queue", { task, value }),
    look: () => user.ok("POST", "/api/automatrix/run"),
    reaches: (expected) => soon(async () => expect(await status()).toMatchObject(expected)),
  };
}

/** Reads the account that holds a text, while the Worker is down. */
async function inside(holds, read) {
  await dormouse.kill();
  const db = dormouse.openActor(holds);
  const result = read(db);
  db.close();
  await dormouse.start();
  return result;
}
const looksPlanned = (db) =>
  db
    .prepare("SELECT due FROM agenda WHERE lane = 'automatrix'")
    .all()
    .map(({ due }) => Number(due));

test("it is off by default: no tool, no look", async () => {
  const user = await newUser();
  await user.store({ type: "goal", statement: "Learn the theremin" });
  expect(await user.use("automatrix", { action: "list" })).toContain("no tool named");
  await expect(user.look()).rejects.toThrow("Automatrix is off");
  expect(await inside("theremin", looksPlanned)).toEqual([]);
});

test("on its schedule it draws work from goals and messages, reports the best first, and stops at its allowance", async () => {
  const user = await newUser({});
  await user.store({ type: "goal", statement: "Walk the Pennine Way" });
  await user.store({ type: "goal", statement: "Abandoned opera", status: "abandoned" });
  await user.ask("My boots leak");
  model.cheap.on("Goal:", ({ question }) =>
    question.includes("Pennine") && !question.includes("Noted before")
      ? found(
          { from: 1, task: "List the hostels", value: 2 },
          { from: 2, task: "Compare waterproof boots", value: 5 },
          { from: 1, task: "Draft a training plan", value: 4 },
        )
      : ["{}"],
  );
  await user.configure({ every: "1s" });
  await user.reaches({ runsLeft: 0, runs: [{ status: "completed" }, { status: "completed" }] });
  expect(await user.transcript("ideas")).toEqual([
    "assistant: Echo: Compare waterproof boots",
    "assistant: Echo: Draft a training plan",
  ]);
  const scans = model.cheap.requests("Pennine").filter(({ prompt }) => prompt.includes("chances to help"));
  expect(scans).toHaveLength(1);
  expect(scans[0].question).toMatch(/1\. Goal: .*Pennine.*\n2\. Said: My boots leak$/);
  expect((await user.status()).queue).toMatchObject([{ task: "List the hostels" }]);
  await expect(user.look()).rejects.toThrow("Today's runs are used up");
  const midnight = new Date().setUTCHours(24, 0, 0, 0);
  expect(await inside("pennine", looksPlanned)).toEqual([midnight]);
});

test("a run has only tools that read, and afterwards nothing is planned", async () => {
  const user = await newUser({ every: "1s" });
  model.on("Tidy the quince notes", ({ results }) =>
    results.length > 0 ? [results[0]] : [call("file_write", { path: "a.txt", content: "x" })],
  );
  await user.add("Tidy the quince notes");
  await user.reaches({ earlier: [{ status: "done" }] });
  expect((await user.transcript("ideas"))[0]).toContain('no tool named "file_write"');
  const tools = model.requests("quince notes")[0].tools.map((tool) => tool.function.name);
  expect(tools).toEqual(expect.arrayContaining(["web_fetch", "memory_recall", "file_read"]));
  expect(tools.join()).not.toMatch(
    /http_request|forget|delete|write|edit|remember|remind|task_|send|propose|automatrix/,
  );
  await soon(async () => expect(await inside("quince", looksPlanned)).toEqual([]));
});

test("the agent notes a chance, the user sees and dismisses it, and it is not noted again", async () => {
  const user = await newUser();
  expect((await user.ask("/automatrix on")).text).toContain("Automatrix is on");
  const note = { action: "note", task: "Find a piano tuner" };
  expect(await user.use("automatrix", note)).toContain("Noted as");
  const { text, choices } = await user.ask("/automatrix");
  expect(text).toContain("1. `Find a piano tuner`");
  expect((await user.ask(choices[0].command)).text).toContain("Nothing is queued");
  expect(await user.use("automatrix", { ...note, task: "find a piano tuner." })).toContain("is dismissed");
});

test("dismissing stops a run without a word, and turning it off puts the work back", async () => {
  const user = await newUser({});
  model.on("Endless", never);
  const [first] = [await user.add("Endless one", 5), await user.add("Endless two")];
  await user.look();
  await soon(() => expect(model.requests("Endless one")).toHaveLength(1));
  await user.ok("DELETE", `/api/automatrix/queue/${first.id}`);
  await user.look();
  await soon(() => expect(model.requests("Endless two")).toHaveLength(1));
  await user.configure({ enabled: false });
  expect(await user.status()).toMatchObject({
    queue: [{ task: "Endless two", status: "queued" }],
    earlier: [{ status: "dismissed" }],
    runs: [{ status: "stopped" }, { status: "stopped" }],
  });
  expect(await user.transcript("ideas")).toEqual([]);
});

test("a run that needs approval reports what it has, and holds up neither the queue nor a later run's outcome", async () => {
  const user = await newUser({ runs_per_day: 10 });
  const pending = async () => (await user.ok("GET", "/api/approvals")).approvals;
  await withFiles(user, dormouse.url).upload("leaflet.txt", "Boats for hire");
  model.on("Price the", ({ results }) => [
    [
      call("file_read", { path: "leaflet.txt" }),
      call("web_fetch", { url: `${dormouse.url}/never-approved` }),
    ][results.length] ?? "The leaflet has no prices.",
  ]);
  for (const task of ["Price the canoes", "Price the kayaks", "Price the punts"]) {
    await user.add(task);
    await user.look();
    await user.reaches({ queue: [] });
  }
  expect((await user.transcript("ideas"))[0]).toMatch(/has no prices.*Missing until you approve it/s);
  await user.ok("POST", "/api/forget", { text: "punts" });
  expect(await pending()).toHaveLength(2);

  model.on("Unending", never);
  const { id } = await user.add("Unending errand");
  await user.look();
  await soon(() => expect(model.requests("Unending")).toHaveLength(1));
  await user.ok("POST", `/api/approvals/${(await pending())[0].id}`, { decision: "deny" });
  expect((await user.status()).queue).toMatchObject([{ id, status: "running" }]);
  await user.ok("DELETE", `/api/automatrix/queue/${id}`);
  expect(await pending()).toHaveLength(1);
  await user.configure({ enabled: false });
  expect(await pending()).toEqual([]);
});

test("it pauses after three failures, and says so", async () => {
  const user = await newUser({ runs_per_day: 10 });
  model.on("Doomed", () => refuse(401, "Bad key"));
  for (const n of [1, 2, 3, 4]) await user.add(`Doomed ${n}`);
  await user.configure({ every: "1s" });
  await user.reaches({ state: "paused", queue: [{ status: "queued" }] });
  expect((await user.transcript("ideas")).at(-1)).toContain("so I have paused it");
  expect(await inside("doomed 4", looksPlanned)).toEqual([]);
});

test("it keeps to its active hours", async () => {
  const hour = (new Date().getUTCHours() + 12) % 24;
  const user = await newUser({ every: "1s", timezone: "UTC", active_hours: `${hour}:00-${hour}:30` });
  await user.add("Nocturnal errand");
  const [due] = await inside("nocturnal errand", looksPlanned);
  expect(due % 86_400_000).toBe(hour * 3_600_000);
});

test("an opportunity is forgotten with the message that it came from, whatever its own words", async () => {
  const user = await newUser({});
  await user.store("Bystander of automatrix");
  model.on("my sciatica", ({ results }) =>
    results.length > 0 ? ["Sorry."] : [call("automatrix", { action: "note", task: "Find back stretches" })],
  );
  await user.ask("my sciatica is back");
  await user.add("Read up on Sciatica");
  await user.add("Unrelated");
  await user.ok("POST", "/api/forget", { text: "sciatica" });
  expect((await user.status()).queue).toMatchObject([{ task: "Unrelated" }]);
  expect(await inside("bystander of automatrix", dump)).not.toContain("sciatica");
});

test("what is forgotten during a scan does not come back in its answer", async () => {
  const user = await newUser({});
  await user.ask("I collect ocarinas");
  const { promise, resolve } = Promise.withResolvers();
  model.cheap.on("Said: I collect ocarinas", async () => {
    await promise;
    return found({ from: 1, task: "Price some ocarinas", value: 5 });
  });
  await user.add("Harmless errand", 1);
  await user.look();
  await soon(() => expect(model.cheap.requests("Said: I collect ocarinas")).toHaveLength(1));
  await user.ok("POST", "/api/forget", { text: "ocarinas" });
  resolve();
  await user.reaches({ queue: [], earlier: [{ task: "Harmless errand", status: "done" }] });
});
