import { afterAll, beforeAll, expect, test } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { listen, mcpUser, READS, toolServer, WRITES } from "../../../support/mcp.ts";
import { protect } from "../../../support/mcp-oauth.ts";
import { call } from "../../../support/scripted-model.ts";

let dormouse, port, other, unlisted;

beforeAll(async () => {
  [port, other, unlisted] = await Promise.all([listen(), listen(), listen()]);
  dormouse = await startDormouse({
    FETCH_ALLOWED_ORIGINS: `${port.origin},${other.origin}`,
    MODEL_CONTEXT_TOKENS: "200000",
  });
});

afterAll(async () => {
  await dormouse.stop();
  for (const each of [port, other, unlisted]) each.stop();
});

const RAN = "Tool said: ran send";
const SIGN_IN = "/api/mcp/servers/mail/sign-in";
const linkIn = (text) => /http\S+/.exec(text)[0];

/** Where the sign-in service sends the browser back to. */
const callbackOf = async (link) =>
  new URL((await fetch(link, { redirect: "manual" })).headers.get("location"));

async function visit(url) {
  const response = await fetch(url);
  return `${response.status} ${await response.text()}`;
}

async function setUp(settings = {}, secret = undefined) {
  const whoami = (_input, { authInfo }) => `You are ${authInfo.token}`;
  const hosted = toolServer([
    { name: "whoami", annotations: READS, run: whoami },
    { name: "send", annotations: WRITES },
  ]);
  const oauth = protect(port.origin, hosted);
  port.handle = oauth.handle;
  const user = mcpUser(await dormouse.newUser());
  if (secret) await user.ok("PUT", "/api/secrets/MAIL", { value: secret, destination: port.origin });
  const config = { mail: { url: `${port.origin}/mcp`, ...settings } };
  const [shown] = await user.connect(config);
  const link = async () => (await user.ok("POST", SIGN_IN)).url;
  return { user, hosted, oauth, shown, config, link };
}

async function signedIn() {
  const parts = await setUp();
  expect(await visit(await parts.link())).toMatch(/^200/);
  return parts;
}

/** Opens the storage of the user who said `marker`, with the Worker down. */
async function whileDown(marker, work) {
  await dormouse.kill();
  const db = dormouse.openActor(marker);
  try {
    return work(db);
  } finally {
    db.close();
    await dormouse.start();
  }
}

test("one sign-in from the agent's link works across evictions, and no credential is readable", async () => {
  const { user, oauth, shown } = await setUp();
  expect(shown).toMatchObject({ state: "needs_sign_in", signedIn: false, tools: [] });
  const asked = await user.ask("s24-marker: use mail__sign_in {}");
  expect(dormouse.model.requests("s24-marker")[0].messages[0].content).toContain("call mail__sign_in");
  expect(asked.status).toBe("waiting");

  await dormouse.restart();
  expect(await visit(linkIn(asked.text))).toBe("200 Dormouse is signed in to mail. You can close this page.");
  await dormouse.restart();
  expect(await user.use("mail__whoami", {})).toBe("Tool said: You are [secret]");
  expect(await user.servers()).toMatchObject([{ state: "ready", signedIn: true }]);
  expect([oauth.signIns, oauth.clients.size, oauth.refreshes]).toEqual([1, 1, 0]);

  const seen = JSON.stringify([await whileDown("s24-marker", dump), dormouse.model.requests(), dormouse.log]);
  const credentials = [...oauth.issued, ...oauth.clients.values().map((client) => client.client_secret)];
  expect(credentials.filter(Boolean)).toHaveLength(3);
  for (const credential of credentials) expect(seen).not.toContain(credential);
});

test("a link is the same when asked for again, and its state works once", async () => {
  const { link, oauth } = await setUp();
  const links = [...(await Promise.all([link(), link()])), await link()];
  expect([new Set(links).size, oauth.clients.size]).toEqual([1, 1]);
  const callback = await callbackOf(links[0]);
  const pages = await Promise.all([visit(callback), visit(callback)]);
  expect(pages.toSorted()).toEqual([
    expect.stringMatching(/^200/),
    expect.stringMatching(/^410.*has been used/),
  ]);
});

test("a state that is made up, or moved to another account, is refused and spoils nothing", async () => {
  const stranger = new URL(await (await setUp()).link()).searchParams.get("state");
  const { link } = await setUp();
  const callback = await callbackOf(await link());
  const [account] = callback.searchParams.get("state").split(".");
  for (const state of ["", "x", `${account}.AAAA`, `${account}.${stranger.split(".")[1]}`]) {
    const forged = new URL(callback);
    forged.searchParams.set("state", state);
    expect(await visit(forged)).toMatch(/^400.*state/);
  }
  expect(await visit(callback)).toMatch(/^200/);
});

test("a link expires", async () => {
  const { user, link, oauth } = await setUp();
  await user.ask("expiry-marker");
  const old = await link();
  await whileDown("expiry-marker", (db) =>
    db.exec("UPDATE mcp_servers SET sign_in_expires_at = sign_in_expires_at - 30 * 60000"),
  );
  expect(await visit(old)).toMatch(/^410.*expired/);
  expect(oauth.issued).toEqual([]);
  expect(await visit(await link())).toMatch(/^200/);
});

test.each([
  ["the user declines", { code: "", error: "access_denied" }, /^403.*access_denied/],
  ["another service answers", { iss: "another" }, /^403.*another sign-in service/],
  ["the code is wrong", { code: "wrong" }, /^503.*gave no token/],
])("the page says so when %s", async (_name, changes, page) => {
  const { user, link } = await setUp();
  const callback = await callbackOf(await link());
  for (const [key, value] of Object.entries(changes)) callback.searchParams.set(key, value);
  expect(await visit(callback)).toMatch(page);
  expect(await user.servers()).toMatchObject([{ signedIn: false }]);
});

test("a service that promises to name itself is believed only when it does", async () => {
  const { oauth, link } = await setUp();
  const metadata = await (await fetch(`${port.origin}/.well-known/oauth-authorization-server`)).json();
  oauth.intercept = ({ path }, response) =>
    path.includes("oauth-authorization-server") &&
    response.json({ ...metadata, authorization_response_iss_parameter_supported: true });
  expect(await visit(await link())).toMatch(/^403.*another sign-in service/);
  const callback = await callbackOf(await link());
  callback.searchParams.set("iss", metadata.issuer);
  expect(await visit(callback)).toMatch(/^200/);
});

test("calls that find their token spent share one refresh, and each runs once", async () => {
  const { user, hosted, oauth } = await signedIn();
  oauth.access.clear();
  oauth.beforeRefresh = () => expect.poll(() => oauth.refused).toBe(3);
  const calls = [1, 2, 3].map((n) => call("mail__whoami", { n }));
  dormouse.model.on("three at once", ({ results }) => (results.length > 0 ? [results.join()] : calls));
  expect((await user.ask("three at once")).text).toBe(Array(3).fill("You are [secret]").join());
  expect([oauth.refreshes, hosted.ran.length]).toEqual([1, 3]);

  oauth.beforeRefresh = () => {};
  oauth.access.clear();
  expect(await user.use("mail__send", {})).toBe(RAN);
  expect([oauth.refreshes, oauth.signIns]).toEqual([2, 1]);
});

test("a token that has run out is renewed before it is used", async () => {
  const { user, oauth, link } = await setUp();
  oauth.lifetime = 0.001;
  await visit(await link());
  const before = oauth.refreshes;
  expect(await user.use("mail__send", {})).toBe(RAN);
  expect([oauth.refreshes - before, oauth.refused]).toEqual([1, 0]);
});

test("a sign-in service that is down costs no sign-in, and one that has revoked it leads to a new link", async () => {
  const { user, hosted, oauth } = await signedIn();
  oauth.access.clear();
  oauth.intercept = ({ path }, response) => path === "/token" && response.status(503).end();
  expect(await user.use("mail__send", {})).toContain("did not renew the token");
  oauth.intercept = () => false;
  expect(await user.use("mail__send", {})).toBe(RAN);

  oauth.access.clear();
  oauth.refresh.clear();
  const reply = await user.use("mail__send", {});
  expect(await user.servers()).toMatchObject([{ state: "needs_sign_in", signedIn: false }]);
  await visit(linkIn(reply));
  expect(await user.use("mail__send", {})).toBe(RAN);
  expect(hosted.ran).toHaveLength(2);
});

test("a call that needs a further scope leads to a link for both", async () => {
  const { user, hosted } = await signedIn();
  const headers = { "WWW-Authenticate": 'Bearer error="insufficient_scope", scope="send"' };
  hosted.intercept = ({ params }, outgoing, { auth }) =>
    params?.name === "send" && !auth.scopes.includes("send") && outgoing.writeHead(403, headers).end();
  const link = linkIn(await user.use("mail__send", {}));
  expect(new URL(link).searchParams.get("scope")).toBe("read send");
  expect(await user.use("mail__whoami", {})).toContain("You are");
  await visit(link);
  expect(await user.use("mail__send", {})).toBe(RAN);
});

test("a client that was registered by hand is used, with its secret by name", async () => {
  const { oauth, link } = await setUp(
    {
      oauth: { client_id: "mine", client_secret: "MAIL", scopes: ["all"] },
    },
    "by-hand",
  );
  const redirect_uris = [`${dormouse.url}/api/mcp/callback/mail`];
  oauth.clients.set("mine", { client_id: "mine", client_secret: "by-hand", redirect_uris });
  expect(await visit(await link())).toMatch(/^200/);
  expect([oauth.clients.size, [...oauth.access.values()][0].scopes]).toEqual([1, ["all"]]);
});

test("a server that needs no sign-in says so, and one that only offers it gives a link", async () => {
  const { user, hosted, oauth, link } = await setUp();
  other.handle = toolServer([]).handle;
  await user.connect({ mail: { url: `${other.origin}/mcp` } });
  expect(await user.request("POST", SIGN_IN)).toMatchObject({
    status: 409,
    body: { error: { message: '"mail" has not asked for a sign-in, and offers none. It works as it is.' } },
  });

  oauth.intercept = (request, response) => request.path === "/mcp" && hosted.handle(request, response);
  expect(await user.connect({ mail: { url: `${port.origin}/mcp` } })).toMatchObject([{ state: "ready" }]);
  expect(await visit(await link())).toMatch(/^200/);
});

test("a service with no dynamic registration is answered with what to register", async () => {
  const { user, oauth } = await setUp();
  const metadata = await (await fetch(`${port.origin}/.well-known/oauth-authorization-server`)).json();
  oauth.intercept = ({ path }, response) =>
    path.includes("authorization-server") && response.json({ ...metadata, registration_endpoint: undefined });
  expect((await user.request("POST", SIGN_IN)).body.error.message).toContain(
    `${dormouse.url}/api/mcp/callback/mail, and give it as oauth.client_id`,
  );
});

test("discovery cannot lead past the guard, or to a token for another server", async () => {
  const { user, oauth } = await setUp();
  let reached = 0;
  unlisted.handle = (_incoming, outgoing) => outgoing.end(String(++reached));
  const refusal = async (metadata) => {
    oauth.intercept = ({ path }, response) => path.includes("protected-resource") && response.json(metadata);
    return (await user.request("POST", SIGN_IN)).body.error.message;
  };
  expect(await refusal({ resource: `${port.origin}/mcp`, authorization_servers: [unlisted.origin] })).toMatch(
    /could not begin.*127\.0\.0\.1/,
  );
  expect(reached).toBe(0);
  expect(await refusal({ resource: `${other.origin}/mcp` })).toContain("not its own address");
});

test("tokens outlast other changes, and go with a sign-out, a new URL or the server's removal", async () => {
  const { user, config, link } = await signedIn();
  const state = async (servers) => (await user.connect(servers))[0].state;
  expect(await state({ mail: { ...config.mail, timeout_seconds: 30 } })).toBe("ready");
  await user.ok("DELETE", SIGN_IN);
  expect(await state(config)).toBe("needs_sign_in");

  await visit(await link());
  await user.configure({});
  expect(await state(config)).toBe("needs_sign_in");

  await visit(await link());
  const pending = await link();
  const elsewhere = toolServer([]);
  other.handle = elsewhere.handle;
  expect(await state({ mail: { url: `${other.origin}/mcp` } })).toBe("ready");
  expect(await visit(pending)).toMatch(/^410/);
  expect(elsewhere.received.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect(await state(config)).toBe("needs_sign_in");
});
