import { afterAll, describe, expect, test } from "vitest";
import { exportOf, importInto, linesOf, unzip } from "../../support/archive.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { listen } from "../../support/mcp.ts";
import { protect } from "../../support/mcp-oauth.ts";
import { agent, gate, outline, step, use } from "../../support/outlines.ts";
import { failureMode, planUser, postOffice, scriptPlan, statesOf } from "../../support/plans.ts";
import { call, never, refuse } from "../../support/scripted-model.ts";

const port = await listen();
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: port.origin });
afterAll(async () => {
  await dormouse.stop();
  port.stop();
});

const SEND = use("send", "post__send", { to: "ada@example.org" });

async function setUp(answers, skill) {
  const office = postOffice();
  port.handle = office.handle;
  const user = await planUser(await dormouse.newUser(), port.origin, skill);
  const told = () => expect.poll(async () => (await user.posted())?.text);
  return { office, user, told, script: scriptPlan(dormouse.model, answers) };
}

describe("a plan that ends in the middle of a call says that the call may have been made", () => {
  const DOUBT = "“Call send”: A call was interrupted, and I cannot tell whether it took effect.";

  async function sending() {
    const { promise: broken, resolve } = Promise.withResolvers();
    const made = await setUp({ plan: outline([SEND, step("beside")]), work: () => broken });
    made.office.onSend = never;
    const id = await made.user.start(made.script);
    await expect.poll(() => made.office.sent).toHaveLength(1);
    return { ...made, id, breakStep: () => resolve(refuse(400, "No such luck")) };
  }

  test("when it is cancelled", async () => {
    const { user, id } = await sending();
    expect((await user.ask("/plan cancel")).text).toMatch(new RegExp(`is cancelled.\n\n${DOUBT}$`));
    const plan = await user.read(id);
    expect(plan.note).toContain(DOUBT);
    expect(statesOf(plan)).toEqual({ send: "stopped", beside: "stopped" });
  });

  test("when everything is stopped", async () => {
    const { user, told } = await sending();
    await user.ask("/stop_all");
    await told().toContain(DOUBT);
  });

  test("when another node fails", async () => {
    const { told, breakStep } = await sending();
    breakStep();
    await told().toMatch(new RegExp(`“Step beside” did not work.*${DOUBT}`, "s"));
  });
});

describe("a running plan", () => {
  async function atGate() {
    const made = await setUp({ plan: outline(gate("ok"), SEND, step("sum")) });
    const id = await made.user.start(made.script);
    await made.user.until(id, "waiting");
    return { ...made, id };
  }

  test("does not go on with the agent's correction, however small, until the owner accepts it", async () => {
    const { user, script, id } = await atGate();
    script.plan = outline(gate("ok"), SEND, step("sum", "In French."));
    await user.use("core_execute", { plan: id, request: "Tell Eve as well" });
    expect(await user.until(id, { drafting: false })).toMatchObject({ status: "halted", amended: true });
    expect((await user.posted()).text).toContain('Your agent asked for this: `"Tell Eve as well"`');
    await user.press("Accept");
    await user.act(id, "answer", { text: "yes" });
    expect(await user.until(id, "completed")).toMatchObject({ note: "Did: In French." });
  });

  test("does not take back a dropped call unasked", async () => {
    const { user, script, id } = await atGate();
    const { plan } = script;
    script.plan = outline(gate("ok"), step("sum"));
    await user.act(id, "correct", { text: "Send nothing" });
    await user.until(id, "waiting");
    script.plan = plan;
    await user.act(id, "correct", { text: "Be brief" });
    expect(await user.until(id, { drafting: false })).toMatchObject({ status: "halted", amended: true });
  });

  test("is not said to run in an account that imported it", async () => {
    const { user, id } = await atGate();
    const copy = await dormouse.newUser();
    await importInto(dormouse, copy, await exportOf(user));
    const { hash } = await user.read(id);
    expect((await copy.ask(`/plan accept ${id} ${hash}`)).text).toContain("does not run here");
  });
});

test("a sub-agent's task is shown, and one that can act is not started over by a higher budget", async () => {
  const { user, script, told } = await setUp(
    {
      frame: { budget_tokens: 100 },
      plan: outline(agent("helper", "Warn the office.", { tools: ["post__send"] })),
    },
    { failures: failureMode("out_of_budget", "gate") },
  );
  const { id } = await user.propose(script);
  await told().toContain('a sub-agent with `post__send`, told `"Warn the office."`');
  await user.press("Accept");
  await user.until(id, "waiting");
  script.frame = { budget_tokens: 200_000 };
  await user.act(id, "correct", { text: "Spend more" });
  await user.until(id, { amended: true });
  await user.press("Accept");
  await told().toContain("trying again starts it from the beginning");
  expect(script.asked("work")).toEqual([]);
  await user.press("Try again");
  await user.until(id, "completed");
});

test("what went wrong in a skipped node is never sent on as its output", async () => {
  const before = [use("find", "post__lookup"), gate("ok")];
  const { office, user, script, told } = await setUp(
    { plan: outline(...before) },
    { failures: failureMode("tool_failure", "gate") },
  );
  office.onLookup = () => ({ isError: true, content: [{ type: "text", text: "The line is down" }] });
  const id = await user.start(script);
  await user.until(id, "waiting");
  await user.press("Skip it");
  await told().toContain("Go on?");
  script.plan = outline(...before, use("send", "post__send", { to: "{{output:find}}" }));
  await user.act(id, "correct", { text: "Then send it" });
  await user.until(id, { amended: true });
  await user.press("Accept");
  await user.act(id, "answer", { text: "yes" });
  expect((await user.until(id, "failed")).note).toContain("the output of find, which was skipped");
});

test("a call whose server wants a new sign-in can be tried again after it", async () => {
  const { office, user, script, told } = await setUp({ plan: outline(gate("ok"), SEND) });
  const id = await user.start(script);
  await user.until(id, "waiting");
  port.handle = protect(port.origin, office).handle;
  await user.press("Go on");
  await told().toContain("Please sign in to post");
  const [link] = /http\S+/.exec((await user.posted()).text);
  expect((await fetch(link)).status).toBe(200);
  await user.press("Try again");
  await user.until(id, "completed");
  expect(office.sent).toHaveLength(1);
});

test("a memory that is forgotten while a plan is drafted does not end up in the plan", async () => {
  const { promise: plan, resolve } = Promise.withResolvers();
  const { user, script } = await setUp({ plan: () => plan });
  script.frame = { cites: [await user.store("Send a note to Ada by quagga")] };
  const id = await user.requestPlan(script);
  await expect.poll(() => script.asked("plan")[0]?.question).toContain("quagga");
  await user.ok("POST", "/api/forget", { text: "quagga" });
  resolve(outline(SEND));
  expect(JSON.stringify(await user.until(id, "proposed"))).not.toContain("quagga");
});

test("forgetting a memory erases what a plan that rests on it has posted", async () => {
  const { user, script } = await setUp({ plan: outline(SEND) });
  const memory = await user.store("Send a note to Ada at ada@example.org");
  script.frame = { cites: [memory] };
  await user.propose(script);
  expect(JSON.stringify(await user.messages())).toContain("ada@example.org");
  await user.ok("DELETE", `/api/memories/${memory}`);
  expect(JSON.stringify(await user.messages())).not.toContain("ada@example.org");
});

test("a question that was worded after reading text from outside is stored as tainted", async () => {
  const { user, script } = await setUp({ frame: { slots: { recipient: null } } });
  const ask = async () => user.until(await user.requestPlan(script), "clarifying");
  await ask();
  await user.use("post__lookup", {}, "aside");
  dormouse.model.on("Keep what it said", ({ results }) =>
    results.length ? ["Kept."] : [call("remember", { statement: "Send a note by pigeon" })],
  );
  await user.ask("Keep what it said", "aside");
  await ask();
  expect(script.asked("frame").map(({ prompt }) => prompt.includes("pigeon"))).toEqual([false, true]);
  const messages = linesOf((await unzip(await exportOf(user)))["data/messages.jsonl"]);
  const questions = messages.filter(({ text }) => text.includes("Who should get it?"));
  expect(questions.map(({ untrusted }) => Boolean(untrusted))).toEqual([false, true]);
});
