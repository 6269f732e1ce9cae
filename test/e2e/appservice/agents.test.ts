import { decode, encode } from "fast-png";
import { afterAll, describe, expect, test } from "vitest";
import { MAX_AGENT_STREAK } from "../../../src/actor/inbox/policy.ts";
import { ask, eventually, inThread, mention, newOwner, who } from "../../support/household.ts";
import { DOOR, startMatrix } from "../../support/matrix.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(() => matrix.stop());

model.on("", (request) => [request.results.at(-1) ?? `${who(request)} here`]);

const AGENTS = {
  coder: { display_name: "Coder", role: "Writes programs" },
  Cook: { role: "Knows recipes" },
};
const state = (person, room, type, key = "") => person.call("GET", `rooms/${room}/state/${type}/${key}`);

/** Nobody has answered if the next question's answer is the only new message, since a sender's messages keep their order. */
async function expectSilence(person, room, text, more, control) {
  const before = (await person.replies(room)).length;
  const question = await person.say(room, text, more);
  await control();
  expect(await person.replies(room)).toHaveLength(before + 1);
  expect(model.requests().filter((request) => request.question.endsWith(text))).toEqual([]);
  return question;
}

describe("who answers", async () => {
  const teams = { panel: { display_name: "Panel", agents: ["coder", "Cook"], mode: "collaborate" } };
  const owner = await newOwner(matrix, { agents: AGENTS, teams });
  const { ids } = owner;
  const friend = await matrix.newPerson();
  const study = await owner.roomWith(["assistant", "coder", "Cook", "panel"]);
  const group = await owner.roomWith(["coder", "Cook"], [friend]);
  const control = (room) => () => ask(owner, room, "control", mention(ids.Cook));
  const routed = (marker) =>
    model.cheap.requests(marker).filter(({ prompt }) => prompt.includes("Choose who"));

  test("the only agent in a room, with no routing call", async () => {
    expect(await ask(owner, owner.dm, "all alone")).toMatchObject({
      sender: ids.assistant,
      text: "Dormouse here",
    });
    expect(routed("all alone")).toEqual([]);
  });

  test("a mentioned agent or team, as its own user", async () => {
    expect(await ask(owner, study, "by pill", mention(ids.coder))).toMatchObject({
      sender: ids.coder,
      text: "Coder here",
    });
    expect(await ask(owner, study, "by name, @cook")).toMatchObject({ sender: ids.Cook, text: "Cook here" });
    expect(await ask(owner, study, "by team", mention(ids.panel))).toMatchObject({
      sender: ids.panel,
      text: expect.stringMatching(/Coder here.*Cook here/s),
    });
    expect(routed("by ")).toEqual([]);
  });

  test("several mentioned agents together, in one message", async () => {
    await friend.say(group, "The guests come at eight");
    expect(await ask(owner, group, "both of you", mention(ids.Cook, ids.coder))).toMatchObject({
      sender: ids.Cook,
      text: expect.stringMatching(/Cook here.*Coder here/s),
    });
    const informed = model.requests("both of you").filter(({ prompt }) => prompt.includes("come at eight"));
    expect(informed).toHaveLength(3);
  });

  test("the cheap model's pick where the rules leave a choice", async () => {
    model.cheap.on("some soup$", () => ['{"agent": "Cook"}']);
    expect(await ask(owner, study, "some soup")).toMatchObject({ sender: ids.Cook, text: "Cook here" });
    expect(routed("some soup")).toHaveLength(1);
  });

  test("nobody, when only other people are meant", async () => {
    await expectSilence(owner, group, "just chatting", {}, control(group));
    const { question } = await ask(owner, group, "begin here", mention(ids.coder));
    await expectSilence(
      owner,
      group,
      "what do you think",
      { ...inThread(question), ...mention(friend.id) },
      control(group),
    );
  });

  test("the agent already in a thread, until a second person writes there", async () => {
    const { question } = await ask(owner, group, "open a thread", mention(ids.coder));
    expect(await ask(owner, group, "go on", inThread(question))).toMatchObject({ sender: ids.coder });
    await friend.say(group, "may I", inThread(question));
    await expectSilence(owner, group, "you may", inThread(question), control(group));
    const again = await ask(owner, group, "and you", { ...inThread(question), ...mention(ids.coder) });
    expect(again.sender).toBe(ids.coder);
  });

  test("an agent that joins in, only when it has something to add", async () => {
    const room = await owner.roomWith(["Cook"], [friend]);
    const rooms = { kitchen: { id: room, joins_in: "Cook", guests: [friend.id] } };
    await owner.api.ok("PUT", "/api/config", { agents: AGENTS, teams, rooms });
    model.cheap.on("boil an egg?$", () => ['{"speak": true}']);
    model.cheap.on("nice weather$", () => ['{"speak": false}']);
    await expectSilence(friend, room, "nice weather", {}, () =>
      ask(friend, room, "How long to boil an egg?"),
    );
    expect(await owner.replies(room)).toEqual(["Cook here"]);
    expect(model.cheap.requests("nice weather")[0].prompt).toContain("Knows recipes");
  });

  test("the owner's assistant, when they call it by its shown name or as the user that they invited", async () => {
    const room = await owner.roomWith(["coder", "assistant"], [friend]);
    expect((await ask(owner, room, "@Dormouse, a word")).sender).toBe(ids.assistant);
    expect((await ask(owner, room, `${DOOR} another`)).sender).toBe(ids.assistant);
  });

  test("the agent that is there, when those named or in the thread have gone", async () => {
    const room = await owner.roomWith(["coder", "Cook"], [friend]);
    const { question } = await ask(owner, room, "before they go", mention(ids.coder));
    await friend.say(room, "goodbye", inThread(question));
    for (const user_id of [friend.id, ids.coder]) await owner.call("POST", `rooms/${room}/kick`, { user_id });
    expect((await ask(owner, room, "anyone left?", inThread(question))).sender).toBe(ids.Cook);
    expect((await ask(owner, room, "who was that?", mention(friend.id))).sender).toBe(ids.Cook);
  });

  test("an agent that is mentioned while it is still joining", async () => {
    const room = await owner.roomWith(["Cook"]);
    const joining = Promise.withResolvers();
    relay.toSynapse = ({ path }) => (path.endsWith("/register") ? joining.promise : undefined);
    await owner.call("POST", `rooms/${room}/invite`, { user_id: ids.coder });
    const root = await owner.say(room, "are you in yet?", mention(ids.coder));
    await ask(owner, room, "!status", inThread(root));
    relay.toSynapse = undefined;
    joining.resolve();
    await eventually(async () => expect(await owner.replies(room)).toContain("Coder here"));
  });

  test("an agent that was taken out of the configuration, to say so", async () => {
    const other = await newOwner(matrix, { agents: AGENTS });
    const room = await other.roomWith(["coder"]);
    await other.api.ok("PUT", "/api/config", {});
    expect((await ask(other, room, "still there?")).text).toContain("no longer in the configuration");
  });

  test("!new is a fresh start for every agent in the room", async () => {
    const room = await owner.roomWith(["coder", "Cook"]);
    for (const name of ["coder", "Cook"]) await ask(owner, room, "old business", mention(ids[name]));
    await ask(owner, room, "!new");
    for (const name of ["coder", "Cook"]) {
      await ask(owner, room, `afresh, ${name}`, mention(ids[name]));
      expect(JSON.stringify(model.requests(`afresh, ${name}`)[0].talk)).not.toContain("business");
    }
  });

  test("!bring fetches another agent into a room", async () => {
    expect((await ask(owner, owner.dm, "!bring coder")).text).toContain("is here now");
    expect(await ask(owner, owner.dm, "welcome", mention(ids.coder))).toMatchObject({ sender: ids.coder });
  });
});

test("two people's agents share a room, and cannot keep each other talking", async () => {
  const open = { agents: { assistant: { guests: ["*"] } } };
  const [first, second] = [await newOwner(matrix, open), await newOwner(matrix, open)];
  const room = await first.roomWith(["assistant"], [second]);
  await second.bring(room, "assistant");
  const [ours, theirs] = [first.ids.assistant, second.ids.assistant];
  expect((await ask(first, room, "yours, please", mention(theirs))).sender).toBe(theirs);
  expect((await ask(first, room, "and mine", mention(ours))).sender).toBe(ours);

  // An agent's answer mentions nobody, so the worst case is played through its user.
  const goad = (n) =>
    matrix.asAppservice("PUT", `v3/rooms/${room}/send/m.room.message/goad${n}?user_id=${ours}`, {
      msgtype: "m.text",
      body: `your turn ${n}`,
      ...mention(theirs),
    });
  const answers = async () =>
    (await first.fromAgents(room)).filter(({ sender }) => sender === theirs).length - 1;
  await first.say(room, "Now you two");
  const rounds = MAX_AGENT_STREAK / 2;
  for (let n = 1; n <= rounds; n++) {
    await goad(n);
    await eventually(async () => expect(await answers()).toBe(n));
  }
  await goad("too many");
  await first.say(room, "Enough", mention(theirs));
  await eventually(async () => expect(await answers()).toBe(rounds + 1));
  expect(model.requests("Enough")).toHaveLength(1);
  expect(model.requests().filter(({ question }) => question.endsWith("too many"))).toEqual([]);
});

describe("the configuration", () => {
  test("gives each agent a name and an avatar, which follow changes and outlast invitations", async () => {
    const owner = await newOwner(matrix, { agents: AGENTS });
    const profile = (name) => owner.call("GET", `profile/${owner.ids[name]}`);
    const drawn = { displayname: "Coder", avatar_url: expect.stringMatching(/^mxc:/) };
    await eventually(async () => expect(await profile("coder")).toEqual(drawn));
    await eventually(async () => expect(await profile("Cook")).toEqual({ ...drawn, displayname: "Cook" }));
    const before = await profile("coder");
    expect(decode(await matrix.media(before.avatar_url))).toMatchObject({ width: 128, height: 128 });

    const agents = { ...AGENTS, coder: { display_name: "Hacker", avatar: "faces/coder.png" } };
    await owner.api.ok("PUT", "/api/config", { agents });
    await eventually(async () =>
      expect((await owner.api.transcript()).at(-1)).toMatch(/agents\.coder\.avatar: there is no such image/),
    );
    const face = encode({ width: 1, height: 1, data: new Uint8Array([1, 2, 3, 255]) });
    await owner.api.upload("faces/coder.png", face);
    await eventually(async () =>
      expect(await matrix.media((await profile("coder")).avatar_url)).toEqual(face),
    );
    await owner.bring(owner.dm, "coder");
    expect((await profile("coder")).displayname).toBe("Hacker");
  });

  test("makes encrypted rooms with topics in a space, once each, and follows changes", async () => {
    const person = await matrix.newEncryptedPerson();
    const owner = await newOwner(matrix, { agents: AGENTS }, person);
    const { ids } = owner;
    const configure = (coder, Cook, dev) =>
      owner.api.ok("PUT", "/api/config", {
        agents: { coder: { ...AGENTS.coder, rooms: coder }, Cook: { rooms: Cook } },
        rooms: dev && { dev },
      });
    const made = [];
    relay.toSynapse = async ({ path, forward }) => {
      if (!path.endsWith("/createRoom")) return undefined;
      const response = await forward();
      made.push((await response.clone().json()).room_id);
      // The first answer is lost.
      return made.length === 1 ? new Response("", { status: 502 }) : response;
    };
    await configure(["dev"], ["dev"], { display_name: "Workshop", description: "Where code is made" });
    const room = await owner.enter("dev");
    await eventually(() => expect(made).toHaveLength(2));
    const space = made[1];
    await eventually(() => owner.call("POST", `join/${space}`, {}));
    await eventually(async () =>
      expect(await state(owner, space, "m.space.child", room)).toEqual({ via: ["localhost"] }),
    );
    expect(made[0]).toBe(room);
    expect(await state(owner, space, "m.room.create")).toMatchObject({ type: "m.space" });
    expect(await state(owner, room, "m.room.name")).toEqual({ name: "Workshop" });
    expect(await state(owner, room, "m.room.topic")).toMatchObject({ topic: "Where code is made" });
    expect((await state(owner, room, "m.room.power_levels")).users).toMatchObject({
      [owner.id]: 100,
      [ids.Cook]: 50,
    });
    expect(await ask(owner, room, "in cipher", mention(ids.Cook))).toMatchObject({
      sender: ids.Cook,
      text: "Cook here",
    });
    expect(JSON.stringify(await person.wire(room))).not.toMatch(/in cipher|Cook here/);

    await configure([], ["dev"], { description: "Where soup is made" });
    await eventually(async () => expect((await owner.members(room)).sort()).toEqual([ids.Cook, owner.id]));
    await configure(["dev"], ["dev"], { description: "Where all is made" });
    await eventually(async () =>
      expect(await state(owner, room, "m.room.topic")).toMatchObject({ topic: "Where all is made" }),
    );
    expect(await owner.members(room)).toContain(ids.coder);

    await configure([], []);
    await eventually(async () => expect(await owner.members(room)).toEqual([owner.id]));
    expect(await state(owner, space, "m.space.child", room)).toEqual({});
    expect(made).toHaveLength(2);
    relay.toSynapse = undefined;
  });

  test("lets the owner upgrade a room that it made, and goes on arranging the new one", async () => {
    const agents = { coder: { rooms: ["dev"] }, Cook: {} };
    const owner = await newOwner(matrix, { agents });
    const room = await owner.enter("dev");
    const upgraded = await owner.call("POST", `rooms/${room}/upgrade`, { new_version: "12" });
    const successor = upgraded.replacement_room;
    await owner.bring(successor, "coder");
    await eventually(async () => expect(await owner.members(room)).toEqual([owner.id]));

    await owner.api.ok("PUT", "/api/config", { agents: { coder: {}, Cook: { rooms: ["dev"] } } });
    await eventually(async () =>
      expect((await owner.members(successor)).sort()).toEqual([owner.ids.Cook, owner.id]),
    );
  });

  test("names a room that none of the agents is in, and makes up for it once one is", async () => {
    const owner = await newOwner(matrix, { agents: AGENTS });
    const room = await owner.createRoom({ invite: [] });
    await owner.api.ok("PUT", "/api/config", {
      agents: { coder: { rooms: ["old"] } },
      rooms: { old: { id: room } },
    });
    await eventually(async () =>
      expect((await owner.api.transcript()).at(-1)).toMatch(/rooms\.old: None of your agents/),
    );
    await owner.bring(room, "assistant");
    await eventually(async () => expect(await owner.members(room)).toContain(owner.ids.coder));
  });
});
