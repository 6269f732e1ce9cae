import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { threadSummaries } from "../../src/appservice/chat/tables.ts";
import { logMessage } from "../../src/appservice/chat/threads/thread-log.ts";
import {
  buildIndex,
  fileName,
  folderName,
  isoTime,
  isThreadFile,
} from "../../src/appservice/exports/format.ts";
import { emptyReport, exportRoom } from "../../src/appservice/exports/pass.ts";
import { listThreads, threadFile } from "../../src/appservice/exports/threads.ts";
import { threadsThatFit, workspaceTarget } from "../../src/appservice/exports/workspace.ts";
import { newUser } from "../support/actor.ts";

const room = { key: "lobby", id: "!room:example.org", name: "Lobby", alias: null };
const MIB = 2 ** 20;

function say(actor, thread, body) {
  const arrival = {
    room: room.id,
    id: `$${crypto.randomUUID()}`,
    sender: "@a:example.org",
    at: 1,
    private: true,
  };
  logMessage(actor, arrival, {
    words: { msgtype: "m.text", body, mentions: [], upload: null },
    thread,
    replyTo: null,
  });
}

const entry = (n, more) => ({
  id: `$${n}`,
  messages: 2,
  bytes: 1000,
  participants: ["@a:x"],
  lastAt: 1,
  ...more,
});

test("any text comes back from its file as it was written", async () => {
  const awkward = fc.constantFrom(
    ..."\n\r\t :#-'\"|>\\\0\x85\u2028\ufeff😀",
    "---",
    "...",
    "no",
    "1e3",
    "2027-01-01",
  );
  const texts = await fc.sample(fc.string({ unit: fc.oneof(awkward, fc.constant("word")), minLength: 1 }), {
    seed: 7,
    numRuns: 600,
  });
  const file = await (await newUser()).inside((actor) => {
    for (const text of texts) say(actor, "$root", text);
    return threadFile(actor.db, room, "$root");
  });
  for (const version of ["1.1", "1.2"])
    expect(parse(file, { version }).messages.map(({ body }) => body)).toEqual(texts);
});

test("a thread's summary is in its file and its index, and makes it a new version", async () => {
  await (await newUser()).inside(async (actor) => {
    const { db } = actor;
    say(actor, "$root", "words");
    const [before] = listThreads(db, room).threads;
    db.insert(threadSummaries)
      .values({ room: room.id, thread: "$root", text: "In short", through: 1, message: 1 })
      .run();
    const { threads } = listThreads(db, room);
    expect(threads[0].version).not.toBe(before.version);
    expect(JSON.parse(buildIndex(room, threads, []).text).threads[0].summary).toBe("In short");
    expect(parse(await threadFile(db, room, "$root")).thread.summary).toBe("In short");
  });
});

test("any id makes one plain, visible name of its own", async () => {
  await fc.assert(
    fc.property(fc.uniqueArray(fc.string({ unit: "grapheme", minLength: 1, size: "large" })), (ids) => {
      const names = [...ids, "..", ".git/x"].map(folderName);
      for (const name of names) expect(name).toMatch(/^(?!\.)[\w.~%-]{1,135}$/);
      expect(new Set(names).size).toBe(new Set([...ids, "..", ".git/x"]).size);
      expect(ids.every((id) => isThreadFile(fileName(`$${id}`)))).toBe(true);
    }),
    { seed: 7, numRuns: 20 },
  );
  expect(folderName("!a*b'(c):d")).toBe("%21a%2Ab%27%28c%29%3Ad");
});

test("times are written as Python writes them", () => {
  expect([1000, 1005, 9e15].map(isoTime)).toEqual([
    "1970-01-01T00:00:01+00:00",
    "1970-01-01T00:00:01.005000+00:00",
    undefined,
  ]);
});

test("a thread that outgrows the limit fails alone, and leaves no file that a redaction would miss", async () => {
  await (await newUser()).inside(async (actor) => {
    const target = workspaceTarget(actor);
    const pass = async () => {
      const report = emptyReport();
      await exportRoom(
        target,
        listThreads(actor.db, room),
        ({ id }) => threadFile(actor.db, room, id),
        report,
      );
      return report;
    };
    say(actor, "$large", "at first small");
    await pass();
    for (let n = 0; n < 140; n++) say(actor, "$large", "x".repeat(60_000));
    say(actor, "$small", "still small");
    expect(await pass()).toMatchObject({ written: 1, failures: [expect.stringMatching(/%24large.*8 MB/)] });
    expect(target.folder("lobby").files()).toEqual(["%24small.yaml", "index.json"]);
  });
});

test("an index says less of a large thread, and only names the oldest threads of a large room", () => {
  const index = (threads) => JSON.parse(buildIndex(room, threads, []).text);
  const large = index([
    entry(0, { bytes: 7 * MIB }),
    entry(1),
    entry(2, { bytes: 7 * MIB }),
    entry(3, { bytes: 3 * MIB }),
  ]);
  expect(large.threads[0]).toEqual({
    file: "%240.yaml",
    thread_id: "$0",
    message_count: 2,
    participants: [],
  });
  expect(large.threads[1]).toMatchObject({ participants: ["@a:x"], last_timestamp: 1 });
  expect(large).toMatchObject({ thread_count: 3, unindexed_files: ["%243.yaml"] });

  const wordy = index(Array.from({ length: 600 }, (_, n) => entry(n, { summary: "s".repeat(1000) })));
  expect(wordy.thread_count).toBeLessThan(512);
  expect(wordy.thread_count + wordy.unindexed_files.length).toBe(600);
});

test("the workspace's copy keeps the latest threads, within half of the quota", async () => {
  const threads = (count, bytes) => Array.from({ length: count }, (_, n) => entry(n, { bytes }));
  await (await newUser()).inside(({ db }) => {
    expect(threadsThatFit(db, "lobby", 1, threads(1500, 1000))).toEqual(threads(999, 1000));
    expect(threadsThatFit(db, "lobby", 1, threads(20, 5 * MIB))).toHaveLength(10);
  });
});
