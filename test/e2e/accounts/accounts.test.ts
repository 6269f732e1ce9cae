import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, describe, expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { AUTH_SECRET, startDormouse } from "../../support/dormouse.ts";
import { refused, visitor } from "../../support/visitor.ts";

const dormouse = await startDormouse();
const { issuer } = dormouse;
const anyone = dormouse.as(undefined);
afterAll(() => dormouse.stop());

describe("the built-in sign-up", () => {
  test("gives a token for one account, across signing out and in", async () => {
    const browser = visitor(dormouse);
    expect((await browser.signUp()).headers.get("Set-Cookie")).toContain("HttpOnly");
    await dormouse.as((await browser.token()).body.token).ask("remember me");

    await browser.signOut();
    expect(await browser.token()).toMatchObject(refused(401, /Nobody is signed in/));
    await browser.signIn({ email: ` ${browser.form.email.toUpperCase()} ` });
    expect(await dormouse.as((await browser.token()).body.token).transcript()).toContain("user: remember me");
  });

  test("names what is wrong with a form", async () => {
    const browser = visitor(dormouse);
    expect(await browser.signUp({ password: "short" })).toMatchObject(
      refused(400, /^password: .*8 characters/),
    );
    expect(await browser.signUp({ email: "nobody" })).toMatchObject(refused(400, /^email:/));
    await browser.signUp();
    expect(await browser.signUp()).toMatchObject(refused(422, /already exists/));
    expect(await browser.signIn({ password: "wrong horse" })).toMatchObject(
      refused(401, /email or password/),
    );
  });

  test("works for a client that is not a browser, and sends no Origin", async () => {
    const script = visitor(dormouse);
    delete script.headers.Origin;
    expect([(await script.signUp()).status, (await script.signOut()).status]).toEqual([200, 200]);
  });

  test("refuses a form that another site posts", async () => {
    const browser = visitor(dormouse);
    await browser.signUp();
    browser.headers.Origin = "https://elsewhere.example";
    expect(await browser.signOut()).toMatchObject(refused(403, /origin/i));
  });

  test("allows an address ten tries a minute, also across a restart", async () => {
    const browser = visitor(dormouse);
    for (let tries = 0; tries < 10; tries++) expect((await browser.signIn()).status).toBe(401);
    await dormouse.restart();
    const answer = await browser.signIn();
    expect(answer).toMatchObject(refused(429, /Wait \d+ seconds/));
    expect(Number(answer.headers.get("Retry-After"))).toBeGreaterThan(0);
    expect((await visitor(dormouse).signUp()).status).toBe(200);
  });

  test("by default needs an invitation, which the operator's command makes and one person uses", async () => {
    await dormouse.restart({ SIGNUP: "" });
    expect(await anyone.ok("GET", "/api/auth/options")).toEqual({
      signup: "invite",
      mail: false,
      providers: [],
    });
    const invite = (...args) =>
      promisify(execFile)("node", ["scripts/commands/invite.ts", "--url", dormouse.url, ...args], {
        env: { ...process.env, AUTH_SECRET },
      });
    const [, invitation] = /\/#invitation=(\w+)/.exec((await invite()).stdout);

    const browser = visitor(dormouse);
    expect(await browser.signUp()).toMatchObject(refused(403, /needs an invitation/));
    expect(await browser.signUp({ invitation: "guess" })).toMatchObject(
      refused(403, /unknown, used or expired/),
    );
    expect((await browser.signUp({ invitation, password: "short" })).status).toBe(400);
    const answers = await Promise.all(
      [visitor(dormouse), visitor(dormouse)].map((rival) => rival.signUp({ invitation })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 403]);

    expect((await invite("@someone:example.org")).stdout).toContain("@someone:example.org");
    await expect(invite("someone")).rejects.toThrow(/not a Matrix user id/);
    await dormouse.restart();
  });
});

describe("a token", () => {
  test.each(["ES256", "RS256", "EdDSA"])(
    "of the outside issuer, signed with %s, makes its account",
    async (alg) => {
      await dormouse.as(await issuer.sign({ sub: alg }, alg)).ask("first words");
      expect(await dormouse.as(await issuer.sign({ sub: alg })).transcript()).toContain("user: first words");
    },
  );

  test("with the same subject from another issuer is another account", async () => {
    await dormouse.as(await issuer.sign({ sub: "same" })).ask("outside");
    const builtIn = dormouse.as(await issueToken({ AUTH_SECRET }, "user", "same"));
    expect((await builtIn.ok("GET", "/api/conversations")).conversations).toEqual([]);
  });

  const claims = { sub: "x", iss: issuer.settings.AUTH_ISSUER, aud: "authenticated", exp: 4_000_000_000 };
  test.each([
    ["is missing", () => undefined, /token is needed/],
    ["is no JWT", () => "nonsense", /Invalid JWT/],
    ["has expired", () => issuer.sign({ sub: "x", exp: 1 }), /expired/],
    ["never expires", () => issuer.sign({ sub: "x", exp: undefined }), /"exp"/],
    ["names nobody", () => issuer.sign({ sub: "" }), /"sub"/],
    ["is unsigned", () => new UnsecuredJWT(claims).encode(), /"alg"/],
    [
      "claims to be ours, unsigned",
      () => new UnsecuredJWT({ ...claims, iss: "dormouse", aud: "user" }).encode(),
      /"alg"/,
    ],
    [
      "is signed with a shared secret",
      () => new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32)),
      /"alg"/,
    ],
    ["has the wrong audience", () => issuer.sign({ sub: "x", aud: "other" }), /"aud"/],
    ["has the wrong issuer", () => issuer.sign({ sub: "x", iss: "https://other.example" }), /"iss"/],
    [
      "has another's signature",
      async () => issuer.sign({ sub: "x" }, "ES256", (await generateKeyPair("ES256")).privateKey),
      /signature/,
    ],
    [
      "is from another deployment",
      () => issueToken({ AUTH_SECRET: "x".repeat(32) }, "user", "x"),
      /signature/,
    ],
    ["is the operator's", () => issueToken({ AUTH_SECRET }, "operator", "x"), /"aud"/],
  ])("that %s gets 401", async (_name, make, message) => {
    expect(await dormouse.as(await make()).request("POST", "/api/chat", { message: "hi" })).toMatchObject(
      refused(401, message),
    );
  });

  test("of a user cannot act as the operator", async () => {
    for (const token of [
      await issueToken({ AUTH_SECRET }, "user", "x"),
      await issuer.sign({ sub: "x", aud: "operator" }),
    ]) {
      expect((await dormouse.as(token).request("POST", "/api/operator/invitations")).status).toBe(401);
    }
  });

  test("reaches nothing of another user's, even by its id", async () => {
    const [owner, other] = [await dormouse.newUser(), await dormouse.newUser()];
    const run = await owner.say("mine", "mine", { id: "same" });
    const memory = await owner.ok("POST", "/api/memories", { type: "fact", statement: "mine" });
    const schedule = await owner.ok("POST", "/api/schedules", {
      kind: "reminder",
      text: "mine",
      at: "2100-01-01T00:00:00Z",
    });
    expect(await other.ask("theirs", "theirs", { id: "same" })).toMatchObject({ text: "Echo: theirs" });
    for (const [method, path] of [
      ["GET", `/api/events?run=${run}`],
      ["POST", `/api/runs/${run}/stop`],
      ["GET", "/api/conversations/mine/messages"],
      ["GET", `/api/memories/${memory.id}`],
      ["DELETE", `/api/schedules/${schedule.id}`],
    ]) {
      expect((await other.request(method, path)).status).toBe(404);
    }
  });
});

describe("settings", () => {
  test("that are right raise no warning", async () => {
    expect(await anyone.ok("GET", "/healthz")).toEqual({ status: "ok", warnings: [] });
  });

  test("that are missing or wrong are named, by the health check and where they are needed", async () => {
    const token = await issuer.sign({ sub: "x" });
    await dormouse.restart({
      AUTH_SECRET: "short",
      AUTH_AUDIENCE: " ",
      SIGNUP: "maybe",
      MODEL_BASE_URL: "localhost:1",
      MATRIX_AS_TOKEN: "x",
    });
    expect((await anyone.ok("GET", "/healthz")).warnings).toEqual([
      expect.stringContaining("AUTH_SECRET must have at least 32 characters"),
      "The setting AUTH_AUDIENCE is missing.",
      'The setting SIGNUP must be "open" or "invite".',
      expect.stringContaining("MODEL_BASE_URL must be an http or https URL"),
      expect.stringContaining("MATRIX_HS_TOKEN is missing"),
    ]);
    expect(await visitor(dormouse).signUp()).toMatchObject(refused(503, /SIGNUP/));
    expect(await visitor(dormouse).signIn()).toMatchObject(refused(503, /AUTH_SECRET/));
    expect(await dormouse.as(token).request("GET", "/api/conversations")).toMatchObject(
      refused(503, /AUTH_AUDIENCE/),
    );
  });

  test("with no model, the chat says how to set one", async () => {
    await dormouse.restart({ MODEL_BASE_URL: "", MODEL_MAIN: "" });
    const user = await dormouse.newUser();
    expect(await user.ask("anyone there?")).toEqual({
      status: "failed",
      text: expect.stringMatching(/MODEL_BASE_URL is missing.*\.dev\.vars/),
    });
    expect(await user.transcript()).toEqual(["user: anyone there?", expect.stringMatching(/^notice: /)]);
  });

  test("an issuer that is down is not mistaken for a bad token", async () => {
    await dormouse.restart({ AUTH_JWKS_URL: `${dormouse.url}/no-keys-here` });
    const user = await dormouse.newUser();
    expect(await user.request("GET", "/api/conversations")).toMatchObject(refused(503, /AUTH_JWKS_URL/));
  });
});
