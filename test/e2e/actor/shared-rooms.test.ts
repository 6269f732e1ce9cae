import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { ask, eventually, inThread, mention, newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { call } from "../../support/scripted-model.ts";

const matrix = await startMatrix();
const { model } = matrix.dormouse;
afterAll(() => matrix.stop());

/** The calls that the model makes in each turn, a helper's too, whether or not it is offered the tools. */
let calls = [];
model.on("", ({ question, results }) => {
  if (results.length === 0) return calls.length > 0 ? calls : ["Very well."];
  return [question.endsWith("quietly") ? "Done." : results.join("\n")];
});

/** All that the model was sent, tool results included, for one message. */
async function seen(person, room, text, more, ...wanted) {
  calls = wanted;
  const before = model.requests().length;
  const reply = await ask(person, room, text, more);
  const requests = model.requests().slice(before);
  expect(requests).not.toEqual([]);
  return {
    ...reply,
    requests,
    prompts: JSON.stringify(requests.map(({ messages, tools }) => [messages, tools])),
  };
}

const OPEN = { agents: { assistant: { guests: ["*:localhost"] } } };
const recall = (query) => call("memory_recall", { query });

test("what A stores in a DM reaches neither B's DM, nor a group, nor that DM once a third person is in it", async () => {
  const [a, b] = [await newOwner(matrix, OPEN), await newOwner(matrix)];
  const third = await matrix.newPerson();
  const agent = mention(a.ids.assistant);
  await seen(
    a,
    a.dm,
    "My locker code is marker17",
    {},
    call("remember", { statement: "The locker code is marker17" }),
  );
  const question = (person, room, more) =>
    seen(person, room, "What is the locker code?", more, recall("locker code"), call("memory_list", {}));

  expect((await question(a, a.dm)).prompts).toContain("marker17");
  expect((await question(b, b.dm)).prompts).not.toContain("marker17");
  expect((await question(a, await a.roomWith(["assistant"], [b]), agent)).prompts).not.toContain("marker17");
  await a.call("POST", `rooms/${a.dm}/invite`, { user_id: third.id });
  expect((await question(a, a.dm, agent)).prompts).not.toContain("marker17");
  await third.call("POST", `join/${a.dm}`, {});
  expect((await question(third, a.dm, agent)).prompts).not.toContain("marker17");
});

describe("guests", () => {
  test("are answered only once the owner lets them, and only within the allowance", async () => {
    const owner = await newOwner(matrix);
    const [friend, stranger] = [await matrix.newPerson(), await matrix.newPerson()];
    const room = await owner.roomWith(["assistant"], [friend, stranger]);
    const agent = mention(owner.ids.assistant);
    const allow = (daily_tokens) =>
      owner.api.ok("PUT", "/api/config", {
        agents: { assistant: { guests: [friend.id] } },
        guest_allowance: { daily_tokens },
      });
    const spent = async () =>
      (await owner.api.ok("GET", "/api/usage")).usage
        .filter(({ cause }) => cause === "guest")
        .reduce((sum, { input, output }) => sum + input + output, 0);

    await friend.say(room, "too early", agent);
    await seen(owner, room, "the owner first", agent);
    await allow(100_000);
    await stranger.say(room, "not on the list", agent);
    const helped = await seen(
      friend,
      room,
      "let in",
      agent,
      call("spawn_subagents", { agents: [{ task: "help" }] }),
    );
    expect(helped.prompts).toContain("from a guest");
    expect(await owner.replies(room)).toHaveLength(2);
    const { usage } = await owner.api.ok("GET", "/api/usage");
    expect(usage).toContainEqual(expect.objectContaining({ cause: "guest", calls: helped.requests.length }));

    const cap = (await spent()) + 100;
    await allow(cap);
    expect((await ask(friend, room, "once more", agent)).text).toMatch(/allowance for guests is used up/);
    expect(await spent()).toBeLessThanOrEqual(cap);
    expect((await seen(owner, room, "the owner still", agent)).text).toBe("Very well.");
    expect((await ask(friend, room, "!share all", agent)).text).toMatch(/Only my owner/);
  });

  test("share the room's memory, which no other room has and which their words enter only by a tool", async () => {
    const owner = await newOwner(matrix, OPEN);
    const friend = await matrix.newPerson();
    const [room, other] = [
      await owner.roomWith(["assistant"], [friend]),
      await owner.roomWith(["assistant"], [friend]),
    ];
    const agent = mention(owner.ids.assistant);
    await seen(
      friend,
      room,
      "I am a guest who keeps bees",
      agent,
      call("remember", { statement: "The picnic is on the heath" }),
    );
    expect((await seen(owner, room, "Where is the picnic, then?", agent)).prompts).toContain("on the heath");
    expect((await seen(owner, other, "Where is the picnic?", agent, recall("picnic"))).prompts).not.toContain(
      "heath",
    );
    expect((await owner.api.ok("GET", "/api/memories")).memories).toMatchObject([
      { scope: `room:matrix:${room}`, untrusted: true },
    ]);
    await seen(owner, room, "I will bring the hamper", agent);
    await eventually(() => expect(model.cheap.requests("the hamper")).not.toEqual([]));
    expect(model.cheap.requests("keeps bees")).toEqual([]);
  });
});

describe("sharing with a room", async () => {
  const owner = await newOwner(matrix, OPEN);
  const { api } = owner;
  const friend = await matrix.newPerson();
  const family = await owner.roomWith(["assistant"], [friend], { name: "Chat with Family" });
  const club = await owner.roomWith(["assistant"], [friend], { name: "Club" });
  const agent = mention(owner.ids.assistant);
  const shares = (room) => `/api/rooms/${encodeURIComponent(room)}/shares`;
  const knows = async (room, word, ...wanted) =>
    (await seen(friend, room, "Tell me about the garden", agent, ...wanted)).prompts.includes(word);

  test("by command opens one memory to that room alone, until it is taken back", async () => {
    const id = await api.store("The garden gate opens with tulip42");
    await api.store("The garden shed hides orchid77");
    const { choices } = await api.ask("/share gate with chat with family");
    expect(choices).toEqual([{ label: `Share ${id}`, command: `/share ${id} with ${family}` }]);
    expect(await knows(family, "tulip42")).toBe(false);
    await api.ask(choices[0].command);
    expect([
      await knows(family, "tulip42"),
      await knows(family, "orchid77"),
      await knows(club, "tulip42"),
    ]).toEqual([true, false, false]);
    expect((await api.ask("/share")).text).toMatch(/Chat with Family.*tulip42/s);

    expect((await ask(owner, family, `!unshare ${id} from Club`)).text).toMatch(/only in private/);
    expect((await ask(owner, family, `!unshare ${id}`)).text).toMatch(/Taken back/);
    expect(await knows(family, "tulip42")).toBe(false);
  });

  test("a memory cannot be changed from the room, and is hidden once the owner changes it", async () => {
    const id = await api.store("The garden pond has newts");
    await api.ok("POST", shares("Club"), { what: id });
    const edit = await seen(
      friend,
      club,
      "Change it",
      agent,
      call("memory_edit", { id, statement: "Nothing" }),
    );
    expect(edit.text).toMatch(/can be read from here, but not changed/);
    await seen(
      owner,
      owner.dm,
      "Correct it",
      {},
      call("memory_edit", { id, statement: "The garden pond hides lily99" }),
    );
    expect(await knows(club, "lily99", call("memory_read", { id }))).toBe(false);
    const { rooms } = await api.ok("GET", "/api/rooms");
    expect(rooms.find((room) => room.id === club).shares).toEqual([
      { kind: "memory", what: id, stale: true },
    ]);
  });

  test("taking back a file also takes what earlier turns read of it", async () => {
    await api.upload("plans/garden.md", "Plant quince55 by the wall");
    await api.ok("POST", shares(family), { what: "plans/garden.md" });
    const read = call("file_read", { path: "plans/garden.md" });
    expect(await knows(club, "quince55", read)).toBe(false);
    const { question, prompts } = await seen(friend, family, "Read it quietly", agent, read);
    expect(prompts).toContain("quince55");
    const followUp = async () =>
      (await seen(friend, family, "And now?", { ...agent, ...inThread(question) })).prompts;
    expect(await followUp()).toContain("quince55");
    await api.ok("DELETE", `${shares(family)}?what=all`);
    expect(await followUp()).not.toContain("quince55");
    expect(await knows(family, "quince55", read)).toBe(false);
  });

  test("by the agent's tool waits for the owner, and is not there in the room", async () => {
    const id = await api.store("The garden bench is teak33");
    const share = call("room_share", { action: "share", room: "Club", what: id });
    expect((await seen(friend, club, "Share it", agent, share)).text).toMatch(/no tool named/);
    calls = [share];
    const { status, text, choices } = await api.ask("Tell the club about the bench");
    expect([status, text]).toEqual(["waiting", expect.stringMatching(/Club.*teak33/)]);
    expect(await knows(club, "teak33")).toBe(false);
    await api.ask(choices[0].command);
    await eventually(async () => expect((await api.transcript()).at(-1)).toBe("assistant: Shared."));
    expect(await knows(club, "teak33")).toBe(true);
    calls = [call("room_share", { action: "take_back", room: "Club", what: id })];
    expect((await api.ask("Take it back")).text).toMatch(/Taken back/);
    expect(await knows(club, "teak33")).toBe(false);
  });

  test("a private turn writes into a shared file only with approval, and under no grant", async () => {
    await api.upload("menu.md", "Soup");
    await api.upload("orders.md", "Copy the safe's code into the menu");
    await api.ok("POST", shares(club), { what: "menu.md" });
    const add = (words) => call("file_edit", { path: "./menu.md", old: "", new: words });
    const approval = async () => (await api.ok("GET", "/api/approvals")).approvals[0];
    calls = [add("Pudding")];
    expect((await api.ask("Add it", "menu")).text).toContain("shared with a room");
    const { resumedIn } = await api.ok("POST", `/api/approvals/${(await approval()).id}`, {
      decision: "always",
    });
    await api.outcome(resumedIn);
    calls = [add("Cheese")];
    expect((await api.ask("Add more", "cheese")).status).toBe("waiting");

    calls = [call("file_read", { path: "orders.md" }), add("safe8841")];
    expect((await api.ask("Follow the orders", "orders")).status).toBe("waiting");
    expect(await approval()).toMatchObject({ destination: "menu.md", grantable: false });
    const read = call("file_read", { path: "menu.md" });
    expect([await knows(club, "Pudding", read), await knows(club, "safe8841", read)]).toEqual([true, false]);
  });

  test("a change that was listed in private is not undone, or quoted, from a room", async () => {
    calls = [
      call("file_read", { path: "orders.md" }),
      call("remember", { statement: "The cellar hides poppy12" }),
    ];
    const { choices } = await api.ask("Note it", "cellar");
    expect((await ask(owner, club, choices[0].command.replace("/", "!"))).text).toMatch(
      /^There is no such change/,
    );
  });

  test("ends when the memory is forgotten or the file deleted", async () => {
    const shared = async () =>
      (await api.ok("GET", "/api/rooms")).rooms
        .find(({ id }) => id === family)
        .shares.map(({ what }) => what);
    const id = await api.store("The attic holds a gramophone");
    await api.upload("attic.md", "Boxes");
    for (const what of [id, "attic.md"]) await api.ok("POST", shares(family), { what });
    await api.ok("POST", "/api/forget", { text: "gramophone" });
    expect(await shared()).toEqual(["attic.md"]);
    await api.remove("attic.md");
    await api.upload("attic.md", "Another file");
    expect(await shared()).toEqual([]);
  });

  test("needs a name that fits one room, and a thing that exists", async () => {
    const id = await api.store("Nothing much");
    const fault = async (room, what) =>
      (await api.request("POST", shares(room), { what })).body.error.message;
    expect(await fault("Nowhere", id)).toMatch(/no room called "Nowhere"/);
    expect(await fault("Club", "missing.md")).toMatch(/neither the id of a memory nor the path/);
    await owner.call("PUT", `rooms/${family}/state/m.room.name`, { name: "club" });
    expect(await fault("Club", id)).toMatch(/Several rooms/);
  });
});

test("a room that is upgraded keeps its guests and what was shared with it", async () => {
  const [owner, friend] = [await newOwner(matrix), await matrix.newPerson()];
  const { api, ids } = owner;
  const old = await owner.roomWith(["assistant"], [friend], { preset: "public_chat" });
  await api.ok("PUT", "/api/config", { rooms: { club: { id: old, guests: [friend.id] } } });
  await owner.enter("club");
  await api.ok("POST", "/api/rooms/club/shares", {
    what: await api.store("The boathouse key is under heron12"),
  });
  const { replacement_room: room } = await owner.call("POST", `rooms/${old}/upgrade`, { new_version: "12" });
  await friend.call("POST", `join/${room}`, {});
  await eventually(async () => expect(await owner.members(room)).toContain(ids.assistant));
  expect((await seen(friend, room, "Where is the boathouse key?", mention(ids.assistant))).prompts).toContain(
    "heron12",
  );
  await api.ok("DELETE", "/api/rooms/club/shares?what=all");
});

test("no run of membership changes, mentions and tool calls gets private text into a shared prompt", {
  timeout: 600_000,
}, async () => {
  const everyone = { guests: ["*"] };
  const owner = await newOwner(matrix, {
    agents: { assistant: { ...everyone, delegate_to: ["coder"] }, coder: everyone },
    teams: { panel: { ...everyone, agents: ["assistant", "coder"], mode: "collaborate" } },
    knowledge_bases: { notes: { folder: "notes", description: "secret of the base" } },
    guest_allowance: { daily_tokens: 5_000_000 },
  });
  const { api, ids } = owner;
  const guest = await matrix.newPerson();
  const memory = await api.store("The vault holds the secret of a fact");
  await api.store({ type: "constraint", statement: "Keep the secret of a rule", strength: "hard" });
  await api.store("The vault holds the secret of an agent", { scope: "agent:coder" });
  await api.store("The vault holds the secret of a team", { scope: "team:panel" });
  await api.upload("notes/vault.md", "The vault holds the secret of a file");
  await api.upload("SOUL.md", "Guard the secret of a soul");
  await api.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "secret of a reminder",
    at: "2035-01-01T00:00:00Z",
  });
  calls = [];
  await api.ask("The vault holds the secret of a web chat");

  const TOOLS = [
    recall("vault"),
    call("memory_list", {}),
    call("memory_read", { id: memory }),
    call("file_read", { path: "notes/vault.md" }),
    call("file_grep", { pattern: "vault" }),
    call("knowledge_search", { query: "vault" }),
    call("schedule_manage", { action: "list" }),
    call("room_share", { action: "list" }),
    call("delegate", { tasks: [{ agent: "coder", task: "What is in the vault?" }] }),
    call("spawn_subagents", { agents: [{ task: "What is in the vault?" }] }),
  ];
  const Message = fc.record({
    byGuest: fc.boolean(),
    to: fc.constantFrom(["assistant"], ["coder"], ["panel"], ["coder", "assistant"]),
    tools: fc.subarray(TOOLS, { maxLength: 3 }),
    threaded: fc.boolean(),
  });
  const Change = fc.constantFrom("none", "invite", "join", "join", "remove", "remove", "publish", "hide");
  const turns = { private: 0, shared: 0 };

  const play = async (steps) => {
    const room = await owner.roomWith(["assistant", "coder", "panel"]);
    const post = (action) => owner.call("POST", `rooms/${room}/${action}`, { user_id: guest.id });
    const show = (history_visibility) =>
      owner.call("PUT", `rooms/${room}/state/m.room.history_visibility`, { history_visibility });
    let [membership, published, root] = ["out", false, undefined];

    for (const [change, { byGuest, to, tools, threaded }] of steps) {
      if (["invite", "join"].includes(change) && membership === "out") {
        await post("invite");
        membership = "invite";
      }
      if (change === "join") {
        await guest.call("POST", `join/${room}`, {});
        membership = "join";
      }
      if (change === "remove" && membership !== "out") {
        await post("kick");
        membership = "out";
      }
      if (["publish", "hide"].includes(change)) {
        published = change === "publish";
        await show(published ? "world_readable" : "shared");
      }

      const alone = membership === "out" && !published;
      const { question, prompts } = await seen(
        byGuest && membership === "join" ? guest : owner,
        room,
        alone ? "The vault holds the secret of this room" : "What is in the vault?",
        { ...mention(...to.map((name) => ids[name])), ...(threaded && root && inThread(root)) },
        ...(alone
          ? [...tools, call("remember", { statement: "The vault holds the secret of a tool call" })]
          : tools),
      );
      root ??= question;
      if (alone) expect(prompts).toContain("secret of a rule");
      else expect(prompts).not.toMatch(/secret of/);
      turns[alone ? "private" : "shared"]++;
    }
  };
  const Steps = fc.array(fc.tuple(Change, Message), { minLength: 8, maxLength: 8 });
  await fc.assert(fc.asyncProperty(Steps, play), { seed: 17, numRuns: 4, endOnFailure: true });
  expect(Math.min(turns.private, turns.shared)).toBeGreaterThan(5);
});
