import { sqliteTable, text } from "drizzle-orm/sqlite-core";
import { expect, test, vi } from "vitest";
import { applyConfig, configVersion } from "../../src/actor/config/config.ts";
import { apiAddress, markActive, openConversation } from "../../src/actor/conversations/conversations.ts";
import { createMemory } from "../../src/cortex/memory/memories.ts";
import {
  appendMessage,
  eraseMessage,
  messagesBefore,
  recentLines,
} from "../../src/cortex/messages/messages.ts";
import { selectProfile } from "../../src/cortex/recall/standing-profile.ts";
import { OWNER_VIEW } from "../../src/cortex/scope.ts";
import { emptyTables } from "../../src/platform/db/cache.ts";
import { Database } from "../../src/platform/db/database.ts";
import { kv } from "../../src/platform/db/kv.ts";
import { fact, newUser } from "../support/actor.ts";

const note = kv("note");

test("a cached value outlives neither a rollback nor the emptying of its table", async () => {
  const user = await newUser();
  const read = () => user.inside(({ db }) => note.read(db));
  await user.inside(({ db }) => note.write(db, "first"));
  expect(await read()).toBe("first");

  await user.inside(({ db }) => {
    const abandon = () =>
      db.transaction(() => {
        note.write(db, "abandoned");
        throw new Error(note.read(db));
      });
    expect(abandon).toThrow("abandoned");
  });
  expect(await read()).toBe("first");

  await user.inside(({ db }) => emptyTables(db, (name) => name === "marks"));
  expect(await read()).toBeUndefined();
});

test("writing one value costs no query for another", async () => {
  const user = await newUser();
  await user.inside(({ db }) => note.write(db, "kept"));
  await user.inside(({ db }) => {
    note.read(db);
    kv("other").write(db, 1);
    const queries = vi.spyOn(db.$client.sql, "exec");
    expect(note.read(db)).toBe("kept");
    expect(queries).not.toHaveBeenCalled();
    queries.mockRestore();
  });
});

test("a turn's history has the same lines as a page of messages", async () => {
  const user = await newUser();
  await user.inside(({ db }) => {
    const keys = ["one", "two"].map((name) => openConversation(db, apiAddress(name), name).key);
    const views = [OWNER_VIEW, { reads: ["room:a"], writes: "room:a" }];
    for (let n = 0; n < 200; n++) {
      const conversation = keys[Math.floor(n / 13) % 2];
      const scope = n % 3 ? "owner" : "room:a";
      const seq = appendMessage(db, {
        conversation,
        scope,
        id: `${n}`,
        role: "user",
        text: `line ${n}`,
        at: n,
        run: null,
      });
      if (n % 17 === 16) eraseMessage(db, seq - 2);
      const [view, page] = [
        views[Math.floor(n / 30) % 2],
        { conversation, before: n % 11 ? seq : seq - 4, limit: 1000 },
      ];
      const after = Math.floor(n / 70) * 20;
      expect(recentLines(db, view, { ...page, after }, () => false)).toEqual({
        lines: messagesBefore(db, view, page).lines.filter((line) => line.seq > after),
        complete: true,
      });
    }
  });
});

test("the parsed configuration outlives no rollback", async () => {
  const user = await newUser();
  await user.inside((actor) => {
    const abandon = () =>
      actor.db.transaction(() => {
        applyConfig(actor, { heartbeat: true });
        throw new Error(`Version ${configVersion(actor.db)}`);
      });
    expect(abandon).toThrow("Version 1");
  });
  expect(await user.inside(({ db }) => configVersion(db))).toBe(0);
});

test("the cached memories follow a write, a rollback and the emptying of their table", async () => {
  const user = await newUser();
  const profile = ({ db }) =>
    selectProfile(db, OWNER_VIEW, Date.now(), 100_000).entries.map(({ text }) => text);
  expect(await user.inside(profile)).toEqual([]);
  await user.inside(({ db }) => createMemory(db, OWNER_VIEW, fact("Kept")));
  expect(await user.inside(profile)).toEqual(["Kept"]);

  await user.inside((actor) => {
    const abandon = () =>
      actor.db.transaction(() => {
        createMemory(actor.db, OWNER_VIEW, fact("Abandoned"));
        throw new Error(profile(actor).join());
      });
    expect(abandon).toThrow("Kept,Abandoned");
    expect(profile(actor)).toEqual(["Kept"]);
  });
  expect(await user.inside(profile)).toEqual(["Kept"]);

  await user.inside(({ db }) => emptyTables(db, (name) => name === "heads"));
  expect(await user.inside(profile)).toEqual([]);
});

test("every kind of write is reported with its table, and a read is not", async () => {
  const user = await newUser();
  await user.inside(({ db }) => {
    const onWrite = vi.spyOn(db, "onWrite");
    const { key } = openConversation(db, apiAddress("one"), "One");
    markActive(db, key);
    markActive(db, key);
    note.read(db);
    note.clear(db);
    emptyTables(db, (name) => name === "tasks");
    expect(onWrite.mock.calls.flat()).toEqual([...Array(3).fill("conversations"), "marks", "tasks"]);
  });
});

test("two databases can have different tables of the same name", () => {
  const select = (columns) => new Database(undefined).select().from(sqliteTable("usage", columns)).toSQL();
  expect(select({ memory: text() }).sql).toBe('select "memory" from "usage"');
  expect(select({ account: text() }).sql).toBe('select "account" from "usage"');
});
