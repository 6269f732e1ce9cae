import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";
import { refuse } from "../../support/scripted-model.ts";
import { member, operatorOf, refused, visitor } from "../../support/visitor.ts";

const dormouse = await startDormouse({ LOG_LEVEL: "" });
const operator = await operatorOf(dormouse);
afterAll(() => dormouse.stop());

const run = async (script, ...args) =>
  (
    await promisify(execFile)("node", [`scripts/commands/${script}.ts`, "--url", dormouse.url, ...args], {
      env: { ...process.env, AUTH_SECRET },
    })
  ).stdout;
const logged = () =>
  dormouse.log
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

describe("a person becomes the operator", () => {
  const consoleOf = async ({ call }) => dormouse.as((await call("GET", "operator-token")).body.token);

  test("by an invitation that says so, until their session ends", async () => {
    const [invitation] = /http\S+/.exec(await run("invite", "--operator"));
    const person = await member(dormouse, { invitation });
    expect((await person.token()).body.user.operator).toBe(true);
    expect((await person.user.request("GET", "/api/operator/accounts")).status).toBe(401);
    const page = await consoleOf(person);
    await page.ok("POST", "/api/operator/invitations", {});
    expect((await page.request("GET", "/api/conversations")).status).toBe(401);
    await expect
      .poll(logged)
      .toContainEqual(expect.objectContaining({ event: "operator.acted", by: person.id }));

    await person.signOut();
    for (const path of ["accounts", "health"])
      expect(await page.request("GET", `/api/operator/${path}`)).toMatchObject(
        refused(401, /session has ended/),
      );
  });

  test("by a command, until they are dismissed, and never by asking", async () => {
    const person = await member(dormouse, { operator: true });
    expect(await person.call("GET", "operator-token")).toMatchObject(refused(403, /not an operator/));
    await run("operator", "grant", person.form.email.toUpperCase());
    const page = await consoleOf(person);
    await page.ok("GET", "/api/operator/plans");
    await run("operator", "dismiss", person.id);
    expect(await page.request("GET", "/api/operator/plans")).toMatchObject(refused(403, /not an operator/));
    await expect(run("operator", "grant", "nobody@example.org")).rejects.toThrow(/No account is nobody/);
    expect(await run("operator", "reset", person.id)).toContain(`${dormouse.url}/#reset=`);
  });
});

test("invitations are listed without their codes, give their plan, and can be withdrawn or expire", async () => {
  await operator.ok("PUT", "/api/operator/plans/friends", { schedules: 7 });
  const invite = (terms) => operator.ok("POST", "/api/operator/invitations", terms);
  const [kept, withdrawn, expired] = [
    await invite({ note: "For a friend", plan: "friends" }),
    await invite({}),
    await invite({ days: 1e-9 }),
  ];
  const listed = await operator.ok("GET", "/api/operator/invitations");
  expect(listed.invitations).toContainEqual(expect.objectContaining({ id: kept.id, note: "For a friend" }));
  expect(JSON.stringify(listed)).not.toContain(kept.code);
  expect(await operator.request("DELETE", "/api/operator/plans/friends")).toMatchObject(
    refused(409, /invitations/),
  );

  await operator.ok("DELETE", `/api/operator/invitations/${withdrawn.id}`);
  for (const { code } of [withdrawn, expired])
    expect(await visitor(dormouse).signUp({ invitation: code })).toMatchObject(
      refused(403, /unknown, used or expired/),
    );
  const { user } = await member(dormouse, { invitation: ` ${kept.code.toUpperCase()}\n` });
  expect((await user.ok("GET", "/api/usage")).plan).toMatchObject({
    name: "friends",
    limits: { schedules: 7 },
  });
});

test("an outside issuer's user can be named by their subject, and suspended before they call a model", async () => {
  const user = dormouse.as(await dormouse.issuer.sign({ sub: "Named" }));
  const identity = { issuer: "outside", subject: "Named" };
  const { account } = await operator.ok("POST", "/api/operator/identities", identity);
  expect(await operator.ok("PATCH", `/api/operator/accounts/${account}`, { suspended: true })).toMatchObject({
    label: "Named",
  });
  expect((await user.request("GET", "/api/me")).status).toBe(403);
});

test("accounts of every kind are listed in pages, with their usage and none of their words", async () => {
  const person = await member(dormouse, { name: "100% Listed" });
  await operator.ok("POST", "/api/operator/identities", { issuer: "matrix", subject: "@listed:example.org" });
  await person.user.store("a private walrus");
  await Promise.all([person.user, await dormouse.newUser()].map((user) => user.ask("a private walrus")));
  const list = async (query) => operator.ok("GET", `/api/operator/accounts?${new URLSearchParams(query)}`);
  await expect.poll(async () => (await list({})).accounts.map(({ issuer }) => issuer)).toContain("outside");

  const own = async () =>
    (await person.user.ok("GET", "/api/usage")).usage.reduce(
      (sum, { input, output }) => sum + input + output,
      0,
    );
  await expect.poll(async () => (await operator.ok("GET", person.path)).tokensToday - (await own())).toBe(0);
  expect((await list({ q: "0% l" })).accounts).toMatchObject([
    { label: person.form.email, storedBytes: expect.toSatisfy((bytes) => bytes > 0) },
  ]);
  const first = await list({ q: "Listed", limit: 1 });
  expect(first.accounts).toMatchObject([{ issuer: "matrix", label: "@listed:example.org" }]);
  expect(await list({ q: "Listed", limit: 1, before: first.next })).toEqual({
    accounts: [expect.objectContaining({ id: person.id })],
  });

  const usage = await operator.ok("GET", "/api/operator/usage");
  expect(usage).toMatchObject({ ceiling: 100_000_000, days: [{ accounts: 2, tokens: usage.today }] });
  expect(usage.heaviest.map(({ label }) => label).sort()).toEqual(["", person.form.email]);
  expect(JSON.stringify([usage, await list({})])).not.toContain("walrus");
});

test("a suspended account can do nothing at once and after a restart, and is restored whole", async () => {
  const { user, path, form, token } = await member(dormouse);
  await user.ask("before");
  await run("operator", "suspend", form.email);
  expect(await user.request("POST", "/api/chat", { message: "during" })).toMatchObject(
    refused(403, /suspended/),
  );
  await dormouse.restart();
  expect(await user.request("GET", "/api/conversations")).toMatchObject(refused(403, /suspended/));
  expect(await token()).toMatchObject(refused(403, /suspended/));
  await operator.ok("PATCH", path, { suspended: false });
  expect(await user.transcript()).toEqual(["user: before", "assistant: Echo: before"]);
});

test.each([
  ["PATCH", "accounts/nobody", {}, 404, /no account nobody/],
  ["PUT", "plans/default", {}, 409, /PLAN_ settings/],
  ["PUT", "plans/x", { dailyTokens: -1 }, 400, /^dailyTokens/],
  ["PUT", "plans/x", { tokens: 1 }, 400, /"tokens"/],
  ["PUT", "plans/a b", {}, 400, /^name/],
  ["POST", "invitations", { plan: "gold" }, 404, /no plan "gold"/],
  ["DELETE", "parked/7", undefined, 404, /no parked event/],
])("%s %s is refused with its cause", async (method, path, body, ...refusal) => {
  expect(await operator.request(method, `/api/operator/${path}`, body)).toMatchObject(refused(...refusal));
});

test("health is that of a real call to the model", async () => {
  const health = async () => (await operator.ok("GET", "/api/operator/health")).services;
  expect(await health()).toMatchObject([
    { name: "model", status: "ok", detail: "scripted" },
    { name: "embedding", status: "off" },
    { name: "homeserver", status: "off" },
    { name: "telegram", status: "off" },
    { name: "tool calls" },
    { name: "images" },
    { name: "prompt cache" },
  ]);
  dormouse.model.on("Say OK", () => refuse(401, "Bad key the-model-key"));
  expect((await health())[0]).toMatchObject({
    status: "failing",
    detail: expect.stringMatching(/refused the key.*MODEL_API_KEY/),
  });
  expect(JSON.stringify(await health())).not.toContain("the-model-key");
});

test("the log is JSON lines with the run's id, and holds no text even when a provider repeats it", async () => {
  const { user, id } = await member(dormouse);
  const repeat = ({ question }) => refuse(400, `Cannot read ${question.slice(-200)}`);
  dormouse.model.on("narwhal", repeat);
  dormouse.model.cheap.on("manatee", repeat);
  await user.ask("I keep a manatee at home", "first");
  await expect
    .poll(logged)
    .toContainEqual(
      expect.objectContaining({ level: "error", error: expect.stringContaining("answered with an error") }),
    );
  await user.ask("/narwhal");
  const run = await user.say("my secret narwhal");
  expect(await user.outcome(run)).toMatchObject({
    status: "failed",
    text: expect.stringContaining("narwhal"),
  });
  await expect
    .poll(() => logged().find((line) => line.run === run))
    .toMatchObject({
      event: "turn.ended",
      account: id,
      status: "failed",
      reason: expect.stringContaining("answered with an error"),
    });
  expect(dormouse.log).not.toMatch(/narwhal|manatee|walrus|example\.org/);
});

test("a day's first report clears out old usage but for each account's last, and expired sessions and challenges", async () => {
  const own = await startDormouse();
  onTestFinished(() => own.stop());
  const [active, idle] = [await member(own), await member(own)];
  await visitor(own).call("POST", "sign-in/passkey/options", {});
  const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
  const inAccounts = async (work) => {
    await own.kill();
    using db = own.openActor(active.id, "Accounts");
    return work(db);
  };
  const kept = [
    [idle.id, daysAgo(400)],
    [active.id, daysAgo(364)],
    [active.id, daysAgo(2)],
  ];
  const old = [idle.id, active.id, "deleted"].map((account) => [account, daysAgo(401)]);
  await inAccounts((db) => {
    const insert = db.prepare(
      "INSERT INTO usage (account, day, tokens, calls, stored_bytes) VALUES (?, ?, 1, 1, 1)",
    );
    for (const row of [...kept, ...old]) insert.run(...row);
    db.exec("UPDATE verification SET expiresAt = 1");
    db.exec("UPDATE session SET expiresAt = 1 WHERE createdAt = (SELECT max(createdAt) FROM session)");
  });

  await own.start();
  await active.user.ask("hello");
  const ownOperator = await operatorOf(own);
  await expect
    .poll(async () => (await ownOperator.ok("GET", "/api/operator/usage")).today)
    .toBeGreaterThan(0);
  await inAccounts((db) => {
    const rows = (query) => db.prepare(query).all().map(Object.values);
    expect(rows("SELECT account, day FROM usage ORDER BY day").slice(0, -1)).toEqual(kept);
    expect([rows("SELECT expiresAt > 1 FROM session"), rows("SELECT id FROM verification")]).toEqual([
      [[1n]],
      [],
    ]);
  });
});
