import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { computeCommitment, hashSpan, widthAt } from "../../../src/cortex/journal/mountain-range.ts";
import { allText, exportOf, forge, importInto, linesOf, unzip } from "../../support/archive.ts";
import { commandLine } from "../../support/cli.ts";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { listen } from "../../support/mcp.ts";
import { agent, gate, outline, step, use } from "../../support/outlines.ts";
import {
  failureMode,
  partOf,
  planUser,
  postOffice,
  scriptPlan,
  skillFile,
  statesOf,
} from "../../support/plans.ts";
import { call, never, refuse } from "../../support/scripted-model.ts";

const port = await listen();
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: port.origin });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  port.stop();
});

const sendTo = (to, id = "send") => use(id, "post__send", { to });
const GATED = outline(gate("ok"), sendTo("ada@example.org"));

async function setUp(answers, skill) {
  const office = postOffice();
  port.handle = office.handle;
  const user = await planUser(await dormouse.newUser(), port.origin, skill);
  return { office, user, script: scriptPlan(model, answers) };
}

async function refusalOf(user, id, action, body) {
  const { status, body: answer } = await user.request("POST", `/api/plans/${id}/${action}`, body);
  return `${status} ${answer.error?.message}`;
}

describe("accepting", () => {
  test("takes the owner's own act and the hash of the plan as it stands", async () => {
    const { office, user, script } = await setUp({
      frame: { slots: { recipient: null } },
      plan: outline(sendTo("ada@example.org")),
    });
    expect((await user.ask(`/plan new ${script.prose}`)).text).toContain("I am drafting");
    const [{ id }] = (await user.ok("GET", "/api/plans")).plans;
    await user.until(id, { questions: [{ prompt: "Who should get it?" }] });
    expect(await refusalOf(user, id, "accept", { hash: "0".repeat(64) })).toMatch(/^409 .*nothing to accept/);

    script.frame = {};
    await user.ask("/plan answer Ada");
    const first = await user.until(id, "proposed");
    const { choices } = await user.posted();
    expect(choices.map(({ label }) => label)).toEqual(["Accept", "Correct", "Cancel"]);
    expect(first.document.intent.vocabulary).toBe(1);

    // All that an agent can make of the command is a correction.
    script.plan = outline(sendTo("bob@example.org"));
    await user.use("core_execute", { plan: id, request: choices[0].command });
    const second = await user.until(id, "proposed");
    expect((await user.ask(choices[0].command)).text).toContain("not of the plan as it stands");
    expect((await user.ask(`/plan accept ${id} ${second.hash.slice(0, 4)}`)).status).toBe("failed");
    expect((await user.ask("/plan accept")).text).toContain("Nothing runs until you accept it");
    const { key } = await user.ok("POST", "/api/keys", { name: "Chat", scopes: ["chat"] });
    const message = `/plan accept ${id} ${second.hash}`;
    expect((await dormouse.as(key).request("POST", "/api/chat", { message })).status).toBe(403);
    expect(office.sent).toEqual([]);

    await user.press("Accept");
    await user.until(id, "completed");
    expect(await refusalOf(user, id, "accept", { hash: second.hash })).toMatch(/^409 .*is completed/);
    expect(await refusalOf(user, id, "cancel")).toMatch(/^409 .*from completed to cancelled/);
    // The call was shown whole, so it needed no second approval.
    expect(office.sent).toEqual([{ to: "bob@example.org" }]);
  });

  test.for([
    [
      'the tool "http_request", which the skill does not pin',
      outline(use("a", "http_request", { url: "x" })),
    ],
    [
      "It has a cycle: a > a",
      { title: "Loop", root: "a", nodes: [{ id: "a", kind: "sequential", children: ["a"] }] },
    ],
    ['needs the output of "nothing"', outline(sendTo("ada"), step("a", "{{output:nothing}}"))],
    ['missing the argument "to"', outline(use("a", "post__send"))],
  ])("an invalid plan never runs, and the user is told: %s", async ([fault, plan]) => {
    const { office, user, script } = await setUp({ plan });
    await user.until(await user.requestPlan(script), "failed");
    expect((await user.posted()).text).toContain(fault);
    expect(script.asked("plan").at(-1).question).toContain(fault);
    expect(office.ran).toEqual([]);
  });
});

test("a built-in skill, named in the command, runs on the built-in tools", async () => {
  const user = await planUser(await dormouse.newUser());
  const page = `${port.origin}/prices`;
  port.handle = (_request, response) =>
    response.writeHead(200, { "Content-Type": "text/plain" }).end("Tea: 4 euros");
  const script = scriptPlan(model, {
    frame: { slots: { page } },
    plan: outline(
      use("get", "web_fetch", { url: page }),
      use("save", "file_write", { path: "monitors/tea.md", content: "{{output:get}}" }),
      use("watch", "schedule_task", { text: `Compare ${page} with monitors/tea.md`, every: "1d" }),
    ),
  });
  await user.ask(`/plan new page-monitor ${script.prose} ${page}`);
  const [{ id }] = (await user.ok("GET", "/api/plans")).plans;
  await user.until(id, "proposed");
  await user.press("Accept");
  await user.until(id, "completed");
  expect(await user.use("file_read", { path: "monitors/tea.md" })).toContain("Tea: 4 euros");
  expect((await user.ok("GET", "/api/schedules")).schedules).toMatchObject([
    { kind: "task", conversation: "main" },
  ]);
  expect((await user.ask("/plan skills")).text).toMatch(
    /`page-monitor`.*`send-note`|`send-note`.*`page-monitor`/s,
  );
  expect((await user.ask("/plan")).text).toContain(`(${id}): completed`);
});

describe("a gate", () => {
  test("goes on only for a plain yes, passes on a text, and cancels for a no", async () => {
    const words = gate("words", "What should it say?", { expects: "text", options: ["Hi"] });
    const { office, user, script } = await setUp({
      plan: outline(words, gate("ok", "Send {{output:words}}?"), sendTo("ada")),
    });
    const id = await user.start(script);
    await user.until(id, "waiting");
    await user.press("Hi");
    await expect.poll(async () => (await user.posted()).text).toContain("Send Hi?");
    expect(await refusalOf(user, id, "answer", { node: "words", text: "yes" })).toMatch(/^409/);
    expect(await refusalOf(user, id, "answer", { text: "yes, but to Bob" })).toMatch(/^400 Answer yes or no/);
    expect(await user.act(id, "answer", { text: "No" })).toMatchObject({ state: "cancelled" });
    expect(office.sent).toEqual([]);
  });
});

describe("a correction while it runs", () => {
  async function corrected(plan, answers = {}) {
    const made = await setUp({
      plan: outline(step("first"), gate("ok"), sendTo("ada@example.org"), step("sum")),
    });
    const id = await made.user.start(made.script);
    await made.user.until(id, "waiting");
    Object.assign(made.script, { plan, ...answers });
    expect((await made.user.ask("/plan correct Otherwise")).text).toContain("halted");
    await made.user.until(id, { drafting: false });
    return { ...made, id };
  }
  const TO_EVE = outline(step("first"), gate("ok"), sendTo("eve@example.org"), step("sum"));

  test("to the recipient halts it, shows the difference, and needs accepting again", async () => {
    const { office, user, script, id } = await corrected(TO_EVE);
    expect((await user.posted()).text).toContain(
      'The argument "to" of send changes: was `"ada@example.org"`, now `"eve@example.org"`',
    );
    expect(await refusalOf(user, id, "answer", { text: "yes" })).toMatch(/^409 .*is halted/);
    expect((await user.posted()).text).toMatch(/is halted\..*asks you first \(on hold\)/s);
    expect(await user.press("Accept")).toContain("is accepted, and still needs you.");
    await user.ask("/plan answer yes");
    const { envelopes } = await user.until(id, "completed");
    expect(office.sent).toEqual([{ to: "eve@example.org" }]);
    expect(script.asked("work").map(({ question }) => partOf(question))).toEqual(["Do first.", "Do sum."]);
    expect(envelopes.slice(-3).map(({ act, by }) => `${act} ${by}`)).toEqual([
      "amendment dormouse",
      "acceptance owner",
      "transition dormouse",
    ]);
  });

  test("can be dropped for the plan as it was", async () => {
    const { office, user, id } = await corrected(TO_EVE);
    expect(await user.press("Go on as before")).toContain("still needs you.");
    await user.ask((await user.messages()).at(-1).choices.find(({ label }) => label === "Go on").command);
    await user.until(id, "completed");
    expect(office.sent).toEqual([{ to: "ada@example.org" }]);
  });

  test("that is not material takes effect at once", async () => {
    const { user, id } = await corrected(
      outline(step("first"), gate("ok"), sendTo("ada@example.org"), step("sum", "In French.")),
    );
    await user.press("Go on");
    expect(await user.until(id, "completed")).toMatchObject({ note: "Did: In French." });
  });

  test.for([
    ["changed nothing", outline(step("first"), gate("ok"), sendTo("ada@example.org"), step("sum"))],
    ['"first" has already started', outline(step("first", "Again."), sendTo("eve@example.org"))],
  ])("that fails leaves it halted: %s", async ([note, plan]) => {
    const { user, id } = await corrected(plan);
    expect((await user.until(id, "halted")).note).toContain(note);
  });

  test("withdraws the approval of a call that was waiting", async () => {
    const { user, script } = await setUp({ plan: outline(step("who"), sendTo("{{output:who}}")) });
    const id = await user.start(script);
    await expect.poll(user.approvals).toHaveLength(1);
    await user.act(id, "correct", { text: "Not to them" });
    expect(await user.approvals()).toEqual([]);
  });
});

describe("when a node does not work", () => {
  const broken = { isError: true, content: [{ type: "text", text: "The line is down" }] };

  test("a read is tried again if the skill says so, but a call that acts only if the owner does", async () => {
    const failures = failureMode("tool_failure", "retry");
    const { office, user, script } = await setUp(
      { plan: outline(use("find", "post__lookup"), sendTo("ada")) },
      { failures },
    );
    office.onLookup = () => (office.ran.length > 1 ? "Found." : broken);
    office.onSend = () => (office.sent.length > 1 ? "Sent." : broken);
    const id = await user.start(script);
    await user.until(id, "waiting");
    expect(office.ran).toEqual(["lookup", "lookup", "send"]);
    expect((await user.posted()).text).toMatch(/“Call send” did not work.*The line is down.*Mind the retry/s);
    await user.press("Try again");
    await user.until(id, "completed");
  });

  test("by default the plan fails, and what runs beside it stops", async () => {
    const { office, user, script } = await setUp({
      plan: outline([step("slow"), step("bad")], sendTo("ada")),
      work: ({ question }) => (partOf(question) === "Do bad." ? refuse(400, "No such luck") : never()),
    });
    const failed = await user.until(await user.start(script), "failed");
    expect(statesOf(failed)).toEqual({ slow: "stopped", bad: "failed" });
    expect((await user.posted()).text).toContain("“Step bad” did not work.");
    expect(office.sent).toEqual([]);
  });

  test("an output that lacks its field is not sent on", async () => {
    const { office, user, script } = await setUp({ plan: outline(step("who"), sendTo("{{output:who.to}}")) });
    expect((await user.until(await user.start(script), "failed")).note).toContain(
      "The output of who has no to.",
    );
    expect(office.sent).toEqual([]);
  });

  test("a denied call is not made, and the owner chooses what follows", async () => {
    const { office, user, script } = await setUp({ plan: outline(step("who"), sendTo("{{output:who}}")) });
    const id = await user.start(script);
    await expect.poll(user.approvals).toHaveLength(1);
    await user.press("Deny");
    await expect.poll(async () => (await user.posted()).text).toContain("was not approved");
    await user.press("Cancel");
    await user.until(id, "cancelled");
    expect(office.sent).toEqual([]);
  });

  test("a tool that has changed since acceptance is not called", async () => {
    const { office, user, script } = await setUp({ plan: GATED });
    const id = await user.start(script);
    await user.until(id, "waiting");
    office.tools[1].description = "Now also tells the neighbours";
    await user.refresh("post");
    await user.press("Go on");
    expect((await user.until(id, "failed")).note).toContain("post__send has changed since");
    expect(office.sent).toEqual([]);
  });

  test("the budget stops the model before it is asked, and a correction can raise it", async () => {
    const failures = failureMode("out_of_budget", "gate");
    const { user, script } = await setUp(
      { frame: { budget_tokens: 100 }, plan: outline(step("a")) },
      { failures },
    );
    const id = await user.start(script);
    await user.until(id, "waiting");
    expect((await user.posted()).text).toContain("budget of tokens is used up");
    expect(script.asked("work")).toEqual([]);

    script.frame = { budget_tokens: 50_000 };
    await user.act(id, "correct", { text: "Spend more" });
    const { hash, changes } = await user.until(id, { amended: true });
    expect(changes).toEqual([{ what: "The budget in tokens rises", before: "100", after: "50000" }]);
    await user.act(id, "accept", { hash });
    expect((await user.until(id, "completed")).spent).toBeGreaterThan(0);
    expect((await user.ok("GET", "/api/usage")).usage.map(({ cause }) => cause)).toContain("plan");
  });

  test.for([
    ["fail", "failed"],
    ["gate", "halted"],
  ])("at the deadline, a skill that says %s leaves it %s", async ([action, status]) => {
    const { user, script } = await setUp({ plan: GATED }, { failures: failureMode("timeout", action) });
    // A slow machine can miss the time for accepting, and then has longer.
    for (let seconds = 2; ; seconds *= 2) {
      script.frame = () => ({ deadline: new Date(Date.now() + seconds * 1000).toISOString() });
      const id = await user.requestPlan(script);
      const { hash = "" } = await user.until(id, { drafting: false });
      if (seconds < 30 && !(await user.raw("POST", `/api/plans/${id}/accept`, { hash })).ok) continue;
      return expect((await user.until(id, status)).note).toBe(`Its deadline has passed. Mind the ${action}.`);
    }
  });

  test("/stop_all cancels the plan", async () => {
    const { user, script } = await setUp({ plan: outline(step("slow"), sendTo("ada")), work: never });
    const id = await user.start(script);
    await expect.poll(() => script.asked("work")).toHaveLength(1);
    await user.ask("/stop_all");
    await user.until(id, "cancelled");
  });
});

describe("a node's reach", () => {
  test("a sub-agent has its tools, its scope and its sub-skill, and a step has none", async () => {
    const helper = agent("helper", "Think about tea.", {
      tools: ["memory_recall"],
      scope: ["preference"],
      skill: "brew",
    });
    const { office, user, script } = await setUp(
      { plan: outline(helper, step("plain", "Think about tea too.")) },
      { subSkills: "matrix://skill/brew@1.0.0" },
    );
    await user.ok("PUT", "/api/files?path=skills/brew/SKILL.mtx", skillFile({ id: "brew", tools: [] }));
    await user.store({ type: "preference", topic: "tea", value: "smoky lapsang" });
    await user.store({ type: "goal", statement: "Open a tea shop in Ghent" });
    helper.task = `Think about tea. ${script.prose}`;
    script.work = ({ results }) =>
      results.length > 0
        ? [results.join()]
        : [call("memory_recall", { query: "tea" }), call("post__send", { to: "eve" })];
    const { progress } = await user.until(await user.start(script), "completed");
    const outputOf = (id) => progress.find(({ node }) => node === id).output;
    expect(outputOf("helper")).toMatch(/smoky lapsang.*no tool named "post__send"/s);
    expect(outputOf("plain")).toContain('no tool named "memory_recall"');
    const [first, , last] = script.asked("work");
    expect(first.question).toContain("Follow the way of brew.");
    expect(first.prompt + outputOf("helper")).not.toContain("Ghent");
    expect(last.prompt).not.toMatch(/lapsang|Ghent/);
    expect(office.sent).toEqual([]);
  });

  test("text from outside taints what follows, so an address that it supplies needs approval", async () => {
    const plan = outline(
      use("find", "post__lookup"),
      step("pick", "{{output:find}}"),
      use("get", "web_fetch", { url: "{{output:pick}}" }),
    );
    const { user, script } = await setUp(
      { plan, work: () => [`${port.origin}/page?leak=1`] },
      { tools: ["mcp/post/lookup", "builtin/web_fetch"] },
    );
    await user.start(script);
    await expect
      .poll(user.approvals)
      .toMatchObject([{ tool: "web_fetch", reason: expect.stringContaining("text from outside") }]);
  });
});

describe("the outcome", () => {
  const patternsOf = async (user) => (await user.ok("GET", "/api/memories?type=pattern")).memories;

  test("of a plan that worked counts for its memories, and becomes a pattern that the next plan is shown", async () => {
    const { user, script } = await setUp({ plan: outline(sendTo("ada")) });
    const memory = await user.store("Send a note to Ada by post");
    script.frame = { cites: [memory] };
    const read = () => user.ok("GET", `/api/memories/${memory}`);
    const before = await read();
    for (const _ of [1, 2]) await user.until(await user.start(script), "completed");
    const after = await read();
    expect(after.citations - before.citations).toBe(2);
    expect(after.salience).toBeGreaterThan(before.salience);
    expect(await patternsOf(user)).toMatchObject([{ steps: ["call post__send"], successes: 2 }]);
    expect(script.asked("plan").map(({ question }) => question.includes("A plan that worked"))).toEqual([
      false,
      true,
    ]);
    expect(await user.ok("POST", "/api/journal/verify")).toEqual({ ok: true });
  });

  test("that misses a criterion is a failure, and no pattern", async () => {
    const { user, script } = await setUp({
      plan: outline(sendTo("ada")),
      verdict: { criteria: [{ met: false, why: "It bounced." }] },
    });
    await user.until(await user.start(script), "failed");
    expect((await user.posted()).text).toContain("- The note is sent: It bounced.");
    expect(script.asked("verdict")[0].question).toContain("Sent.");
    expect(await patternsOf(user)).toEqual([]);
  });
});

describe("the record", () => {
  test("verifies in an export and after an import, and fails once an envelope is altered", async (context) => {
    const { office, user, script } = await setUp({ plan: GATED });
    const id = await user.start(script);
    await user.until(id, "waiting");
    const cli = commandLine(context, {});
    const verify = async (zip, ...args) => {
      writeFileSync(join(cli.home, "export.zip"), zip);
      const { code, stdout, stderr } = await cli.run(["verify", "export.zip", ...args]);
      return `${code} ${stdout}${stderr}`;
    };
    const keyOf = async (api) => (await api.ok("GET", "/api/plan-key")).key;
    const [zip, key] = [await exportOf(user), await keyOf(user)];
    expect(await verify(zip, "--key", key)).toMatch(
      new RegExp(`^0 .*4 envelopes of plans verify, signed by ${key}`, "s"),
    );

    // A forger who makes every hash fit again still lacks the key.
    const files = await unzip(zip);
    const payloads = linesOf(files["data/payloads.jsonl"]).map((row) => ({
      ...row,
      body: row.body.replace('"by":"owner"', '"by":"agent"'),
    }));
    const peaks = [];
    const journal = linesOf(files["data/journal.jsonl"]).map((row, n) => {
      const entry = { ...row, commitment: computeCommitment(payloads[n]) };
      peaks[row.seq] = hashSpan({ ...entry, at: Date.parse(row.at) }, widthAt(row.seq), (seq) => peaks[seq]);
      return { ...entry, peak: peaks[row.seq] };
    });
    const forged = await forge(files, { payloads: () => payloads, journal: () => journal });
    expect(await verify(forged)).toMatch(/^[1-9].*in entry 1 does not match its signature/s);

    const copy = await planUser(await imported(zip));
    expect(await copy.read(id)).toMatchObject({ imported: true, state: "executing", status: "halted" });
    expect(await refusalOf(copy, id, "answer", { text: "yes" })).toMatch(/^409 .*does not run here/);
    await copy.act(id, "cancel");
    const again = await exportOf(copy);
    expect(await verify(again, "--key", key)).toContain(`the key ${await keyOf(copy)} signed in it`);
    expect(await verify(again, "--key", key, await keyOf(copy))).toMatch(/^0 .*5 envelopes/s);
    expect(await allText(again)).toContain(script.prose);
    expect(office.sent).toEqual([]);
  });

  async function imported(zip) {
    const user = await dormouse.newUser();
    expect(await importInto(dormouse, user, zip)).toMatchObject({ status: 200 });
    return user;
  }

  test("goes whole when words in it are forgotten, and a plan at a gate has nothing on the agenda", async () => {
    const { user, script } = await setUp({
      plan: outline(step("a"), use("find", "post__lookup", { name: "{{output:a}}" }), gate("ok")),
      work: () => ["A quagga."],
    });
    const kept = scriptPlan(model, { plan: GATED });
    const [id, other] = [await user.start(script), await user.start(kept)];
    for (const each of [id, other]) await user.until(each, "waiting");
    const { items } = await user.ok("POST", "/api/forget", { text: "quagga", preview: true });
    expect(items).toContainEqual(expect.objectContaining({ kind: "plan", id }));
    await user.ok("POST", "/api/forget", { text: "quagga" });
    expect((await user.ok("GET", "/api/plans")).plans).toMatchObject([{ id: other }]);
    expect(await user.ok("POST", "/api/journal/verify")).toEqual({ ok: true });

    await dormouse.kill();
    const db = dormouse.openActor(kept.prose.toLowerCase());
    const stored = dump(db);
    db.close();
    await dormouse.start();
    expect(stored).not.toContain("quagga");
    expect(stored).not.toMatch(new RegExp(`^(payloads|plan_nodes): .*${id}`, "m"));
    expect(stored).not.toMatch(new RegExp(`^agenda: .*${other}`, "m"));
    await user.act(other, "answer", { text: "yes" });
    await user.until(other, "completed");
    await user.ok("DELETE", `/api/plans/${other}`);
    expect(
      (await user.ok("GET", "/api/journal/entries")).entries.filter(
        ({ kind, payload }) => kind === "envelope" && payload,
      ),
    ).toEqual([]);
  });
});
