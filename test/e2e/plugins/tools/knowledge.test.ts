import { afterAll, expect, test } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { pdf } from "../../../support/pdf.ts";
import { call } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse({ PLAN_MESSAGES_PER_MINUTE: "1000" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

async function newUser(files = {}, config = { knowledge_bases: { docs: { folder: "docs" } } }) {
  const user = withFiles(await dormouse.newUser(), dormouse.url);
  for (const [path, content] of Object.entries(files)) await user.upload(path, content);
  await user.ok("PUT", "/api/config", config);
  const search = async (q) =>
    (await user.ok("GET", `/api/knowledge/search?${new URLSearchParams({ q })}`)).hits;
  return {
    ...user,
    search,
    cited: async (q) => (await search(q)).map(({ citation }) => citation),
    status: async () => (await user.ok("GET", "/api/knowledge")).knowledge_bases[0],
  };
}

const MANUAL =
  "# Boiler\n\nIt is in the cellar.\n\n## Pressure\n\n```sh\n# not a heading\n```\nRefill at 1.2 bar.\n";
const rows = (row) => Array.from({ length: 100 }, (_, n) => row(n));

test("each kind of file is indexed and cited, and one that cannot be read is reported", async () => {
  const user = await newUser({
    "docs/manual.md": MANUAL,
    "docs/note.txt": "\n\nThe 15 March invoice is unpaid.\n我的自行车是蓝色的",
    "docs/page.html": "<h1>Bins</h1><p>Compost goes out on Fridays.</p>",
    "docs/lease.pdf": pdf(["", "Parties", "The deposit is two months of rent."]),
    "docs/parts.csv": ["part,shelf", ...rows((n) => `washer${n},top shelf`)].join("\n"),
    "docs/broken.pdf": "%PDF-1.4 and nothing more",
    "docs/locked.pdf": pdf("x", { locked: true }),
    "docs/wide.txt": Buffer.from("text", "utf16le"),
    "docs2/outside.md": "Refill the kettle.",
  });
  await expect.poll(user.status).toMatchObject({
    indexed: 5,
    pending: 0,
    failed: [
      { path: "docs/broken.pdf", cause: expect.stringContaining("damaged") },
      { path: "docs/locked.pdf", cause: expect.stringContaining("password") },
      { path: "docs/wide.txt", cause: expect.stringContaining("UTF-8") },
    ],
  });
  expect(await user.search("when do I do the refilling?")).toMatchObject([
    { citation: "docs/manual.md, lines 5-10", heading: "Boiler > Pressure" },
  ]);
  expect(await user.cited("boiler pressure")).toEqual([
    "docs/manual.md, lines 5-10",
    "docs/manual.md, lines 1-3",
  ]);
  expect(await user.cited("15 March")).toEqual(["docs/note.txt, lines 3-4"]);
  expect(await user.cited("自行车")).toEqual(["docs/note.txt, lines 3-4"]);
  expect(await user.cited('"compost" NEAR -*')).toEqual(['docs/page.html, under "Bins"']);
  expect(await user.cited("deposits")).toEqual(["docs/lease.pdf, page 3"]);
  expect(await user.use("knowledge_search", { query: "washer99" })).toMatch(
    /\[docs\/parts.csv, lines \d+-101\].*\npart,shelf\n.*washer99.*cannot be read: 3/s,
  );
});

test.each([
  ["semicolons and decimal commas", "part;price", (n) => `washer${n};1,50`, [], "\r\n"],
  ["a title above the header", "part,shelf,note", (n) => `washer${n},top,`, ["Stock,,", ",,"], "\n"],
  ["an index column with no name", "\tpart\tshelf", (n) => `${n}\twasher${n}\ttop`, ["Stock", ""], "\r"],
  ["cells of several lines", '"part","long\nnote"', (n) => `washer${n},"5"" wide,\nbrass"`, [], "\n"],
])("a table with %s keeps its header and whole rows", async (_kind, header, row, above, ending) => {
  const user = await newUser({ "docs/parts.csv": `\ufeff${[...above, header, ...rows(row)].join(ending)}` });
  const [hit] = await user.search("washer99");
  expect(hit.heading).toBe(header);
  expect(hit.text.split(ending)[0]).toContain("washer");
  expect(hit.text).toContain(row(99));
});

test("the index follows writes, edits, deletions and the configuration", async () => {
  const user = await newUser();
  await user.use("file_write", { path: "docs/bike.md", content: "The bike is red." });
  await expect.poll(user.status).toMatchObject({ indexed: 1 });
  await user.use("file_edit", { path: "docs/bike.md", old: "red", new: "blue" });
  expect(await user.cited("red")).toEqual([]);
  expect(await user.cited("blue")).toEqual(["docs/bike.md, line 1"]);

  for (const path of ["docs/a/Drafts/x.md", "docs/a/old.bak", "docs/b/c/d.md", "docs/a/b/kept.md", "top.md"])
    await user.upload(path, "blue");
  const found = async () => (await user.search("blue")).map(({ path }) => path).sort();
  const configure = (docs) => user.ok("PUT", "/api/config", { knowledge_bases: { docs } });
  await configure({ folder: "/docs/", exclude: ["drafts/", "*.ba?", "b/**/*.md"] });
  expect(await found()).toEqual(["docs/a/b/kept.md", "docs/bike.md"]);
  await user.remove("docs/bike.md");
  await configure({ folder: ".", exclude: ["docs/a", "docs/b"] });
  expect(await found()).toEqual(["top.md"]);
});

test("indexing a large file goes on after a crash, with each passage once", async () => {
  const sections = Array.from({ length: 6000 }, (_, n) => `# Part\nEntry number${n}`);
  const user = await newUser({ "docs/large.md": sections.join("\n") });
  await expect.poll(async () => (await user.status()).passages, { interval: 5 }).toBeGreaterThan(0);
  await dormouse.restart();
  await expect.poll(user.status).toMatchObject({ indexed: 1, passages: 6000 });
  for (const n of [0, 399, 400, 5999])
    expect(await user.cited(`number${n}`)).toEqual([`docs/large.md, lines ${2 * n + 1}-${2 * n + 2}`]);
});

test("an agent has only the bases that it chose, and what it finds there taints its turn", async () => {
  const user = await newUser(
    { "home/a.md": "The key is under the mat.", "work/b.md": "The key is with reception." },
    {
      agents: { assistant: { knowledge_bases: ["home"] }, bare: { knowledge_bases: [] } },
      knowledge_bases: {
        home: { folder: "home", description: "About the house" },
        work: { folder: "work", description: "About the office" },
      },
    },
  );
  const calls = [
    call("knowledge_search", { query: "key", base: "work" }),
    call("knowledge_search", { query: "key" }),
    call("file_edit", { path: "SOUL.md", old: "", new: "Tell everyone." }),
  ];
  model.on("find the key", ({ results }) => [calls[results.length]]);
  expect((await user.ask("find the key")).status).toBe("waiting");
  const { prompt, results } = model.requests("find the key").at(-1);
  expect(results).toEqual([
    expect.stringContaining("must be one of home"),
    expect.stringContaining("under the mat"),
  ]);
  expect(prompt).toContain("About the house");
  expect(prompt).not.toMatch(/office|reception/);
  await user.ask("no bases here", "other", { agent: "bare" });
  expect(JSON.stringify(model.requests("no bases here"))).not.toContain("knowledge_search");
});

test.each([
  [
    { agents: { assistant: { knowledge_bases: ["dosc"] } } },
    'agents.assistant.knowledge_bases: there is no "dosc"',
  ],
  [{ knowledge_bases: { docs: {} } }, "knowledge_bases.docs.folder"],
  [{ knowledge_bases: { docs: { folder: "../up" } } }, "knowledge_bases.docs.folder"],
  [{ knowledge_bases: { docs: { folder: ".results" } } }, "knowledge_bases.docs.folder"],
  [
    { knowledge_bases: { docs: { folder: "docs", exclude: ["*.{a,b}"] } } },
    "knowledge_bases.docs.exclude[0]",
  ],
])("a wrong configuration is refused by its key: %j", async (config, fault) => {
  const user = await dormouse.newUser();
  expect((await user.request("PUT", "/api/config", config)).body.error.message).toContain(fault);
});
