import { describe, expect, test } from "vitest";
import { z } from "zod";
import { setTimeZone } from "../../src/actor/account/profile.ts";
import { currentManifest } from "../../src/cortex/journal/roots.ts";
import { createMemory } from "../../src/cortex/memory/memories.ts";
import { OWNER_VIEW, PRIVATE_VIEW } from "../../src/cortex/scope.ts";
import { compileIntent } from "../../src/intent/compiler/compile.ts";
import { Intent } from "../../src/intent/compiler/intent.ts";
import { shippedSkill } from "../../src/intent/script/check.ts";
import { hashToolSchema } from "../../src/intent/skills/pins.ts";
import { fact, model, newUser } from "../support/actor.ts";
import { refuse } from "../support/scripted-model.ts";
import { SEND_NOTE, skillWith } from "../support/skills.ts";

const send = { name: "mail__send", ownName: "send", version: "one", parameters: z.object({}) };
const SURE = { slots: { recipient: "the plumber" }, confidence: 0.9 };
const ROUND = { questions: [{ prompt: "Who is it for?", options: [], required: true }], answer: "Guess" };

/** Compiles a request in a new account. The model gives `frames` in turn, and then the last again. */
async function compile(source, frames, { prepare, context, verdict, ...request } = {}) {
  const marker = crypto.randomUUID();
  const answers = [frames].flat();
  model.on(marker, (asked) => {
    if (asked.messages[0].content.includes('the "verb"'))
      return [JSON.stringify(verdict ?? { verb: "deliver", confidence: 1 })];
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    const given = typeof answer === "function" ? answer(asked) : answer;
    return given instanceof Response ? given : [typeof given === "string" ? given : JSON.stringify(given)];
  });
  return (await newUser()).inside(async (actor) => {
    const prepared = prepare?.(actor.db);
    const { signal } = new AbortController();
    const result = await compileIntent(
      {
        actor,
        cause: "plan",
        signal,
        view: PRIVATE_VIEW,
        private: true,
        tools: [send],
        windowTokens: 32_000,
        ...context,
      },
      {
        skill: { skill: shippedSkill(source), untrusted: false },
        rounds: [],
        ...request,
        prose: `${request.prose ?? "Do it"} ${marker}`,
      },
    ).catch((error) => ({ thrown: error.message }));
    return { ...result, prepared, root: currentManifest(actor.db).root, requests: model.requests(marker) };
  });
}

const say = (words) => `prompt\nsystem="${words}"\nuser=""\nend`;
const said = ({ intent }) => intent.procedure.prompts.map(({ system }) => system);

test("prose becomes a typed intent that records what it was compiled with", async () => {
  const frame = {
    objects: [{ kind: "x:letter", ref: "the note" }],
    constraints: [{ statement: "Under 50 words", hard: true }],
    criteria: ["It is sent"],
    preferences: ["Friendly"],
  };
  const { intent, root, requests } = await compile(
    SEND_NOTE,
    { ...SURE, ...frame, budget_tokens: 5000, deadline: "2099-07-01T09:00" },
    { verdict: { verb: "deliver", confidence: 0.8 }, prepare: (db) => setTimeZone(db, "Asia/Tokyo") },
  );
  expect(Intent.parse(intent)).toMatchObject({
    vocabulary: 1,
    frame: { verb: "deliver", ...frame },
    slots: { recipient: "the plumber", tone: "warm" },
    confidence: 0.8,
    budget: { tokens: 5000 },
    deadline: "2099-07-01T00:00:00.000Z",
    procedure: { kind: "write", outputs: 1, prompts: [{ system: "Draft the note for the plumber." }] },
    tools: [{ name: "mail__send", schemaHash: hashToolSchema(send) }],
    subSkills: [{ id: "research-brief", hash: expect.stringMatching(/^[\da-f]{64}$/) }],
    untrusted: false,
    compiledWith: { skill: { hash: shippedSkill(SEND_NOTE).hash }, model: "scripted", cortexRoot: root },
  });
  // The first words are verb.mtx's and frame.mtx's, and the last the skill's own.
  expect(requests[0].prompt).toContain("Choose from: deliver, x:forward");
  expect(requests[1].prompt).toMatch(/into a typed frame.*Draft the note/);
});

test("a verb hint saves a call, and must be one of the skill's", async () => {
  const hinted = await compile(SEND_NOTE, SURE, { verb: "x:forward" });
  expect([hinted.intent.frame.verb, hinted.requests.length]).toEqual(["x:forward", 1]);
  expect(await compile(SEND_NOTE, SURE, { verb: "build" })).toMatchObject({
    reason: "out_of_scope",
    requests: [],
  });
});

describe("decoding", () => {
  test("is held to a closed schema", async () => {
    const [verb, frame] = (await compile(SEND_NOTE, SURE)).requests.map(
      (each) => each.response_format.json_schema,
    );
    expect(verb).toMatchObject({
      strict: true,
      schema: { properties: { verb: { enum: ["deliver", "x:forward"] } } },
    });
    const { slots, objects } = frame.schema.properties;
    expect(frame.strict).toBe(true);
    expect(slots).toMatchObject({ required: ["recipient", "tone", "copies"], additionalProperties: false });
    expect(objects.items.properties.kind.enum).toEqual(expect.arrayContaining(["asset", "x:contact"]));
  });

  test("goes on without the schema where the provider refuses it", async () => {
    const fenced = `Here it is:\n\`\`\`json\n${JSON.stringify(SURE)}\n\`\`\``;
    const answer = (asked) => (asked.response_format ? refuse(400, "This type is unavailable") : fenced);
    const { status, requests } = await compile(SEND_NOTE, answer, { verb: "deliver" });
    expect([status, requests.length]).toEqual(["compiled", 2]);
    expect(requests[1].messages[0].content).toContain('"enum":["warm","formal"]');
  });

  test.each([
    ["no JSON", "Certainly!", "not a JSON object"],
    ["a word outside an enum", { ...SURE, slots: { tone: "rude" } }, "slots.tone"],
    [
      "a kind outside the vocabulary",
      { ...SURE, objects: [{ kind: "letter", ref: "it" }] },
      "objects[0].kind",
    ],
    ["a deadline that has passed", { ...SURE, deadline: "2001-01-01" }, "has passed"],
  ])("tells the model of %s, and gives up after three tries", async (_name, wrong, fault) => {
    const mended = await compile(SEND_NOTE, [wrong, SURE], { verb: "deliver" });
    expect(mended.status).toBe("compiled");
    expect(mended.requests[1].question).toContain(fault);
    const stuck = await compile(SEND_NOTE, wrong, { verb: "deliver" });
    expect([stuck.status, stuck.requests.length]).toEqual(["failed", 3]);
    expect(stuck.message).toContain(fault);
  });
});

describe("the procedure", () => {
  const INPUTS = "slot n: uint\nslot words: string[]\nslot day: iso8601";

  test.each([
    [{ n: 20 }, ["top", "big", "huge", "after"]],
    [{ n: 9 }, ["top", "big", "after"]],
    [{ n: 1, words: ["a", "Urgent"] }, ["top", "urgent", "after"]],
    [{ day: "2027-03-01T10:00:00+02:00" }, ["top", "early", "after"]],
    [{}, ["top", "else", "after"]],
  ])("runs the first block that matches %j, and those inside it", async (slots, prompts) => {
    const on = (condition, ...body) => `on ${condition}\n${body.join("\n")}\nend`;
    const PROCEDURE = [
      say("top"),
      on("verb!=find", say("never")),
      on("slot.n>5", say("big"), on("slot.n>=10", say("huge"))),
      on("slot.n>2", say("hidden")),
      on("slot.words=urgent", say("urgent")),
      on("slot.day<2027-03-01T09:00:00Z", say("early")),
      on("otherwise", say("else")),
      say("after"),
    ].join("\n");
    expect(said(await compile(skillWith({ INPUTS, PROCEDURE }), { slots, confidence: 1 }))).toEqual(prompts);
  });

  test("fills each placeholder once, and leaves those in the user's words alone", async () => {
    const PROCEDURE = `${say("{verb}|{slot.words}|{slots}|{unknowns}|{price}|{prose}")}\nunknown slot.n\nseverity=optional\nreason="No count"\nend`;
    const result = await compile(
      skillWith({ INPUTS, PROCEDURE }),
      { slots: { words: ["a", "{verb}"] }, confidence: 1 },
      { prose: "{slots} $&" },
    );
    expect(said(result)[0]).toContain(
      "find|a, {verb}|words: a, {verb}|n (optional): No count|{price}|{slots} $& ",
    );
  });

  test("refuses to blow a request up", async () => {
    const source = skillWith({ PROCEDURE: say("{prose}".repeat(20_000)) });
    expect((await compile(source, { confidence: 1 })).thrown).toContain("over 400,000 characters");
  });

  test("can end a request in a failure mode", async () => {
    const source = skillWith({
      INPUTS,
      PROCEDURE: "on slot.n>100\nfail=dear\nend",
      FAILURE_MODES: 'dear\nreason=policy_violation\nsuggest="Keep to 100"',
    });
    expect(await compile(source, { slots: { n: 101 }, confidence: 1 })).toMatchObject({
      reason: "policy_violation",
      message: "Keep to 100.",
    });
  });
});

describe("memory", () => {
  const remember = (db) => ({
    plumber: createMemory(db, OWNER_VIEW, fact("The plumber is at pipes@example.org")),
    goal: createMemory(db, OWNER_VIEW, {
      data: { type: "goal", statement: "Pay the plumber less", status: "active", criteria: [] },
      author: "user",
    }),
    rule: createMemory(db, OWNER_VIEW, {
      data: { type: "constraint", statement: "Write at night", polarity: "dont", strength: "hard" },
      author: "user",
    }),
    tagged: createMemory(db, OWNER_VIEW, fact("Stamps are in the drawer"), { tags: ["post"] }),
    room: createMemory(db, OWNER_VIEW, fact("Our plumber comes on Fridays"), { scope: "room:club" }),
  });

  test("is bound beside the user's words, by type and tag, and hard rules become constraints", async () => {
    const { intent, prepared } = await compile(SEND_NOTE, SURE, {
      prepare: remember,
      prose: "Thank the plumber",
    });
    const [{ system, user }] = intent.procedure.prompts;
    expect(intent.slots.recipient).toBe("the plumber");
    expect(intent.references).toMatchObject([{ memory: prepared.plumber, slot: "recipient" }]);
    expect(system).toContain("pipes@example.org");
    expect(user).toContain("Stamps");
    expect(user).not.toMatch(/less|Fridays/);
    expect(intent.frame.constraints).toEqual([
      { statement: "Rule, hard, do not: Write at night", hard: true },
    ]);
  });

  test.each(["find(near=prose)", "find(type=Fact)", "context()", "resolve(plumber)"])(
    "is only the room's in a shared conversation, through cortex.%s",
    async (call) => {
      const source = skillWith({
        INPUTS: "slot who: string[]",
        CORTEX: "reads=Fact Goal\ntags=post",
        PROCEDURE: `${say("{cortex.bundle}")}\nresolve slot.who <- cortex.${call}`,
      });
      const context = { private: false, view: { reads: ["room:club"], writes: "room:club" } };
      const { intent, requests } = await compile(
        source,
        { confidence: 1 },
        { prepare: remember, context, prose: "The plumber" },
      );
      expect(intent.slots.who).toEqual(["Our plumber comes on Fridays"]);
      expect(JSON.stringify([intent, requests])).not.toMatch(/pipes@|less"|Stamps|at night/);
    },
  );

  test("is found by its id only if it is in view", async () => {
    const source = skillWith({
      INPUTS: "slot id: string\nslot it: string",
      CORTEX: "reads=Fact",
      PROCEDURE: "resolve slot.it <- cortex.resolve(slot.id)",
    });
    for (const [name, value] of [
      ["plumber", "The plumber is at pipes@example.org"],
      ["room", undefined],
    ]) {
      let ids;
      const { intent } = await compile(source, () => ({ slots: { id: ids[name] }, confidence: 1 }), {
        prepare: (db) => (ids = remember(db)),
      });
      expect(intent.slots.it).toBe(value);
    }
  });

  test("fills an empty slot before its default does, if it is of the slot's type", async () => {
    const source = skillWith({
      INPUTS: "slot size: uint\ndefault=1\nslot count: uint\ndefault=2\nslot twin: string",
      CORTEX: "reads=Fact",
      PROCEDURE: [
        'size <- cortex.resolve("shoe size")',
        "count <- cortex.find(near=shoe, limit=1, tag=box)",
        "twin <- cortex.resolve(shoe)",
      ]
        .map((each) => `resolve slot.${each}`)
        .join("\n"),
    });
    const prepare = (db) => {
      createMemory(db, OWNER_VIEW, {
        data: { type: "fact", statement: "Shoe size is 42", object: "42" },
        author: "agent",
        untrusted: true,
      });
      createMemory(db, OWNER_VIEW, fact("The shoe box is full"), { tags: ["box"] });
    };
    const { intent } = await compile(source, { confidence: 1 }, { prepare });
    expect([intent.slots, intent.untrusted]).toEqual([{ size: 42, count: 2 }, true]);
  });

  test("is cited only if the model was shown it", async () => {
    let ids;
    const frame = () => ({ slots: { recipient: "Accounts" }, cites: Object.values(ids), confidence: 1 });
    const { intent } = await compile(SEND_NOTE, frame, { prepare: (db) => (ids = remember(db)) });
    expect(intent.references.map(({ memory }) => memory)).toEqual([ids.tagged]);
  });
});

describe("questions", () => {
  test("a blocking gap is asked in the skill's words, however sure the model is, and is never guessed from memory", async () => {
    const prepare = (db) => createMemory(db, OWNER_VIEW, fact("The plumber is at pipes@example.org"));
    const { questions } = await compile(SEND_NOTE, { slots: { recipient: " " }, confidence: 1 }, { prepare });
    expect(questions).toEqual([{ slot: "recipient", ...ROUND.questions[0] }]);
  });

  test("answers and corrections reach the model and the intent", async () => {
    const rounds = [
      { ...ROUND, answer: "The plumber" },
      { questions: [], answer: "Be brief" },
    ];
    const { intent, requests } = await compile(SEND_NOTE, SURE, { rounds });
    for (const text of [intent.prose, requests[1].question])
      expect(text).toMatch(/Who is it for\?.*The plumber.*Be brief/s);
  });

  test("it asks below a confidence of 0.75, with the model's question if the skill has none", async () => {
    const ask = (confidence) => compile(skillWith(), { confidence, question: "Which one?" });
    expect((await ask(0.74)).questions).toMatchObject([{ prompt: "Which one?" }]);
    expect((await ask(0.75)).status).toBe("compiled");
  });

  test.each([
    [{ confidence: 1 }, "unknown_information", "Nobody was named."],
    [{ ...SURE, confidence: 0.2 }, "ambiguous_request", "still not sure"],
  ])("there are three rounds at most, not counting corrections: %j", async (frame, reason, words) => {
    const correction = { questions: [], answer: "No" };
    expect((await compile(SEND_NOTE, frame, { rounds: [ROUND, correction, ROUND] })).status).toBe(
      "questions",
    );
    const last = await compile(SEND_NOTE, frame, { rounds: [ROUND, ROUND, ROUND] });
    expect(last).toMatchObject({ status: "failed", reason, message: expect.stringContaining(words) });
  });

  test("a value past its max is asked again, and neither cut nor replaced by the default", async () => {
    const source = skillWith({ INPUTS: "slot days: uint\nmax=9\ndefault=7" });
    const { questions } = await compile(source, { slots: { days: 10 }, confidence: 1 });
    expect(questions).toMatchObject([
      { prompt: "The days can be at most 9. What should the days be?", required: true },
    ]);
  });

  test.each([
    ["two preferred gaps", "unknown slot.a\nseverity=preferred\nend\nclarify slot.b\nend", {}],
    ["a skill's own higher bar", "on confidence<0.95\nclarify slot.a\nend\nend", { a: "x" }],
  ])("%s get one round", async (_name, PROCEDURE, slots) => {
    const source = skillWith({ INPUTS: "slot a: enum<x|y>\nslot b: string", PROCEDURE });
    const frame = { slots, confidence: 0.9 };
    expect((await compile(source, frame)).questions[0]).toMatchObject({
      slot: "a",
      options: ["x", "y"],
      required: false,
    });
    expect((await compile(source, frame, { rounds: [ROUND] })).status).toBe("compiled");
  });
});

describe("pins", () => {
  test.each([
    ["mail/send@1.4.0", "mail/post@1.4.0", "mail/post@1.4.0, which this conversation does not have"],
    ["send@1.4.0", "send@sha256:00000000", `is now @sha256:${hashToolSchema(send)}`],
    ["research-brief@1.0.0", "research-brief@2.0.0", "the one installed is @1.0.0"],
    ["research-brief@", "lost@", "not installed"],
  ])("%s as %s stops it before any model call", async (old, pin, message) => {
    const result = await compile(SEND_NOTE.replace(old, pin), SURE);
    expect(result).toMatchObject({
      status: "failed",
      message: expect.stringContaining(message),
      requests: [],
    });
  });

  test("find a tool by its hash or its server's own name, and leave out an optional one that is missing", async () => {
    const odd = { ...send, name: "mail__a_b_12345678", ownName: "a.b" };
    const TOOLS = `matrix://tool/mcp/mail/send@sha256:${hashToolSchema(send)}\nmatrix://tool/mcp/mail/a.b@1\nmatrix://tool/builtin/lost@1\noptional`;
    const { intent } = await compile(
      skillWith({ TOOLS }),
      { confidence: 1 },
      { context: { tools: [send, odd] } },
    );
    expect(intent.tools.map(({ name }) => name)).toEqual([send.name, odd.name]);
  });

  test("a tool's hash follows its arguments, its effect and its server's definition", () => {
    const own = { name: "a", effect: "read", parameters: z.object({}) };
    const tools = [
      own,
      { ...own, effect: "write" },
      { ...own, parameters: z.object({ to: z.string() }) },
      send,
      { ...send, version: "two" },
    ];
    expect(new Set(tools.map(hashToolSchema)).size).toBe(tools.length);
  });
});
