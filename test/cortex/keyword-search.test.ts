import * as fc from "fast-check";
import { expect, test } from "vitest";
import { eraseMemory } from "../../src/cortex/erase/erase.ts";
import { amendMemory, createMemory } from "../../src/cortex/memory/memories.ts";
import {
  appendMessage,
  eraseMessage,
  makeRecallable,
  readMessage,
} from "../../src/cortex/messages/messages.ts";
import { OWNER_VIEW, PRIVATE_VIEW } from "../../src/cortex/scope.ts";
import { clearMemoryIndex, INDEXES, scrubInSlices } from "../../src/cortex/search/keyword-index.ts";
import { keywordSearch } from "../../src/cortex/search/keyword-search.ts";
import { keywords } from "../../src/cortex/search/text/words.ts";
import { noteRawWrite } from "../../src/platform/db/cache.ts";
import { newUser } from "../support/actor.ts";

const NOW = Date.parse("2025-06-18T12:00Z");
const ROOM = { reads: ["room:a"], writes: "room:a" };

/** Runs a test inside a new account. Unless told otherwise, each message is a conversation of its own. */
function inAccount(name, body) {
  test(name, async () => (await newUser()).inside(({ db }) => body(cortexOf(db))));
}

function cortexOf(db) {
  let conversations = 1000;
  const sql = (...statement) => {
    noteRawWrite(db, "");
    return db.$client.sql.exec(...statement).toArray();
  };
  return {
    db,
    sql,
    say(text, more = {}) {
      const message = { conversation: conversations++, id: "", role: "user", at: NOW - 1e10, scope: "owner" };
      const seq = appendMessage(db, { ...message, run: null, text, ...more });
      if (more.speaker) sql("UPDATE messages SET speaker = ? WHERE seq = ?", more.speaker, seq);
      makeRecallable(db, [seq]);
      return seq;
    },
    remember: (statement, head = {}, more = {}) =>
      createMemory(db, OWNER_VIEW, { data: { type: "fact", statement, ...more }, author: "user" }, head),
    /** The texts found, with those of memories in brackets. */
    find: (text, { view = PRIVATE_VIEW, ...more } = {}) =>
      keywordSearch(db, view, { text, limit: 10, now: NOW, ...more }).map(({ kind, key }) =>
        kind === "message"
          ? readMessage(db, key).text
          : `[${sql("SELECT text FROM heads WHERE key = ?", key)[0].text}]`,
      ),
  };
}

function shadowBytes(sql) {
  const values = ["heads_index", "messages_index"]
    .flatMap((index) => ["data", "idx", "docsize"].flatMap((part) => sql(`SELECT * FROM ${index}_${part}`)))
    .flatMap(Object.values);
  return Buffer.concat(
    values.filter((value) => value instanceof ArrayBuffer).map((value) => Buffer.from(value)),
  );
}

inAccount("in a new account a memory leads a message that says the same, but not a better one", (cortex) => {
  const { say, remember, find } = cortex;
  say("My bike is a red Brompton", { conversation: 1 });
  say("A red Brompton bike, noted", { conversation: 1, role: "assistant" });
  remember("The user's bike is a red Brompton");
  expect(find("red Brompton bike").slice(0, 2)).toEqual([
    "[The user's bike is a red Brompton]",
    "My bike is a red Brompton",
  ]);
  say("The bike lock's code is 4711");
  expect(find("bike lock code")[0]).toBe("The bike lock's code is 4711");
});

inAccount("an answer is found above all the times that it was asked for", ({ say, find }) => {
  say("We called the dog Rex");
  for (let n = 0; n < 60; n++) {
    say("What is the dog's name?", { conversation: 1 });
    say("I am not sure.", { conversation: 1, role: "assistant" });
  }
  say("What a name for a cat!");
  expect(find("What is the dog's name?").slice(0, 4)).toContain("We called the dog Rex");
});

inAccount("a short answer is found by its question, in its own conversation only", ({ say, find }) => {
  say("Where did you go on holiday?", { conversation: 1, role: "assistant" });
  say("Unrelated", { conversation: 2 });
  say("Lisbon!", { conversation: 1 });
  say("A week later", { conversation: 1, at: NOW });
  expect(find("holiday")).toEqual(["Lisbon!", "Where did you go on holiday?"]);
});

inAccount(
  "the named speaker comes first, else the user, and the assistant when asked about",
  ({ say, find }) => {
    say("I paint lakes", { speaker: "Ana" });
    say("I paint birds", { speaker: "Bo" });
    say("Ana, do paint something", { speaker: "Bo" });
    expect(find("What does Ana paint?")[0]).toBe("I paint lakes");
    say("I need a hotel");
    say("The best hotel in Porto is the Ribeira", { role: "assistant" });
    say("Porto is far");
    expect(find("hotel")[0]).toBe("I need a hotel");
    expect(find("Which Porto hotel did you recommend?")[0]).toBe("The best hotel in Porto is the Ribeira");
    expect(find("Which hotel did you recommend?")[0]).toBe("The best hotel in Porto is the Ribeira");
  },
);

inAccount(
  "a date favours its day, and alone finds that day's talk and memories",
  ({ say, remember, find }) => {
    say("I ran by the river", { at: Date.parse("2025-05-08T09:00Z") });
    say("I ran in the park", { at: Date.parse("2025-06-17T09:00Z") });
    say("We talked a lot yesterday", { at: Date.parse("2025-06-10T09:00Z") });
    say("Late snack", { at: Date.parse("2025-06-17T23:30Z") });
    remember("The boiler was serviced", {}, { asOf: "2025-05-08" });
    expect(find("Where did I run on 8 May?")[0]).toBe("I ran by the river");
    expect(find("May 8th, 2025", { timeZone: "America/Denver" })).toEqual([
      "[The boiler was serviced (as of 2025-05-08)]",
      "I ran by the river",
    ]);
    expect(find("What did we talk about yesterday?")).toEqual(["Late snack", "I ran in the park"]);
    expect(find("yesterday", { timeZone: "Europe/Berlin" })).toEqual(["I ran in the park"]);
  },
);

inAccount("nothing out of view is found, as a match or as a neighbour", ({ db, say, remember, find }) => {
  say("private before", { conversation: 1 });
  say("the picnic is on", { conversation: 1, scope: "room:a" });
  say("private picnic", { conversation: 1 });
  say("picnic notice", { conversation: 1, scope: "room:a", role: "notice" });
  say("picnic trigger", { scope: "room:a", role: "trigger" });
  const forgotten = say("picnic forgotten", { conversation: 2, scope: "room:a" });
  say("picnic basket", { conversation: 2, scope: "room:a" });
  eraseMessage(db, forgotten);
  remember("room picnic", { scope: "room:a" });
  const granted = remember("granted picnic");
  amendMemory(db, OWNER_VIEW, remember("other picnic", { scope: "room:a" }), { scope: "room:b" });

  expect(find("picnic", { view: ROOM }).sort()).toEqual([
    "[room picnic]",
    "picnic basket",
    "the picnic is on",
  ]);
  const memories = (view) => find("picnic", { view, only: "memory" }).sort();
  expect(memories({ ...ROOM, granted: [granted] })).toEqual(["[granted picnic]", "[room picnic]"]);
  expect(memories({ reads: [], writes: "agent:x" })).toEqual([]);
  expect(memories(OWNER_VIEW)).toEqual(["[granted picnic]", "[other picnic]", "[room picnic]"]);
});

inAccount("a memory granted to a room is found there by its search terms", ({ db, find }) => {
  const data = { type: "fact", statement: "Das Picknick ist am See" };
  const granted = [createMemory(db, OWNER_VIEW, { data, author: "user", terms: ["lake"] })];
  expect(find("lake", { view: ROOM })).toEqual([]);
  expect(find("lake", { view: { ...ROOM, granted } })).toEqual(["[Das Picknick ist am See]"]);
});

inAccount("what the prompt holds already is left out, and crowds out nothing", ({ say, find }) => {
  say("an old note on tea", { conversation: 1 });
  const [from] = Array.from({ length: 100 }, () => say("green tea", { conversation: 1 }));
  expect(find("green tea", { except: { conversation: 1, from } })).toEqual(["an old note on tea"]);
});

inAccount("an old message is found under any number of newer ones that share its words", ({ say, find }) => {
  say("room tomato", { scope: "room:a" });
  say("tomato garden");
  say("quince garden");
  say("tomato soup", { at: Date.parse("2020-02-02T10:00Z") });
  say("bread", { at: Date.parse("2020-02-02T11:00Z") });
  say("quince jam");
  for (let n = 0; n < 900; n++) say(["tomato", "garden", "filler"][n % 3]);
  expect(find("tomato garden")[0]).toBe("tomato garden");
  expect(find("garden quince")[0]).toBe("quince garden");
  expect(find("tomato on 2 February 2020")[0]).toBe("tomato soup");
  expect(find("tomato", { view: ROOM })).toEqual(["room tomato"]);
});

inAccount("a long text that dwells on a word leads one that mentions it", ({ say, find }) => {
  const rest = "and so on ".repeat(60);
  const dwells = `kayak kayak ${rest}`;
  say(dwells);
  say(`kayak canoe ${rest}`);
  expect(find("kayak")[0]).toBe(dwells);
});

inAccount("erased words leave no trace in the indexes, in any script", ({ db, sql, say, remember, find }) => {
  const secrets = ["Xylophonist", "Щебетунья", "麒麟", "ฬฮฬฮ", "뷁쀍", "ظبيظبي"];
  const terms = secrets.map((secret) => Buffer.from(`${keywords(secret)[0]}_`));
  // A page stores a term without the start that it shares with the one before, and its index stores starts alone.
  const [starts, ends] = [terms.map((term) => term.subarray(1, 5)), terms.map((term) => term.subarray(-4))];
  const filler = (n) => Array.from({ length: 40 }, (_, word) => `w${n}x${word}`).join(" ");
  const [seqs, ids] = [[], []];
  for (let n = 0; n < 120; n++) {
    const secret = secrets[n % 20];
    if (secret) ids.push(remember(secret));
    (secret ? seqs : []).push(say(`${secret ?? ""} ${filler(n)}`, { speaker: secret }));
  }
  // An index that is one segment already must be rewritten too.
  for (const index of Object.values(INDEXES)) Array.from(scrubInSlices(db, index));
  expect(ends.filter((trace) => !shadowBytes(sql).includes(trace))).toEqual([]);

  db.transaction(() => {
    for (const seq of seqs) eraseMessage(db, seq);
    for (const index of Object.values(INDEXES)) Array.from(scrubInSlices(db, index));
    eraseMessage(db, say(secrets.join(" ")));
    for (const id of ids) eraseMemory(db, id);
    for (const index of Object.values(INDEXES)) Array.from(scrubInSlices(db, index));
  });
  expect([...starts, ...ends].filter((trace) => shadowBytes(sql).includes(trace))).toEqual([]);
  expect(find(secrets.join(" "))).toEqual([]);
  expect(find("w19x3")).toHaveLength(1);
});

inAccount("the memory index can be cleared when its table is damaged", ({ db, sql, remember }) => {
  remember("xylophone lessons");
  remember("zither lessons");
  sql("UPDATE heads SET text = 'damaged'");
  sql("DELETE FROM heads WHERE key = 2");
  clearMemoryIndex(db);
  expect(shadowBytes(sql).includes("lesson")).toBe(false);
  sql("INSERT INTO heads_index (heads_index) VALUES ('integrity-check')");
});

inAccount(
  "any text can be indexed and searched for, and erasing undoes it",
  async ({ db, sql, say, find }) => {
    const kept = say("kept");
    for (const index of Object.values(INDEXES)) Array.from(scrubInSlices(db, index));
    sql("CREATE VIRTUAL TABLE terms USING fts5vocab(messages_index, instance)");
    const before = sql("SELECT * FROM terms");
    const syntax = fc.constantFrom(
      ..."\"*-^:(){}+_@' \0",
      "NEAR",
      " AND ",
      "猫",
      "é",
      "\ud83d",
      "May 8",
      "word",
    );
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: syntax }));
    await fc.assert(
      fc.property(fc.array(text, { maxLength: 4 }), (texts) => {
        const seqs = texts.map((each) => say(each));
        for (const each of texts) expect(find(each).length > 0 || keywords(each).length === 0).toBe(true);
        for (const seq of [...seqs, ...seqs]) eraseMessage(db, seq);
        for (const index of Object.values(INDEXES)) Array.from(scrubInSlices(db, index));
        expect(sql("SELECT * FROM terms")).toEqual(before);
        sql("INSERT INTO messages_index (messages_index) VALUES ('integrity-check')");
      }),
      { seed: 26, numRuns: 150 },
    );
    expect(find("kept")).toEqual([readMessage(db, kept).text]);
  },
);
