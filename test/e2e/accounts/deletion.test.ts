import { afterAll, describe, expect, test } from "vitest";
import { accountId } from "../../../src/actor/account/identity.ts";
import { issueToken } from "../../../src/router/tokens.ts";
import { allText, exportOf, importInto } from "../../support/archive.ts";
import { AUTH_SECRET, dump } from "../../support/dormouse.ts";
import { newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { inRoom, restartWorker, until, withAgent } from "../../support/rooms.ts";

const matrix = await startMatrix();
const { dormouse, relay } = matrix;
const { model, issuer } = dormouse;
afterAll(() => matrix.stop());

const statusOf = async (user, path = "/api/journal/root") => (await user.request("GET", path)).status;
const operator = async () => dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "operator"));

/** What the objects of a class hold of a text. The Worker is stopped for it. */
async function traces(...searches) {
  await dormouse.kill();
  const found = searches.map(([text, object]) => {
    const db = dormouse.openActor(text.toLowerCase(), object);
    const lines = db && dump(db).split("\n");
    db?.close();
    return lines ?? [];
  });
  await restartWorker(matrix);
  return found;
}

describe("deleting an account", () => {
  test("ends its sign-in, tokens, keys, webhooks and work, and keeps only the time", async () => {
    const anyone = dormouse.as(undefined);
    const form = { email: "leaving@example.org", password: "correct horse" };
    const { headers } = await anyone.request("POST", "/api/auth/sign-up/email", form);
    const session = { Cookie: headers.getSetCookie()[0].split(";")[0] };
    const user = dormouse.as((await anyone.ok("GET", "/api/auth/token", undefined, session)).token);
    const keyed = dormouse.as((await user.ok("POST", "/api/keys", { name: "laptop" })).key);
    await user.ok("PUT", "/api/config", { webhooks: { ci: { prompt: "Look" } } });
    const hook = await user.ok("GET", "/api/webhooks/ci");
    await user.store("The gerbil is called Paprika");
    await user.ask("Hello");
    await user.ok("POST", "/api/schedules", { kind: "task", text: "Feed Paprika", cron: "0 9 * * *" });
    const { promise: late, resolve: answer } = Promise.withResolvers();
    model.on("Ponder Paprika", () => late);
    await user.say("Ponder Paprika");
    await until(() => expect(model.requests("Ponder Paprika")).toHaveLength(1));
    const spent = async () => (await (await operator()).ok("GET", "/api/operator/usage")).today;
    await until(async () => expect(await spent()).toBeGreaterThan(0));

    expect((await keyed.request("DELETE", "/api/account")).status).toBe(403);
    expect(await user.ok("DELETE", "/api/account")).toEqual({ deleted: true });
    answer(["Paprika is pondered"]);
    expect([await statusOf(user), await statusOf(keyed)]).toEqual([401, 401]);
    expect((await anyone.request("GET", "/api/auth/token", undefined, session)).status).toBe(401);
    expect((await anyone.request("POST", "/api/auth/sign-in/email", form)).status).toBe(401);
    expect((await anyone.request("POST", new URL(hook.url).pathname, {})).status).toBe(410);
    expect(await spent()).toBeGreaterThan(0);

    const other = await dormouse.newUser();
    await other.ok("POST", "/api/schedules", { kind: "reminder", text: "Nutmeg", at: "2040-01-01T09:00Z" });
    const [words, records, left, spared] = await traces(
      ["paprika"],
      [form.email, "Accounts"],
      ["deletedAt"],
      ["nutmeg"],
    );
    const hasAlarm = (lines) => lines.some((line) => /^_cf_metadata: \["1","\d+"/.test(line));
    expect([hasAlarm(left), hasAlarm(spared)]).toEqual([false, true]);
    expect([words, records]).toEqual([[], []]);
    expect(left.filter((line) => !/^_|^\w+_index_(data|config)/.test(line))).toEqual([
      expect.stringMatching(/^marks: \["standing"/),
    ]);
    expect(await statusOf(user)).toBe(401);
    expect((await anyone.request("POST", "/api/auth/sign-up/email", form)).status).toBe(200);
  });

  test("lets a later token of an outside issuer start again, and import what was exported", async () => {
    const sub = crypto.randomUUID();
    const user = dormouse.as(await issuer.sign({ sub }));
    await user.store("The kettle is copper");
    await user.ok("PUT", "/api/config", { agents: { cook: {} } });
    const [{ root }, zip] = [await user.ok("GET", "/api/journal/root"), await exportOf(user)];
    await user.ok("DELETE", "/api/account");

    const again = dormouse.as(await issuer.sign({ sub }));
    expect(await again.ok("GET", "/api/journal/root")).toMatchObject({ entries: 0 });
    expect(JSON.stringify(await again.ok("GET", "/api/config"))).not.toContain("cook");
    expect((await importInto(dormouse, again, zip)).body.root).toBe(root);
    expect(await statusOf(user)).toBe(401);
  });

  test("takes its agents out of their rooms and ends its links, through an outage and a crash", async () => {
    const owner = await newOwner(matrix, { agents: { cook: {} } }, await matrix.newEncryptedPerson());
    const dm = inRoom(owner, owner.dm);
    await dm.ask("The otter is called Saffron", "Echo: The otter");
    const group = inRoom(owner, await owner.roomWith(["assistant", "cook"], [await matrix.newPerson()]));
    const devices = async () =>
      Object.keys(
        (await owner.call("POST", "keys/query", { device_keys: { [owner.ids.assistant]: [] } })).device_keys[
          owner.ids.assistant
        ],
      );
    const [device] = await devices();
    const exported = await allText(await exportOf(owner.api));
    expect(exported).toContain("Saffron");
    expect(exported).not.toMatch(new RegExp(`${device}|sealed|data/matrix_key`));

    let asked = false;
    relay.toSynapse = ({ path }) => {
      asked ||= path.endsWith("/joined_rooms");
      return new Response("Down", { status: 502 });
    };
    await owner.api.ok("DELETE", "/api/account");
    await until(() => expect(asked).toBe(true));
    await owner.say(owner.dm, "Saffron, are you there?");
    await restartWorker(matrix);
    relay.toSynapse = undefined;

    await until(async () =>
      expect([await dm.agents(), await group.agents(), await devices()]).toEqual([[], [], []]),
    );
    const accounts = async () => JSON.stringify(await (await operator()).ok("GET", "/api/operator/accounts"));
    await until(async () => expect(await accounts()).not.toContain(accountId("matrix", owner.id)));
    expect(await traces(["saffron"], [owner.ids.assistant])).toEqual([[], []]);

    const fresh = await withAgent(owner);
    expect(fresh.agent).toContain(accountId("matrix", owner.id));
    await fresh.ask("Who is the otter?", "Echo: Who is");
    expect(model.requests("Who is the otter")[0].prompt).not.toContain("Saffron");
  });

  test("is seen through when the Worker is killed as soon as the tokens are dead", async () => {
    const user = await dormouse.newUser();
    await user.store("The newt is called Cardamom");
    const deleting = user.request("DELETE", "/api/account").catch(() => {});
    for (let tries = 0; tries < 1000 && (await statusOf(user)) !== 401; ) tries++;
    await restartWorker(matrix);
    await deleting;
    expect(await statusOf(user)).toBe(401);
    await until(async () => expect(await traces(["cardamom"])).toEqual([[]]));
  });
});
