import * as fc from "fast-check";
import { expect, test } from "vitest";
import { eraseHistory, eraseMemory } from "../../src/cortex/erase/erase.ts";
import { findStoredMemory, isRebuilding } from "../../src/cortex/journal/projection.ts";
import { verifyProof } from "../../src/cortex/journal/proofs.ts";
import { rebuildSlice } from "../../src/cortex/journal/rebuild.ts";
import { buildProof, currentManifest, takeSnapshot } from "../../src/cortex/journal/roots.ts";
import { verifyJournal } from "../../src/cortex/journal/verify.ts";
import { attestTurn } from "../../src/cortex/memory/attest.ts";
import { removeEdge } from "../../src/cortex/memory/graph.ts";
import { amendMemory, createMemory, linkMemories, reviseMemory } from "../../src/cortex/memory/memories.ts";
import { currentWeights, readSalienceFactors } from "../../src/cortex/memory/usage.ts";
import { recall } from "../../src/cortex/recall/recall.ts";
import { OWNER_VIEW } from "../../src/cortex/scope.ts";
import { EDGE_TYPES } from "../../src/cortex/tables.ts";
import { UserError } from "../../src/platform/errors.ts";
import { fact, inCortex, model, newUser } from "../support/actor.ts";

const DERIVED = ["heads", "frame_words", "edges", "tree"];
const WORDS = ["apple", "brook", "cedar", "dune"];

function rebuild(db) {
  let state = "more";
  while (state === "more") state = rebuildSlice(db);
  return state;
}

const found = (db, text) =>
  recall(db, OWNER_VIEW, { text, limit: 100, now: Date.now() })
    .map(({ memory }) => memory.id)
    .sort();

/** Each takes the database, two memories that exist, and a word. */
const OPERATIONS = {
  revise: (db, id, _other, word) => reviseMemory(db, OWNER_VIEW, id, fact(`${word} again`)),
  amend: (db, id, _other, word) =>
    amendMemory(db, OWNER_VIEW, id, { tags: [word], frames: [{ verb: "find", kind: "asset", ref: word }] }),
  tombstone: (db, id) =>
    amendMemory(db, OWNER_VIEW, id, { tombstoned: !findStoredMemory(db, id).head.tombstoned }),
  link: (db, from, to, word) =>
    linkMemories(db, OWNER_VIEW, { from, to, type: EDGE_TYPES[WORDS.indexOf(word)] }),
  unlink: (db) =>
    db.$client.sql
      .exec("SELECT * FROM edges LIMIT 1")
      .toArray()
      .map((edge) => removeEdge(db, OWNER_VIEW, edge)),
  attest: (db, id) =>
    attestTurn(db, { run: "r", outcome: "completed", question: "", answer: id }, [
      { id, text: "", factors: readSalienceFactors(db, findStoredMemory(db, id)) },
    ]),
  erase: eraseMemory,
  eraseHistory,
};

function perform(db, sql, [name, first, second, word]) {
  const ids = sql("SELECT id FROM heads ORDER BY key").map(({ id }) => id);
  try {
    if (name === "write" || ids.length === 0) createMemory(db, OWNER_VIEW, fact(word));
    else OPERATIONS[name](db, ids[first % ids.length], ids[second % ids.length], word);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

const operation = fc.tuple(
  fc.constantFrom("write", "write", "write", "link", "link", "link", ...Object.keys(OPERATIONS)),
  fc.nat(5),
  fc.nat(50),
  fc.constantFrom(...WORDS),
);

test("after any writes, updates, edges, tombstones and erasures, the journal verifies and rebuilds to the same root", async () => {
  const property = fc.asyncProperty(fc.array(operation, { maxLength: 200, size: "max" }), (operations) =>
    inCortex((db, sql) => {
      for (const each of operations) perform(db, sql, each);
      const state = () => [
        currentManifest(db),
        currentWeights(db),
        found(db, WORDS.join(" ")),
        DERIVED.map((table) => sql(`SELECT * FROM ${table}`)),
      ];
      const before = state();
      expect(verifyJournal(db)).toBeUndefined();

      for (const table of DERIVED) sql(`DELETE FROM ${table}`);
      expect(rebuild(db)).toBe("done");
      expect(state()).toEqual(before);
    }),
  );
  await fc.assert(property, { seed: 3, numRuns: 25, endOnFailure: true });
});

test("changing or removing any part of any entry or payload fails verification, which names that entry", () =>
  inCortex(async (db, sql) => {
    for (const each of await fc.sample(operation, { seed: 5, numRuns: 30 })) perform(db, sql, each);
    const changes = [
      ...["kind", "commitment", "peak"].map((column) => `UPDATE journal SET ${column} = ${column} || 'x'`),
      "UPDATE journal SET subject = 'm_other'",
      "UPDATE journal SET at = at + 1",
      "DELETE FROM journal",
      "UPDATE payloads SET salt = salt || 'x'",
      "UPDATE payloads SET body = body || ' '",
      "DELETE FROM payloads",
    ];
    const entries = sql("SELECT seq, kind, body FROM journal LEFT JOIN payloads USING (seq)");
    expect(entries.filter(({ body }) => body === null).length).toBeGreaterThan(0);

    for (const { seq, kind, body } of entries) {
      for (const change of body === null ? changes.filter((each) => each.includes("journal")) : changes) {
        const tampered = () => {
          sql(`${change} WHERE seq = ${seq}`);
          // Without its erase entry, the first bad entry is the first whose payload that had removed.
          const named = verifyJournal(db)?.entry;
          if (kind === "erase") expect(named, `${change} ${seq}`).toBeLessThanOrEqual(seq);
          else expect(named, `${change} ${seq}`).toBe(seq);
          throw new Error("undo");
        };
        expect(() => db.transaction(tampered)).toThrow("undo");
      }
    }
  }));

test.each([
  ["UPDATE heads SET text = 'changed' WHERE key = 1", /The memory m_/],
  ["UPDATE heads SET scope = 'room:x' WHERE key = 1", /The memory m_/],
  ["DELETE FROM tree WHERE path GLOB 'memories:?'", /tree of memories/],
  ["INSERT INTO marks VALUES ('weights', '{}')", /salience/],
  ["DELETE FROM edges", /list of edges/],
  ["DELETE FROM tree WHERE path = 'memories:'", /tree of memories/],
])("%s is found by verification and repaired by a rebuild", (damage, reason) =>
  inCortex((db, sql) => {
    const [from, to] = ["apple", "brook"].map((word) => createMemory(db, OWNER_VIEW, fact(word)));
    linkMemories(db, OWNER_VIEW, { from, type: "references", to });
    for (let n = 0; n < 17; n++) createMemory(db, OWNER_VIEW, fact(`half a character \ud83d ${n}`));
    sql(damage);
    expect(verifyJournal(db)).toEqual({ reason: expect.stringMatching(reason) });
    rebuild(db);
    expect(verifyJournal(db)).toBeUndefined();
    expect(found(db, "apple")).toEqual([from]);
  }),
);

test("a damaged journal is not replayed, so memory stays as it was", () =>
  inCortex((db, sql) => {
    const ids = ["apple", "brook"].map((word) => createMemory(db, OWNER_VIEW, fact(word)));
    sql("DELETE FROM payloads WHERE seq = 2");
    expect(rebuild(db)).toMatchObject({ entry: 2 });
    expect(found(db, "brook")).toEqual([ids[1]]);
  }));

test("a journal cut back behind a snapshot, or written anew, fails verification", () =>
  inCortex((db, sql) => {
    for (const word of WORDS) createMemory(db, OWNER_VIEW, fact(word));
    takeSnapshot(db);
    for (const table of ["journal", "payloads"]) sql(`DELETE FROM ${table} WHERE seq = 4`);
    expect(verifyJournal(db)).toMatchObject({ entry: 4, reason: expect.stringContaining("missing") });
    sql("DELETE FROM heads WHERE key = 4");
    createMemory(db, OWNER_VIEW, fact("forged"));
    expect(verifyJournal(db).reason).toContain("snapshot");
  }));

test("a write and its entry are stored together or not at all", () =>
  inCortex((db, sql) => {
    sql("CREATE TRIGGER full BEFORE INSERT ON tree BEGIN SELECT RAISE(ABORT, 'disk full'); END");
    expect(() => createMemory(db, OWNER_VIEW, fact("lost"))).toThrow();
    expect(sql("SELECT seq FROM journal UNION SELECT seq FROM payloads UNION SELECT key FROM heads")).toEqual(
      [],
    );
  }));

test("entries and trees hold no text, and equal texts commit differently", () =>
  inCortex((db, sql) => {
    for (let n = 0; n < 3; n++) createMemory(db, OWNER_VIEW, fact("marmalade"));
    expect(sql("SELECT DISTINCT commitment FROM journal")).toHaveLength(3);
    expect(JSON.stringify([sql("SELECT * FROM journal"), sql("SELECT * FROM tree")])).not.toContain(
      "marmalade",
    );
  }));

test("any choice of memories and entries has a proof, in a tree that has grown and shrunk", () =>
  inCortex(async (db) => {
    const ids = Array.from({ length: 300 }, (_, n) => createMemory(db, OWNER_VIEW, fact(`note ${n}`)));
    const erased = new Set(ids.filter((_, n) => n % 3 !== 0));
    for (const id of erased) eraseMemory(db, id);
    expect(verifyJournal(db)).toBeUndefined();

    const { root, entries } = currentManifest(db);
    const claims = fc.record({
      memories: fc.subarray(ids.slice(0, 40)),
      entries: fc.array(fc.integer({ min: 1, max: entries })),
    });
    for (const claim of await fc.sample(claims, { seed: 7, numRuns: 30 })) {
      const proof = buildProof(db, claim);
      expect(verifyProof(root, proof)).toBe(true);
      expect(proof.memories.map(({ openings }) => openings === null)).toEqual(
        claim.memories.map((id) => erased.has(id)),
      );
    }
  }));

test("a rebuild goes on after a crash, and turns wait for it", async () => {
  const user = await newUser();
  const root = await user.inside(({ db }) => {
    for (let n = 0; n < 450; n++) createMemory(db, OWNER_VIEW, fact(`note ${n}`));
    createMemory(db, OWNER_VIEW, {
      data: { type: "constraint", statement: "No rhubarb", strength: "hard" },
      author: "user",
    });
    return currentManifest(db);
  });
  await user.inside(({ db }) => {
    while (!isRebuilding(db)) rebuildSlice(db);
    rebuildSlice(db);
  });
  expect((await user.request("POST", "/api/memories", { type: "fact", statement: "x" })).status).toBe(503);
  const run = await user.say("asked meanwhile");
  await user.inside(({ agenda }) =>
    agenda.schedule({ lane: "rebuild", job: "rebuild", ref: "" }, Date.now() + 500),
  );
  await user.crash();

  expect((await user.outcome(run)).status).toBe("completed");
  expect(model.requests("asked meanwhile")[0].prompt).toContain("No rhubarb");
  expect(await user.ok("GET", "/api/journal/root")).toEqual(root);
});

test("storing a memory writes at most 20 rows, with its tags, its frames and the tree", async () => {
  const user = await newUser();
  await user.inside(({ db }) => {
    for (let n = 0; n < 600; n++) createMemory(db, OWNER_VIEW, fact(`note ${n}`));
  });
  const frames = ["oak", "elm"].map((ref) => ({ verb: "find", kind: "asset", ref }));
  const { written } = await user.rowsOf(() => user.store("The trees are old", { tags: WORDS, frames }));
  expect(written).toBeGreaterThan(5);
  expect(written).toBeLessThanOrEqual(20);
});
