import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";
import { never } from "../../support/scripted-model.ts";
import { startMail, startProvider } from "../../support/sign-in-services.ts";
import { member, operatorOf, refused, visitor } from "../../support/visitor.ts";

const [dormouse, mail, provider] = await Promise.all([startDormouse(), startMail(), startProvider()]);
const operator = await operatorOf(dormouse);
afterAll(() => Promise.all([dormouse, mail, provider].map((service) => service.stop())));

const statusOf = async (user) => (await user.request("GET", "/api/conversations")).status;

async function otherDevice({ form }) {
  const browser = visitor(dormouse, form.email);
  await browser.signIn();
  return { ...browser, user: await browser.api() };
}

describe("sessions", () => {
  test("are listed without their secrets, and a revoked one's cookie and tokens end at once", async () => {
    const laptop = await member(dormouse);
    const phone = await otherDevice(laptop);
    const { sessions } = (await laptop.call("GET", "sessions")).body;
    expect(sessions).toMatchObject([{ current: false, userAgent: "node" }, { current: true }]);
    expect(JSON.stringify(sessions)).not.toContain(/=(\w+)/.exec(phone.headers.Cookie)[1]);

    expect((await (await member(dormouse)).call("DELETE", `sessions/${sessions[0].id}`)).status).toBe(404);
    expect(await statusOf(phone.user)).toBe(200);
    await laptop.call("DELETE", `sessions/${sessions[0].id}`);
    expect([await statusOf(phone.user), (await phone.token()).status, await statusOf(laptop.user)]).toEqual([
      401, 401, 200,
    ]);
    await laptop.signOut();
    expect(await statusOf(laptop.user)).toBe(401);
  });

  test.each([
    ["on request", "DELETE", "sessions", undefined],
    [
      "with a new password",
      "PUT",
      "password",
      { currentPassword: "correct horse", newPassword: "battery staple" },
    ],
  ])("all but this one end %s", async (_, ...call) => {
    const here = await member(dormouse);
    const others = [await otherDevice(here), await otherDevice(here)];
    expect((await here.call(...call)).status).toBe(200);
    expect(await Promise.all([here, ...others].map(({ user }) => statusOf(user)))).toEqual([200, 401, 401]);
  });

  test("are needed by every route that says so, and a made-up cookie is none", async () => {
    const { paths } = await dormouse.as(undefined).ok("GET", "/api/openapi.json");
    const body = {
      response: { id: "x", response: { clientDataJSON: "e30" } },
      currentPassword: "x",
      newPassword: "long enough",
    };
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).flatMap((method) =>
        methods[method].security?.[0]?.session ? [[method.toUpperCase(), path]] : [],
      ),
    );
    expect(routes.length).toBeGreaterThan(10);
    const stranger = visitor(dormouse);
    stranger.headers.Cookie = "dormouse.session_token=made.up";
    for (const [method, path] of routes) {
      const { status } = await stranger.call(
        method,
        path.slice(10).replace("{id}", "oidc"),
        method === "GET" ? undefined : body,
      );
      expect([method, path, status]).toEqual([method, path, 401]);
    }
  });
});

describe("guessing", () => {
  const guessAt = (email, count) =>
    Promise.all(
      Array.from({ length: count }, (_, n) => visitor(dormouse, email).signIn({ password: `guess ${n}` })),
    );

  test("does not lock out the owner, even in a new place, and others sign in ahead of it", async () => {
    const [{ form }, other] = [await member(dormouse), await member(dormouse)];
    let answered = 0;
    const guesses = Array.from({ length: 25 }, () => guessAt(form.email, 1).then(() => answered++));
    await guesses[0];
    expect((await visitor(dormouse, other.form.email).signIn()).status).toBe(200);
    expect(answered).toBeLessThan(20);
    await Promise.all(guesses);
    expect((await visitor(dormouse, form.email).signIn()).status).toBe(200);
  });

  test("at one account stops after a hundred tries, but not for the owner's browser or network, or after a reset", {
    timeout: 600_000,
  }, async () => {
    const { form, path, signIn } = await member(dormouse);
    const marker = (await signIn()).headers.getSetCookie().find((cookie) => cookie.includes("browser"));
    const guesses = [...(await guessAt(form.email, 60)), ...(await guessAt(form.email, 43))];
    expect(guesses.filter(({ status }) => status === 401)).toHaveLength(100);
    const stranger = visitor(dormouse, form.email);
    expect(await stranger.signIn()).toMatchObject(refused(429, /Wait 1\d minutes/));

    expect((await signIn()).status).toBe(200);
    const travelling = visitor(dormouse, form.email);
    travelling.headers.Cookie = "dormouse.browser=made-up";
    expect((await travelling.signIn()).status).toBe(429);
    travelling.headers.Cookie = marker.split(";")[0];
    expect((await travelling.signIn()).status).toBe(200);

    const code = (await operator.ok("POST", `${path}/reset`)).url.split("=")[1];
    await stranger.call("POST", "reset", { code, password: "battery staple" });
    expect((await stranger.signIn({ password: "battery staple" })).status).toBe(200);
  });

  test("from the owner's own network leaves their browser its tries, of which it has twenty", async () => {
    const { headers, signIn } = await member(dormouse);
    const marker = (await signIn()).headers.getSetCookie().find((cookie) => cookie.includes("browser"));
    const wrong = async (count) =>
      (await Promise.all(Array.from({ length: count }, () => signIn({ password: "guess" })))).map(
        ({ status }) => status,
      );
    expect(await wrong(11)).toContain(429);
    headers.Cookie = marker.split(";")[0];
    expect((await signIn()).status).toBe(200);
    headers.Cookie = marker.split(";")[0];
    expect((await wrong(21)).sort()).toEqual([...Array(20).fill(401), 429]);
  });

  test.each([
    ["sign-up/email", { email: "guess@example.org", password: "long enough", invitation: "guess" }, 403],
    ["verify", { code: "guess" }, 410],
  ])("at %s stops after ten tries from one IPv6 network", async (action, body, status) => {
    const { call, headers } = visitor(dormouse);
    const statuses = [];
    for (let host = 0; host < 11; host++) {
      headers["CF-Connecting-IP"] = headers["CF-Connecting-IP"].replace(/\w+$/, `${host}`);
      statuses.push((await call("POST", action, body)).status);
    }
    expect(statuses).toEqual([...Array(10).fill(status), 429]);
  });
});

test("with no sender, the operator's link sets a password once, and ends sessions and API keys", async () => {
  const person = await member(dormouse);
  await person.user.ask("still here");
  const { key } = await person.user.ok("POST", "/api/keys", { name: "script" });
  expect(await person.call("POST", "reset/request", person.form)).toMatchObject(
    refused(409, /Ask its operator/),
  );
  const [spare, code] = await Promise.all(
    [1, 2].map(async () => (await operator.ok("POST", `${person.path}/reset`)).url.split("=")[1]),
  );

  const browser = visitor(dormouse, person.form.email);
  expect(await browser.call("POST", "verify", { code })).toMatchObject(refused(410, /expired/));
  expect(await browser.call("POST", "reset", { code, password: "short" })).toMatchObject(
    refused(400, /8 characters/),
  );
  expect((await browser.call("POST", "reset", { code, password: "battery staple" })).status).toBe(200);
  for (const used of [code, spare])
    expect(await browser.call("POST", "reset", { code: used, password: "yet another" })).toMatchObject(
      refused(410, /used already/),
    );
  expect([
    await statusOf(person.user),
    await statusOf(dormouse.as(key)),
    (await person.token()).status,
  ]).toEqual([401, 401, 401]);
  expect((await browser.signIn()).status).toBe(401);
  await browser.signIn({ password: "battery staple" });
  expect(await (await browser.api()).transcript()).toContain("user: still here");
  expect(await operator.ok("GET", person.path)).toMatchObject({ verified: false });
});

test("a reset pauses scheduled tasks and the heartbeat, says how to resume them, and lets reminders go on", async () => {
  const { user: before, path, form } = await member(dormouse);
  const at = "2127-01-01T09:00Z";
  const schedule = async (fields) => (await before.ok("POST", "/api/schedules", fields)).id;
  const declared = { nightly: { text: "Send the notes", every: "1d" } };
  await before.ok("PUT", "/api/config", { heartbeat: true, schedules: declared });
  await before.ok("PUT", "/api/files?path=HEARTBEAT.md", "Send the diary");
  const task = await schedule({ kind: "task", text: "A planted task", at });
  const reminder = await schedule({ kind: "reminder", text: "Take the pills", at });
  dormouse.model.on("A planted task", never);
  await before.ok("POST", `/api/schedules/${task}/run`);
  await expect.poll(() => dormouse.model.requests("A planted task")).toHaveLength(1);

  const browser = visitor(dormouse, form.email);
  const code = (await operator.ok("POST", `${path}/reset`)).url.split("=")[1];
  await browser.call("POST", "reset", { code, password: "battery staple" });
  await browser.signIn({ password: "battery staple" });
  const user = await browser.api();
  const read = (id) => user.ok("GET", `/api/schedules/${id}`);
  expect(await Promise.all([task, "nightly", reminder].map(read))).toMatchObject([
    { state: "paused", runs: [{ status: "stopped" }] },
    { state: "paused" },
    { state: "active" },
  ]);
  expect((await user.ok("GET", "/api/heartbeat")).state).toBe("paused");

  const commands = (await user.transcript()).join().match(/(?<=`)\/\w+ resume[^`]*/g);
  expect(commands).toHaveLength(3);
  for (const command of commands) await user.ask(command);
  expect(await Promise.all([task, "nightly"].map(read))).toMatchObject([
    { state: "active" },
    { state: "active" },
  ]);
  expect((await user.ok("GET", "/api/heartbeat")).state).toBe("on");
});

test("a reset link dies when the password is changed", async () => {
  const { path, call } = await member(dormouse);
  const code = (await operator.ok("POST", `${path}/reset`)).url.split("=")[1];
  await call("PUT", "password", { currentPassword: "correct horse", newPassword: "battery staple" });
  expect(await call("POST", "reset", { code, password: "taken over" })).toMatchObject(
    refused(410, /expired/),
  );
});

test("deleting an account and signing up again does not reset the day's cap", async () => {
  const used = async (user) => {
    const { cap, left } = await user.ok("GET", "/api/usage");
    return cap - left;
  };
  let { user, form } = await member(dormouse);
  for (const _ of ["first", "second"]) {
    await user.ask("Hello");
    const before = await used(user);
    expect(before).toBeGreaterThan(0);
    await user.ok("DELETE", "/api/account");
    const again = visitor(dormouse, form.email.toUpperCase());
    await again.signUp();
    user = await again.api();
    expect(await used(user)).toBeGreaterThanOrEqual(before);
  }
  expect(await used((await member(dormouse)).user)).toBe(0);
});

test("/healthz warns of an ENCRYPTION_KEY that does not fit the data, until the operator accepts it", async () => {
  const warnings = async () => (await dormouse.as(undefined).ok("GET", "/healthz")).warnings;
  const changed = "a-new-secret-of-thirty-two-characters";
  expect(await warnings()).toEqual([]);
  await dormouse.restart({ AUTH_SECRET: changed });
  expect(await warnings()).toEqual([
    expect.stringMatching(/ENCRYPTION_KEY is not the key.*earlier AUTH_SECRET/),
  ]);
  await dormouse.restart({ AUTH_SECRET: changed, ENCRYPTION_KEY: AUTH_SECRET });
  expect(await warnings()).toEqual([]);
  await dormouse.restart({ ENCRYPTION_KEY: changed });
  expect(await warnings()).toHaveLength(1);
  await operator.ok("POST", "/api/operator/encryption-key/accept");
  expect(await warnings()).toEqual([]);
});

describe("with a sender and providers", () => {
  beforeAll(() =>
    dormouse.restart({
      ...mail.settings,
      ...provider.settings,
      PUBLIC_URL: "https://dormouse.example",
      OAUTH_GITHUB_CLIENT_ID: "hub",
      OAUTH_GITHUB_CLIENT_SECRET: "secret",
      OAUTH_GOOGLE_CLIENT_ID: "goog",
      OAUTH_GOOGLE_CLIENT_SECRET: "secret",
    }),
  );

  test("an address is confirmed first, by a link to PUBLIC_URL that outlasts an outage of the mail service", async () => {
    provider.hangs = true;
    mail.failures = 1;
    const browser = visitor(dormouse);
    expect((await browser.signUp({ name: "Visit evil.example" })).body).toEqual({ verify: true });
    expect((await browser.token()).status).toBe(401);
    const { url, code } = await mail.link(browser.form.email, "verify");
    expect(url).toMatch(/^https:\/\/dormouse\.example\/#/);
    expect(JSON.stringify(mail.sent)).not.toContain("evil");
    expect(await browser.signIn()).toMatchObject(refused(403, /Confirm your address/));

    expect((await browser.call("POST", "verify", { code })).headers.has("Set-Cookie")).toBe(false);
    expect((await browser.signIn()).status).toBe(200);
    expect(dormouse.log).toContain("mail service answered 429 daily_quota_exceeded");
    expect(dormouse.log).not.toMatch(new RegExp(`${code}|${browser.form.email}`));
  });

  test("a mail whose answer was lost is sent once, with a link that works", async () => {
    const browser = visitor(dormouse);
    const before = mail.requests;
    mail.lost = 2;
    await browser.signUp();
    await expect.poll(() => mail.requests).toBeGreaterThanOrEqual(before + 3);
    expect(mail.to(browser.form.email)).toHaveLength(1);
    const { code } = await mail.link(browser.form.email, "verify");
    expect((await browser.call("POST", "verify", { code })).status).toBe(200);
    expect(dormouse.log).not.toContain("invalid_idempotent_request");
  });

  test("nobody learns who has an account, and an address that a stranger took goes back to its owner", async () => {
    const stranger = visitor(dormouse);
    const { email } = stranger.form;
    const owner = visitor(dormouse, email);
    const [first, second] = [await stranger.signUp(), await owner.signUp({ password: "the owner's own" })];
    expect([second.status, second.body]).toEqual([first.status, first.body]);
    for (const address of [email, "nobody@example.org"])
      expect(await stranger.call("POST", "reset/request", { email: address })).toMatchObject({
        status: 200,
        body: {},
      });

    await owner.call("POST", "reset", {
      code: (await mail.link(email, "reset")).code,
      password: "the owner's own",
    });
    expect([
      (await owner.signIn({ password: "the owner's own" })).status,
      (await stranger.signIn()).status,
    ]).toEqual([200, 401]);
    expect(mail.to("nobody@example.org")).toEqual([]);
  });

  test("one person gets five reset links an hour, and the operator is shown none", async () => {
    const { form, path, call, signIn } = await member(dormouse);
    expect(await operator.ok("POST", `${path}/reset`)).toEqual({ emailed: true });
    for (let n = 0; n < 8; n++) await call("POST", "reset/request", form);
    // One person's mail goes in order, so this is the last.
    await signIn();
    const subjects = () => mail.to(form.email).map(({ subject }) => subject.split(" ")[0]);
    await expect.poll(subjects).toEqual(["Confirm", ...Array(5).fill("Choose"), "Confirm"]);
  });

  test("a provider that hangs holds up no other, nor itself once it is back", async () => {
    const start = (id) => visitor(dormouse).call("POST", `sign-in/provider/${id}`, {});
    start("oidc").catch(() => {});
    await expect.poll(() => provider.hung).toBe(1);
    expect((await start("github")).status).toBe(200);
    provider.hangs = false;
    expect((await start("oidc")).status).toBe(200);
  });

  test("GitHub and Google are offered, with the callback that the guide names", async () => {
    const { call } = visitor(dormouse);
    expect((await call("GET", "options")).body.providers.map(({ name }) => name)).toEqual([
      "GitHub",
      "Google",
      "Example",
    ]);
    for (const [id, host, client] of [
      ["github", "github.com", "hub"],
      ["google", "accounts.google.com", "goog"],
    ]) {
      const url = new URL((await call("POST", `sign-in/provider/${id}`, {})).body.url);
      expect([url.host, url.searchParams.get("client_id"), url.searchParams.get("redirect_uri")]).toEqual([
        host,
        client,
        `${dormouse.url}/api/auth/callback/${id}`,
      ]);
    }
  });

  test("a provider's answer signs in only the browser that asked", async () => {
    provider.person = { sub: "asker", email: "asker@example.org" };
    const { url } = (await visitor(dormouse).call("POST", "sign-in/provider/oidc", {})).body;
    const callback = (await fetch(url, { redirect: "manual" })).headers.get("Location");
    const { headers } = await fetch(callback, { redirect: "manual" });
    expect(headers.get("Location")).toBe("/#provider=back&fault=state_mismatch");
    expect(headers.getSetCookie().join()).not.toContain("session_token");
  });

  test("the log says why a provider refused Dormouse", async () => {
    await dormouse.restart({ ...provider.settings, OAUTH_CLIENT_SECRET: "mistyped" });
    const browser = visitor(dormouse);
    const { url } = (await browser.call("POST", "sign-in/provider/oidc", {})).body;
    const callback = (await fetch(url, { redirect: "manual" })).headers.get("Location");
    await fetch(callback, { redirect: "manual", headers: browser.headers });
    await expect.poll(() => dormouse.log).toContain('"reason":"invalid_client"');
  });

  test("a sender with no PUBLIC_URL is named as wrong", async () => {
    await dormouse.restart(mail.settings);
    expect(await visitor(dormouse).signUp()).toMatchObject(refused(503, /PUBLIC_URL is missing/));
  });
});

test("a restore brings back no credential that was revoked after the backup, and no approval", async () => {
  const own = await startDormouse();
  const backup = mkdtempSync(join(tmpdir(), "dormouse-"));
  onTestFinished(() => own.stop().then(() => rmSync(backup, { recursive: true })));
  const [person, admin] = [await member(own), await operatorOf(own)];
  const { user: before, form, path } = person;
  const approvalsOf = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
  await before.ok("PUT", "/api/config", { webhooks: { door: { prompt: "{{payload}}" } } });
  await before.ok("PUT", "/api/files?path=a.md", "a");
  for (const _twice of [1, 2]) await before.use("file_delete", { path: "a.md" });
  const [granted, waiting] = await approvalsOf(before);
  await before.outcome(
    (await before.ok("POST", `/api/approvals/${granted.id}`, { decision: "always" })).resumedIn,
  );
  const { key, id } = await before.ok("POST", "/api/keys", { name: "leaked" });
  const { url } = await before.ok("GET", "/api/webhooks/door");
  const code = (await admin.ok("POST", `${path}/reset`)).url.split("=")[1];
  await admin.ok("POST", "/api/operator/invitations", {});
  const deliver = async (to) => (await own.as().request("POST", new URL(to).pathname, {})).status;

  await own.kill();
  cpSync(own.directory, backup, { recursive: true, filter: (file) => !file.endsWith(".sock") });
  await own.start();
  await before.ok("DELETE", `/api/keys/${id}`);
  await before.ok("POST", "/api/webhooks/door/rotate");
  await own.kill();
  rmSync(own.directory, { recursive: true });
  cpSync(backup, own.directory, { recursive: true });
  const restored = { RESTORED_AT: new Date().toISOString() };
  await own.start(restored);

  expect(await own.as(key).request("GET", "/api/conversations")).toMatchObject(refused(401, /from a backup/));
  expect([await deliver(url), await statusOf(before), (await person.token()).status]).toEqual([
    404, 401, 401,
  ]);
  const browser = visitor(own, form.email);
  expect((await browser.call("POST", "reset", { code, password: "taken over" })).status).toBe(410);
  expect(await (await operatorOf(own)).ok("GET", "/api/operator/invitations")).toEqual({ invitations: [] });
  await browser.signIn();
  const user = await browser.api();
  expect(await user.ok("GET", "/api/grants")).toEqual({ grants: [] });
  expect((await user.request("POST", `/api/approvals/${waiting.id}`, { decision: "once" })).status).toBe(409);
  expect((await user.transcript("restored")).join()).toContain("I ended all sign-ins, API keys");
  expect((await user.ok("GET", "/api/keys")).keys).toMatchObject([{ name: "leaked" }]);

  expect((await (await member(own)).user.ask("I am new")).status).toBe("completed");

  // What is made afterwards outlasts the next start.
  const fresh = await user.ok("POST", "/api/keys", { name: "fresh" });
  const hook = await user.ok("GET", "/api/webhooks/door");
  await user.use("file_delete", { path: "b.md" });
  await own.restart(restored);
  expect([
    await statusOf(own.as(fresh.key)),
    await deliver(hook.url),
    (await browser.token()).status,
  ]).toEqual([200, 202, 200]);
  expect(await approvalsOf(user)).toHaveLength(1);
}, 240_000);
