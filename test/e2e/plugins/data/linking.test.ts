import { afterAll, describe, expect, test } from "vitest";
import { accountId } from "../../../../src/actor/account/identity.ts";
import { exportOf, importInto } from "../../../support/archive.ts";
import { dump } from "../../../support/dormouse.ts";
import { DOOR, startMatrix } from "../../../support/matrix.ts";
import { gate, outline, step } from "../../../support/outlines.ts";
import { planUser, scriptPlan, skillFile, statesOf } from "../../../support/plans.ts";
import { inRoom, mentioning, restartWorker, until, withAgent } from "../../../support/rooms.ts";
import { call, never } from "../../../support/scripted-model.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(() => matrix.stop());

const codeOf = async (web) => (await web.ok("POST", "/api/links/code")).code;
const linksOf = async (web) => (await web.ok("GET", "/api/links")).links;
const texts = async (web, query) => (await web.recall(query)).map(({ text }) => text);

async function confirm(dm, web) {
  await dm.ask(
    `!link ${await codeOf(web)}`,
    "grants here are erased. **Go on only if you made the code yourself",
  );
  await dm.ask("!link confirm", "Linking.");
}

async function link(dm, web) {
  await confirm(dm, web);
  await dm.hears("is now linked");
}

describe.concurrent("a link", { timeout: 300_000 }, () => {
  test("gives the web account the memories, conversations, files, schedules and rooms", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    await web.store("The cat is called Biscuit");
    await web.use("file_write", { path: "plan.md", content: "from the web" });
    await dm.ask('use remember {"statement":"The boat is called Marzipan"}', "Tool said");
    await dm.ask('use file_write {"path":"plan.md","content":"from Matrix"}', "plan.md");
    await dm.ask('use set_reminder {"text":"Oil the winch","in_minutes":600}', "is set for");
    await dm.ask("I sail on Thursdays", "Echo: I sail");
    const group = await withAgent(dm.person);
    await group.admit(await matrix.newPerson());
    await link(dm, web);

    expect(await linksOf(web)).toMatchObject([
      { channel: "matrix", subject: dm.person.id, status: "linked" },
    ]);
    expect((await web.transcript()).join()).toContain("is now linked");
    expect(await texts(web, "boat")).toContain("The boat is called Marzipan");
    expect(await texts(web, "sail Thursdays")).toContain("I sail on Thursdays");
    expect(await web.ok("POST", "/api/journal/verify")).toMatchObject({ ok: true });
    const { root } = await web.ok("GET", "/api/journal/root");
    expect(await web.ok("POST", "/api/journal/rebuild")).toMatchObject({ root });
    expect(await web.use("file_read", { path: "plan.md" })).toContain("from the web");
    expect(await web.use("file_grep", { pattern: "from Matrix" })).toMatch(/linked-\w+\/plan.md/);

    const [agent] = await dm.agents();
    expect(agent).not.toBe(dm.agent);
    expect([await dm.agents(), await group.agents()]).toEqual([[agent], [agent]]);
    await dm.ask("what is my cat called, after linking?", "Echo: what is my cat");
    expect(model.requests("cat called, after linking")[0].prompt).toMatch(/^(?=.*Biscuit)(?=.*I sail on)/);
    await group.ask("my cat, in company", "Echo: my cat", mentioning(agent));
    expect(model.requests("my cat, in company")[0].prompt).not.toContain("Biscuit");
    expect((await withAgent(dm.person)).agent).toBe(agent);

    const [{ id }] = (await web.ok("GET", "/api/schedules")).schedules;
    await web.ok("PATCH", `/api/schedules/${id}`, { at: new Date(Date.now() + 3000).toISOString() });
    await until(async () => expect(await dm.person.replies(dm.room)).toContain("Oil the winch"));
  });

  test("brings the earlier versions of files and the history of runs, and no grant", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    await web.use("file_write", { path: "log.md", content: "from the web" });
    model.on("write the drafts", ({ results }) =>
      results.length > 0
        ? ["Drafted."]
        : ["log.md", "song.md"].flatMap((path) =>
            [1, 2].map((n) => call("file_write", { path, content: `${path} draft ${n}`, overwrite: true })),
          ),
    );
    await dm.ask("write the drafts", "Drafted.");
    const schedules = { tide: { text: "Read the tide table", every: "1d" } };
    await dm.ask(`!config apply ${JSON.stringify({ schedules })}`, "tide");
    await dm.ask("!cron run tide", "Echo: Read the tide table");
    await dm.ask('use file_write {"path":"HEARTBEAT.md","content":"Is the bilge dry?"}', "HEARTBEAT.md");
    await dm.ask("!heartbeat run", "Echo: Is the bilge dry?");
    await dm.ask('use file_delete {"path":"none.md"}', "I need your approval");
    await dm.ask("!approve always", "The user approved");
    await link(dm, web);

    const found = await web.use("file_grep", { pattern: "draft 1", path: ".versions" });
    expect(found).toMatch(/\.versions\/song\.md\/\d+/);
    expect(found).toMatch(/\.versions\/linked-\w+\/log\.md\/\d+/);
    const [{ id }] = (await web.ok("GET", "/api/schedules")).schedules;
    for (const path of [`/api/schedules/${id}`, "/api/heartbeat"])
      expect((await web.ok("GET", path)).runs).toMatchObject([{ status: "completed" }]);
    expect(await web.ok("GET", "/api/grants")).toEqual({ grants: [] });
    await web.ok("DELETE", `/api/schedules/${id}`);
    expect((await importInto(dormouse, await dormouse.newUser(), await exportOf(web))).status).toBe(200);
  });

  test("brings plans, tasks and sessions, which go on in the web account", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    const user = await planUser(web, undefined, { tools: [] });
    await web.store("The journal here is not empty");
    await web.ask("/session @trip the web's own");
    await dm.ask("!session @trip pack the sextant", "Echo: pack the sextant");
    await dm.ask('use task_start {"task":"Compare two anchors"}', "Echo: Compare two anchors");
    const path = "skills/send-note/SKILL.mtx";
    await dm.ask(
      `use file_write ${JSON.stringify({ path, content: skillFile({ tools: [] }) })}`,
      "Tool said",
    );
    const propose = async (plan, title) => {
      await dm.person.say(dm.room, `!plan new ${scriptPlan(model, { plan }).prose}`);
      return /p_\w+/.exec(await dm.hears(title))[0];
    };
    const gated = await propose(outline(step("first"), gate("sure", "Sail on?"), step("last")), "Step first");
    const { event_id } = (await dm.person.fromAgents(dm.room)).findLast(({ content }) =>
      content.body?.includes("Step first"),
    );
    await dm.ask("a pause for its buttons", "Echo: a pause");
    await dm.person.call("PUT", `rooms/${dm.room}/send/m.reaction/${crypto.randomUUID()}`, {
      "m.relates_to": { rel_type: "m.annotation", event_id, key: "1️⃣" },
    });
    await dm.hears("needs you");
    const proposed = await propose(outline(step("only")), "Step only");
    await link(dm, web);

    const { tasks } = await web.ok("GET", "/api/tasks");
    expect(tasks.map(({ name, title }) => name ?? title).sort()).toEqual([
      "Compare two anchors",
      "trip",
      "trip-2",
    ]);
    await dm.ask("!session @trip-2 and the charts", "Echo: and the charts");
    expect(model.requests("and the charts")[0].prompt).toContain("pack the sextant");

    await user.act(proposed, "accept", { hash: (await user.read(proposed)).hash });
    await user.until(proposed, "completed");
    expect(statesOf(await user.read(gated))).toMatchObject({ first: "done", sure: "asking" });
    await dm.person.say(dm.room, `!plan answer ${gated}/sure yes`);
    await user.until(gated, "completed");
    expect(await web.ok("POST", "/api/journal/verify")).toMatchObject({ ok: true });
    expect(await importInto(dormouse, await dormouse.newUser(), await exportOf(web))).toMatchObject({
      status: 200,
    });
  });

  test("brings the persona, heartbeat, webhooks and servers, and names the settings that stay behind", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    await web.ok("PUT", "/api/config", {
      agents: { cook: { role: "From the web" } },
      teams: { desk: { agents: ["assistant", "cook"] } },
    });
    const theirs = {
      agents: {
        assistant: { role: "A butler" },
        cook: { role: "From Matrix" },
        desk: {},
        scout: { skills: ["maps"] },
      },
      skills: { maps: { description: "For routes", instructions: "Name the roads." } },
      heartbeat: { enabled: true, every: "2h" },
      webhooks: { builds: { prompt: "A build ended" }, post: { prompt: "Sort it", agent: "desk" } },
      mcp_servers: { notes: { url: `${dormouse.issuer.settings.AUTH_ISSUER}/mcp` } },
    };
    await dm.ask(`!config apply ${JSON.stringify(theirs)}`, "heartbeat");
    await dm.ask('use file_write {"path":"HEARTBEAT.md","content":"Is the kiln cold?"}', "HEARTBEAT.md");
    await dm.ask(
      'use file_write {"path":"SOUL.md","content":"Speak like a lighthouse keeper.","overwrite":true}',
      "SOUL.md",
    );
    await link(dm, web);

    expect((await dm.person.replies(dm.room)).find((text) => text.includes("is now linked"))).toMatch(
      /new URLs.*not taken over: `agents.cook`, `agents.desk`\. .*linked-\w+\/.config.json/s,
    );
    expect(await web.ok("GET", "/api/config")).toMatchObject({
      ...theirs,
      agents: {
        assistant: { role: "A butler" },
        cook: { role: "From the web" },
        scout: { skills: ["maps"] },
      },
    });
    expect((await web.ok("GET", "/api/heartbeat")).state).toBe("on");
    const { pathname } = new URL((await web.ok("GET", "/api/webhooks/builds")).url);
    await dormouse.as(undefined).ok("POST", pathname, {});
    await until(() =>
      expect(model.requests("A build ended")[0].prompt).toMatch(/^(?=.*butler)(?=.*lighthouse)/),
    );
  });

  test("leaves earlier threads alive, and earlier messages open to edits and redactions", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    const { person, room } = dm;
    const redact = (id) => person.call("PUT", `rooms/${room}/redact/${id}/${crypto.randomUUID()}`, {});
    model.on("name a bird", () => ["The corncrake"]);
    const ids = [];
    for (const text of ["a regretted narwhal", "a misspelt axolotel"]) {
      ids.push(await person.say(room, text));
      await dm.hears(`Echo: ${text}`);
    }
    const thread = { "m.relates_to": { rel_type: "m.thread", event_id: ids[1] } };
    await dm.ask("name a bird", "corncrake", thread);
    const bird = (await person.fromAgents(room)).at(-1).event_id;
    await dm.ask("and one that stays", "Echo: and one that stays", thread);
    await link(dm, web);
    const found = async () => (await texts(web, "narwhal corncrake wombat")).join();
    expect(await found()).toMatch(/^(?=.*narwhal)(?=.*corncrake)/);

    await redact(ids[0]);
    await redact(bird);
    await person.say(room, "* a wombat", {
      "m.relates_to": { rel_type: "m.replace", event_id: ids[1] },
      "m.new_content": { msgtype: "m.text", body: "a wombat" },
    });
    await dm.ask("still in this thread", "Echo: still in this thread", thread);
    expect(await found()).toContain("a wombat");
    expect(await found()).not.toMatch(/narwhal|corncrake/);
  });

  test("works in an encrypted room", async () => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newEncryptedPerson())];
    await link(dm, web);
    await dm.ask("sealed for the new agent", "Echo: sealed for the new agent");
    expect(JSON.stringify(await dm.person.wire(dm.room))).not.toMatch(/sealed for|now linked/);
  });

  test("takes a code once, as it was made, and only in private", async () => {
    const web = await dormouse.newUser();
    const [dm, thief] = [
      await withAgent(await matrix.newPerson()),
      await withAgent(await matrix.newPerson()),
    ];
    await dm.ask("!link", "in the web chat");
    await dm.ask("!link confirm", "nothing to confirm");
    const replaced = await codeOf(web);
    const shown = await codeOf(web);
    await dm.ask(
      `!link ${shown.slice(0, 40)}${shown[40] === "0" ? 1 : 0}${shown.slice(41)}`,
      "not a link code",
    );
    await dm.ask(`!link ${replaced}`, "used or replaced");
    expect((await web.ask(`/link ${shown}`)).text).toContain("used in the chat app");

    const group = await withAgent(dm.person);
    await group.admit(thief.person);
    await group.ask(`!link ${shown}`, "no longer works", mentioning(group.agent));
    await thief.ask(`!link ${shown}`, "used or replaced");

    const [line] = /!link \w+/.exec((await web.ask("/link")).text);
    await thief.ask(line, "only if you made");
    await dm.ask(`/link  \`${line.slice(6).toUpperCase()}\` `, "only if you made");
    await dm.ask("!link confirm", "is now linked");
    await thief.person.say(thief.room, "!link confirm");
    await until(async () =>
      expect((await thief.person.replies(thief.room)).at(-1)).toContain("used or replaced"),
    );
    expect((await linksOf(web)).map(({ subject }) => subject)).toEqual([dm.person.id]);
  });

  test("cannot be made with an API key", async () => {
    const { key } = await (await dormouse.newUser()).ok("POST", "/api/keys", { name: "Editor" });
    expect((await dormouse.as(key).request("POST", "/api/links/code")).status).toBe(403);
    expect((await dormouse.as(key).request("POST", "/api/chat", { message: "/link" })).status).toBe(403);
  });

  test.for(["API", "command"])("is removed by %s, and the person starts afresh", async (way) => {
    const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
    await dm.ask('use remember {"statement":"The safe opens with Quillon"}', "Tool said");
    await link(dm, web);
    const [agent] = await dm.agents();
    const [{ id }] = await linksOf(web);
    expect((await (await dormouse.newUser()).request("DELETE", `/api/links/${id}`)).status).toBe(404);
    if (way === "API") await web.ok("DELETE", `/api/links/${id}`);
    else await web.ask(`/unlink ${dm.person.id}`);
    await dm.sees(agent, "leave");
    expect(await linksOf(web)).toEqual([]);
    expect(await texts(web, "safe")).toContain("The safe opens with Quillon");

    const before = await dm.person.replies(dm.room);
    await dm.person.call("POST", `rooms/${dm.room}/invite`, { user_id: DOOR });
    await dm.sees(dm.agent, "join");
    await dm.ask(`the safe, by ${way}?`, `Echo: the safe, by ${way}`);
    expect(model.requests(`the safe, by ${way}`)[0].prompt).not.toContain("Quillon");
    expect(await dm.person.replies(dm.room)).toHaveLength(before.length + 1);
  });
});

test("a move that is killed half-way loses and doubles nothing, and leaves no copy", async () => {
  const [web, dm] = [await dormouse.newUser(), await withAgent(await matrix.newPerson())];
  await dm.ask('use remember {"statement":"The kite is called Zephyrine"}', "Tool said");
  await dm.ask('use set_reminder {"text":"Fly Zephyrine","in_minutes":600}', "is set for");
  const reached = Promise.withResolvers();
  relay.toSynapse = ({ path }) =>
    path.endsWith(`${dm.room}/invite`) ? Promise.try(reached.resolve).then(never) : undefined;
  await confirm(dm, web);
  await reached.promise;
  await dm.person.say(dm.room, "said during the move");
  await dormouse.kill();
  relay.toSynapse = undefined;
  await restartWorker(matrix);

  await dm.hears("is now linked");
  await dm.hears("Echo: said during the move");
  expect(model.requests("said during the move")).toHaveLength(1);
  expect((await texts(web, "kite")).filter((text) => text === "The kite is called Zephyrine")).toHaveLength(
    1,
  );
  expect((await web.ok("GET", "/api/schedules")).schedules).toHaveLength(1);
  expect(await web.ok("POST", "/api/journal/verify")).toMatchObject({ ok: true });

  await web.ok("POST", "/api/forget", { text: "Zephyrine" });
  await dormouse.kill();
  const copy = dormouse.openActor("zephyrin");
  expect(copy && dump(copy).match(/^.*zephyrin.*$/gm)).toBeUndefined();
  expect(dormouse.openActor(accountId("matrix", dm.person.id))).toBeDefined();
  await restartWorker(matrix);
});

test("someone who may not sign up links by giving the code with their invitation", async () => {
  const [web, person] = [await dormouse.newUser(), await matrix.newPerson()];
  await restartWorker(matrix, { SIGNUP: "invite" });
  await web.store("The cat is called Biscuit");
  const dm = inRoom(person, await person.createRoom());
  expect((await dm.sees(DOOR, "leave")).reason).toContain("/link");

  await person.call("POST", `rooms/${dm.room}/invite`, { user_id: DOOR, reason: await codeOf(web) });
  await dm.ask("my cat, by invitation", "Echo: my cat");
  expect(model.requests("my cat, by invitation")[0].prompt).toContain("Biscuit");

  const [agent] = await dm.agents();
  await dm.person.say(dm.room, `!unlink ${person.id}`);
  await dm.hears("is no longer linked");
  await dm.sees(agent, "leave");
  expect((await withAgent(person)).agent).toBeUndefined();
});
