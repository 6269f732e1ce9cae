import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ensureSynapse } from "../../../scripts/synapse/install.ts";
import { commandLine } from "../../support/cli.ts";
import { startMatrix } from "../../support/matrix.ts";
import { until, withAgent } from "../../support/rooms.ts";

const matrix = await startMatrix();
const { dormouse } = matrix;
afterAll(() => matrix.stop());

const MARKER = ".mindroom-thread-exports";
const EXPORT = ["threads", "export", "-o", "out"];
const encoded = (id) => encodeURIComponent(id).replace("!", "%21");
const bodies = (text) => parse(text).messages.map(({ body }) => body);
/** Said in a thread, and not answered. */
const aside = (event_id) => ({ msgtype: "m.notice", "m.relates_to": { rel_type: "m.thread", event_id } });

async function link(person, user) {
  const { room, ask } = await withAgent(person);
  await ask(`!link ${(await user.ok("POST", "/api/links/code")).code}`, "made the code yourself");
  await ask("!link confirm", "is now linked");
  await person.call("POST", `rooms/${room}/leave`, {});
  await until(async () => expect((await user.ok("GET", "/api/threads")).rooms).toEqual([]));
}

/** A person on Matrix, linked to a web account. */
async function newOwner() {
  const [person, user] = [await matrix.newPerson(), await dormouse.newUser()];
  await link(person, user);
  const send = (room, type, content) =>
    person.call("PUT", `rooms/${room}/send/${type}/${crypto.randomUUID()}`, content);

  async function newRoom(options) {
    const { room: id, hears } = await withAgent(person, options);
    const answered = async (text, more) => {
      const event = await person.say(id, text, more);
      await hears(`Echo: ${text}`);
      return event;
    };
    return {
      id,
      /** A root that is answered, and a question in its thread that is too. */
      async thread(text) {
        const root = await answered(`${text}?`);
        const asked = await answered(text, { "m.relates_to": { rel_type: "m.thread", event_id: root } });
        await until(async () => {
          const response = await user.raw("GET", `/api/threads/${encoded(id)}/${encoded(root)}`);
          expect(bodies(await response.text())).toContain(`Echo: ${text}`);
        });
        return { root, asked, file: `${encoded(id)}/${encoded(root)}.yaml` };
      },
      edit: (event_id, body) =>
        send(id, "m.room.message", {
          msgtype: "m.text",
          body: `* ${body}`,
          "m.new_content": { msgtype: "m.text", body },
          "m.relates_to": { rel_type: "m.replace", event_id },
        }),
      redact: (event) => person.call("PUT", `rooms/${id}/redact/${event}/${crypto.randomUUID()}`, {}),
      leave: () => person.call("POST", `rooms/${id}/leave`, {}),
    };
  }

  const files = async (folder = "thread_exports") =>
    (await user.ok("GET", `/api/files?folder=${folder}`)).files;
  const at = (file) => new URLSearchParams({ path: `thread_exports/${file}` });
  return {
    person,
    user,
    newRoom,
    files,
    paths: async () => (await files()).map(({ path }) => path.replace("thread_exports/", "")),
    read: async (file) => (await user.raw("GET", `/api/files/content?${at(file)}`)).text(),
    remove: (file) => user.ok("DELETE", `/api/files?${at(file)}`),
    configure: (assistant, more) => user.ok("PUT", "/api/config", { agents: { assistant }, ...more }),
  };
}

async function commandLineOf(context, user) {
  const { key } = await user.ok("POST", "/api/keys", { name: "export", scopes: ["threads"] });
  const cli = commandLine(context, { DORMOUSE_URL: dormouse.url, DORMOUSE_API_KEY: key });
  const path = (name = "") => join(cli.home, "out", name);
  return {
    ...cli,
    path,
    read: (name) => readFileSync(path(name), "utf8"),
    report: async (...args) => JSON.parse((await cli.run([...EXPORT, "--json", ...args])).stdout),
  };
}

describe.concurrent("the workspace's copy", () => {
  test("has MindRoom's format, follows edits and redactions, and leaves other files alone", async () => {
    const { person, newRoom, configure, read, files, remove, paths } = await newOwner();
    const room = await newRoom({ name: "Garden" });
    const [quiet, busy] = [await room.thread("roses"), await room.thread("tulips")];
    expect(await paths()).toEqual([]);
    await configure({ thread_exports: true });
    const index = `${encoded(room.id)}/index.json`;
    await until(async () =>
      expect(await paths()).toEqual(expect.arrayContaining([quiet.file, busy.file, index])),
    );

    const file = parse(await read(quiet.file));
    const described = { key: room.id, id: room.id, name: "Garden", alias: null };
    expect(Object.keys(file)).toEqual(["version", "room", "thread", "messages"]);
    expect(file).toMatchObject({ version: 1, room: described, thread: { id: quiet.root, source: "matrix" } });
    expect(file.messages.find(({ body }) => body === "roses")).toEqual({
      event_id: quiet.asked,
      latest_event_id: quiet.asked,
      sender: person.id,
      timestamp: expect.any(Number),
      body: "roses",
      timestamp_iso: expect.stringMatching(/\+00:00$/),
      thread_id: quiet.root,
    });
    expect(JSON.parse(await read(index))).toMatchObject({
      room: described,
      thread_count: 2,
      threads: [
        { thread_id: busy.root },
        {
          message_count: file.messages.length,
          participants: [expect.stringMatching(/^@dormouse_/), person.id],
        },
      ],
    });

    const stored = async () => (await files()).find(({ path }) => path.endsWith(quiet.file));
    const before = await stored();
    const edit = await room.edit(busy.asked, "daffodils");
    await until(async () =>
      expect(parse(await read(busy.file)).messages).toContainEqual(
        expect.objectContaining({
          body: "daffodils",
          latest_event_id: edit.event_id,
          edited_timestamp: expect.any(Number),
        }),
      ),
    );
    expect(await stored()).toEqual({ ...before, untrusted: true });

    await person.say(room.id, "crocuses", { "m.relates_to": { rel_type: "m.thread", event_id: busy.root } });
    await until(async () => expect(bodies(await read(busy.file))).toContain("Echo: crocuses"));
    await remove(quiet.file);
    await room.redact(busy.asked);
    await until(async () => expect(bodies(await read(busy.file))).not.toContain("daffodils"));
    await until(async () => expect(bodies(await read(quiet.file))).toContain("roses"));
    expect(await files(".versions")).toEqual([]);
  });

  test("is read by Python's YAML as it was written", async () => {
    const { person, newRoom, configure, read } = await newOwner();
    const room = await newRoom({ name: "a\tb" });
    const { root, file } = await room.thread("signs");
    const texts = ["=", "a\tb", "a\n\tb", "a\u2028b", "a\n\u2029b", "a\x85b", "it\\\x92s", "a\x7f\uffffb"];
    for (const text of texts) await person.say(room.id, text, aside(root));
    await configure({ thread_exports: true });
    await until(async () => expect(bodies(await read(file)).slice(-texts.length)).toEqual(texts));

    const script = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin.buffer), sys.stdout)";
    const input = await read(file);
    const output = execFileSync(await ensureSynapse(), ["-c", script], { input, encoding: "utf8" });
    expect(JSON.parse(output)).toEqual(parse(input));
  });

  test("tells the owner of a thread that has outgrown it, as the index and the command do", async (context) => {
    const { person, user, newRoom, configure, read, paths } = await newOwner();
    const room = await newRoom();
    const { root, file } = await room.thread("saga");
    const index = `${encoded(room.id)}/index.json`;
    const cli = await commandLineOf(context, user);
    await cli.report();
    const earlier = cli.read(file);
    const long = () => ({
      event_id: `$${crypto.randomUUID()}`,
      room_id: room.id,
      type: "m.room.message",
      sender: person.id,
      origin_server_ts: Date.now(),
      content: { body: "x".repeat(60_000), ...aside(root) },
    });
    for (let n = 0; n < 7; n++)
      await matrix.push("PUT", `transactions/saga${n}`, { events: Array.from({ length: 20 }, long) });
    await until(async () => {
      const { threads } = await user.ok("GET", `/api/threads/${encoded(room.id)}`);
      expect(threads[0].bytes).toBeGreaterThan(8 * 2 ** 20);
    });
    await configure({ thread_exports: true });

    const notices = async () => (await person.replies(room.id)).filter((text) => text.includes("8 MB"));
    await until(async () => expect(await notices()).toEqual([expect.stringContaining(file)]));
    expect(await paths()).toEqual([index]);
    const failed = { threads: [], failed_threads: [root] };
    expect(JSON.parse(await read(index))).toMatchObject(failed);

    expect((await cli.report()).failures).toEqual([expect.stringMatching(/8 MB.*earlier file/)]);
    expect(cli.read(file)).toBe(earlier);
    expect(JSON.parse(cli.read(index))).toMatchObject({
      ...failed,
      unindexed_files: [`${encoded(root)}.yaml`],
    });

    const next = await room.thread("sequel");
    await until(async () => expect(await paths()).toContain(next.file));
    await room.thread("epilogue");
    expect(await notices()).toHaveLength(1);
  });

  test("feeds a knowledge base, and loses what is forgotten at once", async () => {
    const { user, newRoom, configure, read, paths } = await newOwner();
    const threads = { folder: "thread_exports", exclude: ["*/index.json"] };
    await configure({ thread_exports: true }, { knowledge_bases: { threads } });
    const room = await newRoom();
    const { file, asked } = await room.thread("quince");
    const hits = async () => (await user.ok("GET", "/api/knowledge/search?q=quince")).hits;
    await until(async () =>
      expect(await hits()).toContainEqual(expect.objectContaining({ path: `thread_exports/${file}` })),
    );
    await until(async () => expect(await read(file)).toContain(asked));

    await user.ok("POST", "/api/forget", { id: asked });
    expect(await read(file)).not.toContain(`event_id: ${asked}`);
    await user.ok("POST", "/api/forget", { text: "quince" });
    for (const path of await paths()) expect(await read(path)).not.toContain("quince");
    expect(await hits()).toEqual([]);
  });

  test("drops rooms that are left or excluded, and all of itself when switched off", async () => {
    const { user, newRoom, configure, paths } = await newOwner();
    await user.ok("PUT", "/api/files?path=thread_exports/mine/index.json", "{}");
    await configure({ thread_exports: true });
    const rooms = [await newRoom(), await newRoom(), await newRoom()];
    await Promise.all(rooms.map((room, n) => room.thread(`room ${n}`)));
    const folders = async () => [...new Set((await paths()).map((path) => path.split("/")[0]))].sort();
    const expectFolders = (...names) =>
      until(async () => expect(await folders()).toEqual([...names, "mine"].sort()));
    await expectFolders(...rooms.map(({ id }) => encoded(id)));

    await rooms[0].leave();
    await expectFolders(encoded(rooms[1].id), encoded(rooms[2].id));
    await configure(
      { thread_exports: { invited_rooms: false }, rooms: ["lobby"] },
      { rooms: { lobby: { id: rooms[2].id } } },
    );
    await expectFolders("lobby");
    await configure({});
    await expectFolders();
  });
});

describe.concurrent("threads export", () => {
  test("writes what has changed, and cleans up only what it wrote", async (context) => {
    const { user, newRoom } = await newOwner();
    const { run, report, read, path } = await commandLineOf(context, user);
    const [kept, left] = [await newRoom(), await newRoom()];
    const [first, second] = [await kept.thread("apples"), await left.thread("pears")];
    expect(await report("--room", kept.id)).toMatchObject({ written: 1, failures: [] });
    expect(readdirSync(path()).sort()).toEqual([encoded(kept.id), MARKER]);
    expect(read(MARKER)).toBe('{"format":"mindroom-thread-exports","version":1}\n');
    expect(bodies(read(first.file))).toContain("Echo: apples");
    expect(await run([...EXPORT, "--room", "nowhere"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(kept.id),
    });

    const { mtimeMs } = statSync(path(first.file));
    await report();
    expect(statSync(path(first.file)).mtimeMs).toBe(mtimeMs);

    mkdirSync(path("notes"));
    const own = ["notes/index.json", "notes/%24copy.yaml", `${encoded(left.id)}/mine.yaml`, ".DS_Store"];
    const stale = `${encoded(kept.id)}/%24stale.yaml`;
    for (const name of [...own, stale]) writeFileSync(path(name), read(`${encoded(left.id)}/index.json`));
    await left.leave();
    await until(async () => expect((await user.ok("GET", "/api/threads")).withdrawn).toContain(left.id));
    await report("--room", kept.id);
    expect([stale, second.file].map((name) => existsSync(path(name)))).toEqual([false, true]);
    await report();
    expect(readdirSync(path(encoded(left.id)))).toEqual(["mine.yaml"]);
    expect(own.filter((name) => !existsSync(path(name)))).toEqual([]);
  });

  test("keeps files when it finds no room or no thread, unless they are known to be gone", async (context) => {
    const { person, user, newRoom } = await newOwner();
    const { run, report, path } = await commandLineOf(context, user);
    const room = await newRoom();
    const { file } = await room.thread("plums");
    await report();

    const stranger = await dormouse.newUser();
    expect((await stranger.request("GET", `/api/threads/${encoded(room.id)}`)).status).toBe(404);
    expect(await run(EXPORT, { DORMOUSE_API_KEY: stranger.token })).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/No room was exported, so .* was kept/),
    });
    expect(existsSync(path(file))).toBe(true);

    const unknown = `${encoded(room.id)}/%24unknown.yaml`;
    writeFileSync(path(unknown), "");
    await until(async () => {
      const { threads } = await user.ok("GET", `/api/threads/${encoded(room.id)}`);
      for (const event of await person.timeline(room.id))
        if (event.content.body) await room.redact(event.event_id);
      expect(threads).toEqual([]);
    });
    expect((await report()).warnings).toContainEqual(
      expect.stringMatching(/no threads, so its earlier files were kept/),
    );
    expect([file, unknown].map((name) => existsSync(path(name)))).toEqual([false, true]);
  });

  test("refuses foreign directories and symlinks", async (context) => {
    const { user, newRoom } = await newOwner();
    const { run, path, home, read } = await commandLineOf(context, user);
    const room = await newRoom();
    const { file } = await room.thread("figs");
    const refused = (code, cause) => ({ code, stderr: expect.stringMatching(cause) });
    const elsewhere = join(home, "elsewhere");
    mkdirSync(elsewhere);
    for (const output of [".", "out/..", "out/./", ""])
      expect(await run(["threads", "export", "-o", output])).toMatchObject(refused(2, /name of a directory/));

    symlinkSync(elsewhere, join(home, "out"));
    expect(await run(["threads", "export", "-o", "out/"])).toMatchObject(refused(1, /symlink/));
    rmSync(join(home, "out"));
    mkdirSync(path());
    writeFileSync(path("letter.txt"), "mine");
    expect(await run(EXPORT)).toMatchObject(refused(1, /holds other files/));
    expect(readdirSync(path())).toEqual(["letter.txt"]);

    writeFileSync(path(MARKER), '{"format":"mindroom-thread-exports","version":1}\n');
    symlinkSync(elsewhere, path(encoded(room.id)));
    expect(await run(EXPORT)).toMatchObject(refused(1, /symlink/));
    expect(readdirSync(elsewhere)).toEqual([]);

    rmSync(path(encoded(room.id)));
    mkdirSync(path(encoded(room.id)));
    symlinkSync(path("letter.txt"), path(file));
    expect((await run(EXPORT)).code).toBe(0);
    expect([read("letter.txt"), bodies(read(file)).at(-1)]).toEqual(["mine", "Echo: figs"]);
  });

  test("--watch follows new threads, brings back deleted files, and ends cleanly", async (context) => {
    const { user, newRoom } = await newOwner();
    const { start, read, path } = await commandLineOf(context, user);
    const room = await newRoom();
    const watching = start([...EXPORT, "--watch", "--interval", "0.5"]);
    await until(() => read(MARKER));
    const { file } = await room.thread("dates");
    await until(() => expect(bodies(read(file))).toContain("Echo: dates"));
    rmSync(path(file));
    await until(() => read(file));
    watching.child.kill("SIGINT");
    expect((await watching.ended).code).toBe(0);
  });
});
