import { afterAll, describe, expect, test } from "vitest";
import { DOOR, startMatrix } from "../../../support/matrix.ts";
import { mentioning, withAgent } from "../../../support/rooms.ts";
import { AT_BOT, startTelegram, until } from "../../../support/telegram.ts";

const telegram = await startTelegram();
const matrix = await startMatrix(telegram.settings);
const { dormouse } = matrix;
await telegram.register(dormouse);
afterAll(async () => {
  await matrix.stop();
  await telegram.stop();
});

const FAR = "2127-01-01T09:00Z";
const using = (tool, input) => `use ${tool} ${JSON.stringify(input)}`;
const listed = async (web) => (await web.ok("GET", "/api/schedules")).schedules;
const remind = (web, fields) =>
  web.request("POST", "/api/schedules", { kind: "reminder", text: "Tea", at: FAR, ...fields });
const runNow = (web, id) => web.ok("POST", `/api/schedules/${id}/run`);
const onTelegram = async () => telegram.linkedTo(await dormouse.newUser());

/** A web account, and its owner's private Matrix room called Notes. */
async function onMatrix() {
  const web = await dormouse.newUser();
  const notes = await withAgent(await matrix.newPerson(), { name: "Notes" });
  await notes.ask(`!link ${(await web.ok("POST", "/api/links/code")).code}`, "Go on only if");
  await notes.ask("!link confirm", "is now linked");
  await until(async () => expect(await places(web)).toContain("Matrix “Notes”"));
  return { ...notes, web };
}

async function places(web) {
  return (await web.ok("GET", "/api/destinations")).destinations.map(({ place }) => place);
}

describe.concurrent("a schedule", { timeout: 300_000 }, () => {
  test("asked for on the web reports on Telegram, and can be moved back", async () => {
    const { web, hears } = await onTelegram();
    const asked = { text: "Brief me", cron: "0 8 * * *", to: "my Telegram", at: null, every: "" };
    expect(await web.use("schedule_task", asked, "office")).toContain("It goes to Telegram.");
    const [{ id }] = await listed(web);
    await runNow(web, id);
    await hears("Echo: Brief me");
    expect(await web.transcript("office")).not.toContain("assistant: Echo: Brief me");
    expect(await web.use("schedule_manage", { action: "list" })).toContain("It goes to Telegram. `Brief me`");

    await web.use("schedule_manage", { action: "change", id, to: "here" }, "office");
    expect(await listed(web)).toMatchObject([{ to: "web:office", cron: "0 8 * * *", text: "Brief me" }]);
    await runNow(web, id);
    await expect.poll(() => web.transcript("office")).toContain("assistant: Echo: Brief me");
  });

  test("is aimed and moved by /cron, at a web chat by its title", async () => {
    const owner = await onTelegram();
    const { web } = owner;
    await web.ask("Garden plans", "chat-1");
    await owner.ask(
      "/cron remind every day at 7am to garden plans | Go to the shed",
      "web chat Garden plans",
    );
    const [{ id }] = await listed(web);
    await runNow(web, id);
    expect(await web.transcript("chat-1")).toContain("assistant: Go to the shed");

    expect((await web.ask(`/cron change ${id} to telegram`)).text).toContain("It goes to Telegram.");
    expect((await web.ask(`/cron show ${id}`)).text).toContain("It goes to Telegram.");
    await runNow(web, id);
    await owner.hears("Go to the shed");
    await owner.ask(`/cron change ${id} every 2h to the web app | Lock the shed`, "web chat");
    expect(await listed(web)).toMatchObject([{ to: "web:main", every: "2h", text: "Lock the shed" }]);
  });

  test("is refused a place that is unlinked, unknown or ambiguous, with what there is and how to link", async () => {
    const web = await dormouse.newUser();
    for (const name of ["a", "b"]) await web.ask("Trip", name);
    const unlinked = await web.use("set_reminder", { text: "Tea", in_minutes: 5, to: "telegram" });
    expect(unlinked).toMatch(/no private chat with me on Telegram yet. Send \/link .* `Trip` \(`web:b`\)/);
    expect((await web.ask("/cron task in 5m to Matrix | Tea")).text).toContain(`Invite ${DOOR}`);
    expect(await remind(web, { to: "trip" })).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringMatching(/several chats.*web:b.*web:a/) } },
    });
    expect(await places(web)).toContain("the web chat “Trip” (web:a)");
    expect((await remind(web, { to: "WhatsApp" })).body.error.message).toContain("no private chat called");
    expect((await remind(web, { to: "web", conversation: "a" })).status).toBe(400);
    expect(await listed(web)).toEqual([]);
    expect((await remind(web, { to: "web:a" })).body).toMatchObject({ place: "the web chat “Trip”" });
  });

  test("cannot be aimed at a group, nor from a group at the owner's chats", async () => {
    const owner = await onTelegram();
    const { web } = owner;
    await web.ask("Divorce papers", "secret");
    const group = await owner.newGroup("Sailing club");
    const id = `telegram:${group.chat.id}`;
    await web.ok("PUT", "/api/config", { rooms: { club: { id, guests: ["*"] } } });
    for (const to of ["Sailing club", "club", id]) expect((await remind(web, { to })).status).toBe(404);

    const guest = group.as(telegram.newPerson("Guest"));
    const aimed = `${AT_BOT} ${using("set_reminder", { text: "Pay me", in_minutes: 60, to: "telegram" })}`;
    await guest.ask(aimed, "its reminders stay here");
    await group.ask("/cron remind in 1h to nowhere | Rig", "its reminders stay here");
    expect(await listed(web)).toEqual([]);

    await group.ask("/cron remind in 1h to here | Rig", "is set for");
    const [rig] = await listed(web);
    expect(rig.place).toBe("a shared room on Telegram");
    const moving = { action: "change", id: rig.id, to: "web:secret" };
    await guest.ask(`${AT_BOT} ${using("schedule_manage", moving)}`, "its reminders stay here");
    expect((await web.request("PATCH", `/api/schedules/${rig.id}`, { to: "telegram" })).status).toBe(403);
    expect(group.replies().join()).not.toContain("Divorce");
  });

  test("outlasts unlinking: it reports on the web meanwhile, and on Telegram once that is linked again", async () => {
    const owner = await onTelegram();
    const { web } = owner;
    const briefing = { kind: "reminder", text: "Declared", at: FAR, to: "telegram" };
    await web.ok("PUT", "/api/config", { schedules: { briefing } });
    const { id } = (await remind(web, { to: "telegram" })).body;
    await web.ask(`/unlink telegram:${owner.user.id}`);

    await web.ok("PUT", "/api/config", { schedules: { briefing: { ...briefing, text: "Reworded" } } });
    expect((await web.ask("/cron")).text.match(/its chat on Telegram is gone/g)).toHaveLength(2);
    await runNow(web, id);
    await expect.poll(async () => (await web.transcript()).join()).toContain("assistant: Tea\n");
    expect(owner.replies().join()).not.toContain("Tea");

    await telegram.linkedTo(web, owner);
    for (const each of [id, "briefing"]) await runNow(web, each);
    await owner.hears("Tea");
    await owner.hears("Reworded");
  });

  test("in the configuration needs its chat to exist, and the heartbeat takes the same key", async () => {
    const web = await dormouse.newUser();
    const config = { heartbeat: { enabled: true, to: "telegram" } };
    expect(await web.request("PUT", "/api/config", config)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringMatching(/^heartbeat.to: .*Send \/link/) } },
    });
    const owner = await telegram.linkedTo(web);
    await web.ok("PUT", "/api/config", config);
    await web.ok("PUT", "/api/files?path=HEARTBEAT.md", "- Look at the tides");
    await web.ask("/heartbeat run");
    await owner.hears("Look at the tides");
  });

  test("reports to a Matrix room by channel or by name, and only while nobody else can read it", async () => {
    const notes = await onMatrix();
    const { web, person } = notes;
    const { id, place } = (await remind(web, { text: "Pills", to: "matrix" })).body;
    expect(place).toBe("Matrix “Notes”");
    await runNow(web, id);
    await notes.hears("Pills");

    const health = await withAgent(person, { name: "Health" });
    await until(async () => expect(await places(web)).toContain("Matrix “Health”"));
    expect((await remind(web, { to: "matrix" })).body.error.message).toMatch(/^(?=.*`Notes`)(?=.*`Health`)/);
    await notes.ask("!cron remind in 9h to matrix | Here", "It goes to Matrix `Notes`");
    await notes.ask(using("schedule_manage", { action: "change", id, to: "health room" }), "Matrix `Health`");
    await runNow(web, id);
    await health.hears("Pills");

    await health.admit(await matrix.newPerson());
    await web.ok("PATCH", `/api/schedules/${id}`, { text: "Biopsy result" });
    await runNow(web, id);
    await notes.hears("Biopsy result");
    await until(async () => expect((await remind(web, { to: "Health" })).status).toBe(404));
    const aimed = using("set_reminder", { text: "Tea", in_minutes: 5, to: "Notes" });
    await health.ask(aimed, "its reminders stay here", mentioning(health.agent));
    expect((await person.replies(health.room)).join()).not.toContain("Biopsy");
  });
});

test("the reminder and schedule tools take under 400 tokens of a request", async () => {
  await (await dormouse.newUser()).ask("Measure the tools");
  const [{ tools }] = dormouse.model.requests("Measure the tools");
  const described = tools.filter(({ function: { name } }) => /^(set_reminder|schedule_)/.test(name));
  expect(described.length).toBeGreaterThan(0);
  expect(JSON.stringify(described).length / 4).toBeLessThan(400);
});
