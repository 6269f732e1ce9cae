import { afterAll, afterEach, describe, expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { AUTH_SECRET } from "../../support/dormouse.ts";
import { DOOR, startMatrix } from "../../support/matrix.ts";
import { never } from "../../support/scripted-model.ts";
import { operatorOf } from "../../support/visitor.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(() => matrix.stop());
afterEach(() => Object.assign(relay, { toSynapse: undefined, toDormouse: undefined }));

const ok = () => Response.json({});

/** A room that the front door has been to and left. */
async function settledRoom(options, owner) {
  const person = owner ?? (await matrix.newPerson());
  const room = await person.createRoom(options);
  await expect.poll(async () => (await person.membership(room, DOOR)).membership).toBe("leave");
  const agent = (await person.members(room)).find((user) => user.startsWith("@dormouse_"));
  /** Checks the room's replies. A last message follows them through every queue, so none is still on its way. */
  const expectReplies = async (replies) => {
    await expect.poll(() => person.replies(room)).toEqual(replies);
    await person.say(room, "fin", { "m.mentions": { user_ids: [agent] } });
    await expect.poll(() => person.replies(room)).toContain("Echo: fin");
    expect(await person.replies(room)).toEqual([...replies, "Echo: fin"]);
  };
  const ask = async (text, more) => {
    const before = (await person.replies(room)).length;
    await person.say(room, text, more);
    await expect.poll(() => person.replies(room)).toHaveLength(before + 1);
    return (await person.fromAgents(room)).at(-1).content;
  };
  return { person, room, agent, ask, expectReplies };
}

async function restartWorker(changes) {
  await dormouse.restart(changes);
  // Synapse may first try a connection that the kill has closed.
  await expect.poll(matrix.ping).toHaveProperty("duration_ms");
}

describe("the homeserver's calls", () => {
  test("need its token", async () => {
    expect(await matrix.push("PUT", "transactions/1", { events: [] }, "")).toMatchObject({ status: 401 });
    expect(await matrix.push("PUT", "transactions/1", { events: [] }, "wrong")).toMatchObject({
      status: 403,
      body: { errcode: "M_FORBIDDEN" },
    });
    expect(await matrix.push("PUT", "transactions/1", "{")).toMatchObject({ status: 400 });
  });

  test("a ping gives the front door its profile", async () => {
    await matrix.ping();
    const person = await matrix.newPerson();
    await expect.poll(() => person.call("GET", `profile/${DOOR}`)).toEqual({ displayname: "Dormouse" });
  });

  test("queries know the front door and signed-up agents, and nothing else", async () => {
    const { agent } = await settledRoom();
    const status = async (path) => (await matrix.push("GET", path)).status;
    expect(await status(`users/${DOOR}`)).toBe(200);
    expect(await status(`users/${agent}`)).toBe(200);
    expect(await status(`users/@dormouse_${"0".repeat(32)}_assistant:localhost`)).toBe(404);
    expect(await status("rooms/%23dormouse:localhost")).toBe(404);
  });

  test("an event that cannot be understood is parked, and the rest goes on", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const event = (event_id, content) => ({
      event_id,
      content,
      room_id: room,
      type: "m.room.message",
      sender: person.id,
      origin_server_ts: 1,
    });
    const events = [
      null,
      { type: "x" },
      event("$broken", { msgtype: "m.text", body: 7 }),
      event("$whole", { msgtype: "m.text", body: "whole" }),
    ];
    expect((await matrix.push("PUT", "transactions/parked", { events })).status).toBe(200);
    await expectReplies(["Echo: whole"]);
    await expect.poll(() => dormouse.log).toMatch(/matrix\.parked[^}]*\$broken[^}]*body/);

    const operator = await operatorOf(dormouse);
    const parked = async () => (await operator.ok("GET", "/api/operator/parked")).events;
    await expect.poll(parked).toHaveLength(2);
    const broken = (await parked()).find(({ event }) => event === "$broken");
    expect(broken).toMatchObject({ room, fault: expect.stringContaining("body") });
    await operator.ok("DELETE", `/api/operator/parked/${broken.id}`);
    expect(await parked()).toMatchObject([{ fault: "It names no room." }]);
  });

  test("the operator sees that the homeserver answers", async () => {
    const { services } = await (await operatorOf(dormouse)).ok("GET", "/api/operator/health");
    expect(services.find(({ name }) => name === "homeserver")).toMatchObject({ status: "ok" });
  });
});

describe("inviting the front door", () => {
  test("brings a person's own agent, which answers what they typed before it joined", async () => {
    const person = await matrix.newPerson();
    const typed = Promise.withResolvers();
    relay.toSynapse = () => typed.promise;
    const room = await person.createRoom({ is_direct: true });
    await person.say(room, "early one");
    await person.say(room, "early two");
    typed.resolve();
    await person.say(room, "meanwhile");

    await expect
      .poll(async () => (await person.replies(room)).join(" ").match(/early \w+|meanwhile/g))
      .toEqual(["early one", "early two", "meanwhile"]);
    await expect
      .poll(async () => (await person.members(room)).sort())
      .toEqual([expect.stringMatching(/^@dormouse_/), person.id]);
    expect(model.requests("early one")).toHaveLength(1);
  });

  test("again brings the same agent and memory; another person gets neither", async () => {
    const first = await settledRoom();
    await first.ask('use remember {"statement":"The boat is called Marzipan"}');
    const second = await settledRoom({}, first.person);
    const other = await settledRoom();
    await second.ask("my boat, said the owner");
    await other.ask("my boat, said another");

    expect(second.agent).toBe(first.agent);
    expect(other.agent).not.toBe(first.agent);
    expect(model.requests("said the owner")[0].prompt).toContain("Marzipan");
    expect(model.requests("said another")[0].prompt).not.toContain("Marzipan");
  });

  test("to a room that hides its history has the agent ask again", async () => {
    const hidden = { type: "m.room.history_visibility", content: { history_visibility: "joined" } };
    const { expectReplies } = await settledRoom({ initial_state: [hidden] });
    await expectReplies([expect.stringContaining("send it again")]);
  });

  test("works in a public room, where it may not invite", async () => {
    const { expectReplies } = await settledRoom({ preset: "public_chat" });
    await expectReplies([]);
  });

  test("by two people at once brings each their agent", async () => {
    const [first, second] = [await matrix.newPerson(), await matrix.newPerson()];
    const room = await first.createRoom({ invite: [second.id] });
    await second.call("POST", `join/${room}`, {});
    const both = Promise.withResolvers();
    relay.toSynapse = () => both.promise;
    for (const person of [first, second])
      await person.call("POST", `rooms/${room}/invite`, { user_id: DOOR });
    both.resolve();
    await expect.poll(async () => (await first.membership(room, DOOR)).membership).toBe("leave");
    expect((await first.members(room)).filter((user) => user.startsWith("@dormouse_"))).toHaveLength(2);
  });

  test("is the only way in: someone else's agent declines", async () => {
    const { agent } = await settledRoom();
    const stranger = await matrix.newPerson();
    const room = await stranger.createRoom({ invite: [agent] });
    await expect
      .poll(() => stranger.membership(room, agent))
      .toMatchObject({ membership: "leave", reason: expect.stringContaining(DOOR) });
  });

  test("with SIGNUP=invite admits only those who were let in", async () => {
    const known = await settledRoom();
    await restartWorker({ SIGNUP: "invite" });
    const newcomer = await matrix.newPerson();
    const refused = await settledRoom({}, newcomer);
    expect(refused.agent).toBeUndefined();
    expect((await newcomer.membership(refused.room, DOOR)).reason).toContain("invitation");

    const operator = dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "test"));
    await operator.ok("POST", "/api/operator/identities", { issuer: "matrix", subject: newcomer.id });
    await (await settledRoom({}, newcomer)).expectReplies([]);
    await (await settledRoom({}, known.person)).expectReplies([]);
    await restartWorker();
  });

  test("from another homeserver is declined, even with SIGNUP=open", async () => {
    const calls = [];
    relay.toSynapse = ({ path }) => (path.includes("!far") && calls.push(path) ? ok() : undefined);
    const invitation = {
      event_id: "$far",
      room_id: "!far:example.org",
      type: "m.room.member",
      sender: "@someone:example.org",
      state_key: DOOR,
      origin_server_ts: 1,
      content: { membership: "invite" },
    };
    await matrix.push("PUT", "transactions/far", { events: [invitation] });
    await expect.poll(() => calls).toEqual(["/_matrix/client/v3/rooms/!far:example.org/leave"]);
  });
});

describe("each message gets one answer", () => {
  test("when the Worker is killed in mid-turn, and while it is down", async () => {
    const { person, room, ask, expectReplies } = await settledRoom();
    await ask("before");
    model.on("killed mid-turn", () =>
      model.requests("killed mid-turn").length === 1 ? never() : ["Resumed."],
    );
    await person.say(room, "killed mid-turn");
    await expect.poll(() => model.requests("killed mid-turn")).toHaveLength(1);
    await dormouse.kill();
    await person.say(room, "while down");
    await restartWorker();
    await expectReplies(["Echo: before", "Resumed.", "Echo: while down"]);
  });

  test("when both sides die between a send and its receipt", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const sent = Promise.withResolvers();
    relay.toSynapse = ({ path, forward }) =>
      path.includes("/send/") ? forward().then(sent.resolve).then(never) : undefined;
    await person.say(room, "receipt lost");
    await sent.promise;
    await dormouse.kill();
    relay.toSynapse = undefined;
    await matrix.restartSynapse();
    await restartWorker();
    await expectReplies(["Echo: receipt lost"]);
  });

  test("when an event comes again under a new transaction id, and a new one under an old id", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const message = (body) => ({
      events: [
        {
          event_id: `$${body}`,
          room_id: room,
          type: "m.room.message",
          sender: person.id,
          origin_server_ts: 1,
          content: { msgtype: "m.text", body },
        },
      ],
    });
    await matrix.push("PUT", "transactions/57", message("first"));
    await expect.poll(() => person.replies(room)).toHaveLength(1);
    await restartWorker();
    await matrix.push("PUT", "transactions/1", message("first"));
    await matrix.push("PUT", "transactions/57", message("second"));
    await expectReplies(["Echo: first", "Echo: second"]);
  });

  test("when a send gets 429, after waiting as told and under the same transaction id", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const sends = [];
    relay.toSynapse = ({ path }) => {
      if (!path.includes("/send/") || sends.push({ path, at: Date.now() }) > 1) return undefined;
      return Response.json(
        { errcode: "M_LIMIT_EXCEEDED", error: "Slow down", retry_after_ms: 2500 },
        { status: 429 },
      );
    };
    await person.say(room, "rate limited");
    await expectReplies(["Echo: rate limited"]);
    expect(sends[1].path).toBe(sends[0].path);
    expect(sends[1].at - sends[0].at).toBeGreaterThanOrEqual(2490);
  });

  test("when a proxy in front of the homeserver is briefly lost", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const refusals = ["/state", "/send/"];
    relay.toSynapse = ({ path }) =>
      refusals[0] && path.includes(refusals[0]) && refusals.shift()
        ? Response.json({ errcode: "M_UNRECOGNIZED", error: "?" }, { status: 404 })
        : undefined;
    await person.say(room, "through a hiccup");
    await expectReplies(["Echo: through a hiccup"]);
    expect(refusals).toEqual([]);
  });

  test("when the homeserver has deleted the agent's device", async () => {
    const { agent, expectReplies } = await settledRoom();
    await matrix.asAppservice("DELETE", `v3/devices/DORMOUSE?user_id=${agent}`, {});
    await expectReplies([]);
  });

  test("when its push was lost", async () => {
    const { person, room } = await settledRoom();
    const lost = Promise.withResolvers();
    relay.toDormouse = ({ body }) =>
      body?.includes("never pushed") ? Promise.resolve(ok()).finally(lost.resolve) : undefined;
    await person.say(room, "never pushed");
    await lost.promise;
    await person.say(room, "pushed");
    await expect
      .poll(async () => (await person.replies(room)).sort())
      .toEqual(["Echo: never pushed", "Echo: pushed"]);
  });

  test("but notices and plain reactions get none", async () => {
    const { person, room, expectReplies } = await settledRoom();
    const event_id = await person.say(room, "original");
    await expect.poll(() => person.replies(room)).toHaveLength(1);
    await person.say(room, "a bot speaking", { msgtype: "m.notice" });
    await person.call("PUT", `rooms/${room}/send/m.reaction/r`, {
      "m.relates_to": { rel_type: "m.annotation", event_id, key: "👍" },
    });
    await person.say(room, `> <${person.id}> original\n\na reply`, {
      "m.relates_to": { "m.in_reply_to": { event_id } },
    });
    await expectReplies(["Echo: original", "Echo: a reply"]);
  });
});

describe("a reply", () => {
  test("stays in its thread, as HTML that holds no markup of the model's", async () => {
    const { person, room, ask } = await settledRoom();
    await ask("thread root");
    const [{ event_id }] = await person.fromAgents(room);
    const content = await ask("**bold** <script> ![x](https://example.org/x.png)", {
      "m.relates_to": { rel_type: "m.thread", event_id },
    });
    expect(content["m.relates_to"]).toMatchObject({ rel_type: "m.thread", event_id });
    expect(content.formatted_body).toContain("<strong>bold</strong> &lt;script&gt;");
    expect(content.formatted_body).not.toContain("<img");
  });

  test("too long for one event arrives whole in several", async () => {
    const { person, room } = await settledRoom();
    const long = `x${"語🐭".repeat(15_000)}`;
    model.on("at length", () => [long]);
    await person.say(room, "at length");
    await expect.poll(async () => (await person.replies(room)).join("")).toBe(long);
  });

  test("says so when the model fails", async () => {
    const { ask } = await settledRoom();
    model.on("model refuses", () => Response.json({}, { status: 401 }));
    expect((await ask("model refuses")).body).toContain("refused the key");
  });

  test("can be a reminder", async () => {
    const { person, room } = await settledRoom();
    await person.say(room, 'use set_reminder {"text":"Stretch","in_minutes":0.02}');
    await expect.poll(() => person.replies(room)).toContain("Stretch");
  });

  test("goes to another private room if it is a job's, and its own room is now shared", async () => {
    const first = await settledRoom();
    const { person, room, ask } = await settledRoom(undefined, first.person);
    const [id] = /s_\w+/.exec((await ask("!cron task every 1d | Report on Quillon")).body);
    await person.call("POST", `rooms/${room}/invite`, { user_id: (await matrix.newPerson()).id });
    await person.say(first.room, `!cron run ${id}`);
    await expect
      .poll(() => person.replies(first.room))
      .toContainEqual(expect.stringMatching(/Echo: .*Report on Quillon.*meant for another/s));
    expect(await person.replies(room)).toHaveLength(1);
  });
});

describe("where others can read", () => {
  const NOTHING = "Tool said: Nothing found.";
  const SECRET = 'use remember {"statement":"The safe opens with Quillon"}';

  test("the agent answers only its owner's mention, with nothing private in the prompt or the tools", async () => {
    const { person, room, agent, ask, expectReplies } = await settledRoom();
    const stored = (await ask(SECRET)).body;
    const guest = await matrix.newPerson();
    await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
    await guest.call("POST", `join/${room}`, {});

    const mention = { "m.mentions": { user_ids: [agent] } };
    await guest.say(room, "a guest asks about the safe", mention);
    await person.say(room, "not addressed");
    await ask('in company, use memory_recall {"query":"safe"}', mention);
    await expectReplies([stored, NOTHING]);
    for (const request of model.requests("in company")) {
      expect(request.prompt).not.toContain("Quillon");
      expect(request.tools.map((tool) => tool.function.name)).not.toContain("set_timezone");
    }
  });

  test("a world-readable room is shared, and has a memory of its own", async () => {
    const home = await settledRoom();
    await home.ask(SECRET);
    const readable = {
      initial_state: [
        { type: "m.room.history_visibility", content: { history_visibility: "world_readable" } },
      ],
    };
    const [first, second] = [
      await settledRoom(readable, home.person),
      await settledRoom(readable, home.person),
    ];
    await first.ask('use remember {"statement":"The safe here is green"}');

    const search = 'use memory_recall {"query":"safe"}';
    const found = (await first.ask(search)).body;
    expect(found).toContain("The safe here is green");
    expect(found).not.toContain("Quillon");
    expect((await second.ask(search)).body).toBe(NOTHING);
  });

  test("what was said in private and is still queued is not answered, or shown to the model, once someone joins", async () => {
    const { person, room, agent, ask } = await settledRoom();
    const gate = Promise.withResolvers();
    model.on("holds the lane", () => gate.promise);
    await person.say(room, "holds the lane");
    await expect.poll(() => model.requests("holds the lane")).toHaveLength(1);
    await person.say(room, "my PIN is Quillon77");
    // Its answer shows that the message before it has reached the queue.
    await ask("!timezone");
    await person.call("POST", `rooms/${room}/invite`, { user_id: (await matrix.newPerson()).id });
    gate.resolve(["Done."]);
    await expect
      .poll(async () => (await person.replies(room)).slice(1))
      .toEqual(Array(2).fill(expect.stringContaining("others can read it now")));

    await ask("what is my PIN?", { "m.mentions": { user_ids: [agent] } });
    expect(JSON.stringify(model.requests())).not.toContain("Quillon77");
  });

  test("a private answer is withheld if someone is invited, unannounced, while the model writes", async () => {
    const { person, room, ask } = await settledRoom();
    const guest = await matrix.newPerson();
    model.on("then invited", async () => {
      relay.toDormouse = ok;
      await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
      return ["Quillon"];
    });
    const content = await ask("then invited");
    expect(content.body).toContain("others can read it now");
    expect(JSON.stringify(content)).not.toContain("Quillon");
  });
});
