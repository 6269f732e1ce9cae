import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { listen, mcpUser, toolServer } from "../../support/mcp.ts";
import { inRoom, restartWorker, until, withAgent } from "../../support/rooms.ts";
import { member, operatorOf, visitor } from "../../support/visitor.ts";

const port = await listen();
const matrix = await startMatrix({ FETCH_ALLOWED_ORIGINS: port.origin });
const { dormouse } = matrix;
afterAll(() => Promise.all([matrix.stop(), port.stop()]));

const using = (tool, input) => `use ${tool} ${JSON.stringify(input)}`;

describe("what belongs to an encrypted room", { timeout: 300_000 }, () => {
  /** An owner with a reminder in an encrypted room, who last wrote in an unencrypted one. */
  async function withReminder() {
    const person = await matrix.newEncryptedPerson();
    const owner = await newOwner(matrix, {}, person);
    const secret = inRoom(person, owner.dm);
    const plain = await withAgent(person, { initial_state: [] });
    await secret.ask("!cron remind in 5h | Biopsy results", "is set for");
    await plain.ask("hello", "Echo: hello");
    const [{ id }] = (await owner.api.ok("GET", "/api/schedules")).schedules;
    const fire = () => owner.api.ok("POST", `/api/schedules/${id}/run`);
    const staysOutOfPlain = async () =>
      expect(JSON.stringify(await person.wire(plain.room))).not.toContain("Biopsy");
    return { owner, person, secret, plain, fire, staysOutOfPlain };
  }

  test("goes to another encrypted room or stays in the account, once someone is invited", async () => {
    const { owner, person, secret, plain, fire, staysOutOfPlain } = await withReminder();
    await person.call("POST", `rooms/${secret.room}/invite`, { user_id: (await matrix.newPerson()).id });
    await fire();
    await plain.hears("This chat is not encrypted");
    expect((await owner.api.transcript()).join()).toContain("Biopsy results");

    const other = await withAgent(person);
    await other.ask("here too", "Echo: here too");
    await plain.ask("and here", "Echo: and here");
    await fire();
    await other.hears("Biopsy results");
    await staysOutOfPlain();
  });

  test("is not scheduled for an unencrypted room unasked", async () => {
    const { owner, secret, plain } = await withReminder();
    await plain.ask("!cron remind in 6h | Bins", "is set for");
    const list = async () => (await owner.api.ok("GET", "/api/schedules")).schedules;
    const before = await list();
    const idOf = (word) => before.find(({ text }) => text.includes(word)).id;
    const later = { text: "Biopsy", in_minutes: 600 };
    const calls = [
      using("set_reminder", { ...later, to: plain.room }),
      using("schedule_task", { ...later, to: "A name that only the homeserver knows" }),
      using("schedule_manage", { action: "change", id: idOf("Biopsy"), to: plain.room }),
      using("schedule_manage", { action: "change", id: idOf("Bins"), text: "Biopsy" }),
    ];
    const waiting = async () => (await owner.api.ok("GET", "/api/approvals")).approvals;
    for (const [earlier, each] of calls.entries()) {
      await secret.ask(each, "may not be");
      await until(async () => expect(await waiting()).toHaveLength(earlier + 1));
    }
    expect(await list()).toEqual(before);
    await secret.ask(using("set_reminder", { ...later, to: "web" }), "It goes to the web chat");
  });

  test("is not sent in the clear unasked, nor after the agent has left", async () => {
    const { owner, person, secret, plain, fire, staysOutOfPlain } = await withReminder();
    await secret.ask(using("matrix_send", { room: plain.room, text: "Biopsy" }), "that one is not");
    await person.call("POST", `rooms/${secret.room}/kick`, { user_id: plain.agent });
    await until(async () => expect((await owner.api.ask("/cron")).text).toContain("is gone"));
    await plain.ask("again", "Echo: again");
    await fire();
    await plain.hears("This chat is not encrypted");
    await staysOutOfPlain();
  });
});

test("the owner is told that a newcomer can read a private room's history, in another room if there is one", async () => {
  const [person, guest] = [await matrix.newPerson(), await matrix.newPerson()];
  const [health, unused] = [await withAgent(person, { name: "Health" }), await withAgent(person)];
  const home = await withAgent(person);
  for (const seat of [health, home]) await seat.ask("my salary", "Echo: my salary");
  const warnings = (seat) => person.newcomerWarnings(seat.room);
  for (const seat of [unused, health]) await seat.admit(guest);
  const first = expect.stringMatching(new RegExp(`room .Health.*${guest.id}. can read its history`));
  await until(async () => expect(await warnings(home)).toEqual([first]));

  await home.admit(guest);
  await until(async () => expect(await warnings(home)).toEqual([first, expect.stringMatching(/^This room/)]));
  expect([await warnings(health), await warnings(unused)]).toEqual([[], []]);
});

test("a password reset ends an intruder's link, link code, webhook and grants, and says so", async () => {
  const victim = await member(dormouse);
  const config = { webhooks: { door: { prompt: "{{payload}}" } } };
  const intruder = await newOwner(matrix, config, undefined, victim.user);
  await intruder.api.ok("PUT", "/api/files?path=a.md", "a");
  await intruder.api.use("file_delete", { path: "a.md" });
  await mcpUser(intruder.api).approve("always");
  const { url } = await victim.user.ok("GET", "/api/webhooks/door");
  const { code: spare } = await victim.user.ok("POST", "/api/links/code");
  const deliver = async () => (await fetch(url, { method: "POST", body: crypto.randomUUID() })).status;
  expect(await deliver()).toBe(202);

  const link = await (await operatorOf(dormouse)).ok("POST", `${victim.path}/reset`);
  const browser = visitor(dormouse, victim.form.email);
  await browser.call("POST", "reset", { code: link.url.split("=")[1], password: "battery staple" });
  await browser.signIn({ password: "battery staple" });
  const user = await browser.api();
  expect(await deliver()).toBe(404);
  expect(await user.ok("GET", "/api/links")).toEqual({ links: [] });
  expect(await user.ok("GET", "/api/grants")).toEqual({ grants: [] });
  expect((await user.transcript()).join()).toMatch(/password was reset.*unlinked.*`door` has a new URL/s);
  await inRoom(intruder, intruder.dm).sees(intruder.ids.assistant, "leave");
  await (await withAgent(await matrix.newPerson())).ask(`!link ${spare}`, "has been used or replaced");
});

test("after a restore nothing is ordered again, a room joined since works, and the owner is told", {
  timeout: 400_000,
}, async () => {
  const shop = toolServer([{ name: "order" }]);
  port.handle = shop.handle;
  const sub = crypto.randomUUID();
  const signIn = async () => mcpUser(dormouse.as(await dormouse.issuer.sign({ sub })));
  let user = await signIn();
  const owner = await newOwner(matrix, {}, undefined, user);
  const dm = inRoom(owner, owner.dm);
  await user.connect({ shop: { url: `${port.origin}/mcp` } });
  await user.use("shop__order", {});
  await user.approve("always");
  const task = { kind: "task", text: using("shop__order", {}), conversation: "errands" };
  const { id } = await user.ok("POST", "/api/schedules", { ...task, at: "2127-01-01T09:00Z" });
  await user.ok("POST", `/api/schedules/${id}/run`);
  await until(async () => expect(await user.approvals()).toHaveLength(1));
  await user.approve("always");
  await dm.ask("before the backup", "Echo: before the backup");
  await until(() => expect(shop.ran).toHaveLength(2));
  const soon = Date.now() + 5000;
  await user.ok("PATCH", `/api/schedules/${id}`, { at: new Date(soon).toISOString() });

  const backup = mkdtempSync(join(tmpdir(), "dormouse-"));
  onTestFinished(() => rmSync(backup, { recursive: true }));
  await dormouse.kill();
  cpSync(dormouse.directory, backup, { recursive: true, filter: (path) => !path.endsWith(".sock") });
  await restartWorker(matrix);
  await dm.ask(using("shop__order", { item: "laptop" }), "ran order");
  await until(() => expect(shop.ran).toHaveLength(4));
  const joinedSince = await withAgent(owner);
  await joinedSince.ask(using("shop__order", { item: "mouse" }), "ran order");
  const newcomer = await withAgent(await matrix.newPerson());

  await dormouse.kill();
  rmSync(dormouse.directory, { recursive: true });
  cpSync(backup, dormouse.directory, { recursive: true });
  await restartWorker(matrix, { RESTORED_AT: new Date().toISOString() });
  user = await signIn();
  for (const seat of [dm, joinedSince, newcomer]) await seat.ask("after it", "Echo: after it");
  for (const seat of [dm, joinedSince]) await seat.hears("restored from a backup");
  await until(async () =>
    expect((await user.transcript("errands")).join()).toContain("made this call already"),
  );
  expect((await user.transcript("restored")).join()).toContain("restored from a backup");
  await dm.ask("last word", "Echo: last word");
  expect(shop.ran).toHaveLength(5);
  expect((await owner.replies(owner.dm)).filter((text) => text.includes("from a backup"))).toHaveLength(1);

  await owner.say(owner.dm, using("shop__order", { item: "desk" }));
  await dm.hears("I need your approval to call shop__order");
  await until(async () => expect(await user.approvals()).toHaveLength(2));
  await user.approve();
  await until(() => expect(shop.ran).toHaveLength(6));
  await (await withAgent(await matrix.newPerson())).ask("brand new", "Echo: brand new");
});
