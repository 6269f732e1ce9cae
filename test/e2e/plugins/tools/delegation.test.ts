import { afterAll, describe, expect, test } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { call, never } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

const offered = ({ tools }) => tools.map((tool) => tool.function.name);

/** Has the model make one call when it gets `marker`, and then repeat the result. */
const calls = (marker, ...what) =>
  model.on(marker, ({ results }) => (results.length ? [results.at(-1)] : [call(...what)]));

describe("sub-agents", () => {
  test("work at once, each in its own window, and only their results come back", async () => {
    const user = await dormouse.newUser();
    await user.store("The orchard has quince");
    await user.store("The PIN is 8842");
    await user.store({ type: "constraint", statement: "Answer in rhyme", strength: "hard" });
    await user.ask("An earlier remark about the orchard");
    const both = Promise.withResolvers();
    model.on("survey the", async ({ question, results }) => {
      if (model.requests("survey the").length === 2) both.resolve();
      await both.promise;
      return results.length
        ? [`Report on${question.split("the")[1]}`]
        : ["Let me look.", call("memory_recall", { query: "PIN orchard" })];
    });
    calls("split it up", "spawn_subagents", {
      agents: [{ task: "survey the orchard" }, { task: "survey the pond", tools: ["memory_recall"] }],
    });

    expect((await user.ask("Please split it up")).text).toBe(
      "Helper 1 (completed):\nReport on orchard\n\nHelper 2 (completed):\nReport on pond",
    );
    const [orchard, pond] = ["orchard", "pond"].map((place) => model.requests(`survey the ${place}`).at(-1));
    expect(orchard.prompt).toMatch(/Answer in rhyme.*quince/);
    expect(orchard.prompt + pond.prompt).not.toMatch(/8842|earlier remark|split it up/);
    expect(offered(orchard)).toContain("memory_recall");
    expect(offered(orchard)).not.toEqual(expect.arrayContaining(["remember"]));
    expect(offered(pond).filter((name) => name.startsWith("memory"))).toEqual(["memory_recall"]);
    expect((await user.ok("GET", "/api/conversations")).conversations).toHaveLength(1);
    expect((await user.ok("GET", "/api/usage")).usage).toContainEqual(
      expect.objectContaining({ cause: "subagent", calls: 4 }),
    );
  });

  test("write only to a scope of their own", async () => {
    const user = await dormouse.newUser();
    calls("jot a note", "remember", { statement: "Jotted by a helper" });
    calls("have it jotted", "spawn_subagents", { agents: [{ task: "jot a note", tools: ["remember"] }] });
    await user.ask("Please have it jotted");
    expect((await user.ok("GET", "/api/memories")).memories).toMatchObject([
      { scope: expect.stringMatching(/^agent:sub_/) },
    ]);
    expect((await user.recall("helper")).filter(({ kind }) => kind === "memory")).toEqual([]);
  });

  test("are bounded in depth and number, and get no tool that their parent lacks", async () => {
    const user = await dormouse.newUser();
    calls("go deeper", "spawn_subagents", { agents: [{ task: "go deeper", tools: ["spawn_subagents"] }] });
    expect((await user.ask("go deeper")).text).toMatch(
      /^(Helper 1 \(completed\):\n){2}Error: .*nested only 2 deep/,
    );

    calls("ask for more", "spawn_subagents", { agents: [{ task: "x", tools: ["remember"] }] });
    calls("narrow it", "spawn_subagents", { agents: [{ task: "ask for more", tools: ["spawn_subagents"] }] });
    expect((await user.ask("narrow it")).text).toContain('you have no tool "remember"');

    model.on("a crowd", ({ results }) =>
      results.length < 3
        ? [call("spawn_subagents", { agents: Array(6).fill({ task: `member of wave ${results.length}` }) })]
        : [results.at(-1)],
    );
    expect((await user.ask("Start a crowd")).text).toContain("only 12 helpers");
    expect(model.requests("member of wave")).toHaveLength(12);
  });

  test("stop with their parent", async () => {
    const user = await dormouse.newUser();
    const gate = Promise.withResolvers();
    model.on("slow helper", () => gate.promise);
    calls("then stop", "spawn_subagents", { agents: [{ task: "slow helper", tools: ["remember"] }] });
    const run = await user.say("Delegate, then stop");
    await expect.poll(() => model.requests("slow helper")).toHaveLength(1);
    await user.ok("POST", `/api/runs/${run}/stop`);
    gate.resolve([call("remember", { statement: "Too late" })]);

    expect((await user.ask("anything else")).status).toBe("completed");
    await dormouse.restart();
    await user.ask("once more");
    expect(model.requests("slow helper")).toHaveLength(1);
    expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);
  });

  test("are found again after a crash, not started again", async () => {
    const user = await dormouse.newUser();
    model.on("quick part", () => ["Quick."]);
    model.on("cut-off part", () => (model.requests("cut-off part").length === 1 ? never() : ["Resumed."]));
    calls("across a crash", "spawn_subagents", {
      agents: [{ task: "quick part" }, { task: "cut-off part" }],
    });
    const run = await user.say("Delegate across a crash");
    await expect.poll(() => model.requests("cut-off part")).toHaveLength(1);
    await user.ask("a turn that ends after the first helper", "other");
    await dormouse.restart();
    expect(await user.outcome(run)).toEqual({
      status: "completed",
      text: expect.stringMatching(/Quick\..*Resumed\.$/s),
    });
    expect(model.requests("quick part")).toHaveLength(1);
  });
});

describe("a background task", () => {
  const statuses = async (user) => (await user.ok("GET", "/api/tasks")).tasks.map(({ status }) => status);

  test("outlives its turn and a crash, asks the user, and reports where it came from", async () => {
    const user = await dormouse.newUser();
    model.on("plan the trip", () =>
      model.requests("plan the trip").length === 1
        ? never()
        : [call("ask_user", { question: "Which month?" })],
    );
    model.on("It is May", () => ["Booked for May."]);
    calls("in the background", "task_start", { task: "plan the trip" });
    const [id] = /t_\w+/.exec((await user.ask("Do it in the background", "travel")).text);
    expect(await statuses(user)).toEqual(["running"]);
    await expect.poll(() => model.requests("plan the trip")).toHaveLength(1);
    await dormouse.restart();

    await expect
      .poll(() => user.transcript("travel"))
      .toContain(`assistant: Task ${id} needs you.\n\nWhich month?`);
    expect(await user.use("task_manage", { action: "list" })).toContain(`${id} (waiting): plan the trip`);
    calls("Make it May", "task_manage", { action: "reply", id, text: "It is May" });
    await user.ask("Make it May", "travel");
    expect(model.requests("Make it May")[0].prompt).toContain("Which month?");

    await expect.poll(() => statuses(user)).toEqual(["completed"]);
    expect((await user.transcript("travel")).filter((line) => line.includes("Booked"))).toEqual([
      `assistant: Task ${id} is done.\n\nBooked for May.`,
    ]);
    expect(model.requests("It is May")[0].prompt).toContain("plan the trip");
  });

  test("can be started, answered, cancelled and deleted through the API, and owns up to failing", async () => {
    const user = await dormouse.newUser();
    model.on("endless chore", never);
    model.on("doomed chore", () => Response.json({}, { status: 401 }));
    const endless = await user.ok("POST", "/api/tasks", { task: "endless chore" });
    expect(await user.ok("POST", `/api/tasks/${endless.id}/cancel`)).toMatchObject({ status: "stopped" });
    expect((await user.outcome(endless.run)).status).toBe("stopped");
    await user.ok("DELETE", `/api/tasks/${endless.id}`);

    const doomed = await user.ok("POST", "/api/tasks", { task: "doomed chore" });
    await expect
      .poll(() => user.transcript())
      .toEqual([expect.stringMatching(/failed\.\n\n.*refused the key/)]);
    await user.ok("POST", `/api/tasks/${doomed.id}/reply`, { text: "try again" });
    await expect.poll(() => statuses(user)).toEqual(["completed"]);
  });

  test("sets a reminder where the user will see it, and cannot forget things", async () => {
    const user = await dormouse.newUser();
    await user.store("Keep this");
    await user.ok("POST", "/api/tasks", {
      task: 'use set_reminder {"text":"From the task","in_minutes":0.005}',
    });
    await user.ok("POST", "/api/tasks", { task: 'use memory_forget {"text":"keep this"}' });
    await expect
      .poll(() => user.transcript())
      .toEqual(
        expect.arrayContaining([
          "assistant: From the task",
          expect.stringContaining("own conversation can forget"),
        ]),
      );
  });

  test("cannot start another, and only ten are open at once", async () => {
    const user = await dormouse.newUser();
    calls("breed", "task_start", { task: "offspring" });
    await user.ok("POST", "/api/tasks", { task: "breed" });
    await expect
      .poll(() => user.transcript())
      .toEqual([expect.stringContaining("cannot start more of itself")]);

    model.on("busywork", never);
    for (let n = 0; n < 10; n++) await user.ok("POST", "/api/tasks", { task: "busywork" });
    expect((await user.request("POST", "/api/tasks", { task: "busywork" })).status).toBe(429);
  });
});
