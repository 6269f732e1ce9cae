import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { allText, exportOf, forge, importInto, linesOf, unzip } from "../../../support/archive.ts";
import { commandLine } from "../../../support/cli.ts";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { zipOf } from "../../../support/exports.ts";
import { withFiles } from "../../../support/files.ts";
import { never } from "../../../support/scripted-model.ts";

const [here, there] = [
  await startDormouse({ MODEL_CHEAP: "cheap" }),
  await startDormouse({
    AUTH_SECRET: "the-secret-of-another-deployment-altogether",
    MODEL_CHEAP: "scripted",
  }),
];
afterAll(() => Promise.all([here.stop(), there.stop()]));

const soon = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });
const newUser = async (dormouse) => withFiles(await dormouse.newUser(), dormouse.url);
const get = (user, path) => user.ok("GET", `/api/${path}`);
const refused = (status, message) => ({
  status,
  body: { error: { message: expect.stringMatching(message) } },
});

const SECRET = "tr0mbone-and-marmalade";
const FILES = {
  "notes/Plan.md": "Capital",
  "notes/plan.md": "Small",
  'Köln: "wohin?".txt': "Zum Dom",
  "manifest.json": "{}",
  "empty.txt": "",
  "page.html": "<h1>Tides</h1><p>High water at noon</p>",
  "photo.png": randomBytes(1_300_000),
};

async function giveHistory(user, count) {
  const messages = Array.from({ length: count }, (_, n) => ({
    id: `${n}`,
    role: "user",
    text: `Entry ${n} about herons ${randomBytes(150).toString("hex")}`,
    at: "2025-01-01T00:00:00Z",
  }));
  await user.ok("POST", "/api/conversations/import", { conversations: [{ name: "long", messages }] });
}

/** What a user can see of an account. */
async function viewOf(user) {
  const paths = ["journal/root", "config", "schedules", "memories", "conversations", "files"];
  const view = Object.fromEntries(
    await Promise.all(paths.map(async (path) => [path, await get(user, path)])),
  );
  // Salience falls by the millisecond. A place quotes a chat's title, in which an export blanks any secret.
  const steady = {
    salience: (value) => value.toFixed(3),
    place: (value) => value.replace(SECRET, "[secret]"),
  };
  return JSON.parse(
    JSON.stringify(view, (key, value) => (Object.hasOwn(steady, key) ? steady[key](value) : value)),
  );
}

let source, zip, files, credentials;

beforeAll(async () => {
  source = await newUser(here);
  await source.ask("/timezone Europe/Berlin", "setup");
  await source.ok("PUT", "/api/secrets/KEY", { value: SECRET, destination: here.url });
  await source.ok("PUT", "/api/config", {
    agents: { cook: { role: "Cooks" } },
    models: { quick: { id: "cheap" } },
    schedules: { review: { text: "Review the week", cron: "0 9 1 1 *" } },
    webhooks: {
      ci: { prompt: "Look", signature: "github" },
      cd: { prompt: "Look", signature: "github", secret: "KEY" },
    },
    knowledge_bases: { notes: { folder: "notes" } },
  });
  const [boat, quay] = [
    await source.store("The boat is called Marzipan"),
    await source.store("The quay is east"),
  ];
  await source.ok("POST", "/api/edges", { from: boat, type: "references", to: quay });
  await source.ok("PUT", `/api/memories/${quay}`, { type: "fact", statement: "The quay is west" });
  await source.ok("PATCH", `/api/memories/${boat}`, { pinned: true });
  await source.ok("POST", "/api/journal/snapshots");
  await source.store("The safe opens with xylophone");
  await source.ok("POST", "/api/forget", { text: "xylophone" });
  await source.ask(`I sail on Thursdays, and my key is ${SECRET}`);
  await source.ask("/webhooks show ci", "setup");
  const [code] = /[0-9a-f]{60}/.exec((await source.ask("/link", "setup")).text);
  await source.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "Oil the winch",
    at: "2040-01-01T09:00Z",
  });
  await source.upload("notes/plan.md", "A draft");
  for (const [path, content] of Object.entries(FILES)) await source.upload(path, content);

  const hook = await get(source, "webhooks/ci");
  const { key } = await source.ok("POST", "/api/keys", { name: "laptop" });
  await source.use("memory_recall", { query: key }, "setup");
  credentials = [key, code, hook.secret, hook.url.split("/").at(-1)];
  zip = await exportOf(source);
  files = await unzip(zip);
});

describe("an export", () => {
  test("accounts for every table: give a new one a policy in its plugin's `data.tables`", () => {
    const schema = readdirSync("migrations/actor")
      .filter((name) => name.endsWith(".sql"))
      .map((name) => readFileSync(join("migrations/actor", name), "utf8"));
    // A migration rebuilds a table under a temporary name.
    const tables = [...schema.join().matchAll(/CREATE TABLE `(?!__new_)(\w+)`/g)].map(([, name]) => name);
    const { sheets, leftOut } = JSON.parse(files["manifest.json"]);
    expect([...Object.keys(sheets), ...leftOut].sort()).toEqual(
      [...tables, "file_contents", "unindexed_messages"].sort(),
    );
  });

  test("can be read by a person", () => {
    const transcript = Object.keys(files).find((name) => /^conversations\/\d+ I sail on/.test(name));
    expect(`${files[transcript]}`).toMatch(/\*\*user\*\*, 20[\d-]+ \d\d:\d\d\n\nI sail on Thursdays/);
    expect(`${files["memories.md"]}`).toContain("The quay is west");
    expect(`${files["config.yaml"]}`).toContain("role: Cooks");
    expect(files["files/photo.png"].equals(FILES["photo.png"])).toBe(true);
    expect(Object.keys(files)).toEqual(
      expect.arrayContaining(["files/notes/plan (2).md", "files/Köln_ _wohin__.txt"]),
    );
    expect(linesOf(files["data/schedules.jsonl"])).toContainEqual(
      expect.objectContaining({ text: "Oil the winch", next: "2040-01-01T09:00:00.000Z" }),
    );
  });

  test("holds no credential, even one that a conversation showed, and nothing that was forgotten", async () => {
    const text = await allText(zip);
    for (const hidden of [...credentials, SECRET.slice(0, 12), "xylophone"])
      expect(text).not.toContain(hidden);
    expect(text).toContain("my key is [secret]");
    expect(Object.keys(linesOf(files["data/secrets.jsonl"])[0])).toEqual(["name", "destination", "at"]);
  });

  test("needs a key for everything", async () => {
    const { key } = await source.ok("POST", "/api/keys", { name: "narrow", scopes: ["memory", "files"] });
    expect(await here.as(key).request("GET", "/api/export")).toMatchObject(refused(403, /scope "all"/));
  });

  test("shows one moment while writes go on, and is broken off by forgetting", async () => {
    const user = await newUser(here);
    await user.store("Before the export");
    for (const name of ["a", "b", "c"]) await user.upload(`${name}.bin`, randomBytes(9_000_000));
    await user.upload("z.txt", "As it was");
    const before = await get(user, "journal/root");

    const response = await user.raw("GET", "/api/export");
    await user.store("During the export");
    await user.remove("z.txt");
    await user.ask("Said during the export");
    const taken = await response.bytes();
    const copy = await newUser(there);
    expect((await importInto(there, copy, taken)).body.root).toBe(before.root);
    expect([await copy.content("z.txt"), (await get(copy, "conversations")).conversations]).toEqual([
      "As it was",
      [],
    ]);

    expect(await importInto(there, copy, taken)).toMatchObject(refused(409, /this one has memories, files/));

    const slow = await user.raw("GET", "/api/export");
    await user.ok("POST", "/api/forget", { text: "During the export" });
    await expect(slow.bytes()).rejects.toThrow();
  });
});

describe("an import", () => {
  test("gives the same account on another deployment", async () => {
    const copy = await newUser(there);
    await copy.listing();
    const { status, body } = await importInto(there, copy, zip);
    expect([status, body.root]).toEqual([200, (await get(source, "journal/root")).root]);
    expect(body.warnings.join("\n")).toMatch(/models.quick.id: the operator does not.*webhooks.cd.secret: /s);
    expect(await viewOf(copy)).toMatchObject({
      ...(await viewOf(source)),
      conversations: { conversations: [{ name: "setup" }, { name: "main" }] },
    });
    expect(await copy.ok("POST", "/api/journal/verify")).toEqual({ ok: true });
    expect(await get(copy, "journal/snapshots")).toEqual(await get(source, "journal/snapshots"));
    for (const query of ["boat", "sail Thursdays", "webhook requests"]) {
      const ids = async (user) => (await user.recall(query)).map(({ id }) => id);
      expect(await ids(copy)).toEqual(await ids(source));
    }
    for (const [path, content] of Object.entries(FILES))
      expect(Buffer.from(await (await copy.download(path)).bytes()).equals(Buffer.from(content))).toBe(true);
    expect(await copy.use("file_read", { path: "page.html" })).toContain("# Tides");
    await soon(async () =>
      expect(await copy.use("knowledge_search", { query: "Capital" })).toContain("Plan.md"),
    );
    expect((await get(copy, "webhooks/ci")).url).toContain(there.url);
    expect((await copy.ask("/timezone")).text).toContain("Europe/Berlin");
    await copy.ask("And on Fridays?");
    expect(there.model.requests("And on Fridays")[0].prompt).toMatch(/Marzipan.*I sail on Thursdays/);
  });

  test("arms schedules, ends turns that were under way, and brings chat apps' conversations to the web", async () => {
    const user = await newUser(here);
    here.model.on("Think for ever", never);
    await user.ok("POST", "/api/schedules", { kind: "reminder", text: "Ring", at: "2040-01-01T09:00Z" });
    const run = await user.say("Think for ever", "busy");
    await soon(() => expect(here.model.requests("Think for ever")).toHaveLength(1));
    const forged = await forge(await unzip(await exportOf(user)), {
      schedules: ([row]) => [{ ...row, next: new Date().toISOString(), conversation: 99 }],
      conversations: (rows) => [
        ...rows,
        { ...rows[0], key: 99, channel: "matrix", name: '["@a:b","!c",null]' },
      ],
    });
    await user.ok("POST", `/api/runs/${run}/stop`);

    const copy = await newUser(there);
    expect((await importInto(there, copy, forged)).status).toBe(200);
    expect((await copy.outcome(run)).status).toBe("stopped");
    expect(there.model.requests("Think for ever")).toEqual([]);
    const { name } = (await get(copy, "conversations")).conversations.find(({ name }) =>
      /^matrix-/.test(name),
    );
    await soon(async () => expect(await copy.transcript(name)).toEqual(["assistant: Ring"]));
  });

  test("keeps the persona's files if the export does not say that it has them", async () => {
    const user = await newUser(here);
    await user.ok("PUT", "/api/files?path=SOUL.md", "Be brief.");
    const forged = await forge(await unzip(await exportOf(user)), { marks: () => [] });

    const copy = await newUser(there);
    expect((await importInto(there, copy, forged)).status).toBe(200);
    const { files } = await get(copy, "files");
    expect(files.find(({ path }) => path === "SOUL.md").size).toBe(
      (await get(user, "files")).files.find(({ path }) => path === "SOUL.md").size,
    );
  });

  const renamed = (rename) =>
    Object.fromEntries(Object.entries(files).map(([name, file]) => [rename(name), file]));

  test.for([
    [
      "on a Mac",
      () =>
        zipOf(
          {
            "__MACOSX/my export/._manifest.json": "litter",
            "my export/files/.DS_Store": "litter",
            "my export/data/": "",
            ...renamed((name) => `my export/${name}`.normalize("NFD")),
          },
          { useUnicodeFileNames: false },
        ),
    ],
    [
      "on Windows",
      () => zipOf({ ...renamed((name) => name.replaceAll("/", "\\")), "files\\Thumbs.db": "x" }),
    ],
    ["in another order", () => zipOf(Object.fromEntries(Object.entries(files).reverse()), { level: 0 })],
  ])("takes a zip that was packed again %s", async ([, pack]) => {
    const { body } = await importInto(there, await newUser(there), await pack());
    expect(body).toMatchObject({ root: JSON.parse(files["manifest.json"]).journal.root });
  });

  test("names what is wrong with a zip, and leaves the account as it was", async () => {
    const user = await newUser(there);
    await user.ok("PUT", "/api/secrets/MINE", { value: "stays", destination: there.url });
    const before = await viewOf(user);
    const edited = (name, from, to) => zipOf({ ...files, [name]: `${files[name]}`.replace(from, to) });
    const first =
      (change) =>
      ([row, ...rest]) => [{ ...row, ...change }, ...rest];
    const { "data/messages.jsonl": _, ...lacking } = files;
    const flipped = zip.slice();
    flipped[zip.length >> 1] ^= 1;

    for (const [bad, status, message] of [
      [new Uint8Array(), 400, /cut off or damaged/],
      [zip.subarray(0, zip.length - 200), 400, /cut off or damaged/],
      [flipped, 400, /photo.png cannot be unpacked/],
      [zipOf({ "conversations.json": [] }), 400, /not an export of Dormouse.*Import history/],
      [zipOf({ "export.zip": zip }), 400, /Unpack it and try export.zip/],
      [zipOf(files, { password: "secret", zipCrypto: true }), 400, /encrypted/],
      [zipOf(lacking), 400, /messages.jsonl is in the manifest, but missing/],
      [zipOf({ ...files, "files/more.md": "x" }), 400, /more.md was added/],
      [edited("data/messages.jsonl", "Thursdays", "Saturdays"), 400, /messages.jsonl was changed/],
      [edited("manifest.json", '"entries": ', '"entries": 1'), 400, /manifest.json was changed/],
      [edited("manifest.json", '"version": 1', '"version": 2'), 400, /version 2.*needs updating/],
      [zipOf({ ...files, "README.txt": Buffer.alloc(20_000_000) }), 413, /README.txt unpacks to over 16 MB/],
      [forge(files, { payloads: first({ body: "{}" }) }), 400, /Entry 1 has a payload that was altered/],
      [forge(files, { payloads: (rows) => rows.slice(1) }), 400, /Entry 1 has lost its payload/],
      [
        forge(files, { journal: () => [], payloads: () => [], snapshots: () => [] }),
        400,
        /0 entries give the root/,
      ],
      [forge(files, { messages: first({ role: "god" }) }), 400, /messages.jsonl, line 1, .*"role" must be/],
      [forge(files, { messages: (rows) => [...rows, rows[0]] }), 400, /messages.jsonl, line \d+, .*UNIQUE/],
      [
        forge(files, { schedules: first({ cron: null, every: "1ms" }) }),
        400,
        /schedules.jsonl, line 1, .*every/,
      ],
      [forge(files, { files: first({ path: "../x" }) }), 400, /files.jsonl, line 1, .*"\.\."/],
      [forge(files, { config: first({ document: { agents: 1 } }) }), 400, /agents: must be/],
      [forge(files, { novelties: () => [{}] }), 400, /"novelties", which this Dormouse lacks/],
    ]) {
      expect(await importInto(there, user, await bad)).toMatchObject(refused(status, message));
    }
    const { files: listed, ...rest } = await viewOf(user);
    expect(before).toMatchObject(rest);
    expect(listed.files.map(({ path }) => path)).toEqual(["AGENTS.md", "SOUL.md"]);
    expect([await user.recall("boat sail"), (await user.ask("/timezone", "x")).text]).toEqual([
      [],
      expect.stringContaining("I do not know"),
    ]);
    expect(JSON.stringify(await get(user, "secrets"))).toContain("MINE");
    expect(await importInto(there, user, zip)).toMatchObject(refused(409, /this one has messages/));
  });

  test("refuses a row that refers to a conversation or a message that is not there", async () => {
    const user = await newUser(here);
    await user.ask("Hello");
    await user.ok("POST", "/api/tasks", { task: "Compare two sails" });
    const { id } = await user.ok("POST", "/api/schedules", { kind: "task", text: "Look", every: "1d" });
    await user.ok("POST", `/api/schedules/${id}/run`);
    await soon(async () => expect(await user.transcript()).toHaveLength(4));
    const whole = await unzip(await exportOf(user));

    const copy = await newUser(there);
    const lacks = /refers to row \d+ of "(conversations|messages)", which the export lacks/;
    for (const [sheet, damage, message = lacks] of [
      ["tasks", { origin: 0.5 }, /"origin" must be a whole number/],
      ["tasks", { origin: 2 ** 31 }],
      ["tasks", { conversation: 0 }],
      ["schedules", { conversation: 999 }],
      ["messages", { conversation: 999 }],
      ["conversations", { setup: { home: { conversation: 999, scope: "owner" } } }],
      ["job_runs", { conversation: 999 }],
      ["job_runs", { reply: 999 }],
      ["runs", { conversation: 999 }],
      ["runs", { question: 999 }],
      ["runs", { gathered: 999 }],
      ["runs", { reply: 999 }],
      ["runs", { question: null }, /answers no message/],
    ]) {
      const forged = await forge(whole, { [sheet]: ([row, ...rest]) => [{ ...row, ...damage }, ...rest] });
      expect(await importInto(there, copy, forged), sheet).toMatchObject(refused(400, message));
    }
    expect((await importInto(there, copy, await forge(whole, {}))).status).toBe(200);
  });

  test("leaves the grants of jobs behind, since the old account goes on running those", async () => {
    const grant = { tool: "http_request", destination: "shop.example", version: "" };
    const forged = await forge(files, {
      grants: () => [
        { id: "g_chat", ...grant, job: "" },
        { id: "g_job", ...grant, job: "schedule:review" },
      ],
    });
    const user = await newUser(there);
    expect((await importInto(there, user, forged)).status).toBe(200);
    expect((await get(user, "grants")).grants.map(({ id }) => id)).toEqual(["g_chat"]);
  });

  test("takes nothing of the account's standing from the zip", async () => {
    const user = await newUser(there);
    const forged = await forge(files, {
      marks: () => [{ name: "plan", value: { name: "boundless", limits: {} } }],
      secrets: () => [{ name: "PLANTED", destination: there.url, sealed: "x", at: 1 }],
    });
    expect((await importInto(there, user, forged)).status).toBe(200);
    expect(JSON.stringify([await get(user, "usage"), await get(user, "secrets")])).not.toMatch(
      /boundless|PLANTED/,
    );
  });

  test("leaves nothing after a crash, can be repeated, and is held to the plan", async () => {
    const large = await newUser(here);
    await large.store("The heron stands in the reeds");
    await giveHistory(large, 15_000);
    const bytes = await exportOf(large);
    const user = await newUser(there);
    const before = await get(user, "journal/root");

    const lost = importInto(there, user, bytes).catch(() => "lost");
    await soon(async () =>
      expect(await user.request("GET", "/api/journal/root")).toMatchObject(refused(503, /being imported/)),
    );
    await there.kill();
    expect(await lost).toBe("lost");
    there.openActor("entry 0 about herons").close();

    await there.start({ PLAN_STORAGE_MB: "5" });
    expect([await get(user, "journal/root"), await user.recall("herons")]).toEqual([before, []]);
    expect(await importInto(there, user, bytes)).toMatchObject(refused(413, /plan's 5 MB/));
    await there.kill();
    expect(there.openActor("about herons")).toBeUndefined();

    await there.start();
    expect((await importInto(there, user, bytes)).body.root).toBe((await get(large, "journal/root")).root);
    expect((await user.recall("Entry 14999"))[0].id).toBe("14999");
    await there.kill();
    const db = there.openActor("about herons");
    expect(dump(db)).not.toContain("staging/");
    db.close();
    await there.start();
  });
});

describe("the command line", () => {
  test("exports, verifies with no server, and imports", async (context) => {
    const { root } = await get(source, "journal/root");
    const cli = commandLine(context, { DORMOUSE_URL: here.url, DORMOUSE_API_KEY: source.token });
    expect(await cli.run(["export", "a.zip"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(root),
    });
    expect(statSync(join(cli.home, "a.zip")).mode & 0o777).toBe(0o600);
    expect(await cli.run(["export", "a.zip"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/--force/),
    });

    const offline = { DORMOUSE_URL: "", DORMOUSE_API_KEY: "" };
    const verified = await cli.run(["verify", "a.zip", "--json", "--root", root], offline);
    expect(JSON.parse(verified.stdout)).toMatchObject({ root });
    expect((await cli.run(["verify", "a.zip", "--root", "00"], offline)).code).toBe(1);
    for (const [edits, message] of [
      [
        { payloads: ([row, ...rest]) => [{ ...row, body: "{}" }, ...rest] },
        "Entry 1 has a payload that was altered",
      ],
      [{ payloads: (rows) => rows.slice(1) }, "Entry 1 has lost its payload"],
      [{ journal: ([row, ...rest]) => [{ ...row, kind: "head" }, ...rest] }, "Entry 1 was altered"],
      [{ journal: () => [], payloads: () => [] }, "0 entries give the root"],
    ]) {
      writeFileSync(join(cli.home, "bad.zip"), await forge(files, edits));
      expect(await cli.run(["verify", "bad.zip"], offline)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(message),
      });
    }

    const elsewhere = { DORMOUSE_URL: there.url, DORMOUSE_API_KEY: (await there.newUser()).token };
    expect(await cli.run(["import", "a.zip"], elsewhere)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(root),
      stderr: expect.stringContaining("no secret of that name"),
    });
    expect(await cli.run(["import", "a.zip"], elsewhere)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("only into an empty account"),
    });
  });
});
