import { afterAll, expect, test } from "vitest";
import { verifyProof } from "../../../src/cortex/journal/proofs.ts";
import { startDormouse } from "../../support/dormouse.ts";

const dormouse = await startDormouse();
afterAll(() => dormouse.stop());

const user = await dormouse.newUser();
const ids = [];
for (let n = 0; n < 20; n++) ids.push(await user.store(`Proven note ${n}`));
const edge = { from: ids[0], type: "references", to: ids[1] };
await user.ok("POST", "/api/edges", edge);
await user.ok("PATCH", `/api/memories/${ids[2]}`, { pinned: true });
await user.ok("DELETE", `/api/memories/${ids[3]}`);
const { root } = await user.ok("GET", "/api/journal/root");
const prove = (claims) => user.ok("POST", "/api/journal/proofs", claims);
const claims = {
  memories: [ids[2], ids[3], ids[9]],
  edges: [edge, { ...edge, type: "part_of" }],
  entries: [1, 8, 23],
};

test("a proof of what is there, and of what is not, verifies with no database", async () => {
  const proof = await prove(claims);
  expect(verifyProof(root, proof)).toBe(true);
  expect(
    proof.memories.map(({ openings }) => openings && JSON.parse(openings.head.body).head.pinned),
  ).toEqual([true, null, false]);
  expect(proof.edges.map(({ opening }) => opening !== null)).toEqual([true, false]);

  const singles = await Promise.all(ids.map((id) => prove({ memories: [id] })));
  expect(singles.every((single) => verifyProof(root, single))).toBe(true);
  const size = ({ trees }) => JSON.stringify(trees).length;
  expect(size(await prove({ memories: ids }))).toBeLessThan(
    singles.reduce((sum, single) => sum + size(single), 0) / 2,
  );
});

test.each([
  ["changes a memory's text", (proof) => Object.assign(proof.memories[2].openings.version, { body: "{}" })],
  ["gives one memory another's id", (proof) => Object.assign(proof.memories[0], { id: ids[9] })],
  ["denies a memory", (proof) => Object.assign(proof.memories[0], { openings: null })],
  [
    "denies a memory behind a folded path",
    (proof) =>
      Object.assign(proof, {
        memories: [{ id: ids[0], openings: null }],
        trees: { ...proof.trees, memories: proof.manifest.memories },
      }),
  ],
  [
    "says nothing of a memory behind a folded path",
    (proof) =>
      Object.assign(proof, {
        memories: [{ id: ids[0] }],
        trees: { ...proof.trees, memories: proof.manifest.memories },
      }),
  ],
  [
    "gives a length that is no whole number",
    (proof) => Object.assign(proof, { entries: [], manifest: { ...proof.manifest, entries: 0.5 } }),
  ],
  ["invents an edge", (proof) => Object.assign(proof.edges[1], { opening: proof.edges[0].opening })],
  ["changes an entry", (proof) => Object.assign(proof.entries[1], { kind: "erase" })],
  ["adds an entry", (proof) => proof.entries.push({ ...proof.entries[0], seq: 24 })],
  ["repeats an entry with other content", (proof) => proof.entries.push({ ...proof.entries[0], at: 0 })],
  ["misstates the journal's length", (proof) => Object.assign(proof.manifest, { entries: 24 })],
])("a proof that %s fails", async (_name, forge) => {
  const proof = await prove(claims);
  forge(proof);
  expect(verifyProof(root, proof)).toBe(false);
});

test("a snapshot keeps the manifest, and neither it nor a rebuild adds an entry", async () => {
  const snapshot = await user.ok("POST", "/api/journal/snapshots");
  expect(snapshot).toMatchObject({ root, entries: 23 });
  expect(await user.ok("GET", "/api/journal/snapshots")).toEqual({ snapshots: [snapshot] });
  expect(await user.ok("POST", "/api/journal/rebuild")).toMatchObject({ root, entries: 23 });
  expect((await user.ok("GET", "/api/journal/entries?after=3&limit=2")).entries).toMatchObject([
    { seq: 4, payload: null },
    { seq: 5, payload: { body: expect.stringContaining("Proven note 4") } },
  ]);
});

test("a payload edited on disk is named by verification, and stops a rebuild", async () => {
  await dormouse.kill();
  const db = dormouse.openActor("proven note");
  db.exec("UPDATE payloads SET body = replace(body, 'Proven', 'Forged') WHERE seq >= 7");
  db.close();
  await dormouse.start();
  expect(await user.ok("POST", "/api/journal/verify")).toEqual({
    ok: false,
    entry: 7,
    reason: expect.stringContaining("altered"),
  });
  expect(await user.request("POST", "/api/journal/rebuild")).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringContaining("Entry 7") } },
  });
  expect(await user.recall("forged")).toEqual([]);
});
