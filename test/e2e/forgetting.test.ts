import { afterAll, describe, expect, test } from "vitest";
import { dump, startDormouse } from "../support/dormouse.ts";
import { call, never } from "../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const forget = (user, request) => user.ok("POST", "/api/forget", request);

/** The lines of an account's tables that match, read from its file while the Worker is down. */
async function tracesOf(pattern, account) {
  await dormouse.kill();
  const db = dormouse.openActor(account);
  const lines = dump(db).split("\n");
  db.close();
  await dormouse.start();
  return lines.filter((line) => pattern.test(line));
}

test("a conversation that is emptied leaves the list until something is said in it", async () => {
  const user = await dormouse.newUser();
  const listed = async () =>
    (await user.ok("GET", "/api/conversations")).conversations.map(({ name }) => name);
  await user.ask("the marzipan code", "emptied");
  await user.ask("the marzipan code", "deleted");
  await user.ok("DELETE", "/api/conversations/deleted");
  await user.ask("the marzipan code", "mixed");
  await user.ask("hello", "mixed");
  await user.ask("/forget marzipan", "asking");
  expect(await listed()).toEqual(["asking", "mixed"]);
  expect(await user.transcript("emptied")).toEqual([]);
  expect((await user.request("GET", "/api/conversations/deleted/messages")).status).toBe(404);
  await user.ask("hello again", "emptied");
  expect(await listed()).toEqual(["emptied", "asking", "mixed"]);
});

test("after forgetting a phrase no table holds it, the search indexes' own included, and the journal verifies", async () => {
  const user = await dormouse.newUser();
  await user.store("Bystander one");
  const revised = await user.store("Code word ZANZIQUOR VEXILLUM");
  await user.ok("PUT", `/api/memories/${revised}`, { type: "fact", statement: "No code word now" });
  await user.store("Tagged", { tags: ["zanziquor vexillum"] });
  await user.store("Framed", { frames: [{ verb: "find", kind: "asset", ref: "zanziquor vexillum" }] });
  await user.ask(`${"x".repeat(48)} Zanziquor\nVexillum opens it`, "titled");
  model.on("hidden in a call", ({ results }) =>
    results.length ? ["Stored."] : [call("remember", '{"statement": "\\u005aanziquor  vexillum"}')],
  );
  await user.ask("hidden in a call");
  await user.use("memory_list", {});
  await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "zanziquor vexillum",
    conversation: "later",
    at: "2100-01-01T00:00Z",
  });
  model.on("still running", never);
  const running = await user.say("still running: zanziquor vexillum", "busy");
  const queued = await user.say("queued zanziquor vexillum", "busy");

  const trace = /anziq|vexil/;
  const tables = new Set((await tracesOf(trace, "bystander one")).map((line) => line.split(":")[0]));
  expect([...tables]).toEqual(
    expect.arrayContaining([
      "payloads",
      "heads",
      "frame_words",
      "messages",
      "steps",
      "runs",
      "conversations",
      "schedules",
      expect.stringMatching(/_data$/),
    ]),
  );

  const preview = await forget(user, { text: "zanziquor vexillum", preview: true });
  expect(new Set(preview.items.map(({ kind }) => kind))).toEqual(
    new Set(["memory", "history", "message", "schedule"]),
  );
  expect(await user.recall("zanziquor")).not.toEqual([]);
  expect(await forget(user, { text: "zanziquor vexillum" })).toEqual({
    erased: preview.erased,
    preview: false,
    items: [],
  });

  for (const run of [running, queued]) expect((await user.outcome(run)).status).toBe("stopped");
  expect(await user.ok("POST", "/api/journal/verify")).toEqual({ ok: true });
  expect(await tracesOf(trace, "bystander one")).toEqual([]);

  const root = await user.ok("GET", "/api/journal/root");
  expect(await user.ok("POST", "/api/journal/rebuild")).toEqual(root);
  expect((await user.ok("GET", "/api/memories?outdated=true")).memories).toMatchObject([
    { id: revised, text: "No code word now" },
    { text: "Bystander one" },
  ]);
  expect(await forget(user, { text: "zanziquor" })).toMatchObject({ erased: 0 });
});

test.each([
  ["Crème brûlée", "CRE\u0300ME BRÛLÉE"],
  ["it’s 100% [secret] (a*b)", "it's 100% [secret] (a*b)"],
  ["我的密码是西瓜", "西瓜"],
  [`long ${"phrase ".repeat(20)}`, "phrase ".repeat(20)],
])("%s is forgotten by %s", async (text, phrase) => {
  const user = await dormouse.newUser();
  await user.store(text);
  await user.store("Kept");
  expect(await forget(user, { text: phrase })).toMatchObject({ erased: 1 });
  expect((await user.ok("GET", "/api/memories")).memories).toMatchObject([{ text: "Kept" }]);
});

test("a word that only names a field erases nothing", async () => {
  const user = await dormouse.newUser();
  await user.store({ type: "goal", statement: "Swim" });
  for (const text of ["goal", "active", "statement", "owner"])
    expect(await forget(user, { text })).toMatchObject({ erased: 0 });
});

test("a memory is forgotten by the words it is shown with", async () => {
  const user = await dormouse.newUser();
  await user.store({ type: "identity", name: "Wren" });
  expect(await forget(user, { text: "The user is" })).toMatchObject({ erased: 0 });
  expect(await forget(user, { text: "The user is Wren" })).toMatchObject({ erased: 1 });
});

test("a memory's id takes its twin along, and nothing that only shares its words", async () => {
  const user = await dormouse.newUser();
  const [coffee] = [await user.store("The user likes coffee"), await user.store("the user likes coffee.")];
  const diet = await user.store({ type: "preference", topic: "diet", value: "Mediterranean" });
  await user.ask("My neighbour does not like coffee. Her door code is 4411.");
  await user.ask("Book the Mediterranean cruise");
  model.on("ever so kind", () => ["Thanks."]);
  await user.ask("You are ever so kind. As you know, I like coffee.");
  for (const id of [coffee, diet]) await forget(user, { id });
  expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);
  expect((await user.transcript()).filter((line) => line.startsWith("user"))).toEqual([
    expect.stringContaining("4411"),
    expect.stringContaining("cruise"),
  ]);
});

test("every reply that drew on a memory goes with it, however fast they came", async () => {
  const user = await dormouse.newUser();
  const id = await user.store("The key is under the gnome");
  model.on("Where is the key", () => ["Look beneath the gnome."]);
  for (let n = 0; n < 10; n++) await user.ask("Where is the key?");
  await forget(user, { id });
  expect((await user.transcript()).join()).not.toContain("gnome");
});

test("an excerpt of a forgotten message leaves the tool result that showed it", async () => {
  const user = await dormouse.newUser();
  model.on("xylophobia", () => ["I see."]);
  await user.ask(`My clinic says xylophobia. ${"More follows. ".repeat(200)}`, "long", { id: "m1" });
  model.on("search it", ({ results }) =>
    results.length ? ["Found."] : [call("memory_recall", { query: "clinic" })],
  );
  await user.ask("search it");
  expect(model.requests("search it").at(-1).results[0]).toContain("xylophobia");
  await forget(user, { id: "m1" });
  await user.ask("after the excerpt");
  expect(model.requests("after the excerpt")[0].prompt).not.toContain("xylophobia");
});

test("what a forgotten memory had superseded does not come back as current", async () => {
  const user = await dormouse.newUser();
  const [to, from] = [await user.store("The door is green"), await user.store("The door is mauve")];
  await user.ok("POST", "/api/edges", { from, type: "supersedes", to });
  await user.ask("Yes, the door is green");
  await forget(user, { text: "mauve" });
  expect(await user.recall("door")).toMatchObject([
    { kind: "message", outdated: true },
    { kind: "message", outdated: true },
  ]);
});

test("a message forgotten by its id takes its reply and its memories along, and cannot arrive again", async () => {
  const user = await dormouse.newUser();
  const message = 'use remember {"statement":"Owes 90 to the vet"}';
  const run = await user.say(message, "main", { id: "m1" });
  await user.ask("unrelated");
  expect(await forget(user, { id: "m1" })).toMatchObject({ erased: 3 });
  expect(await user.say(message, "main", { id: "m1" })).toBe(run);
  expect(await user.transcript()).toEqual(["user: unrelated", "assistant: Echo: unrelated"]);
  expect(JSON.stringify([await user.recall("vet"), await Array.fromAsync(user.events(run))])).not.toContain(
    "vet",
  );
});

test("a turn that has seen the words in its prompt starts again without them", async () => {
  const user = await dormouse.newUser();
  const id = await user.store("The spare key is under the gnome");
  model.on("spare key?", ({ prompt }) => (prompt.includes("gnome") ? never() : ["I do not know."]));
  const run = await user.say("Where is the spare key?");
  await expect.poll(() => model.requests("spare key?")).toHaveLength(1);
  await user.ok("DELETE", `/api/memories/${id}`);
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "I do not know." });
});

test.each([
  [{}, 400, /exactly one/],
  [{ text: "ab", id: "x" }, 400, /exactly one/],
  [{ text: " a " }, 400, /^text:/],
  [{ id: "m_none" }, 404, /no memory or message/],
])("%j is refused with its cause", async (request, status, message) => {
  const user = await dormouse.newUser();
  expect(await user.request("POST", "/api/forget", request)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message) } },
  });
});

describe("from chat", () => {
  test("the request goes too, and the model gets no chance to repeat the words", async () => {
    const user = await dormouse.newUser();
    await user.store("Bystander two");
    const id = await user.store("Has a rash from quinoxaline");
    model.on("my quinoxaline trouble", () => ["Forgetting quinoxaline.", call("memory_forget", { id })]);
    expect(await user.ask("Please drop my quinoxaline trouble")).toEqual({
      status: "completed",
      text: "Forgotten: 1 memory, and your message asking for it.",
      forgot: true,
    });
    expect(model.requests("quinoxaline")).toHaveLength(1);
    expect(await user.transcript()).toEqual([expect.stringMatching(/^notice: Forgotten/)]);
    expect(await tracesOf(/quinox/, "bystander two")).toEqual([]);
  });

  test("several things go at once, and calls that could not run are owned up to", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("First thing");
    await user.store("Second item");
    model.on("drop both", () => [
      call("memory_forget", { id }),
      call("memory_forget", { text: "second item" }),
      call("remember", { statement: "x" }),
    ]);
    expect((await user.ask("drop both")).text).toMatch(/^Forgotten: 2 memories.*ask for that again/);
    expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);
  });

  test("a sweeping phrase is previewed, and erased only after the user has spoken again", async () => {
    const user = await dormouse.newUser();
    for (let n = 0; n < 11; n++) await user.store(`Receipt ${n}`);
    const count = async () => (await user.ok("GET", "/api/memories")).memories.length;
    let confirm;
    model.on("clear those out", ({ results }) => {
      confirm = /confirm "(.*)"/.exec(results.at(-1))?.[1];
      return results.length < 2 ? [call("memory_forget", { text: "receipt", confirm })] : ["Shall I?"];
    });
    expect((await user.ask("clear those out")).text).toBe("Shall I?");
    expect(await count()).toBe(11);

    model.on("yes, do", () => [call("memory_forget", { text: "receipt", confirm })]);
    expect((await user.ask("yes, do")).text).toMatch(/^Forgotten: 11 memories/);
    expect(await count()).toBe(0);
  });
});
