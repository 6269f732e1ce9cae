// For each kind of thing that a route can name, a way to give a user a real one.
import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import { vi } from "vitest";
import { ask } from "./household.ts";

const unique = () => `n${randomBytes(6).toString("hex")}`;
const HOOK = { prompt: "Read {{payload}}" };

/**
 * By the start of a path, where the longest match counts. Each gives the values of the route's parameters, and as
 * `body` what to send if the route takes one. They get the owner: `api`, `browser`, and `matrix` with their rooms.
 */
export const BELONGINGS = {
  async "/api/auth/sessions/{id}"({ browser }) {
    const kept = browser.headers.Cookie;
    await browser.signIn();
    browser.headers.Cookie = kept;
    return (await browser.call("GET", "sessions")).body.sessions.find(({ current }) => !current);
  },
  "/api/auth/passkeys/{id}": ({ browser }) => addPasskey(browser),
  "/api/keys/{id}": ({ api }) => api.ok("POST", "/api/keys", { name: "A key" }),
  "/api/links/{id}": async ({ newLinked }) => {
    const api = await newLinked();
    return { ...(await api.ok("GET", "/api/links")).links[0], owner: api };
  },

  "/api/events": run,
  "/api/runs/{id}": run,
  async "/api/conversations/{name}"({ api }) {
    const name = unique();
    await api.ask("Hello", name);
    return { name, body: { title: "Renamed" } };
  },
  async "/api/tasks/{id}"({ api }, path) {
    const task = await api.ok("POST", "/api/tasks", { task: "Think" });
    return { ...task, body: path.endsWith("reply") ? { text: "Go on" } : {} };
  },
  async "/api/plans/{id}"({ api }, path) {
    const { id } = await api.ok("POST", "/api/plans", { request: "Think" });
    return { id, body: path.endsWith("accept") ? { hash: "0".repeat(64) } : { text: "Otherwise" } };
  },
  "/api/approvals/{id}": async (owner) => ({ ...(await approval(owner)), body: { decision: "deny" } }),
  async "/api/changes/{id}"({ api }) {
    const [path, conversation] = [`${unique()}.txt`, unique()];
    await api.ok("PUT", `/api/files?path=${path}`, "From outside");
    await api.use("file_read", { path }, conversation);
    await api.use("remember", { statement: unique(), details: { tags: ["outside"] } }, conversation);
    return (await api.ok("GET", "/api/changes")).changes[0];
  },
  async "/api/grants/{id}"(owner) {
    await owner.api.ok("POST", `/api/approvals/${(await approval(owner)).id}`, { decision: "always" });
    return (await owner.api.ok("GET", "/api/grants")).grants[0];
  },

  "/api/memories/{id}": async ({ api }, _path, method) => ({
    id: await api.store(unique()),
    version: 1,
    body: method === "PUT" ? { type: "fact", statement: "Corrected" } : { importance: 1 },
  }),
  async "/api/edges"({ api }, _path, method) {
    const edge = { from: await api.store(unique()), type: "contradicts", to: await api.store(unique()) };
    if (method === "DELETE") await api.ok("POST", "/api/edges", edge);
    return { ...edge, body: edge };
  },
  async "/api/files"({ api }) {
    const path = `${unique()}.txt`;
    await api.ok("PUT", `/api/files?path=${path}`, "Some words");
    return { path };
  },

  async "/api/schedules/{id}"({ api }) {
    const schedule = { kind: "reminder", text: "Stretch", at: "2100-01-01T00:00:00Z" };
    return { ...(await api.ok("POST", "/api/schedules", schedule)), body: { text: "Walk" } };
  },
  "/api/automatrix/queue/{id}": ({ api }) =>
    api.ok("POST", "/api/automatrix/queue", { task: `Look into ${unique()}` }),
  "/api/webhooks/{name}": ({ api }) => configured(api, "webhooks", HOOK),
  "/api/mcp/servers/{name}": async ({ api, mcpUrl }) => ({
    ...(await configured(api, "mcp_servers", { url: mcpUrl })),
    body: { versions: [] },
  }),
  async "/api/computers/{name}"({ api, url }) {
    const name = unique();
    const socket = new WebSocket(`${url}/api/computers/connect`, ["bearer", api.token]);
    const servers = [{ name, identity: "", timeoutSeconds: 1, running: null }];
    socket.onopen = () => socket.send(JSON.stringify({ type: "offer", computer: name, servers }));
    await new Promise((resolve) => socket.addEventListener("message", resolve));
    socket.close();
    return { name };
  },
  async "/api/secrets/{name}"({ api }) {
    const name = unique();
    await api.ok("PUT", `/api/secrets/${name}`, {
      value: "a secret value",
      destination: "https://example.org",
    });
    return { name };
  },
  async "/api/config/versions/{version}"({ api }) {
    await configured(api, "webhooks", HOOK);
    return (await api.ok("GET", "/api/config/versions")).versions[0];
  },
  "/v1/models/{id}": async ({ api }) => ({ id: (await configured(api, "agents", {})).name }),

  async "/api/threads/{room}"({ api, matrix }) {
    const thread = await matrix.say(matrix.dm, "A root");
    await ask(matrix, matrix.dm, "In its thread", {
      "m.relates_to": { rel_type: "m.thread", event_id: thread },
    });
    const path = `/api/threads/${encodeURIComponent(matrix.dm)}/${encodeURIComponent(thread)}`;
    await vi.waitUntil(async () => (await api.raw("GET", path)).ok, { timeout: 30_000 });
    return { room: matrix.dm, thread };
  },
  async "/api/rooms/{room}"({ api, matrix, guest }, _path, method) {
    const [room, what] = [await matrix.roomWith(["assistant"], [guest]), await api.store(unique())];
    const share = () => api.ok("POST", `/api/rooms/${encodeURIComponent(room)}/shares`, { what });
    await vi.waitUntil(async () => JSON.stringify(await api.ok("GET", "/api/rooms")).includes(room), {
      timeout: 30_000,
    });
    if (method === "DELETE") await share();
    return { room, what, body: { what } };
  },
};

export function kindOf(path) {
  return Object.keys(BELONGINGS)
    .filter((start) => `${path}/`.startsWith(`${start}/`))
    .sort((a, b) => b.length - a.length)[0];
}

async function run({ api }) {
  const id = await api.say("Hello", unique());
  await api.outcome(id);
  return { id, run: id };
}

async function approval({ api, mcpUrl }) {
  // With a grant the call would not ask.
  for (const { id } of (await api.ok("GET", "/api/grants")).grants)
    await api.ok("DELETE", `/api/grants/${id}`);
  await api.use("http_request", { method: "POST", url: mcpUrl, body: unique() });
  return (await api.ok("GET", "/api/approvals")).approvals[0];
}

async function configured(api, section, entry) {
  const name = unique();
  await api.ok("PATCH", "/api/config", { [section]: { [name]: entry } });
  return { name };
}

/** Plays an authenticator that gives no attestation. The hexadecimal is CBOR around the key and the data. */
async function addPasskey(browser) {
  const session = browser.headers.Cookie;
  const { challenge, rp } = (await browser.call("POST", "passkeys/options", {})).body;
  browser.headers.Cookie += `; ${session}`;
  const { x, y } = generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ format: "jwk" });
  const hex = (base64) => Buffer.from(base64, "base64url").toString("hex");
  const id = randomBytes(16).toString("base64url");
  const key = `a5010203262001215820${hex(x)}225820${hex(y)}`;
  const data = `${createHash("sha256").update(rp.id).digest("hex")}45${"00".repeat(20)}0010${hex(id)}${key}`;
  const attestation = `a363666d74646e6f6e656761747453746d74a068617574684461746158${(data.length / 2).toString(16)}${data}`;
  const client = { type: "webauthn.create", challenge, origin: browser.headers.Origin };
  const response = {
    clientDataJSON: Buffer.from(JSON.stringify(client)).toString("base64url"),
    attestationObject: Buffer.from(attestation, "hex").toString("base64url"),
  };
  await browser.call("POST", "passkeys", { response: { id, rawId: id, type: "public-key", response } });
  browser.headers.Cookie = session;
  return (await browser.call("GET", "passkeys")).body.passkeys[0];
}
