import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../../scripts/ports.ts";
import { ensureSynapse } from "../../scripts/synapse/install.ts";
import { startSynapse } from "../../scripts/synapse/server.ts";
import { startDormouse } from "./dormouse.ts";
import { serve } from "./serve.ts";

// On import, where a first install cannot run into a time-out.
await ensureSynapse();

export const DOOR = "@dormouse:localhost";

/**
 * A real Synapse with Dormouse registered. Traffic passes a relay each way, where a test can watch it
 * or answer in the other side's place by setting `relay.toSynapse` or `relay.toDormouse`.
 */
export async function startMatrix(settings = {}, workerOptions = {}) {
  const directory = mkdtempSync(join(tmpdir(), "synapse-"));
  const relay = { toSynapse: undefined, toDormouse: undefined };
  const relayTo = (name, origin) =>
    serve(async (request) => {
      const { pathname, search } = new URL(request.url);
      const bytes = request.body && (await request.bytes());
      const body = bytes && Buffer.from(bytes).toString();
      const headers = {
        ...(request.headers.has("Authorization") && { Authorization: request.headers.get("Authorization") }),
        "Content-Type": request.headers.get("Content-Type") ?? "application/json",
      };
      const forward = async () => {
        const response = await fetch(origin() + pathname + search, {
          method: request.method,
          headers,
          body: bytes,
        });
        const type = { "Content-Type": response.headers.get("Content-Type") };
        return new Response(await response.bytes(), { status: response.status, headers: type });
      };
      return (await relay[name]?.({ path: decodeURIComponent(pathname), body, forward })) ?? forward();
    });

  const inbound = await relayTo("toDormouse", () => dormouse.url);
  const outbound = await relayTo("toSynapse", () => synapse.url);
  const options = { directory, port: await freePort(), appserviceUrl: inbound.url };
  let synapse = await startSynapse(options);
  const dormouse = await startDormouse(
    { ...synapse.settings, MATRIX_HOMESERVER_URL: outbound.url, ...settings },
    undefined,
    workerOptions,
  ).catch(async (error) => {
    await synapse.stop();
    throw error;
  });

  const call = async (token, method, path, body) => {
    const response = await fetch(`${synapse.url}/_matrix/client/${path}`, {
      method,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${await response.text()}`);
    return response.json();
  };

  const register = () =>
    call(undefined, "POST", "v3/register", {
      username: `u${crypto.randomUUID().slice(0, 8)}`,
      password: "pw",
      auth: { type: "m.login.dummy" },
    });
  const personOf = ({ user_id, access_token }, open) => ({
    ...person(user_id, (method, path, body) => call(access_token, method, `v3/${path}`, body), open),
    /** Returns the file's mxc: address. */
    async upload(body) {
      const headers = { Authorization: `Bearer ${access_token}`, "Content-Type": "application/octet-stream" };
      const response = await fetch(`${synapse.url}/_matrix/media/v3/upload`, {
        method: "POST",
        headers,
        body,
      });
      return (await response.json()).content_uri;
    },
  });
  const clients = [];
  const addDevice = async (account, options) => {
    const { startDevice } = await import("../../scripts/synapse/client.ts");
    const { decrypt, withDevice } = await import("./encrypted-person.ts");
    const client = await startDevice(synapse.url, account, options);
    clients.push(client);
    return withDevice(
      personOf(account, (event) => decrypt(client, event)),
      client,
    );
  };

  return {
    dormouse,
    relay,
    /** The path of the file that Synapse loaded. */
    registration: join(directory, "registration.yaml"),
    hsToken: synapse.settings.MATRIX_HS_TOKEN,
    /** Calls the appservice as the homeserver does. */
    push: (method, path, body, token = synapse.settings.MATRIX_HS_TOKEN) =>
      dormouse.as(token).request(method, `/_matrix/app/v1/${path}`, body),
    /** Has Synapse ping the appservice, which also ends its back-off. */
    ping: () => call(synapse.settings.MATRIX_AS_TOKEN, "POST", "v1/appservice/dormouse/ping", {}),
    asAppservice: (...args) => call(synapse.settings.MATRIX_AS_TOKEN, ...args),
    /** The bytes behind an mxc: address. */
    async media(address) {
      const headers = { Authorization: `Bearer ${synapse.settings.MATRIX_AS_TOKEN}` };
      return (
        await fetch(`${synapse.url}/_matrix/client/v1/media/download/${address.slice(6)}`, { headers })
      ).bytes();
    },
    newPerson: async () => personOf(await register()),
    /** A person with a client that encrypts. Their rooms are encrypted unless `initial_state` is given. */
    newEncryptedPerson: async (fetchFn) => addDevice(await register(), { first: true, fetchFn }),
    /** The same person, signed in once more. */
    async anotherDevice({ id }) {
      const login = { type: "m.login.password", identifier: { type: "m.id.user", user: id }, password: "pw" };
      return addDevice(await call(undefined, "POST", "v3/login", login), { first: false });
    },
    async restartSynapse() {
      await synapse.stop();
      synapse = await startSynapse(options);
    },
    async stop() {
      for (const client of clients) client.stopClient();
      await Promise.all([dormouse.stop(), synapse.stop()]);
      inbound.stop();
      outbound.stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}

/** It comes at no fixed place among the replies, so it is listed apart. */
const isNewcomerWarning = ({ body }) => /is no longer private\. Once they have joined/.test(body);

function person(id, call, open = (event) => event) {
  const wire = async (room) => (await call("GET", `rooms/${room}/messages?dir=f&limit=1000`)).chunk;
  const timeline = async (room) => Promise.all((await wire(room)).map(open));
  const fromAgents = async (room) =>
    asShown(await timeline(room)).filter(
      ({ sender, content }) =>
        sender.startsWith("@dormouse") && !content["dormouse.draft"] && !isNewcomerWarning(content),
    );
  return {
    id,
    call,
    /** The events as the homeserver has them. */
    wire,
    timeline,
    fromAgents,
    newcomerWarnings: async (room) =>
      (await timeline(room)).flatMap(({ content }) => (isNewcomerWarning(content) ? content.body : [])),
    createRoom: async (options) =>
      (await call("POST", "createRoom", { preset: "private_chat", invite: [DOOR], ...options })).room_id,
    say: async (room, body, more) =>
      (
        await call("PUT", `rooms/${room}/send/m.room.message/${crypto.randomUUID()}`, {
          msgtype: "m.text",
          body,
          ...more,
        })
      ).event_id,
    replies: async (room) => (await fromAgents(room)).map(({ content }) => content.body),
    members: async (room) => Object.keys((await call("GET", `rooms/${room}/joined_members`)).joined),
    membership: (room, user) => call("GET", `rooms/${room}/state/m.room.member/${user}`),
  };
}

/** A timeline's messages as a client shows them: as last edited, and without the redacted. */
export function asShown(events) {
  const replaced = ({ content }) =>
    content["m.relates_to"]?.rel_type === "m.replace" && content["m.relates_to"].event_id;
  return events
    .filter(
      (event) =>
        /^m.room.(message|encrypted)$/.test(event.type) &&
        !replaced(event) &&
        !event.unsigned?.redacted_because,
    )
    .map((event) => {
      const edited = events.findLast(
        (edit) => replaced(edit) === event.event_id && edit.sender === event.sender,
      )?.content["m.new_content"];
      return edited
        ? { ...event, content: { ...edited, "m.relates_to": event.content["m.relates_to"] } }
        : event;
    });
}
