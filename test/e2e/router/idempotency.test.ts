import { afterAll, expect, test } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { chatGptChat } from "../../support/exports.ts";
import { operatorOf } from "../../support/visitor.ts";

const dormouse = await startDormouse({}, undefined, { clock: true });
afterAll(() => dormouse.stop());

const keyed = (key = crypto.randomUUID()) => ({ "Idempotency-Key": key });
const REMINDER = { kind: "reminder", text: "Feed the quokka", at: "2100-01-01T09:00Z" };
const schedulesOf = async (user) => (await user.ok("GET", "/api/schedules")).schedules;

test.for([
  ["schedules", REMINDER],
  ["tasks", { task: "Compare sails" }],
  ["plans", { request: "Plan a trip" }],
  ["keys", { name: "Laptop" }],
])("sent three times, two of them at once, a call makes one of the %s", async ([name, body]) => {
  const [user, key] = [await dormouse.newUser(), keyed()];
  const send = () => user.request("POST", `/api/${name}`, body, key);
  const [first, ...repeats] = [...(await Promise.all([send(), send()])), await send()];
  expect(first.status).toBe(201);
  for (const repeat of repeats) expect([repeat.status, repeat.body]).toEqual([201, first.body]);
  expect((await user.ok("GET", `/api/${name}`))[name]).toHaveLength(1);
  await user.ok("POST", `/api/${name}`, body, keyed());
  expect((await user.ok("GET", `/api/${name}`))[name]).toHaveLength(2);
});

test("a key belongs to one request of one account, and a refused call can be sent again", async () => {
  const [user, other, key] = [await dormouse.newUser(), await dormouse.newUser(), keyed()];
  expect((await user.request("POST", "/api/schedules", { ...REMINDER, at: "never" }, key)).status).toBe(400);
  const { id } = await user.ok("POST", "/api/schedules", REMINDER, key);
  expect(await user.request("POST", "/api/schedules", { ...REMINDER, text: "Other" }, key)).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining("another request") } },
  });
  expect((await other.ok("POST", "/api/schedules", REMINDER, key)).id).not.toBe(id);
  expect((await user.request("POST", "/api/schedules", REMINDER, keyed("k".repeat(256)))).status).toBe(400);
});

test("an upload is known by its bytes", async () => {
  const [user, key] = [await dormouse.newUser(), keyed()];
  const send = (file) => user.request("POST", "/api/conversations/import/file", file, key);
  const file = [chatGptChat("Ferries", "To Ghent?", "By train.")];
  const first = await send(file);
  expect(first.status).toBeLessThan(300);
  expect((await send(file)).body).toEqual(first.body);
  expect((await send([chatGptChat("Buses", "To Lille?", "On foot.")])).status).toBe(409);
});

test("a message is answered once, streamed or not", async () => {
  const user = await dormouse.newUser();
  const messages = [{ role: "user", content: "only once by /v1" }];
  for (const _try of [1, 2]) {
    await user.outcome((await user.ok("POST", "/api/chat", { message: "only once, plain" }, keyed("a"))).run);
    const stream = user.stream("POST", "/api/chat/stream", { message: "only once, streamed" }, keyed("b"));
    expect((await Array.fromAsync(stream)).at(-1).data.text).toBe("Echo: only once, streamed");
    const { choices } = await user.ok(
      "POST",
      "/v1/chat/completions",
      { model: "assistant", messages },
      keyed("c"),
    );
    expect(choices[0].message.content).toBe("Echo: only once by /v1");
  }
  expect(dormouse.model.requests("only once")).toHaveLength(3);
});

test("an operator's invitation is made once", async () => {
  const [operator, key] = [await operatorOf(dormouse), keyed()];
  const invite = () => operator.ok("POST", "/api/operator/invitations", { note: "Crew" }, key);
  expect(await invite()).toEqual(await invite());
  expect((await operator.ok("GET", "/api/operator/invitations")).invitations).toHaveLength(1);
});

test("the OpenAPI document names the header on every POST that takes a token", async () => {
  const { paths } = await dormouse.as(undefined).ok("GET", "/api/openapi.json");
  const without = Object.entries(paths)
    .filter(([, { post }]) => post?.security.some(({ bearer }) => bearer))
    .filter(([, { post }]) => !post.parameters?.some(({ name }) => name === "idempotency-key"))
    .map(([path]) => path);
  // None of these makes anything that a repeat would double.
  expect(without.sort()).toEqual([
    "/api/config/versions/{version}/restore",
    "/api/operator/telegram",
    "/api/operator/warm-up",
    "/api/runs/{id}/speech",
    "/mcp",
  ]);
});

test("a stored answer shows no credential, lasts over a restart, and is not given once it is forgotten", async () => {
  const [user, forKey, forReminder] = [await dormouse.newUser(), keyed(), keyed()];
  const { key } = await user.ok("POST", "/api/keys", { name: "a witness of ibexes" }, forKey);
  await user.ok("POST", "/api/schedules", REMINDER, forReminder);
  await dormouse.kill();
  {
    using db = dormouse.openActor("a witness of ibexes");
    expect(dump(db)).not.toContain(key.slice(-24).toLowerCase());
  }
  await dormouse.start();
  expect((await user.ok("POST", "/api/keys", { name: "a witness of ibexes" }, forKey)).key).toBe(key);

  await user.ok("POST", "/api/forget", { text: "quokka" });
  expect((await user.request("POST", "/api/schedules", REMINDER, forReminder)).status).toBe(410);
  expect(await schedulesOf(user)).toEqual([]);
});

test("a key is free again after a day", async () => {
  const user = dormouse.as(await dormouse.issuer.sign({ sub: "patient", exp: 4_000_000_000 }));
  const counts = [];
  for (const hours of [0, 23, 2]) {
    await dormouse.pass(hours * 60);
    await user.ok("POST", "/api/schedules", REMINDER, keyed("daily"));
    counts.push((await schedulesOf(user)).length);
  }
  expect(counts).toEqual([1, 1, 2]);
});
