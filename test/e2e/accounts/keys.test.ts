import { randomBytes } from "node:crypto";
import OpenAI from "openai";
import { afterAll, describe, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { never } from "../../support/scripted-model.ts";
import { member, operatorOf, refused } from "../../support/visitor.ts";

const dormouse = await startDormouse();
afterAll(() => dormouse.stop());

async function newKey(user, terms) {
  const made = await user.ok("POST", "/api/keys", { name: "a key", ...terms });
  return { ...made, client: dormouse.as(made.key) };
}

test("a key reaches its owner's account, is listed without its text, and stops when it is revoked", async () => {
  const user = await dormouse.newUser();
  const { id, key, client } = await newKey(user, { name: " Laptop " });
  await client.ask("by key");
  expect(await user.transcript()).toContain("user: by key");

  const { keys } = await user.ok("GET", "/api/keys");
  expect(keys).toMatchObject([
    { id, name: "Laptop", hint: key.slice(-4), scopes: ["all"], usedAt: expect.any(String) },
  ]);
  expect(JSON.stringify(keys)).not.toContain(key.slice(-20));

  const stranger = await dormouse.newUser();
  expect((await stranger.request("DELETE", `/api/keys/${id}`)).status).toBe(404);
  await user.ok("DELETE", `/api/keys/${id}`);
  expect(await client.request("GET", "/api/me")).toMatchObject(refused(401, /revoked/));
});

test("a key reaches only the routes of its scopes", async () => {
  const user = await dormouse.newUser();
  const { client } = await newKey(user, { scopes: ["memory:read", "config"] });
  await user.store("The bike is red");
  expect(await client.recall("bike")).toHaveLength(1);
  await client.ok("PUT", "/api/config", await client.ok("GET", "/api/config"));
  expect(await client.request("POST", "/api/memories", { type: "fact", statement: "x" })).toMatchObject(
    refused(403, /scope "memory", and this one has memory:read, config/),
  );
  expect(await client.request("POST", "/api/chat", { message: "x" })).toMatchObject(refused(403, /"chat"/));
  expect(await client.request("GET", "/api/secrets")).toMatchObject(refused(403, /"all"/));
});

test("a key can neither make nor revoke others, nor act as the operator, but can revoke itself", async () => {
  const user = await dormouse.newUser();
  const [{ client }, other] = [await newKey(user), await newKey(user)];
  expect(await client.request("POST", "/api/keys", { name: "x" })).toMatchObject(refused(403, /Sign in/));
  expect((await client.request("DELETE", `/api/keys/${other.id}`)).status).toBe(403);
  expect((await client.request("POST", "/api/operator/invitations")).status).toBe(401);
  await client.ok("DELETE", "/api/me/key");
  expect((await client.request("GET", "/api/me")).status).toBe(401);
  expect((await other.client.ok("GET", "/api/me")).key.id).toBe(other.id);
});

test("a key that is cut short, names another account or has expired is refused", async () => {
  const [user, other] = [await dormouse.newUser(), await dormouse.newUser()];
  const { key, client } = await newKey(user, { expiresAt: new Date(Date.now() + 3000).toISOString() });
  const { account } = await other.ok("GET", "/api/me");
  for (const wrong of [key.slice(0, -2), key.replace(/_\w+?_/, `_${account}_`), "dm_"])
    expect(await dormouse.as(wrong).request("GET", "/api/me")).toMatchObject(refused(401, /mistyped/));
  await vi.waitFor(
    async () => expect(await client.request("GET", "/api/me")).toMatchObject(refused(401, /expired/)),
    { timeout: 30_000, interval: 250 },
  );
});

test.each([
  [{ name: " " }, /^name:/],
  [{ name: "x", scopes: [] }, /^scopes:/],
  [{ name: "x", scopes: ["root"] }, /^scopes.*"chat"/],
  [{ name: "x", expiresAt: "2001-01-01T00:00:00Z" }, /^expiresAt: must be in the future/],
])("making the key %j is refused with the cause", async (terms, message) => {
  const user = await dormouse.newUser();
  expect(await user.request("POST", "/api/keys", terms)).toMatchObject(refused(400, message));
});

describe("what is open when its credential ends", () => {
  const { model } = dormouse;
  model.on("stall", async function* () {
    yield "So far";
    await never();
  });
  const asked = (marker) =>
    vi.waitFor(() => expect(model.requests(marker)).toHaveLength(1), { timeout: 30_000 });
  const completion = (content) => ({ model: "assistant", messages: [{ role: "user", content }] });

  async function lentKey() {
    const owner = await dormouse.newUser();
    const made = await newKey(owner);
    return { ...made, owner, revoke: () => owner.ok("DELETE", `/api/keys/${made.id}`) };
  }

  test("a run's events end for the revoked key, and go on for others", async () => {
    const { owner, client, revoke } = await lentKey();
    const run = await owner.say("stall");
    const [revoked, kept] = [client.events(run), owner.events(run)];
    await Promise.all([revoked.next(), kept.next()]);
    await revoke();
    expect(await Array.fromAsync(revoked)).toMatchObject([
      { event: "refused", data: { code: "unauthorized" } },
    ]);
    await owner.ok("POST", `/api/runs/${run}/stop`);
    expect((await Array.fromAsync(kept)).at(-1).event).toBe("done");
  });

  test.each([
    ["signing out", (person) => person.signOut(), "unauthorized"],
    [
      "a suspension",
      async ({ path }) => (await operatorOf(dormouse)).ok("PATCH", path, { suspended: true }),
      "suspended",
    ],
  ])("%s ends them too", async (_name, end, code) => {
    const person = await member(dormouse);
    const events = person.user.stream("POST", "/api/chat/stream", { message: "stall" });
    await events.next();
    await end(person);
    expect((await Array.fromAsync(events)).at(-1)).toMatchObject({ event: "refused", data: { code } });
  });

  test("an OpenAI client gets an error, streaming or not", async () => {
    const { key, revoke } = await lentKey();
    const { completions } = new OpenAI({ baseURL: `${dormouse.url}/v1`, apiKey: key }).chat;
    const whole = completions.create(completion("stall whole")).catch((error) => error);
    const stream = await completions.create({ ...completion("stall streamed"), stream: true });
    await asked("stall whole");
    await revoke();
    expect(await whole).toMatchObject({ status: 401 });
    await expect(Array.fromAsync(stream)).rejects.toThrow(/revoked/);
  });

  test("an upload is not acted on", async () => {
    const { owner, key, client, revoke } = await lentKey();
    const revoked = Promise.withResolvers();
    const sent = Promise.withResolvers();
    async function* slowly() {
      // More than the connection holds, so the Actor is reading by the time that it has all been taken.
      for (let n = 0; n < 140; n++) yield new Uint8Array(2 ** 16).fill(32);
      sent.resolve();
      await revoked.promise;
      yield new TextEncoder().encode(JSON.stringify(completion("too late")));
    }
    const answer = fetch(`${dormouse.url}/v1/chat/completions`, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}` },
      body: ReadableStream.from(slowly()),
      duplex: "half",
    });
    await sent.promise;
    await client.ok("GET", "/api/me");
    await revoke().then(revoked.resolve);
    expect((await answer).status).toBe(401);
    expect((await owner.ok("GET", "/api/conversations")).conversations).toEqual([]);
  });

  test("an export is broken off", async () => {
    const { owner, key, client, revoke } = await lentKey();
    for (const name of ["a", "b", "c"]) {
      const headers = { Authorization: `Bearer ${key}` };
      const body = randomBytes(9_000_000);
      await fetch(`${dormouse.url}/api/files?path=${name}.bin`, { method: "PUT", headers, body });
    }
    const download = await client.raw("GET", "/api/export");
    await revoke();
    const bytes = await download.bytes().catch(() => []);
    expect(bytes.length).toBeLessThan(27_000_000);
    expect((await (await owner.raw("GET", "/api/export")).bytes()).length).toBeGreaterThan(27_000_000);
  });
});

test("an OpenAI client in a page of another site may call /v1 with a key, and nothing else", async () => {
  const headers = { Origin: "https://client.example", "Access-Control-Request-Headers": "authorization" };
  const allowed = async (method, path) =>
    (await dormouse.as().raw(method, path, undefined, headers)).headers.get("Access-Control-Allow-Origin");
  expect(await allowed("OPTIONS", "/v1/chat/completions")).toBe("*");
  expect(await allowed("GET", "/v1/models")).toBe("*");
  expect(await allowed("OPTIONS", "/api/chat")).toBeNull();
});

test("a key is not stored, and outlives a restart and the forgetting of its name", async () => {
  const user = await dormouse.newUser();
  const { id, key, client } = await newKey(user, { name: "Laptop at Quillfeather" });
  await client.ok("POST", "/api/forget", { text: "Quillfeather" });
  await dormouse.kill();
  const stored = dump(dormouse.openActor(id));
  expect(stored).not.toContain(key.slice(-20));
  expect(stored).not.toContain("quillfeather");
  await dormouse.start();
  expect((await client.ok("GET", "/api/me")).key.name).toBe("Unnamed");
});
