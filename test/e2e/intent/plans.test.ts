import { randomBytes } from "node:crypto";
import { afterAll, describe, expect, test } from "vitest";
import { accountId } from "../../../src/actor/account/identity.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { chunk, never, scriptedModel } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { member, operatorOf, refused, visitor } from "../../support/visitor.ts";

const dormouse = await startDormouse({ PLAN_MESSAGES_PER_MINUTE: "3" });
const ownModel = await serve(scriptedModel().fetch);
const operator = await operatorOf(dormouse);
afterAll(() => Promise.all([dormouse.stop(), ownModel.stop()]));

const send = (user, message, id) => user.request("POST", "/api/chat", { message, id });

async function onPlan(name, limits) {
  const person = await member(dormouse);
  await operator.ok("PUT", `/api/operator/plans/${name}`, limits);
  await operator.ok("PATCH", person.path, { plan: name });
  return person;
}

test("deleting an account in mid-answer neither resets its cap nor hides the call from the ceiling", async () => {
  const signIn = async () => dormouse.as(await dormouse.issuer.sign({ sub: "returning" }));
  const used = async (user) => 5_000_000 - (await user.ok("GET", "/api/usage")).left;
  dormouse.model.on("cut short", async function* () {
    yield "Half of it";
    await never();
  });
  let before = 0;
  for (const round of [1, 2]) {
    const user = await signIn();
    for await (const { event } of user.events(await user.say(`cut short ${round}`)))
      if (event === "delta") break;
    await user.ok("DELETE", "/api/account");
    const after = await used(await signIn());
    expect(after).toBeGreaterThan(before + 500);
    expect((await operator.ok("GET", "/api/operator/usage")).today).toBe(after);
    before = after;
  }
});

describe("a plan", () => {
  test("limits the messages of a minute, also across a restart, but not repeats, commands or other people", async () => {
    const user = await dormouse.newUser();
    for (const id of ["a", "a", "b", "c"]) expect((await send(user, "hello", id)).status).toBe(202);
    await dormouse.restart();
    const tooMany = await send(user, "one too many");
    const wait = tooMany.headers.get("Retry-After");
    expect(tooMany).toMatchObject(refused(429, new RegExp(`3 messages a minute.*in ${wait} seconds`)));
    expect([(await send(user, "hello", "a")).status, (await send(user, "/help")).status]).toEqual([202, 202]);
    expect((await send(await dormouse.newUser(), "hello")).status).toBe(202);
    expect(dormouse.model.requests("one too many")).toEqual([]);
  });

  test("counts the first messages of a minute too, which are too few to be stored", async () => {
    const { user } = await onPlan("seven", { messagesPerMinute: 7 });
    await expect.poll(async () => (await user.ok("GET", "/api/usage")).plan.name).toBe("seven");
    for (let n = 0; n < 7; n++) expect((await send(user, "hello")).status).toBe(202);
    expect(await send(user, "the eighth")).toMatchObject(refused(429, /7 messages a minute/));
  });

  test("limits tokens, and a change to it reaches every account on it", async () => {
    const people = [await onPlan("trial", { dailyTokens: 10 }), await onPlan("trial", { dailyTokens: 10 })];
    expect(await people[0].user.ask("hello")).toMatchObject({
      status: "failed",
      text: expect.stringContaining("used up"),
    });
    expect(await operator.ok("PUT", "/api/operator/plans/Trial", { dailyTokens: 900_000 })).toMatchObject({
      accounts: 2,
      limits: { dailyTokens: 900_000, messagesPerMinute: 3 },
    });
    for (const { user } of people)
      await expect.poll(async () => (await user.ok("GET", "/api/usage")).cap).toBe(900_000);
    expect((await people[0].user.ask("hello")).status).toBe("completed");

    expect((await operator.request("DELETE", "/api/operator/plans/trial")).status).toBe(409);
    for (const { path } of people) await operator.ok("PATCH", path, { plan: "default" });
    await operator.ok("DELETE", "/api/operator/plans/trial");
    expect((await people[0].user.ok("GET", "/api/usage")).cap).toBe(5_000_000);
  });

  test("limits schedules", async () => {
    const { user } = await onPlan("one-schedule", { schedules: 1 });
    const remind = () =>
      user.request("POST", "/api/schedules", {
        kind: "reminder",
        text: "Stretch",
        at: "2100-01-01T00:00:00Z",
      });
    expect((await remind()).status).toBe(201);
    expect(await remind()).toMatchObject(refused(429, /plan allows 1 schedule\./));
  });

  test("limits storage, and deleting makes room again", async () => {
    const { user } = await onPlan("small", { storageMb: 3 });
    const full = refused(413, /3 MB of storage/);
    const upload = (name, megabytes) =>
      user.request("PUT", `/api/files?path=${name}`, randomBytes(megabytes * 2 ** 19).toString("hex"), {
        "Content-Type": "text/plain",
      });
    expect(await upload("huge.txt", 4)).toMatchObject(full);
    expect((await upload("large.txt", 2)).status).toBeLessThan(300);
    const messages = Array.from({ length: 40 }, (_, n) => ({
      id: `${n}`,
      role: "user",
      text: "word ".repeat(10_000),
      at: "2020-01-01T00:00:00Z",
    }));
    expect(
      await user.request("POST", "/api/conversations/import", { conversations: [{ name: "old", messages }] }),
    ).toMatchObject(full);
    expect(await user.recall("word")).toEqual([]);

    await operator.ok("PUT", "/api/operator/plans/small", { storageMb: 2 });
    await expect.poll(async () => (await user.ok("GET", "/api/usage")).plan.limits.storageMb).toBe(2);
    expect(await send(user, "hello")).toMatchObject(refused(413, /2 MB of storage/));
    expect((await user.request("POST", "/api/memories", { type: "fact", statement: "More" })).status).toBe(
      413,
    );
    const history = ["Stored", "/help"].map((content) => ({ role: "user", content }));
    for (const [path, body] of [
      ["/api/chat", { message: `/help ${"padding ".repeat(100)}` }],
      ["/api/tasks", { task: "More" }],
      ["/v1/chat/completions", { model: "assistant", messages: history }],
    ])
      expect(await user.request("POST", path, body)).toMatchObject(refused(413, /2 MB of storage/));
    expect((await user.ask("/help")).status).toBe("completed");
    await user.ok("DELETE", "/api/files?path=large.txt");
    expect((await user.ask("hello")).status).toBe("completed");
  });
});

describe("the deployment's ceiling", () => {
  const CEILING = 150_000;
  const settings = { DEPLOYMENT_DAILY_TOKENS: `${CEILING}`, FETCH_ALLOWED_ORIGINS: ownModel.url };
  const everyone = { status: "failed", text: expect.stringMatching(/for everyone.*used up/) };
  const today = async () => (await operator.ok("GET", "/api/operator/usage")).today;
  let users;

  test("holds however many accounts ask at once, and pauses open sign-up", async () => {
    await dormouse.restart(settings);
    let billed = 0;
    dormouse.model.on("costly", ({ messages, tools, max_tokens, max_completion_tokens }) => {
      const usage = {
        prompt_tokens: Math.ceil(JSON.stringify([messages, tools]).length / 4),
        completion_tokens: max_completion_tokens ?? max_tokens,
      };
      billed += usage.prompt_tokens + usage.completion_tokens;
      return ["Done.", chunk({}, "stop"), { choices: [], usage }];
    });
    users = await Promise.all(Array.from({ length: 24 }, () => dormouse.newUser()));
    const outcomes = await Promise.all(users.map((user) => user.ask("costly")));
    expect(outcomes).toContainEqual(everyone);
    expect(billed).toBeLessThanOrEqual(CEILING);
    expect(billed).toBeGreaterThan(CEILING / 2);

    for (const user of users.slice(0, 4)) await user.ask("costly");
    await expect.poll(today).toBeGreaterThan(CEILING * 0.9);
    expect(await (await dormouse.newUser()).ask("a newcomer")).toEqual(everyone);
    expect(await visitor(dormouse).signUp()).toMatchObject(refused(403, /full for today/));
    const { code } = await operator.ok("POST", "/api/operator/invitations", {});
    expect((await visitor(dormouse).signUp({ invitation: code })).status).toBe(200);
  });

  test("is remembered across a restart by an account that has met it", async () => {
    const user = dormouse.as(await dormouse.issuer.sign({ sub: "latecomer" }));
    expect(await user.ask("refused")).toEqual(everyone);
    const listed = () =>
      operator.request("GET", `/api/operator/accounts/${accountId("outside", "latecomer")}`);
    await expect.poll(listed).toMatchObject({ status: 200 });
    await user.transcript();
    await dormouse.restart(settings);
    expect(await user.ask("after the restart")).toEqual(everyone);
  });

  test("does not count or stop a user's own model, and lifts when it is raised", async () => {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/config", {
      models: { mine: { id: "own", base_url: `${ownModel.url}/v1` } },
      agents: { assistant: { model: "mine" } },
    });
    expect((await user.ask("on my own key")).status).toBe("completed");
    const own = (await user.ok("GET", "/api/usage")).usage.find(({ model }) => model === "own");
    expect(own.ownKey).toBe(own.input + own.output);

    await dormouse.restart({ DEPLOYMENT_DAILY_TOKENS: `${CEILING * 10}` });
    expect((await users.at(-1).ask("raised")).status).toBe("completed");
  });
});
