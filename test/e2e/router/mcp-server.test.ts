import { createHash } from "node:crypto";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser, PHONE, visit } from "../../support/browser.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { serve } from "../../support/serve.ts";
import { refused, visitor } from "../../support/visitor.ts";

const [dormouse, browser, app] = await Promise.all([
  startDormouse(),
  launchBrowser(),
  serve(() => new Response("Back in the app")),
]);
const anyone = dormouse.as(undefined);
const MCP = new URL("/mcp", dormouse.url);
afterAll(async () => {
  await Promise.all([dormouse.stop(), browser.close()]);
  app.stop();
});

async function connect(options) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(MCP, options));
  return {
    capabilities: client.getServerCapabilities(),
    tools: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      return `${isError ? "Error: " : ""}${content[0].text}`;
    },
  };
}

const withToken = (token) => connect({ requestInit: { headers: { Authorization: `Bearer ${token}` } } });
const keyOf = (user, scope) => user.ok("POST", "/api/keys", { name: "Editor", scopes: [scope] });

describe("/mcp", () => {
  test("promises tools, and no notices that it could not send", async () => {
    const { capabilities } = await withToken((await dormouse.newUser()).token);
    expect(capabilities).toEqual({ tools: { listChanged: false } });
  });

  test("shares one memory with the agent and the API, and with no other user", async () => {
    const user = await dormouse.newUser();
    const mcp = await withToken(user.token);
    const [id] = /m_\w+/.exec(await mcp.call("remember", { statement: "My bike is red" }));
    expect(await mcp.call("remember", { statement: "my bike is red." })).toBe(`Already remembered as ${id}.`);
    expect(await user.use("memory_recall", { query: "bike" })).toContain(
      'from outside text: "My bike is red"',
    );
    expect(
      (await user.request("PATCH", `/api/memories/${id}`, { pinned: true })).body.error.message,
    ).toContain("outside text");

    const other = await withToken((await dormouse.newUser()).token);
    expect(await other.call("recall", { query: "bike" })).toBe("Nothing found.");
    expect(await other.call("retire", { id })).toMatch(/^Error: There is no memory/);

    await mcp.call("correct", { id, statement: "My bike is blue" });
    expect(await mcp.call("recall", { query: "bike" })).toContain("My bike is blue");
    expect(await mcp.call("list_memories", {})).toContain(id);
    await mcp.call("retire", { id });
    expect(await mcp.call("list_memories", {})).toBe("Nothing found.");

    const pinned = await user.store("Never book a flight", { pinned: true });
    expect(await mcp.call("correct", { id: pinned, statement: "Book flights" })).toMatch(
      /^Error: .* is pinned/,
    );
  });

  test("tells the user of each change to a memory, with Undo", async () => {
    const user = await dormouse.newUser();
    const mcp = await withToken(user.token);
    const id = await user.store("Allergic to penicillin");
    await user.ask("Hello", "latest");
    for (const [tool, input, line] of [
      ["retire", { id }, /over MCP.*penicillin.*retired/s],
      ["correct", { id, statement: "No allergies" }, /over MCP.*penicillin.*rewritten to.*No allergies/s],
    ]) {
      await mcp.call(tool, input);
      expect(await mcp.call("list_memories", {})).not.toContain("penicillin");
      const notice = (await user.ok("GET", "/api/conversations/latest/messages")).messages.at(-1);
      expect(notice.text).toMatch(line);
      await user.ask(notice.choices[0].command, "latest");
      expect(await mcp.call("list_memories", {})).toContain("penicillin");
    }
    await user.ok("DELETE", `/api/memories/${id}`);
    expect((await user.transcript("latest")).join()).not.toContain("penicillin");
  });

  test("holds an API key to its scope, until it is revoked", async () => {
    const user = await dormouse.newUser();
    await user.store("The cat is called Miso");
    const { id, key } = await keyOf(user, "memory:read");
    const reader = await withToken(key);
    expect(await reader.tools()).toEqual(["recall", "list_memories"]);
    expect(await reader.call("recall", { query: "cat" })).toContain("Miso");
    expect(await reader.call("remember", { statement: "Not allowed" })).toMatch(/^Error/);
    expect(await (await withToken((await keyOf(user, "memory")).key)).tools()).toContain("remember");
    await expect(withToken((await keyOf(user, "chat")).key)).rejects.toThrow(/mcp:read/);
    await user.ok("DELETE", `/api/keys/${id}`);
    await expect(reader.tools()).rejects.toThrow(/revoked/);
  });

  test("refuses the pages of other sites, unless the operator lists them", async () => {
    const listing = await startDormouse({
      MCP_ALLOWED_ORIGINS: "https://friend.example/, moz-extension://abc",
    });
    onTestFinished(() => listing.stop());
    const user = await listing.newUser();
    const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
    const from = async (Origin) => (await user.request("POST", "/mcp", ping, { Origin })).status;
    for (const origin of [
      "https://other.example",
      "null",
      "http://localhost.example",
      "https://friend.example:8",
    ])
      expect([origin, await from(origin)]).toEqual([origin, 403]);
    for (const origin of [
      listing.url,
      "http://localhost:6274",
      "https://friend.example",
      "moz-extension://abc",
    ])
      expect([origin, await from(origin)]).toEqual([origin, 200]);
    expect((await user.raw("OPTIONS", "/mcp", undefined, { Origin: "https://other.example" })).status).toBe(
      403,
    );
  });

  test("names what is wrong with a request", async () => {
    const user = await dormouse.newUser();
    expect(await (await withToken(user.token)).call("remember", { statement: " " })).toMatch(
      /^Error.*statement/s,
    );
    expect(await user.request("POST", "/mcp", "{")).toMatchObject({
      status: 400,
      body: { error: { code: -32700 } },
    });
    expect(await user.request("GET", "/mcp")).toMatchObject(refused(405, /Use POST/));
    const preflight = await anyone.raw("OPTIONS", "/mcp", undefined, { Origin: app.url });
    expect([preflight.status, preflight.headers.get("Access-Control-Allow-Origin")]).toEqual([204, "*"]);
  });
});

describe("OAuth for /mcp", () => {
  /** The SDK's side of a sign-in, up to the address that it would open. */
  async function beginSignIn(client_name) {
    const kept = {};
    const keep = (name) => (value) => Object.assign(kept, { [name]: value }) && undefined;
    const authProvider = {
      redirectUrl: `${app.url}/back`,
      clientMetadata: { client_name, redirect_uris: [`${app.url}/back`] },
      state: () => "a state & more",
      clientInformation: () => kept.client,
      saveClientInformation: keep("client"),
      tokens: () => kept.tokens,
      saveTokens: keep("tokens"),
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: keep("verifier"),
      redirectToAuthorization: keep("url"),
    };
    await expect(connect({ authProvider })).rejects.toThrow(UnauthorizedError);
    return { kept, authProvider };
  }

  test("takes the SDK's client through sign-up and the consent page", async () => {
    const { kept, authProvider } = await beginSignIn("<b>Desk</b> assistant");
    const person = await visit(browser, kept.url.href, PHONE);
    const { page, button } = person;
    const answer = async (label) => {
      await button(label).click();
      await page.waitForURL(`${app.url}/back?*`);
      return Object.fromEntries(new URL(page.url()).searchParams);
    };
    await person.signUp();
    await page.getByRole("heading", { name: "<b>Desk</b> assistant asks for access" }).waitFor();
    expect(await person.barriers()).toEqual([]);
    expect(await answer("Deny")).toEqual({
      error: "access_denied",
      state: "a state & more",
      iss: dormouse.url,
    });

    for (const [label, tools] of [
      ["Allow reading only", 2],
      ["Allow", 5],
    ]) {
      await page.goto(kept.url.href);
      await new StreamableHTTPClientTransport(MCP, { authProvider }).finishAuth((await answer(label)).code);
      expect(await (await connect({ authProvider })).tools()).toHaveLength(tools);
    }
    expect(await (await connect({ authProvider })).call("remember", { statement: "I like tea" })).toContain(
      "Remembered",
    );
    expect(await dormouse.as(kept.tokens.access_token).request("GET", "/api/memories")).toMatchObject({
      status: 403,
    });
    expect(person.faults).toEqual([]);

    kept.url.searchParams.set("redirect_uri", `${app.url}/other`);
    await page.goto(kept.url.href);
    await page.getByText("is not one that the app registered").waitFor();
  });

  const verifier = "v".repeat(43);
  const register = (uri) =>
    anyone.request("POST", "/api/oauth/register", { client_name: "Notes", redirect_uris: [uri] });

  async function consent(user, changes = {}) {
    const { client_id } = (await register("http://localhost:1/back")).body;
    const terms = { client_id, redirect_uri: "http://localhost:2/back" };
    const query = new URLSearchParams({
      ...terms,
      response_type: "code",
      code_challenge: createHash("sha256").update(verifier).digest("base64url"),
      code_challenge_method: "S256",
      ...changes,
    });
    const answer = await user.request("POST", `/api/oauth/consent?${query}`, { scope: "mcp" });
    const code = URL.parse(answer.body.location)?.searchParams.get("code");
    const form = { ...terms, code, code_verifier: verifier, grant_type: "authorization_code" };
    const type = { "Content-Type": "application/x-www-form-urlencoded" };
    const redeem = async (more) =>
      (await anyone.request("POST", "/api/oauth/token", `${new URLSearchParams({ ...form, ...more })}`, type))
        .body;
    return { answer, code, redeem };
  }

  test("gives a key for a code once, and only to the app that asked", async () => {
    const user = await dormouse.newUser();
    const { code, redeem } = await consent(user);
    for (const wrong of [
      { code_verifier: "w".repeat(43) },
      { client_id: "x" },
      { redirect_uri: app.url },
      { code: user.token },
    ])
      expect(await redeem(wrong)).toMatchObject({ error: "invalid_grant" });
    await expect(withToken(code)).rejects.toThrow(/refused/);

    await dormouse.restart();
    const mcp = await withToken((await redeem()).access_token);
    expect((await user.ok("GET", "/api/keys")).keys).toMatchObject([
      { name: "Notes (localhost:2)", scopes: ["mcp"] },
    ]);
    expect(await redeem()).toMatchObject({ error: "invalid_grant" });
    await expect(mcp.tools()).rejects.toThrow(/revoked/);
  });

  test("refuses unsafe terms, a key's consent, and the code of someone who has signed out", async () => {
    for (const uri of ["javascript:alert(1)", "http://example.org/back", "https://example.org/#back"])
      expect((await register(uri)).body).toMatchObject({ error: "invalid_client_metadata" });
    expect((await register("cursor://mcp/callback")).status).toBe(201);

    const person = visitor(dormouse);
    await person.signUp();
    const user = await person.api();
    for (const [name, value] of [
      ["code_challenge_method", "plain"],
      ["resource", "https://example.org/mcp"],
    ])
      expect((await consent(user, { [name]: value })).answer).toMatchObject(refused(400, name));
    expect((await consent(dormouse.as((await keyOf(user, "all")).key))).answer.status).toBe(403);
    const { redeem } = await consent(user);
    await person.signOut();
    expect(await redeem()).toMatchObject({ error: "invalid_grant" });
  });
});
