import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { call, never } from "../../support/scripted-model.ts";

let dormouse;
beforeAll(async () => {
  dormouse = await startDormouse();
});
afterAll(() => dormouse.stop());

const eventually = (check) => vi.waitFor(check, { timeout: 45_000, interval: 100 });
const titles = async (user) =>
  (await user.ok("GET", "/api/conversations")).conversations.map(({ title }) => title);
const search = async (user, q) =>
  (await user.ok("GET", `/api/conversations/search?${new URLSearchParams({ q })}`)).conversations;
const remembering = (marker, statement) =>
  dormouse.model.on(marker, ({ results }) =>
    results.length ? ["Noted."] : [call("remember", { statement })],
  );

describe("a conversation", () => {
  test("is renamed, and found by any part of its title or by what was said", async () => {
    const user = await dormouse.newUser();
    await user.ask("hello", "a");
    await user.say(`${"Nothing to see here. ".repeat(40)}The hives need feeding.`, "a", { id: "far" });
    await user.ask("other things", "b");
    await user.ok("PATCH", "/api/conversations/a", { title: "  Café\nplans " });
    expect((await titles(user)).sort()).toEqual(["Café plans", "other things"]);

    expect(await search(user, "CAFE pla")).toMatchObject([{ name: "a" }]);
    await eventually(async () =>
      expect(await search(user, "hive")).toMatchObject([
        { name: "a", message: { snippet: expect.stringMatching(/^….*hives need/) } },
      ]),
    );
    expect(await search(user, '"*) OR (%')).toEqual([]);
    expect((await user.request("PATCH", "/api/conversations/a", { title: " " })).status).toBe(400);
  });

  test("keeps the model chosen for it, and refuses one that is not on offer", async () => {
    const user = await dormouse.newUser();
    expect((await user.ok("GET", "/api/models")).models).toEqual(["scripted", "cheap"]);
    await user.ask("hello");
    const refused = await user.request("PATCH", "/api/conversations/main", { title: "New", model: "dear" });
    expect([refused.status, await titles(user)]).toEqual([400, ["hello"]]);
    await user.ok("PATCH", "/api/conversations/main", { model: "cheap" });
    expect(await user.ok("GET", "/api/conversations/main/messages")).toMatchObject({ model: "cheap" });
  });

  test("is out of another user's reach", async () => {
    const [owner, other] = [await dormouse.newUser(), await dormouse.newUser()];
    const run = await owner.say("mine alone");
    await owner.outcome(run);
    for (const request of [
      ["PATCH", "/api/conversations/main", { title: "Yours" }],
      ["DELETE", "/api/conversations/main"],
      ["POST", `/api/runs/${run}/retry`],
    ])
      expect((await other.request(...request)).status).toBe(404);
    expect(await search(other, "mine alone")).toEqual([]);
  });
});

describe("deleting a conversation", () => {
  test("leaves its words in no table, and every other conversation as it was", async () => {
    const user = withFiles(await dormouse.newUser(), dormouse.url);
    await user.ask("hello", "kept");
    await user.ask("hello", "gone");
    await user.upload("uploads/1/note.txt", "The quokka's diet");
    await user.upload("uploads/2/both.txt", "A witness to the deletion");
    await user.ask("look", "kept", { attachments: ["uploads/2/both.txt"] });
    remembering("I keep a quokka", "The user keeps a quokka");
    await user.ask("I keep a quokka", "gone", { attachments: ["uploads/1/note.txt", "uploads/2/both.txt"] });
    await user.ok("PATCH", "/api/conversations/gone", { title: "Quokka care" });
    await user.ok("POST", "/api/tasks", { task: "Find a vet for a quokka", conversation: "gone" });
    await eventually(async () => expect((await user.transcript("gone")).at(-1)).toContain("is done"));
    dormouse.model.on("Keep going", async function* () {
      yield "A quokka is";
      await never();
    });
    const running = await user.say("Keep going", "gone");
    await user.say("A queued quokka", "gone");
    for await (const { event } of user.events(running)) if (event === "delta") break;
    const kept = await user.transcript("kept");

    const preview = await user.ok("DELETE", "/api/conversations/gone?preview=true");
    expect(preview).toMatchObject({
      memories: [expect.stringMatching(/keeps? a quokka/)],
      files: 1,
      tasks: 1,
    });
    expect(await titles(user)).toContain("Quokka care");
    await user.ok("DELETE", "/api/conversations/gone");

    expect(await user.outcome(running)).toMatchObject({ status: "stopped", text: "" });
    expect(await titles(user)).toEqual(["hello"]);
    expect(await user.transcript("kept")).toEqual(kept);
    expect((await user.request("GET", "/api/conversations/gone/messages")).status).toBe(404);
    expect((await user.listing("uploads")).map(({ path }) => path)).toEqual(["uploads/2/both.txt"]);
    await dormouse.kill();
    const db = dormouse.openActor("witness to the deletion");
    const left = dump(db).split("\n");
    db.close();
    await dormouse.start();
    expect(left.filter((line) => line.includes("quokka"))).toEqual([]);
  });

  test("can keep its memories, and frees its name", async () => {
    const user = await dormouse.newUser();
    remembering("I row", "The user rows on Sundays");
    await user.ask("I row");
    await user.ok("DELETE", "/api/conversations/main?keepMemories=true");
    expect(await user.recall("rows")).toMatchObject([{ kind: "memory" }]);
    await user.ask("afresh");
    expect([await titles(user), await user.transcript()]).toEqual([
      ["afresh"],
      ["user: afresh", "assistant: Echo: afresh"],
    ]);
  });

  test("takes only what its preview lists: not the plans that report to it, nor what other chats say of its memories", async () => {
    const user = await dormouse.newUser();
    remembering("I fence", "The user fences on Mondays");
    await user.ask("I fence");
    const [{ id }] = (await user.ok("GET", "/api/memories")).memories;
    const page = await user.ok("POST", "/api/plans", { request: "Made on the page" });
    await user.ask("/plan new Asked for in the chat");
    await user.ask("/memory", "other");
    await user.ask(`What is ${id}?`, "other");
    await user.use("memory_recall", { query: "fences" }, "other");
    const before = await user.transcript("other");
    expect(before[1]).toContain(id);

    const { items } = await user.ok("DELETE", "/api/conversations/main?preview=true");
    expect(items.map(({ kind }) => kind).sort()).toEqual(["memory", "plan", "quotation"]);
    expect(items.find(({ kind }) => kind === "plan").text).toBe("Asked for in the chat");
    await user.ok("DELETE", "/api/conversations/main");
    expect(await user.transcript("other")).toEqual(before);
    expect((await user.ok("GET", "/api/plans")).plans.map((plan) => plan.id)).toEqual([page.id]);
  });

  test("does not lose a reminder that was set in it", async () => {
    const user = await dormouse.newUser();
    await user.ask("hello");
    const at = new Date(Date.now() + 3000).toISOString();
    await user.ok("POST", "/api/schedules", { kind: "reminder", text: "Stretch", conversation: "main", at });
    await user.ok("DELETE", "/api/conversations/main");
    await eventually(async () => expect(await user.transcript()).toEqual(["assistant: Stretch"]));
  });
});

describe("trying again", () => {
  const retry = (user, run) => user.request("POST", `/api/runs/${run}/retry`);

  test("replaces the last answer, once however often it is asked for", async () => {
    const user = await dormouse.newUser();
    const earlier = await user.say("first");
    let tries = 0;
    dormouse.model.on("riddle", () => [`Guess ${++tries}`]);
    const run = await user.say("riddle");
    await user.outcome(run);
    expect((await retry(user, earlier)).status).toBe(409);

    const [one, two] = await Promise.all([retry(user, run), retry(user, run)]);
    expect(one.body).toEqual(two.body);
    await user.outcome(one.body.run);
    expect((await user.transcript()).slice(2)).toEqual(["user: riddle", "assistant: Guess 2"]);
    expect(dormouse.model.requests("riddle")[1].prompt).not.toContain("Guess 1");
  });

  test("keeps the old answer while the new one is written, and if that fails", async () => {
    const user = await dormouse.newUser();
    const run = await user.say("capital?");
    await user.outcome(run);
    const old = ["user: capital?", "assistant: Echo: capital?"];
    const scripts = [
      never,
      () => Response.json({ error: { message: "no" } }, { status: 401 }),
      () => ["Bern."],
    ];
    let script = 0;
    dormouse.model.on("capital?", () => scripts[script]());

    const stuck = (await retry(user, run)).body.run;
    expect(await user.transcript()).toEqual(old);
    expect((await retry(user, stuck)).body.error.message).toMatch(/still being written/);
    await user.ok("POST", `/api/runs/${stuck}/stop`);
    script++;
    expect((await user.outcome((await retry(user, run)).body.run)).status).toBe("failed");
    expect(await user.transcript()).toEqual([...old, expect.stringMatching(/^notice/)]);
    script++;
    await user.outcome((await retry(user, run)).body.run);
    expect(await user.transcript()).toEqual(["user: capital?", "assistant: Bern."]);
    expect((await user.recall("capital")).filter(({ text }) => text.includes("capital"))).toHaveLength(1);
    await user.ok("POST", "/api/forget", {
      id: (await user.ok("GET", "/api/conversations/main/messages")).messages[0].id,
    });
    expect(await user.transcript()).toEqual([]);
  });

  test("sets no second reminder, even if the model asks for one in other words", async () => {
    const user = await dormouse.newUser();
    let asked = 0;
    const remind = () => call("set_reminder", { text: `Bins ${asked}`, at: "2100-01-01T09:00" });
    dormouse.model.on("about the bins", () => (++asked % 2 ? [remind()] : [`Set (${asked}).`]));
    let run = await user.say("Remind me about the bins");
    await user.outcome(run);
    for (const answer of ["Set (4).", "Set (6)."]) {
      run = (await retry(user, run)).body.run;
      await user.outcome(run);
      expect(await user.transcript()).toEqual(["user: Remind me about the bins", `assistant: ${answer}`]);
    }
    expect((await user.ok("GET", "/api/schedules")).schedules).toHaveLength(1);
    const [first, repeat] = dormouse.model.requests("about the bins")[3].results;
    expect([first, repeat]).toEqual([expect.stringContaining("2100"), expect.stringMatching(/^Not run/)]);
  });

  const approvals = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
  const refuse = () => Response.json({ error: { message: "no" } }, { status: 401 });

  test("keeps the old answer if the new try waits for approval and is denied", async () => {
    const user = await dormouse.newUser();
    let answer = ["A long good answer"];
    dormouse.model.on("the old map", () => answer);
    const run = await user.say("Describe the old map");
    await user.outcome(run);
    answer = [call("file_delete", { path: "SOUL.md" })];
    expect((await user.outcome((await retry(user, run)).body.run)).status).toBe("waiting");
    await user.ok("POST", `/api/approvals/${(await approvals(user))[0].id}`, { decision: "deny" });
    expect(await user.transcript()).toContain("assistant: A long good answer");

    await user.outcome((await retry(user, run)).body.run);
    answer = ["A better one"];
    await user.outcome((await retry(user, run)).body.run);
    expect(await user.transcript()).toEqual(["user: Describe the old map", "assistant: A better one"]);
    expect(await approvals(user)).toEqual([]);
  });

  test.each([
    ["in other words, after a turn that failed", refuse, "set_reminder"],
    [
      "in other words, after a turn that waited",
      () => [call("file_delete", { path: "SOUL.md" })],
      "set_reminder",
    ],
    ["through another tool", () => ["Set."], "schedule_task"],
  ])("asks before it makes a second schedule %s", async (about, ending, tool) => {
    const user = await dormouse.newUser();
    const schedules = async () => (await user.ok("GET", "/api/schedules")).schedules;
    const at = "2100-01-01T09:00";
    const script = [
      () => [call("set_reminder", { text: "pills", at })],
      ending,
      () => [call(tool, { text: "Take the pills", at })],
    ];
    dormouse.model.on(about, () => script.shift()?.() ?? ["Done."]);
    const run = await user.say(`Remind me ${about}`);
    await user.outcome(run);
    const again = await user.outcome((await retry(user, run)).body.run);
    expect(again).toMatchObject({ status: "waiting", text: expect.stringContaining("twice") });
    expect(await schedules()).toHaveLength(1);

    const [{ id }] = await approvals(user);
    await user.outcome((await user.ok("POST", `/api/approvals/${id}`, { decision: "once" })).resumedIn);
    expect(await schedules()).toHaveLength(2);
  });
});

test("the profile's name reaches the model and can be forgotten, and a chosen time zone outlasts a device's", async () => {
  const user = await dormouse.newUser();
  expect((await user.request("PATCH", "/api/profile", { name: "A\nB" })).status).toBe(400);
  await user.ok("PATCH", "/api/profile", { name: "Wren", timezone: "asia/tokyo", fixedZone: true });
  await user.ask("who am I", "main", { timezone: "UTC" });
  expect(dormouse.model.requests("who am I")[0].prompt).toMatch(/Wren.*Asia\/Tokyo/s);
  await user.ok("POST", "/api/forget", { text: "wren" });
  expect(await user.ok("GET", "/api/profile")).toMatchObject({ name: "", timezone: "Asia/Tokyo" });
});

describe("the news socket", () => {
  async function listen(token, { url } = dormouse) {
    const socket = new WebSocket(`${url.replace("http", "ws")}/api/news`, ["bearer", token]);
    const heard = [];
    socket.onmessage = ({ data }) => heard.push(data);
    const closed = once(socket, "close").then(([{ code }]) => code);
    onTestFinished(() => socket.close());
    await Promise.race([once(socket, "open"), closed]);
    return { socket, heard, closed };
  }

  test("lets its Actor sleep, even through pings, and then brings a reminder's news to its owner alone", async () => {
    const dormouse = await startDormouse();
    onTestFinished(dormouse.stop);
    const user = await dormouse.newUser();
    const { socket, heard } = await listen(user.token, dormouse);
    expect(dormouse.awakeActors()).toBe(1);
    await eventually(() => {
      socket.send("ping");
      expect(dormouse.awakeActors()).toBe(0);
    });
    expect(new Set(heard)).toEqual(new Set(["pong"]));

    const other = await listen((await dormouse.newUser()).token, dormouse);
    const at = new Date(Date.now() + 1000).toISOString();
    await user.ok("POST", "/api/schedules", { kind: "reminder", text: "Stretch", at });
    await eventually(() => expect(heard.join()).toContain("messages"));
    expect(heard.join()).not.toContain("Stretch");
    expect(other.heard).toEqual([]);
  });

  test("closes when its key is revoked, and refuses that key and any without the scope", async () => {
    const user = await dormouse.newUser();
    const create = (scope) => user.ok("POST", "/api/keys", { name: scope, scopes: [scope] });
    const [chat, files] = [await create("chat"), await create("files")];
    const [byKey, byToken] = [await listen(chat.key), await listen(user.token)];
    await user.ok("DELETE", `/api/keys/${chat.id}`);
    expect(await byKey.closed).toBe(4401);
    expect(byToken.socket.readyState).toBe(WebSocket.OPEN);
    for (const token of [chat.key, files.key, "nonsense"])
      expect(await (await listen(token)).closed).toBe(1006);
    expect((await user.request("GET", "/api/news")).body.error.message).toMatch(/is a WebSocket/);
  });

  test("tells an expired token nothing", async () => {
    const [sub, exp] = [crypto.randomUUID(), Math.ceil(Date.now() / 1000) + 5];
    const { heard, closed } = await listen(await dormouse.issuer.sign({ sub, exp }));
    await eventually(() => expect(Date.now()).toBeGreaterThan(exp * 1000));
    await dormouse.as(await dormouse.issuer.sign({ sub })).ask("hello");
    expect([await closed, heard]).toEqual([4401, ["refused"]]);
  });
});
