// The model's answers are scripted. What it is asked, the mail and calendar server, and the running of a plan are real.
import { afterAll, describe, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { listen, READS, toolServer } from "../../support/mcp.ts";
import { outline, step, use } from "../../support/outlines.ts";
import { planUser, scriptPlan } from "../../support/plans.ts";

const port = await listen();
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: port.origin });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  port.stop();
});

const done = [];
const acting = (name, description, ...fields) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: Object.fromEntries(fields.map((key) => [key, { type: "string" }])),
  },
  run: (given) => done.push({ name, ...given }) && "Done.",
});
const office = toolServer([
  { name: "list_events", description: "List calendar events.", annotations: READS, run: () => "ev2: Sync" },
  acting("send_email", "Send an email.", "to", "body"),
  acting("move_event", "Give an event a new start.", "id", "start"),
]);
port.handle = office.handle;

const TOOLS = ["office__list_events", "office__send_email", "office__move_event"];
const WRITING = outline(step("write"));

async function newUser({ connected = true } = {}) {
  const user = await planUser(await dormouse.newUser());
  if (connected) await user.connect({ office: { url: `${port.origin}/mcp` } });
  return user;
}

const request = async (user, { prose }, more) =>
  (await user.ok("POST", "/api/plans", { request: prose, ...more })).id;
const described = (asked) => JSON.parse(asked.question.split("\n").at(-1)).tools.map(({ name }) => name);

test("mailing someone and moving a meeting gets a plan in three calls, which runs once it is accepted", async () => {
  const user = await newUser();
  await user.ok("PATCH", "/api/profile", { name: "Dana Reyes", timezone: "Asia/Tokyo" });
  const script = scriptPlan(model, {
    skill: { id: "general", tools: [...TOOLS, "no_such_tool"], missing: null },
    plan: outline(
      use("find", "office__list_events"),
      step("pick", "Give the id in {{output:find}} as JSON."),
      use("move", "office__move_event", { id: "{{output:pick.id}}", start: "2127-01-06T15:00" }),
      use("mail", "office__send_email", { to: "marek@example.org", body: "Moved." }),
    ),
    work: () => ['{"id":"ev2"}'],
  });
  await user.ask(script.prose);
  const [{ id }] = (await user.ok("GET", "/api/plans")).plans;
  await user.until(id, "proposed");
  expect(done).toEqual([]);
  expect(JSON.stringify(script.asked("chat")[0].tools)).toMatch(/core_execute.{0,60}approve/);

  expect(["skill", "verb", "frame", "plan"].map((kind) => script.asked(kind).length)).toEqual([1, 0, 1, 1]);
  expect(script.asked("skill")[0].prompt).toContain("office__send_email: Send an email.");
  expect(script.asked("frame")[0].prompt).toMatch(
    /with these tools: office__list_events, office__\w+, office__\w+\\n/,
  );
  const [planning] = script.asked("plan");
  expect(described(planning).toSorted()).toEqual(TOOLS.toSorted());
  expect(planning.question).toMatch(/"now":"[^"]*\(Asia\/Tokyo\)","user":"Dana Reyes"/);
  expect(planning.question.match(/"asks":true/g)).toHaveLength(2);

  await user.press("Accept");
  // Only the call that takes an output was not shown whole.
  await expect.poll(user.approvals).toHaveLength(1);
  await user.approve();
  await user.until(id, "completed");
  expect(done).toEqual([
    { name: "move_event", id: "ev2", start: "2127-01-06T15:00" },
    { name: "send_email", to: "marek@example.org", body: "Moved." },
  ]);
});

describe("the general skill", () => {
  test("takes a request that the model finds no skill for, from the API and from /plan", async () => {
    const user = await newUser();
    const script = scriptPlan(model, { skill: { id: null }, plan: WRITING });
    const { document } = await user.until(await request(user, script), "proposed");
    expect(document.intent).toMatchObject({ compiledWith: { skill: { id: "general" } }, tools: [] });
    expect(described(script.asked("plan")[0])).toEqual(expect.arrayContaining(TOOLS));
    const [id] = /p_\w{12}/.exec((await user.ask(`/plan new ${script.prose}`)).text);
    await user.until(id, "proposed");
  });

  test("takes a verb, and serves an agent that is limited to other skills", async () => {
    const user = await newUser({ connected: false });
    await user.configure({}, { agents: { assistant: { skills: [] } } });
    const script = scriptPlan(model, {
      skill: { id: "general", tools: [], missing: "None." },
      plan: WRITING,
    });
    await user.until(await request(user, script, { verb: "build" }), "proposed");
    expect(described(script.asked("plan")[0])).toEqual([]);
  });

  test("says what is missing when no tool can do a part, before it asks anything", async () => {
    const user = await newUser({ connected: false });
    const script = scriptPlan(model, { skill: { id: "general", tools: [], missing: "sending email" } });
    await user.until(await request(user, script), "failed");
    expect((await user.posted()).text).toMatch(/no tool for this: sending email\. Add .*MCP server/);
    expect(script.asked("skill")[0].prompt).not.toContain("send_email");
    expect(script.asked("frame")).toEqual([]);
  });

  test("chooses tools again for a correction, and keeps those that the plan has", async () => {
    const user = await newUser();
    const find = use("find", "office__list_events");
    const script = scriptPlan(model, { skill: { id: "general", tools: [TOOLS[0]] }, plan: outline(find) });
    const { id } = await user.until(await request(user, script), "proposed");
    script.skill = { id: "general", tools: ["set_reminder"] };
    script.plan = outline(find, use("nudge", "set_reminder", { text: "Go", in_minutes: 600 }));
    await user.act(id, "correct", { text: "Remind me too" });
    await expect.poll(() => script.asked("plan")).toHaveLength(2);
    expect(script.asked("skill")[1].question).toContain("Remind me too");
    expect(described(script.asked("plan")[1])).toEqual(["set_reminder", TOOLS[0]]);
    await user.act(id, "accept", { hash: (await user.until(id, "proposed")).hash });
    await user.until(id, "completed");
    expect((await user.ok("GET", "/api/schedules")).schedules).toMatchObject([{ text: "Go" }]);
  });

  test.each([
    ["that the agent lacks", "office__send_email"],
    ["that would hand work on", "task_start"],
  ])("cannot use a tool %s", async (_, tool) => {
    const user = await newUser();
    await user.ok("PATCH", "/api/config", { agents: { assistant: { tools: ["task_*", "web_*"] } } });
    const script = scriptPlan(model, {
      skill: { id: "general", tools: [tool] },
      plan: outline(use("it", tool)),
    });
    expect((await user.until(await request(user, script), "failed")).note).toContain(tool);
    expect(script.asked("skill")[0].prompt).not.toContain(tool);
  });
});
