import { afterAll, afterEach, describe, expect, test } from "vitest";
import { DOOR, startMatrix } from "../../support/matrix.ts";
import { inRoom, mentioning, restartWorker, until, withAgent } from "../../support/rooms.ts";
import { call } from "../../support/scripted-model.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(() => matrix.stop());

const newRoom = async (options) => withAgent(await matrix.newPerson(), options);
const use = (tool, input) => `use ${tool} ${JSON.stringify(input)}`;

async function upgrade({ person, room }) {
  const { replacement_room } = await person.call("POST", `rooms/${room}/upgrade`, { new_version: "12" });
  return inRoom(person, replacement_room);
}

describe.concurrent("an agent", { timeout: 300_000 }, () => {
  test("follows an upgraded public room, with the room's memory", async () => {
    const old = await newRoom({ preset: "public_chat" });
    await (await matrix.newPerson()).call("POST", `join/${old.room}`, {});
    await old.ask(
      use("remember", { statement: "The club meets at the quay" }),
      "Tool said",
      mentioning(old.agent),
    );
    const now = await upgrade(old);
    await now.sees(old.agent, "join");
    await old.sees(old.agent, "leave");
    await (await matrix.newPerson()).call("POST", `join/${now.room}`, {});
    await now.ask(use("memory_recall", { query: "club" }), "meets at the quay", mentioning(old.agent));
  });

  test("asks to be invited to a private room's successor, comes for anyone there, and goes on", async () => {
    const dm = await newRoom();
    await dm.ask("elsewhere", "Echo: elsewhere");
    const old = await withAgent(dm.person);
    await old.ask("the ferry leaves at nine", "Echo: the ferry");
    const now = await upgrade(old);
    expect(await dm.hears("has been upgraded")).toContain(old.agent);
    await old.sees(old.agent, "leave");

    const friend = await now.admit(await matrix.newPerson());
    await friend.person.call("POST", `rooms/${now.room}/invite`, { user_id: old.agent });
    await now.sees(old.agent, "join");
    await friend.person.call("POST", `rooms/${now.room}/leave`, {});
    await now.ask("and after the upgrade?", "Echo: and after");
    expect(model.requests("and after the upgrade")[0].messages).toContainEqual(
      expect.objectContaining({ role: "assistant", content: "Echo: the ferry leaves at nine" }),
    );
  });

  test("does not come to a room that only claims to be a successor", async () => {
    const { room, agent } = await newRoom();
    const stranger = await matrix.newPerson();
    const creation_content = { predecessor: { room_id: room } };
    const trap = inRoom(stranger, await stranger.createRoom({ invite: [agent], creation_content }));
    expect((await trap.sees(agent, "leave")).reason).toContain(DOOR);
  });

  test("leaves when its owner is kicked, but not when a guest leaves", async () => {
    const host = await newRoom();
    const [owner, guest] = [
      await host.admit(await matrix.newPerson()),
      await host.admit(await matrix.newPerson()),
    ];
    await owner.person.call("POST", `rooms/${host.room}/invite`, { user_id: DOOR });
    await host.sees(DOOR, "leave");
    const agent = (await host.agents()).find((user) => user !== host.agent);
    await guest.person.call("POST", `rooms/${host.room}/leave`, {});
    await owner.ask("still here?", "Echo: still here?", mentioning(agent));
    await host.person.call("POST", `rooms/${host.room}/kick`, { user_id: owner.person.id });
    await host.sees(agent, "leave");
    expect(await host.agents()).toEqual([host.agent]);
  });

  test("that was kicked answers only what came after it, when it is invited back", async () => {
    const dm = await newRoom();
    await dm.ask("before the kick", "Echo: before");
    await dm.person.call("POST", `rooms/${dm.room}/kick`, { user_id: dm.agent });
    await dm.person.say(dm.room, "while away");
    await dm.person.call("POST", `rooms/${dm.room}/invite`, { user_id: dm.agent });
    await dm.hears("Echo: while away");
    await dm.ask("back", "Echo: back");
    expect(await dm.person.replies(dm.room)).toEqual([
      "Echo: before the kick",
      "Echo: while away",
      "Echo: back",
    ]);
  });

  test("asks once for what was encrypted before it came", async () => {
    const person = await matrix.newEncryptedPerson();
    const dm = inRoom(person, await person.createRoom({ invite: [] }));
    await person.say(dm.room, "too early");
    await person.say(dm.room, "far too early");
    await person.call("POST", `rooms/${dm.room}/invite`, { user_id: DOOR });
    await dm.hears("send it again");
    await dm.ask("in time", "Echo: in time");
    expect(await person.replies(dm.room)).toHaveLength(2);
  });
});

describe.concurrent("matrix_send", { timeout: 300_000 }, () => {
  test("sends a file here, and a message to another private room, unasked", async () => {
    const dm = await newRoom();
    const other = await withAgent(dm.person, { name: "Notes" });
    await dm.ask(use("file_write", { path: "list.txt", content: "eggs" }), "list.txt");
    await dm.ask(use("matrix_send", { file: "list.txt" }), "Tool said: Sent.");
    expect((await dm.person.fromAgents(dm.room)).map(({ content }) => content)).toContainEqual(
      expect.objectContaining({ msgtype: "m.file", body: "list.txt", url: expect.stringMatching(/^mxc:/) }),
    );
    await dm.ask(use("matrix_send", { room: other.room, text: "Buy eggs" }), "Sent.");
    await other.hears("Buy eggs");
    await dm.ask(use("matrix_rooms", {}), `${other.room} ["Notes"]`);
    await dm.ask(
      use("matrix_send", { room: (await newRoom()).room, text: "Hello" }),
      "you are not in the room",
    );
  });

  test("needs approval for a room that others read, and reports a refusal", async () => {
    const dm = await newRoom();
    const group = await withAgent(dm.person);
    const guest = await group.admit(await matrix.newPerson());
    await group.ask("hello all", "Echo: hello", mentioning(dm.agent));
    const question = await dm.ask(
      use("matrix_send", { room: group.room, text: "Dinner at six" }),
      "approval",
    );
    expect(question).toContain(guest.person.id);
    expect(await guest.person.replies(group.room)).not.toContain("Dinner at six");
    await dm.person.say(dm.room, "!approve");
    await guest.hears("Dinner at six");

    const muted = await withAgent(dm.person, { power_level_content_override: { events_default: 50 } });
    await dm.ask(use("matrix_send", { room: muted.room, text: "Hello" }), "may not post");
  });

  test("asks each time for a room that others read, unless a scheduled task was allowed to post there", async () => {
    const dm = await newRoom();
    const group = await withAgent(dm.person);
    const guest = await group.admit(await matrix.newPerson());
    await group.ask("hello all", "Echo: hello", mentioning(dm.agent));
    const send = (text) => use("matrix_send", { room: group.room, text });
    expect(await dm.ask(send("Lunch at one"), "approval")).not.toContain("Always allow");
    await dm.ask("!approve always", "approved the call");
    await guest.hears("Lunch at one");
    await dm.person.say(dm.room, send("Tea at four"));
    await until(async () =>
      expect((await dm.person.replies(dm.room)).at(-1)).toMatch(/approval.*Tea at four/s),
    );
    await dm.ask("!deny", "Denied");

    model.on("Post the rota$", ({ results }) => [
      results.length > 0 ? "Posted." : call("matrix_send", { room: group.room, text: "Bins tonight" }),
    ]);
    await dm.person.say(dm.room, use("schedule_task", { text: "Post the rota", cron: "0 7 * * *" }));
    const [id] = /\bs_\w+/.exec(
      await until(async () => {
        const last = (await dm.person.replies(dm.room)).at(-1);
        expect(last).toMatch(/^Tool said.*s_\w+/s);
        return last;
      }),
    );
    const posts = async () =>
      (await guest.person.replies(group.room)).filter((text) => text === "Bins tonight");
    expect(await dm.ask(`!cron run ${id}`, "needs you")).toContain("Always allow");
    await dm.person.say(dm.room, "!approve always");
    await guest.hears("Bins tonight");
    await until(async () => expect((await dm.person.replies(dm.room)).at(-1)).toContain("approved the call"));
    await dm.person.say(dm.room, `!cron run ${id}`);
    await until(async () => expect(await posts()).toHaveLength(2));
  });

  test("from a shared room reaches neither another room nor the owner's files", async () => {
    const dm = await newRoom();
    await dm.ask(use("file_write", { path: "diary.txt", content: "secret" }), "diary.txt");
    const group = await withAgent(dm.person);
    await group.admit(await matrix.newPerson());
    const ask = (input, expected) => group.ask(use("matrix_send", input), expected, mentioning(dm.agent));
    await ask({ room: dm.room, text: "Hello" }, "only to that room");
    await ask({ file: "diary.txt" }, "not available here");
    await group.ask(use("matrix_rooms", {}), "no tool named", mentioning(dm.agent));
  });
});

describe("nobody else is held up by", () => {
  /** Has every new row of a table fail as on a full disk, in the object that holds a text. Returns what makes room. */
  async function fill(object, holds, table) {
    await dormouse.kill();
    const db = dormouse.openActor(holds.toLowerCase(), object);
    const change = (statement) => {
      db.exec(statement);
      db.close();
      return restartWorker(matrix);
    };
    await change(
      `CREATE TRIGGER filled BEFORE INSERT ON ${table} BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END`,
    );
    return async () => {
      await dormouse.kill();
      db.open();
      await change("DROP TRIGGER filled");
    };
  }

  test("an Actor whose storage is full, and its owner is answered once there is room", async () => {
    const full = await newRoom();
    await full.ask("fills the actor", "Echo: fills");
    const other = await full.admit(await matrix.newPerson());
    const makeRoom = await fill("Actor", "fills the actor", "agenda");
    await full.person.say(full.room, "kept waiting", mentioning(full.agent));
    await other.person.call("POST", `rooms/${full.room}/invite`, { user_id: DOOR });
    await other.sees(DOOR, "leave");
    const agent = (await other.agents()).find((user) => user !== full.agent);
    await other.ask("same room", "Echo: same room", mentioning(agent));
    expect(model.requests("kept waiting")).toEqual([]);

    await makeRoom();
    await full.hears("Echo: kept waiting");
  });

  test("a Room whose storage is full, and its events are kept", async () => {
    const [full, other] = [await newRoom(), await newRoom()];
    const makeRoom = await fill("Room", full.room, "events");
    const message = (room, sender, body) => ({
      event_id: `$${body}`,
      room_id: room,
      type: "m.room.message",
      sender,
      origin_server_ts: Date.now(),
      content: { msgtype: "m.text", body },
    });
    const events = [message(full.room, full.person.id, "held"), message(other.room, other.person.id, "free")];
    expect((await matrix.push("PUT", "transactions/full", { events })).status).toBe(200);
    await other.hears("Echo: free");

    await makeRoom();
    await full.hears("Echo: held");
  });

  test("an event that is nested without end", async () => {
    const dm = await newRoom();
    const nested = (depth) =>
      `{"event_id":"$deep${depth}","room_id":"${dm.room}","type":"m.room.message","sender":"${dm.person.id}","origin_server_ts":1,"content":{"msgtype":"m.text","body":"","x":${"[".repeat(depth)}${"]".repeat(depth)}}}`;
    const body = `{"events":[${[100, 900, 3000, 30_000].map(nested)}]}`;
    expect((await matrix.push("PUT", "transactions/deep", body)).status).toBe(200);
    await dm.ask("after the deep", "Echo: after the deep");
  });
});

describe("nothing is missed when", () => {
  afterEach(() => Object.assign(relay, { toSynapse: undefined, toDormouse: undefined }));

  test("the homeserver is down for a while, with an answer and an invitation on their way", async () => {
    const [dm, newcomer] = [await newRoom(), await matrix.newPerson()];
    const refused = [];
    relay.toSynapse = ({ path }) => refused.push(path) && new Response("Bad gateway", { status: 502 });
    await dm.person.say(dm.room, "into the outage");
    const invited = inRoom(newcomer, await newcomer.createRoom());
    await newcomer.say(invited.room, "anyone there?");
    await until(() => expect(refused.filter((path) => path.endsWith("/register")).length).toBeGreaterThan(2));
    await matrix.restartSynapse();
    relay.toSynapse = undefined;
    await until(matrix.ping);
    await dm.hears("Echo: into the outage");
    await invited.hears("Echo: anyone there?");
    expect(await dm.person.replies(dm.room)).toHaveLength(1);
  });

  test("the push of a ban is lost, and another agent has to do the reading", async () => {
    const host = await newRoom();
    const other = await host.admit(await matrix.newPerson());
    await other.person.call("POST", `rooms/${host.room}/invite`, { user_id: DOOR });
    await host.sees(DOOR, "leave");
    const [banned, left] = (await host.agents()).sort();
    const owner = left === host.agent ? host : other;
    const lost = Promise.withResolvers();
    relay.toDormouse = ({ body }) => {
      if (body?.includes("behind the ban")) lost.resolve();
      return /"ban"|behind the ban/.test(body) ? Response.json({}) : undefined;
    };
    await host.person.call("POST", `rooms/${host.room}/ban`, { user_id: banned });
    await owner.person.say(host.room, "behind the ban", mentioning(left));
    await lost.promise;
    await owner.person.say(host.room, "any other event");
    await owner.hears("Echo: behind the ban");
  });
});
