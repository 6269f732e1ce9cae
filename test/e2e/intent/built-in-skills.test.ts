// The model's plans are scripted. The skills, their pins and the tools that the plans call are real.
import { afterAll, beforeAll, describe, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { withFiles } from "../../support/files.ts";
import { planUser, scriptPlan } from "../../support/plans.ts";
import { serve } from "../../support/serve.ts";

let dormouse;
let site;
beforeAll(async () => {
  site = await serve(
    () => new Response("The kettle costs 30 euros.", { headers: { "Content-Type": "text/plain" } }),
  );
  dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: site.url });
});
afterAll(async () => {
  site.stop();
  await dormouse.stop();
});

const use = (id, tool, given) => ({ id, kind: "tool_call", title: id, tool, arguments: given });
const step = (id, prompt) => ({ id, kind: "step", title: id, prompt });
const gate = (question, expects) => ({ id: "ask", kind: "gate", title: "Ask", question, expects });

const newUser = async () => withFiles(await planUser(await dormouse.newUser()), dormouse.url);

/** Asks for a plan, accepts it, answers its gate, and returns all that the planner was told. */
async function run(user, skill, slots, nodes, answer) {
  const all = { id: "all", kind: "sequential", children: nodes.map(({ id }) => id) };
  const script = scriptPlan(dormouse.model, {
    frame: { slots },
    plan: { title: skill, root: "all", nodes: [all, ...nodes] },
  });
  const { id } = await user.ok("POST", "/api/plans", {
    skill,
    request: `${script.prose} ${site.url}/kettle`,
  });
  await user.act(id, "accept", { hash: (await user.until(id, "proposed")).hash });
  if (answer) {
    await user.until(id, "waiting");
    await user.act(id, "answer", { text: answer });
  }
  await user.until(id, "completed");
  return script.asked("plan")[0].prompt;
}

describe.concurrent("a built-in skill runs on the built-in tools", () => {
  test("research-brief, with no search engine", async ({ expect }) => {
    const user = await newUser();
    const url = `${site.url}/kettle`;
    const told = await run(user, "research-brief", { topic: "kettles", sources: [url], depth: "thorough" }, [
      use("read", "web_fetch", { url }),
      step("write", "Brief from {{output:read}}"),
      use("save", "file_write", { path: "briefs/kettles.md", content: "{{output:write}}" }),
    ]);
    expect(told).toContain("Read five sources");
    expect(told).not.toContain("One search");
    expect(await user.content("briefs/kettles.md")).toContain("30 euros");
  });

  test("weekly-review, with the goals in memory", async ({ expect }) => {
    const user = await newUser();
    await user.store({ type: "goal", statement: "Swim a mile" });
    const nodes = [
      use("week", "memory_list", {}),
      gate("{{output:week}} What next?", "text"),
      use("save", "file_write", { path: "reviews/week.md", content: "{{output:week}}" }),
      use("keep", "remember", { statement: "Next week: {{output:ask}}" }),
    ];
    expect(await run(user, "weekly-review", {}, nodes, "Book lessons")).toContain("Goals: Swim a mile");
    expect(await user.content("reviews/week.md")).toContain("Swim a mile");
    expect(await user.recall("lessons")).toContainEqual(
      expect.objectContaining({ text: "Next week: Book lessons" }),
    );
  });

  test("page-monitor", async ({ expect }) => {
    const user = await newUser();
    const page = `${site.url}/kettle`;
    await run(user, "page-monitor", { page }, [
      use("read", "web_fetch", { url: page }),
      use("save", "file_write", { path: "monitors/kettle.md", content: "{{output:read}}" }),
      use("watch", "schedule_task", { text: `use web_fetch {"url":"${page}"}`, every: "1d" }),
    ]);
    expect(await user.content("monitors/kettle.md")).toContain("30 euros");
    const { schedules } = await user.ok("GET", "/api/schedules");
    expect(schedules).toMatchObject([{ kind: "task" }]);
    await user.ok("POST", `/api/schedules/${schedules[0].id}/run`);
    await expect.poll(() => user.transcript()).toContainEqual(expect.stringMatching(/Tool said:.*30 euros/s));
  });

  test("prepare-reminder, with what is known of the subject", async ({ expect }) => {
    const user = await newUser();
    await user.store("The landlord promised a new boiler");
    const nodes = [
      use("notes", "memory_recall", { query: "landlord" }),
      gate("Send these? {{output:notes}}"),
      use("remind", "set_reminder", { text: "{{output:notes}}", in_minutes: 600 }),
    ];
    const slots = { subject: "the landlord", starts: "2099-01-04T10:00" };
    expect(await run(user, "prepare-reminder", slots, nodes, "yes")).toContain(
      "the landlord (remembered: The landlord promised",
    );
    expect((await user.ok("GET", "/api/schedules")).schedules).toMatchObject([
      { kind: "reminder", text: expect.stringContaining("boiler") },
    ]);
  });

  test("compare-options, by the user's preferences", async ({ expect }) => {
    const user = await newUser();
    await user.store({ type: "preference", topic: "kettle", value: "quiet when it boils" });
    const nodes = [
      use("read", "web_fetch", { url: `${site.url}/kettle` }),
      gate("{{output:read}} Which?", "text"),
      use("keep", "remember", { statement: "Chose {{output:ask}}" }),
    ];
    const told = await run(
      user,
      "compare-options",
      { options: ["steel kettle", "glass kettle"] },
      nodes,
      "the steel one",
    );
    expect(told).toContain("measures: quiet when it boils");
    expect(await user.recall("chose")).toContainEqual(
      expect.objectContaining({ text: "Chose the steel one" }),
    );
  });

  test("unless the agent is limited to others, or the user's own version of it has errors", async ({
    expect,
  }) => {
    const user = await newUser();
    await user.upload("skills/page-monitor/SKILL.mtx", "§SKILL");
    expect(await user.use("core_execute", { request: "Watch it", skill: "page-monitor" })).toContain(
      "rule V1",
    );
    await user.ok("PUT", "/api/config", { agents: { assistant: { skills: ["weekly-*"] } } });
    expect(await user.use("core_execute", { request: "Look it up", skill: "research-brief" })).toContain(
      "Those here are: weekly-review, general.",
    );
  });
});
