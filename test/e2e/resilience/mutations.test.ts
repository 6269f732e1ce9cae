// Damaged input is taken or refused with a reason. It never causes a 500 or a hang, then or afterwards.
import { globSync, readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { exportOf, forge, linesOf, unzip } from "../../support/archive.ts";
import { errorsIn } from "../../support/dormouse.ts";
import { chatGptChat, claudeChat, zipOf } from "../../support/exports.ts";
import { configWith, SECRET, SKILL, startEverything, useEverything } from "../../support/full-account.ts";
import { ask } from "../../support/household.ts";
import { mutator, toJson } from "../../support/mutate.ts";
import { pdf } from "../../support/pdf.ts";
import { recording } from "../../support/voice.ts";

const PATIENCE_MS = 45_000;

const world = await startEverything();
const { matrix, dormouse } = world;
afterAll(world.stop);
const { owner, guest } = await useEverything(world);
const exported = await exportOf(owner.api);

/** Sends cases, and keeps the faults for the end so that one run shows them all. */
function trial() {
  const [faults, statuses, logged] = [[], new Set(), dormouse.log.length];
  const send = async ({ token }, method, path, body, about = `${body}`) => {
    const response = await fetch(dormouse.url + path, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", Connection: "close" },
      body,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const answer = await response.text();
    if (response.status >= 500)
      faults.push(`${method} ${path} gave ${response.status} for ${shortened(about)}`);
    if (body !== undefined) statuses.add(response.ok ? "taken" : "refused");
    return response.ok && answer;
  };
  return {
    ...mutator(),
    send,
    /** What was taken must not break the account later. */
    async use(user, paths, about) {
      for (const path of paths) await send(user, "GET", `/api/${path}`, undefined, `${about}`);
      const { status, text } = await user.ask("Hello", crypto.randomUUID());
      if (/went wrong/.test(text)) faults.push(`A turn ${status} after ${shortened(`${about}`)}`);
    },
    /** Damage that was always refused, or never, would have shown little. */
    end(outcomes = ["refused", "taken"]) {
      expect([...faults, ...new Set(errorsIn(dormouse.log.slice(logged)))]).toEqual([]);
      expect([...statuses].sort()).toEqual(outcomes);
    },
  };
}

const shortened = (text) => text.replace(/(.{1,2}?)\1{30,}/gs, "$1$1$1…").slice(0, 1500);

test("Matrix transactions, after which the room still answers", async () => {
  const { cases, pick, json, bytes, send, end } = trial();
  const room = await owner.roomWith(["assistant"], [guest], { initial_state: [] });
  const { question } = await ask(owner, room, "Hello", { "m.mentions": { user_ids: [owner.ids.assistant] } });
  const related = (rel_type, more) => ({ "m.relates_to": { rel_type, event_id: question, ...more } });
  const said = { msgtype: "m.text", body: "Ahoy", "m.mentions": { user_ids: [owner.ids.assistant] } };
  const written = [
    ["m.room.message", { ...said, format: "org.matrix.custom.html", formatted_body: "<b>Ahoy</b>" }],
    ["m.room.message", { ...said, ...related("m.thread", { "m.in_reply_to": { event_id: question } }) }],
    ["m.room.message", { ...said, "m.new_content": said, ...related("m.replace") }],
    ["m.room.message", { ...said, msgtype: "m.file", url: await owner.upload("Tides"), info: { size: 5 } }],
    ["m.room.message", { ...said, msgtype: "m.location", geo_uri: "geo:54.9,10.4" }],
    ["m.reaction", related("m.annotation", { key: "👍" })],
    ["m.room.redaction", { redacts: question }],
  ].map(([type, content]) => ({
    type,
    content,
    room_id: room,
    sender: owner.id,
    origin_server_ts: Date.now(),
  }));
  const real = [...(await owner.wire(room)), ...(await owner.wire(owner.dm))];

  const homeserver = { token: matrix.hsToken };
  for (const n of cases(400)) {
    const event = { ...pick(pick([written, written, real])), event_id: `$mutant${n}` };
    const body = n % 8 ? `{"events":[${json(event)}]}` : bytes(JSON.stringify({ events: [event] }));
    const taken = await send(homeserver, "PUT", `/_matrix/app/v1/transactions/mutant${n}`, body);
    // Refusing one event would stop the homeserver's queue for everyone.
    if (n % 8) expect(taken, shortened(body)).toBe("{}");
  }
  // A question can be gathered with a made-up event, which the homeserver lets nobody reply to, so it is repeated.
  for (const place of [room, owner.dm]) {
    const asked = async () => {
      await owner.say(place, "Still there?", { "m.mentions": said["m.mentions"] });
      return (await owner.replies(place)).join();
    };
    await expect.poll(asked, { interval: 1000 }).toMatch(/Echo: .*Still there\?/s);
  }
  await send(owner.api, "GET", "/api/export");
  await send(owner.api, "GET", "/api/threads");
  end();
});

test("Telegram updates, after which the chat is still heard", async () => {
  const { cases, pick, json, end } = trial();
  const { telegram } = world;
  const me = await telegram.linkedTo(await dormouse.newUser());
  const { message } = await me.say("Hello", { entities: [{ type: "bold", offset: 0, length: 5 }] });
  const { text: _, ...bare } = message;
  const updates = [
    { message },
    { edited_message: message },
    { message: { ...message, reply_to_message: message } },
    { message: { ...bare, document: telegram.file("Tides", { file_name: "tides.txt" }), caption: "Read" } },
    { message: { ...bare, voice: telegram.file(recording("Ahoy"), { duration: 2 }) } },
    { callback_query: { id: "1", from: me.user, data: "a", message } },
  ];
  const { url, secret_token } = telegram.api.webhook;
  for (const n of cases(100)) {
    const update = structuredClone(pick(updates));
    if (update.message) update.message.message_id = 10_000 + n;
    const body = json({ update_id: 10_000 + n, ...update });
    const headers = { "X-Telegram-Bot-Api-Secret-Token": secret_token, Connection: "close" };
    expect
      .soft((await fetch(url, { method: "POST", headers, body })).status, shortened(body))
      .toBeLessThan(500);
  }
  // The stand-in keeps to Telegram's rate for a chat, so the answers may take minutes to go out.
  await me.say("Still afloat?");
  await expect.poll(() => dormouse.model.requests("Still afloat?").length).toBeGreaterThan(0);
  end([]);
});

test("imports of history", async () => {
  const { cases, pick, json, bytes, send, use, end } = trial();
  const user = await dormouse.newUser();
  for (const n of cases(120)) {
    const message = { id: "1", role: "user", speaker: "Me", text: "To Ghent?", at: "2024-03-09T14:30:00Z" };
    const call = { conversations: [{ name: `c${n}`, title: "Ferries", messages: [message] }] };
    await send(user, "POST", "/api/conversations/import", n % 4 ? json(call) : bytes(JSON.stringify(call)));
    const chats = [pick([chatGptChat, claudeChat])(`Chat ${n}`, "To Ghent?", "By train.")];
    const zip = await zipOf({ "conversations.json": chats });
    for (const file of [json(chats), bytes(pick([zip, JSON.stringify(chats)]))])
      await send(user, "POST", "/api/conversations/import/file", file);
  }
  const { conversations } = await user.ok("GET", "/api/conversations");
  const transcripts = conversations.map(({ name }) => `conversations/${encodeURIComponent(name)}/messages`);
  await use(user, [...transcripts, "recall?q=Ghent+in+March+2024", "export"], "the imports");
  end();
});

const KINDS = ["role", "kind", "channel", "status", "state", "ending", "shelf"];

/** Ids, times and the order of rows differ from run to run. What kinds of row there are does not. */
function oneOfEachKind(rows) {
  const kindOf = (row) =>
    JSON.stringify(row, (key, value) =>
      typeof value === "object" || KINDS.includes(key) ? value : typeof value,
    );
  const byKind = Map.groupBy(rows, kindOf);
  return [...byKind.keys()].sort().map((kind) => byKind.get(kind)[0]);
}

test("imports of an account, whether the zip is damaged or a row is, under checksums that fit", async () => {
  const { cases, send, use, end } = trial();
  const files = await unzip(exported);
  const sheets = Object.keys(files)
    .flatMap((name) => /^data\/(\w+)\.jsonl$/.exec(name)?.[1] ?? [])
    .sort();
  const { paths } = await owner.api.ok("GET", "/api/openapi.json");
  const lists = Object.keys(paths)
    .filter((path) => paths[path].get && !paths[path].get.parameters?.some(({ required }) => required))
    .flatMap((path) => /^\/api\/(?!auth|operator|oauth|news|computers\/connect)(.*)/.exec(path)?.[1] ?? []);

  let user = await dormouse.newUser();
  for (const n of cases(40)) {
    const { pick, value, bytes } = mutator(n);
    const sheet = pick(sheets);
    const row = pick(oneOfEachKind(linesOf(files[`data/${sheet}.jsonl`])));
    const damaged = value(row);
    const edit = (lines) => lines.map((line) => (toJson(line) === toJson(row) ? damaged : line));
    const [zip, about] =
      n % 5
        ? [await forge(files, { [sheet]: edit }, toJson), `${sheet}: ${toJson(damaged)}`]
        : [bytes(exported), `zip ${n}`];
    if (!(await send(user, "POST", "/api/import", zip, about))) continue;
    await use(user, [...lists, "conversations/main/messages", "recall?q=boat"], about);
    user = await dormouse.newUser();
  }
  end();
});

test("configuration", async () => {
  const { cases, pick, json, bytes, send, use, end } = trial();
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/secrets/HARBOUR", { value: SECRET, destination: new URL(world.mcpUrl).origin });
  const config = await user.ok("PUT", "/api/config", configWith(world.mcpUrl));
  for (const n of cases(300)) {
    const document = n % 3 ? json(config) : bytes(stringify(config));
    if (await send(user, pick(["PUT", "PUT", "PATCH"]), "/api/config", document))
      await use(user, ["config", "agents", "schedules"], document);
  }
  end();
});

test("skills and documents, which are stored whatever they hold", async () => {
  const { cases, bytes, send, use, end } = trial();
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/config", { knowledge_bases: { all: { folder: "." } } });
  const documents = {
    "lease.pdf": pdf(["The berth", "The rent"]),
    "tides.html": "<h1>Tides</h1><ul><li><a href='/noon'>High water</a></ul><table><tr><td>3 m</table>",
    "tides.csv": 'day;height\n"Mon ""1""";3,5\n',
  };
  const verdicts = new Set();
  for (const n of cases(90)) {
    const skill = bytes(SKILL);
    await send(user, "PUT", "/api/files?path=skills/anchoring/SKILL.md", skill);
    verdicts.add((await user.ok("GET", "/api/skills")).failed.length);
    const [path, content] = Object.entries(documents)[n % 3];
    await send(user, "PUT", `/api/files?path=${path}`, bytes(content));
    if (n % 3 === 0) await use(user, ["knowledge/search?q=tides"], skill);
  }
  expect([...verdicts].sort()).toEqual([0, 1]);
  end(["taken"]);
});

test("skills in MatrixScript", async () => {
  const { cases, pick, bytes, send, end } = trial();
  const user = await dormouse.newUser();
  const skills = globSync("src/intent/skills/built-in/*.mtx")
    .sort()
    .map((path) => readFileSync(path, "utf8"));
  for (const n of cases(300)) {
    const lines = pick(skills).split("\n");
    const moved = lines.toSpliced(pick([...lines.keys()]), n % 2, pick(lines)).join("\n");
    const source = n % 3 ? `${bytes(lines.join("\n"))}` : moved;
    await send(user, "POST", "/api/skills/compile", JSON.stringify({ source }));
  }
  end();
});

test("recordings", async () => {
  const { cases, bytes, send, end } = trial();
  const user = await dormouse.newUser();
  const wav = recording("Ahoy", 0.5);
  for (const n of cases(40)) {
    const damaged = Buffer.concat([bytes(wav.subarray(0, 44)), wav.subarray(44)]);
    const taken = await send(user, "POST", "/api/voice/messages", damaged, `recording ${n}`);
    if (taken) await user.outcome(JSON.parse(taken).run);
  }
  end();
});
