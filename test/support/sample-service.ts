// The imaginary service that sample-channel/ talks to, and a Worker with that channel built in.
import { createHmac, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { compileModules } from "../../scripts/worker/modules.ts";
import { serve } from "./serve.ts";

const TOKEN = "the-sample-token";
const SECRET = "the-sample-secret";

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const sign = (text) => createHmac("sha256", SECRET).update(text).digest("hex");

/** Adds what a real channel adds outside its folder: its line in src/index.ts, and its generated migration. */
function compileWithSample(directory) {
  const path = (name) => JSON.stringify(join(import.meta.dirname, "sample-channel", name));
  const edit = (id, handler) => ({ name: "sample", transform: { filter: { id }, handler } });
  return compileModules(directory, {
    plugins: [
      edit(
        /[\\/]src[\\/]index\.ts$/,
        (source) =>
          `import { sample } from ${path("plugin.ts")};\n${source.replace("const plugins = [", "$& sample,")}`,
      ),
      edit(
        /migrations[\\/]actor[\\/]migrations\.js$/,
        (source) => `import m9999 from ${path("migration.sql")};
          ${source.replace("migrations: {", "$& m9999,")}
          journal.entries.push({ idx: 9999, when: journal.entries.at(-1).when + 1 });`,
      ),
    ],
  });
}

/** Start Dormouse with `settings` and `bundle`, then call `register`. */
export async function startSample() {
  const bundle = mkdtempSync(join(tmpdir(), "dormouse-sample-"));
  await compileWithSample(bundle);
  const sent = new Map();
  const files = new Map();
  let webhook;

  const server = await serve(async (request) => {
    if (request.headers.get("Authorization") !== `Bearer ${TOKEN}`)
      return new Response(null, { status: 401 });
    const method = new URL(request.url).pathname.slice(1);
    const input = await request.json();
    if (input.text?.length > 2000) return new Response(null, { status: 400 });
    if (method === "send") {
      const id = `M-${input.chat}-${input.key}`;
      if (!sent.has(id)) sent.set(id, { ...input, id });
      return Response.json({ id });
    }
    const found = (method === "download" ? files : sent).get(input.id);
    if (!found) return new Response(null, { status: 404 });
    if (method === "download")
      return new Response(found, { headers: { "Content-Length": `${found.length}` } });
    if (method === "edit") Object.assign(found, input);
    else sent.delete(input.id);
    return Response.json({});
  });

  /** Returns the status. */
  async function deliver(event, signature = sign(JSON.stringify(event))) {
    const headers = { "X-Sample-Signature": signature, Connection: "close" };
    return (await fetch(webhook, { method: "POST", headers, body: JSON.stringify(event) })).status;
  }

  /** One person's view of a chat. */
  function seat(sender, chat = sender.id) {
    const push = async (content) => {
      const event = { id: `E-${randomUUID()}`, chat, sender, ...content };
      expect(await deliver(event)).toBe(200);
      return event;
    };
    const messages = () => [...sent.values()].filter((message) => message.chat === chat);
    const isDraft = ({ buttons }) => buttons?.length === 1 && buttons[0].label === "Stop";
    const replies = () =>
      messages().flatMap((message) => (message.text && !isDraft(message) ? message.text : []));
    return {
      id: sender.id,
      chat,
      messages,
      replies,
      push,
      say: (text, more) => push({ type: "message", message_id: `M-${randomUUID()}`, text, ...more }),
      hears: (text) => until(() => expect(replies()).toContainEqual(expect.stringContaining(text))),
      draft: () => until(() => messages().findLast(isDraft) ?? expect.fail("No draft")),
      /** Presses a button of the last message, again if the bot did not yet know that the message had arrived. */
      async press(label) {
        const { id, buttons } = messages().at(-1);
        const { data } = buttons.find((button) => button.label.includes(label));
        await until(async () => {
          const event = await push({ type: "button", message_id: id, data });
          expect(sent.delete(`M-${chat}-answer-${event.id}`)).toBe(false);
        });
      },
      in: (group) => seat(sender, group),
    };
  }

  const newPerson = () => seat({ id: `U${randomUUID()}`, name: "Sam" });
  const handshake = (token = sign("handshake")) =>
    fetch(`${webhook}?${new URLSearchParams({ token, challenge: "say this back" })}`, {
      headers: { Connection: "close" },
    });

  return {
    bundle,
    settings: { SAMPLE_API_URL: server.url, SAMPLE_TOKEN: TOKEN, SAMPLE_WEBHOOK_SECRET: SECRET },
    deliver,
    handshake,
    newPerson,
    register({ url }) {
      webhook = `${url}/api/sample`;
    },
    async linkedTo(web) {
      const person = newPerson();
      await person.say((await web.ok("POST", "/api/links/code")).code);
      await person.hears("is now linked");
      return person;
    },
    /** A file as a message describes it. */
    file(name, content) {
      const [id, bytes] = [`F-${randomUUID()}`, Buffer.from(content)];
      files.set(id, bytes);
      return { id, name, size: bytes.length };
    },
    stop() {
      server.stop();
      rmSync(bundle, { recursive: true, force: true });
    },
  };
}
