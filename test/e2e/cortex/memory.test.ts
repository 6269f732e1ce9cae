import { afterAll, describe, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const memoriesIn = (hits) => hits.filter(({ kind }) => kind === "memory");
const list = async (user, query) =>
  (await user.ok("GET", `/api/memories?${query}`)).memories.map(({ text }) => text);
const link = (user, from, type, to) => user.ok("POST", "/api/edges", { from, type, to });

/** What the model is told with a message in a new conversation. */
async function promptFor(user, message) {
  const marker = crypto.randomUUID().slice(0, 8);
  await user.ask(`${message} x${marker}`, marker);
  return model.requests(marker)[0].told;
}

test("what was told in one conversation reaches the prompt of another, and never another user's", async () => {
  const [user, other] = [await dormouse.newUser(), await dormouse.newUser()];
  await user.use("remember", { statement: "The user keeps bees in Ghent" });
  await user.ask("My hives are painted ochre");
  await user.store("The user dislikes celery");
  await dormouse.restart();

  const prompt = await promptFor(user, "Where are my bee hives?");
  expect(prompt).toContain("keeps bees in Ghent");
  expect(prompt).toContain('the user said: "My hives are painted ochre"');
  expect(prompt).toContain("celery");
  expect(await other.recall("bees hives")).toEqual([]);
  expect(await promptFor(other, "Where are my bee hives?")).not.toMatch(/Ghent|ochre/);
});

describe("typed memory", () => {
  test.each([
    [{ type: "identity", name: "Wren", roles: ["baker"] }, "The user is Wren (baker)"],
    [{ type: "fact", statement: "Oslo is cold", asOf: "2026-01-02" }, "Oslo is cold (as of 2026-01-02)"],
    [
      { type: "preference", topic: "tea", value: "sugar", polarity: "avoid", strength: 0.9 },
      "Avoids, for tea: sugar (strongly)",
    ],
    [{ type: "belief", statement: "It will rain", stance: "doubt" }, "Doubts: It will rain"],
    [
      { type: "event", summary: "Ran a race", outcome: "partial", when: "2026-05-01" },
      "Ran a race (outcome: partial; on 2026-05-01)",
    ],
    [
      { type: "goal", statement: "Learn Welsh", horizon: "June", criteria: ["order lunch"] },
      "Goal, active: Learn Welsh (by June; done when order lunch)",
    ],
    [
      { type: "constraint", statement: "call after nine", polarity: "dont", strength: "hard" },
      "Rule, hard, do not: call after nine",
    ],
    [
      { type: "capability", subject: "The van", ability: "carry a sofa", verified: true },
      "The van can: carry a sofa (verified)",
    ],
    [
      { type: "pattern", statement: "Fix a tyre", steps: ["patch", "pump"], successes: 2 },
      "Fix a tyre (steps: patch, then pump; worked 2 times)",
    ],
  ])("%j is stored, read and found", async (memory, text) => {
    const user = await dormouse.newUser();
    const { status, body } = await user.request("POST", "/api/memories", memory);
    expect(status).toBe(201);
    expect(await user.ok("GET", `/api/memories/${body.id}`)).toMatchObject({
      ...memory,
      text,
      version: 1,
      source: { author: "user" },
    });
    expect(await list(user, `type=${memory.type}`)).toEqual([text]);
    expect(await user.recall(text)).toMatchObject([{ kind: "memory", id: body.id, text }]);
  });

  test.each([
    [{ type: "fact" }, /^statement:/],
    [{ type: "rumour", statement: "x" }, /^type:.*identity/],
    [{ type: "goal", statement: "x", status: "soon" }, /^status:/],
    [{ type: "event", summary: "x", when: "Tuesday" }, /^when:.*ISO 8601/],
    [{ type: "fact", statement: "x", stance: "doubt" }, /stance/],
    [{ type: "fact", statement: "x", importance: 11 }, /^importance:/],
    [{ type: "fact", statement: "x", scope: "world" }, /^scope:/],
    [
      { type: "fact", statement: "x", frames: [{ verb: "eat", kind: "asset", ref: "x" }] },
      /^frames\[0\]\.verb:/,
    ],
    [{ type: "fact", statement: "x", validFrom: "2027-01-02", validUntil: "2027-01-01" }, /^validUntil:/],
  ])("%j gets 400 naming the field, and nothing is stored", async (memory, message) => {
    const user = await dormouse.newUser();
    expect(await user.request("POST", "/api/memories", memory)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringMatching(message) } },
    });
    expect((await user.ok("GET", "/api/journal/root")).entries).toBe(0);
  });

  test("a correction is a new version, a change of head is not, and a tombstone can be lifted", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("The bike is red");
    await user.ok("PUT", `/api/memories/${id}`, { type: "fact", statement: "The bike is blue" });
    expect(await user.ok("PATCH", `/api/memories/${id}`, { tags: ["Bikes"], importance: 9 })).toMatchObject({
      version: 2,
      uri: `dormouse://memory/${id}@2`,
      tags: ["bikes"],
    });
    expect(await user.ok("GET", `/api/memories/${id}/versions/1`)).toMatchObject({
      statement: "The bike is red",
    });
    expect([await user.recall("red"), await user.recall("bike")]).toMatchObject([
      [],
      [{ text: "The bike is blue" }],
    ]);

    await user.ok("PATCH", `/api/memories/${id}`, { tombstoned: true });
    expect([await user.recall("bike"), await list(user, ""), await list(user, "outdated=true")]).toEqual([
      [],
      [],
      ["The bike is blue"],
    ]);
    await user.ok("PATCH", `/api/memories/${id}`, { tombstoned: false });
    expect(await user.recall("bike")).toMatchObject([{ id }]);
  });

  test("memories are found by tag, frame, time, validity, scope and text", async () => {
    const user = await dormouse.newUser();
    await user.store("Tagged", { tags: ["home"] });
    await user.store("Framed", { frames: [{ verb: "x:cook", kind: "asset", ref: "Wok" }] });
    await user.store({ type: "event", summary: "Dated", when: "2020-03-04T10:00:00Z" });
    await user.store("Lapsed lease", { validUntil: "2021-06-30" });
    await user.store("Of a team", { scope: "team:garden" });
    const first = async (query) => (await list(user, query)).map((text) => text.split(" ")[0]);

    expect(await first("tag=HOME")).toEqual(["Tagged"]);
    expect([await first("verb=x:cook&ref=wok"), await first("verb=find&ref=wok")]).toEqual([["Framed"], []]);
    expect(await first("since=2020-03-01&until=2020-03-04")).toEqual(["Dated"]);
    expect([
      await first("text=leases&validAt=2021-06-30T20:00:00Z"),
      await first("text=leases&validAt=2021-07-01"),
    ]).toEqual([["Lapsed"], []]);
    expect(await first("scope=team:garden")).toEqual(["Of"]);
    expect(await user.recall("lease")).toMatchObject([{ outdated: true }]);
    expect(await user.use("memory_list", {})).toMatch(/Lapsed lease" Not valid now/);
  });

  test("a list keeps to its token budget in the form asked for, and goes on where it stopped", async () => {
    const user = await dormouse.newUser();
    for (const word of ["first", "second", "third"]) await user.store(`${word} ${"long ".repeat(400)}end`);
    const lengths = async (query) => (await list(user, query)).map(({ length }) => length);
    expect(await lengths("limit=1&form=short")).toEqual([expect.toSatisfy((length) => length <= 150)]);
    expect(await lengths("limit=1&form=medium")).toEqual([
      expect.toSatisfy((length) => length > 150 && length <= 600),
    ]);

    const page = await user.ok("GET", "/api/memories?form=short&tokens=110");
    expect(page.memories).toHaveLength(2);
    expect(await list(user, `before=${page.next}`)).toEqual([expect.stringMatching(/^first .* end$/)]);
  });

  test("an agent sees its own scope, and not another agent's or a team's", async () => {
    const user = await dormouse.newUser();
    for (const scope of ["agent:assistant", "agent:scribe", "team:garden"])
      await user.store(`The kettle of ${scope}`, { scope });
    expect((await promptFor(user, "kettle")).match(/kettle of \w+:\w+/g)).toEqual([
      "kettle of agent:assistant",
    ]);
    expect(await user.recall("kettle", { scope: "team:garden" })).toMatchObject([
      { text: "The kettle of team:garden" },
    ]);
  });
});

describe("the graph", () => {
  test("is walked in either direction, by type, and no further than asked", async () => {
    const user = await dormouse.newUser();
    const ids = [];
    for (let n = 0; n < 9; n++) ids.push(await user.store(`${n}`));
    for (let n = 0; n < 8; n++) await link(user, ids[n], n === 1 ? "caused_by" : "part_of", ids[n + 1]);
    const walked = async (from, query) =>
      (await user.ok("GET", `/api/memories/${ids[from]}/graph?${query}`)).memories
        .map(({ text }) => text)
        .sort()
        .join("");

    expect(await walked(4, "")).toBe("345");
    expect(await walked(4, "direction=in&hops=2")).toBe("234");
    expect(await walked(0, "direction=out&hops=6")).toBe("0123456");
    expect([
      await walked(0, "hops=3&type=part_of"),
      await walked(0, "hops=3&type=part_of&type=caused_by"),
    ]).toEqual(["01", "0123"]);
    expect((await user.request("GET", `/api/memories/${ids[0]}/graph?hops=7`)).status).toBe(400);

    await user.ok("DELETE", `/api/edges/${ids[4]}/part_of/${ids[5]}`);
    expect(await walked(4, "")).toBe("34");
  });

  test("recall gives what supersedes a match, and shows contradictions", async () => {
    const user = await dormouse.newUser();
    const [ghent, lille, porto, rumour] = [
      await user.store("Lives in Ghent"),
      await user.store("Moved to Lille"),
      await user.store("Settled by the Douro"),
      await user.store("Never left Belgium"),
    ];
    await link(user, lille, "supersedes", ghent);
    await link(user, porto, "supersedes", lille);
    await link(user, rumour, "contradicts", porto);

    expect(await user.recall("Ghent Lille")).toMatchObject([{ id: porto, contradictions: [{ id: rumour }] }]);
    expect(await promptFor(user, "Lille?")).toMatch(
      /Settled by the Douro.*\n +Contradicted by:.*Never left Belgium/,
    );
    expect(
      (await user.request("POST", "/api/edges", { from: ghent, type: "supersedes", to: porto })).status,
    ).toBe(409);
    expect(
      (await user.request("POST", "/api/edges", { from: ghent, type: "references", to: "m_none" })).status,
    ).toBe(404);
  });
});

describe("each prompt", () => {
  test("of a large memory holds identity, hard rules, active goals and outcomes, then what the message calls for", async () => {
    const user = await dormouse.newUser();
    await user.store({ type: "goal", statement: "PausedGoal", status: "paused" });
    await user.store({ type: "goal", statement: "ActiveGoal" });
    await user.store({ type: "identity", name: "Wren" });
    await user.store({ type: "constraint", statement: "SoftRule", strength: "soft" });
    await user.store({
      type: "constraint",
      statement: "LapsedRule",
      strength: "hard",
      validUntil: "2020-01-01",
    });
    await user.store({ type: "constraint", statement: "HardRule", strength: "hard" });
    await user.store({ type: "event", summary: "LastOutcome", outcome: "failure" });
    await user.store("PinnedFact", { pinned: true });
    await user.store("FramedFact", { frames: [{ verb: "schedule", kind: "service", ref: "the dentist" }] });
    await user.store("OtherFrame", {
      frames: [{ verb: "schedule", kind: "service", ref: "dentist in Rome" }],
    });
    await user.store("FoundFact about Tuesday");

    for (let n = 0; n < 70; n++)
      await user.store(`a filler that outranks the rest, number ${n}`, { importance: 6 });

    const prompt = await promptFor(user, "Book the Dentist for Tuesday");
    const marks = /Wren|\b(?:[A-Z][a-z]+){2}\b/g;
    const [standing, recalled] = prompt.split("It is").map((part) => part.match(marks));
    expect(standing.toSorted()).toEqual(["ActiveGoal", "HardRule", "LastOutcome", "PinnedFact", "Wren"]);
    expect(recalled).toEqual(["FramedFact", "FoundFact"]);
    const unchanging = (text) => text.slice(0, text.indexOf("It is"));
    expect(unchanging(await promptFor(user, "Something else"))).toBe(unchanging(prompt));
  });

  test("holds the identity however many goals came after it", async () => {
    const user = await dormouse.newUser();
    await user.store({ type: "identity", name: "Wren" });
    for (let n = 0; n < 101; n++) await user.store({ type: "goal", statement: `Goal ${n}` });
    expect(await promptFor(user, "hello")).toContain("Wren");
  });

  test("keeps to its budget, but never trims a hard rule", async () => {
    const user = await dormouse.newUser();
    for (let n = 0; n < 30; n++)
      await user.store(`heron ${n} ${"padding ".repeat(300)}`, { pinned: n % 2 === 0 });
    const without = await promptFor(user, "heron");
    expect(without.length).toBeGreaterThan(10_000);
    expect(without.length).toBeLessThan(6000 * 3 + 1000);

    const rules = Array.from({ length: 12 }, (_, n) => `Rule${n} ${"clause ".repeat(500)}end${n}`);
    for (const statement of rules) await user.store({ type: "constraint", statement, strength: "hard" });
    const prompt = await promptFor(user, "heron");
    expect(rules.filter((rule) => !prompt.includes(rule))).toEqual([]);
    expect(prompt).toContain("heron");
  });
});

describe("salience", () => {
  test("counts what a turn was shown and what it used, and the used memory then ranks first", async () => {
    const user = await dormouse.newUser();
    const [used, unused] = [
      await user.store("The canoe is kept at Eastwick"),
      await user.store("The canoe is made of plywood"),
    ];
    expect((await user.recall("canoe"))[0].id).toBe(unused);
    const before = (await user.ok("GET", "/api/salience")).weights;
    expect(before).toEqual({ recency: 0.25, access: 0.15, citations: 0.3, importance: 0.2, similarity: 0.1 });

    model.on("Where is the canoe", () => ["At Eastwick."]);
    const run = await user.say("Where is the canoe?");
    await user.outcome(run);
    expect(await user.ok("GET", `/api/runs/${run}/memories`)).toMatchObject({
      outcome: "completed",
      memories: [{ id: used, accesses: 1, citations: 1 }],
    });
    expect(await user.ok("GET", `/api/memories/${unused}`)).toMatchObject({ accesses: 1, citations: 0 });
    expect(memoriesIn(await user.recall("canoe"))[0].id).toBe(used);

    const { weights } = await user.ok("GET", "/api/salience");
    expect(weights.similarity).toBeGreaterThan(before.similarity);
    expect(Object.values(weights).reduce((a, b) => a + b)).toBeCloseTo(1);
    await user.ok("POST", "/api/journal/rebuild");
    expect((await user.ok("GET", "/api/salience")).weights).toEqual(weights);

    expect(await user.ok("POST", `/api/runs/${run}/wrong`)).toMatchObject({
      outcome: "factual_error",
      memories: [{ citations: 0 }],
    });
    expect((await user.ok("GET", "/api/salience")).weights.similarity).toBeLessThan(weights.similarity);
  });

  test("takes a correction right after an answer as that answer's error", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("The ferry leaves at seven");
    model.on("When is the ferry", () => ["It leaves at seven."]);
    const run = await user.say("When is the ferry?");
    await user.use("memory_edit", { id, statement: "The ferry leaves at eight" }, "main");
    expect((await user.ok("GET", `/api/runs/${run}/memories`)).outcome).toBe("factual_error");
  });
});

test("the agent stores, lists, links, corrects, pins, reads and retires memories, and sees where each came from", async () => {
  const user = await dormouse.newUser();
  const stored = async (input) => /m_\w+/.exec(await user.use("remember", input, "shed"))[0];
  const goal = await stored({
    type: "goal",
    statement: "Build a shed",
    details: { horizon: "May", tags: ["garden"], importance: 8 },
  });
  const timber = await stored({ statement: "Timber costs 40" });
  expect(await stored({ statement: "the timber costs 40." })).toBe(timber);
  expect(await user.use("remember", { type: "goal", statement: "x", details: { status: "soon" } })).toMatch(
    /Error.*status/s,
  );
  expect(await user.use("memory_list", { tag: "garden" })).toMatch(
    /^Tool said: .*Build a shed.*stored by you on \d{4}[^\n]*$/,
  );

  await user.use("memory_link", { from: timber, type: "part_of", to: goal });
  await user.use("memory_edit", { id: timber, statement: "Timber costs 55", pinned: true });
  await user.use("memory_edit", { id: goal, details: { status: "completed" } });
  expect(await user.use("memory_read", { id: timber })).toMatch(
    new RegExp(
      `pinned.*Version 2, stored by you .*when the user said.*55.*Version 1.*40.*${timber} part_of ${goal}.*completed: Build a shed`,
      "s",
    ),
  );
  expect(await user.ok("GET", `/api/memories/${goal}`)).toMatchObject({
    horizon: "May",
    importance: 8,
    versions: [
      {
        source: {
          author: "agent",
          message: { conversation: "shed", quote: expect.stringContaining("Build a shed") },
        },
      },
      { status: "completed" },
    ],
  });
  expect(await promptFor(user, "hello")).toContain("Timber costs 55");

  await user.use("memory_edit", { id: timber, retired: true });
  expect(await promptFor(user, "hello")).not.toContain("Timber costs");
});
