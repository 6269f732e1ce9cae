import * as fc from "fast-check";
import { expect, test } from "vitest";
import { eraseMemory } from "../../src/cortex/erase/erase.ts";
import { findStoredMemory } from "../../src/cortex/journal/projection.ts";
import { rebuildSlice } from "../../src/cortex/journal/rebuild.ts";
import { amendMemory, createMemory, reviseMemory } from "../../src/cortex/memory/memories.ts";
import { appendMessage, eraseMessage } from "../../src/cortex/messages/messages.ts";
import { recall } from "../../src/cortex/recall/recall.ts";
import { OWNER_VIEW, PRIVATE_VIEW } from "../../src/cortex/scope.ts";
import { nextToEmbed, storeEmbeddings } from "../../src/cortex/search/vectors/backlog.ts";
import { dot, toUnitVector } from "../../src/cortex/search/vectors/quantize.ts";
import { buildEmbeddingSpace, currentSpace } from "../../src/cortex/search/vectors/space.ts";
import { vectorSearch } from "../../src/cortex/search/vectors/vector-search.ts";
import { newUser } from "../support/actor.ts";
import { seeded } from "../support/scripted-embedder.ts";

const ROOM = { reads: ["room:a"], writes: "room:a" };

const noise = (seed, dimensions = 64) => Float32Array.from({ length: dimensions }, seeded(seed * 7919));
const mix = (a, b, share) => a.map((value, i) => value + b[i] * share);
const fact = (statement) => ({ data: { type: "fact", statement }, author: "user", confidence: 1 });
const say = (db, text, scope = "owner", conversation = 1) =>
  appendMessage(db, { conversation, id: text, role: "user", text, at: 0, scope, run: null });
const inCortex = async (work) => (await newUser()).inside(({ db }) => work(db));
const keysNear = (db, view, query) => vectorSearch(db, view, query).map(({ key }) => key);
const stored = (db) =>
  ["vectors", "sign_blocks"].map((table) => db.$client.sql.exec(`SELECT * FROM ${table}`).toArray());

/** Each text is a number, which `fetchQueryVector` turns into its vector. */
function embedAll(db, vectorOf = noise, items = nextToEmbed(db, 5000, Number.MAX_SAFE_INTEGER)) {
  const landmarks = Array.from({ length: 10 }, (_, i) => vectorOf(-1 - i));
  const space = buildEmbeddingSpace("model", landmarks);
  currentSpace.write(db, space);
  const embeddings = items.map(({ text }) => vectorOf(Number(text)));
  storeEmbeddings(db, space, items, embeddings);
}

test.each([
  ["384 dimensions", 384, 0],
  ["1,536 dimensions, which are folded", 1536, 0],
  ["a model that puts all texts in a narrow cone", 384, 6],
])("the search finds what an exact one does, with %s", (_, dimensions, cone) =>
  inCortex((db) => {
    const shared = noise(0.5, dimensions).map((value) => Math.sign(value) * 0.3);
    const vectorOf = (n) =>
      toUnitVector(mix(mix(noise(n, dimensions), noise(1e5 + (n % 200), dimensions), 0.7), shared, cone));
    const all = Array.from({ length: 2500 }, (_, n) => ({ key: say(db, `${n}`), vector: vectorOf(n) }));
    embedAll(db, vectorOf);
    let found = 0;
    for (let n = 3000; n < 3010; n++) {
      const vector = vectorOf(n);
      const exact = all.map(({ key, vector: other }) => ({ key, cosine: dot(vector, other) }));
      const best = exact.sort((a, b) => b.cosine - a.cosine).slice(0, 10);
      const hits = vectorSearch(db, OWNER_VIEW, { vector });
      found += best.filter(({ key }) => hits.slice(0, 15).some((hit) => hit.key === key)).length;
      expect(hits[0].cosine).toBeGreaterThan(0.25);
      expect(hits[100].cosine).toBeLessThan(0.2);
    }
    expect(found).toBeGreaterThanOrEqual(97);
  }),
);

test("a room's one message is found however many private ones are nearer, and none of those is", () =>
  inCortex((db) => {
    for (let n = 0; n < 1200; n++) say(db, "1");
    const shared = say(db, "2", "room:a");
    embedAll(db);
    const query = { vector: noise(1) };
    expect(keysNear(db, ROOM, query)).toEqual([shared]);
    expect(vectorSearch(db, ROOM, query, [{ kind: "message", key: 1 }])).toHaveLength(1);
    expect(keysNear(db, PRIVATE_VIEW, { vector: noise(2) })).not.toContain(shared);
  }));

test("`only` leaves out messages, and `except` the end of one conversation", () =>
  inCortex((db) => {
    const [early, late, elsewhere] = [say(db, "1"), say(db, "1"), say(db, "1", "owner", 2)];
    createMemory(db, OWNER_VIEW, fact("2"));
    embedAll(db);
    const vector = noise(1);
    expect(vectorSearch(db, OWNER_VIEW, { vector, only: "memory" })).toMatchObject([{ kind: "memory" }]);
    const hits = vectorSearch(db, OWNER_VIEW, { vector, except: { conversation: 1, from: late } });
    expect(hits.filter(({ kind }) => kind === "message").map(({ key }) => key)).toEqual([early, elsewhere]);
  }));

test("a memory's vector follows it through a tombstone, a move, a grant and a rebuild, but not a revision", () =>
  inCortex((db) => {
    const id = createMemory(db, OWNER_VIEW, fact("1"), { tombstoned: true });
    const { key } = findStoredMemory(db, id);
    embedAll(db);
    const seenBy = (view) => keysNear(db, view, { vector: noise(1) });
    const recalled = () =>
      recall(db, OWNER_VIEW, { text: "other words", vector: noise(1), now: 0, limit: 5 });
    expect(recalled()).toEqual([]);
    amendMemory(db, OWNER_VIEW, id, { tombstoned: false });
    expect(recalled()).toMatchObject([{ memory: { id }, cosine: expect.closeTo(1) }]);
    expect([seenBy(PRIVATE_VIEW), seenBy(ROOM), seenBy({ ...ROOM, granted: [id] })]).toEqual([
      [key],
      [],
      [key],
    ]);
    amendMemory(db, OWNER_VIEW, id, { scope: "room:a" });
    while (rebuildSlice(db) === "more");
    expect([seenBy(PRIVATE_VIEW), seenBy(ROOM)]).toEqual([[], [key]]);
    reviseMemory(db, OWNER_VIEW, id, fact("2"));
    expect(stored(db)).toEqual([[], []]);
    expect(nextToEmbed(db, 10, 0)).toMatchObject([{ text: "2" }]);
  }));

test("erasing leaves the same bytes as if it had come while the model worked, or the item had never been embedded", async () => {
  const bytesAfter = (erased, when) =>
    inCortex((db) => {
      const erasers = erased.map((_, n) => {
        if (n % 2) return eraseMessage.bind(null, db, say(db, `${n}`));
        return eraseMemory.bind(null, db, createMemory(db, OWNER_VIEW, fact(`${n}`)));
      });
      const erase = () => erasers.filter((_, n) => erased[n]).map((each) => each());
      if (when === "before") erase();
      const batch = nextToEmbed(db, 100, 100);
      if (when === "during") erase();
      embedAll(db, noise, batch);
      if (when === "after") erase();
      const [vectors, blocks] = stored(db);
      expect(vectors).toHaveLength(erased.filter((gone) => !gone).length);
      return [...vectors, ...blocks].map((row) => Buffer.from(row.bytes ?? row.entries).toString("hex"));
    });
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { minLength: 1, maxLength: 8 }), async (erased) => {
      const clean = await bytesAfter(erased, "before");
      expect(await bytesAfter(erased, "during")).toEqual(clean);
      expect(await bytesAfter(erased, "after")).toEqual(clean);
    }),
    { seed: 1, numRuns: 8 },
  );
});

test("a batch writes a row for each item and a few more, and a search reads a few for each candidate", async () => {
  const user = await newUser();
  const add = (count) =>
    user.inside(({ db }) => {
      for (let n = 0; n < count; n++) say(db, `${n}`);
    });
  const embed = () => user.inside(({ db }) => embedAll(db));
  await add(4000);
  await embed();
  await add(32);
  expect((await user.rowsOf(embed)).written).toBeLessThanOrEqual(32 + 3);
  const search = () => user.inside(({ db }) => vectorSearch(db, PRIVATE_VIEW, { vector: noise(1) }));
  expect((await user.rowsOf(search)).read).toBeLessThan(2100);
});
