import { afterAll, describe, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { call, chunk, never, refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const posted = [];
const site = await serve(async (request) => {
  posted.push(await request.text());
  return new Response("Outside words");
});
const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: "200000", FETCH_ALLOWED_ORIGINS: site.url });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  site.stop();
});

const CONFIG = {
  agents: {
    assistant: { delegate_to: ["coder"] },
    coder: {
      display_name: "Coder",
      role: "Writes programs",
      tools: ["remember", "memory_*", "http_request"],
    },
    cook: { display_name: "Cook", role: "Knows recipes" },
    poet: { display_name: "Poet" },
  },
  teams: {
    crew: { display_name: "Crew", agents: ["coder", "cook"] },
    panel: { display_name: "Panel", agents: ["coder", "cook"], mode: "collaborate" },
  },
};

async function newOwner(config = CONFIG) {
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/config", config);
  return user;
}

const who = ({ messages }) => /^You are (.+?), a personal/.exec(messages[0].content)[1];
const offered = ({ tools }) => tools.map((tool) => tool.function.name);
const askedOf = (marker) => model.requests(marker).map(who).sort();
/** Each says its name, and one with results repeats them. */
const signs = (marker) => model.on(marker, (request) => [request.results.at(-1) ?? `${who(request)} here`]);
const calls = (marker, ...what) =>
  model.on(marker, ({ results }) => (results.length ? [results.at(-1)] : [call(...what)]));

describe("choosing an agent", () => {
  test("a mention gives one message to that agent, which signs its reply", async () => {
    const user = await newOwner();
    signs("lunch");
    expect((await user.ask("What's for lunch, @Cook?")).text).toBe("Cook here");
    expect((await user.ask("And after lunch?")).text).toBe("Dormouse here");
    expect(model.requests("after lunch")[0].prompt).toContain("[Cook wrote this]");
    const { messages } = await user.ok("GET", "/api/conversations/main/messages");
    expect(messages.map(({ speaker }) => speaker)).toEqual([undefined, "Cook", undefined, undefined]);

    for (const text of [
      "lunch with me@cook.example",
      "lunch `@cook`",
      "lunch @cookie",
      "lunch @cook:example.org",
    ])
      expect((await user.ask(text)).text).toBe("Dormouse here");
  });

  test("with auto the cheap model picks for each message, and the default stands in if it cannot", async () => {
    const user = await newOwner();
    signs("routed");
    model.cheap.on("routed soup$", () => ['{"agent": "Cook"}']);
    model.cheap.on("routed bug$", () => ['{"agent": "coder"}']);
    model.cheap.on("routed nonsense$", () => ['{"agent": "nobody"}']);
    model.cheap.on("routed outage$", () => refuse(401, "no"));
    expect((await user.ask("routed soup", "main", { agent: "auto" })).text).toBe("Cook here");
    expect(model.cheap.requests("routed soup")[0].prompt).toContain("cook (Cook): Knows recipes");
    await user.ask("/agents auto", "other");
    expect((await user.ask("routed bug", "other")).text).toBe("Coder here");
    expect((await user.ask("routed bug")).text).toBe("Coder here");
    expect((await user.ask("routed nonsense")).text).toBe("Dormouse here");
    expect((await user.ask("routed outage")).text).toBe("Dormouse here");
    expect((await user.ask("@poet routed soup")).text).toBe("Poet here");
  });

  test.for([
    [{ teams: { crew: { agents: ["ghost"] } } }, /teams\.crew\.agents: there is no agent "ghost"/],
    [{ teams: { Assistant: { agents: ["assistant"] } } }, /teams\.Assistant: another agent or team/],
    [{ agents: { a: { delegate_to: ["ghost"] } } }, /agents\.a\.delegate_to: there is no agent "ghost"/],
    [{ agents: { auto: {} } }, /agents\.auto: this name is kept/],
    [{ agents: { a: { guests: ["bob"] } } }, /agents\.a\.guests\[0\]: must be a Matrix user id/],
    [{ agents: { a: { avatar: "https://example.org/a.png" } } }, /agents\.a\.avatar: must be the path/],
    [{ rooms: { lobby: { joins_in: "ghost" } } }, /rooms\.lobby\.joins_in: there is no agent/],
  ])("%j is refused", async ([config, fault]) => {
    const { status, body } = await (await dormouse.newUser()).request("PUT", "/api/config", config);
    expect([status, body.error.message]).toEqual([400, expect.stringMatching(fault)]);
  });
});

describe("teams", () => {
  test("one that collaborates has all answer at once, with the conversation, and then merges", async () => {
    const user = await newOwner();
    await user.ask("The party is for twelve");
    const both = Promise.withResolvers();
    model.on("plan the party", async (request) => {
      if (model.requests("plan the party").length === 2) both.resolve();
      await both.promise;
      return [request.results.at(-1) ?? `${who(request)} here`];
    });
    expect(await user.ask("plan the party", "main", { agent: "panel" })).toMatchObject({
      status: "completed",
      text: "coder (completed):\nCoder here\n\ncook (completed):\nCook here",
    });
    expect(askedOf("plan the party")).toEqual(["Coder", "Cook", "Panel"]);
    for (const { prompt } of model.requests("plan the party")) expect(prompt).toContain("for twelve");
    expect((await user.ok("GET", "/api/conversations")).conversations).toHaveLength(1);
  });

  test("several mentions form one, in which each agent answers once", async () => {
    const user = await newOwner();
    signs("a toast");
    await user.ask("@poet @crew @cook a toast");
    expect(askedOf("a toast")).toEqual(["Coder", "Cook", "Poet", "Poet and Crew and Cook"]);
  });

  test("one that coordinates splits the work among its members only, who have their own tools", async () => {
    const user = await newOwner();
    signs("part:");
    calls("run the bakery", "delegate", {
      tasks: [
        { agent: "coder", task: "part: the till" },
        { agent: "cook", task: "part: the bread" },
      ],
    });
    expect((await user.ask("@crew run the bakery")).text).toMatch(/Coder here.*Cook here/s);
    expect(offered(model.requests("run the bakery")[0])).not.toContain("web_fetch");
    expect(offered(model.requests("the bread")[0])).toContain("web_fetch");
    expect(offered(model.requests("the till")[0])).not.toContain("web_fetch");
    expect(model.requests("the till")[0].prompt).toContain("run the bakery");

    calls("ask an outsider", "delegate", { tasks: [{ agent: "poet" }] });
    expect((await user.ask("@crew ask an outsider")).text).toMatch(/must be one of coder, cook/);
  });

  test("what a team remembers is known to it and its members, and to no other agent", async () => {
    const user = await newOwner();
    calls("note the oven", "remember", { statement: "The oven runs hot" });
    calls("have it noted", "delegate", { tasks: [{ agent: "cook", task: "note the oven" }] });
    await user.ask("@crew have it noted");
    expect((await user.ok("GET", "/api/memories")).memories).toMatchObject([{ scope: "team:crew" }]);

    const knows = async (agent) => {
      await user.ask(`Is the oven fine, ${agent}?`, agent, { agent });
      return model.requests(`oven fine, ${agent}`).at(-1).prompt.includes("The oven runs hot");
    };
    expect(await Promise.all(["crew", "coder", "poet", "assistant"].map(knows))).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  test("a crash asks no member again that has answered", async () => {
    const user = await newOwner();
    let crashed = false;
    const counted = { choices: [], usage: { prompt_tokens: 1, completion_tokens: 1 } };
    model.on("survive this", (request) => {
      if (who(request) === "Cook" && !crashed) return never();
      return [chunk({ content: request.results.at(-1) ?? `${who(request)} here` }, "stop"), counted];
    });
    const run = await user.say("@panel survive this");
    await vi.waitFor(async () => {
      const { usage } = await user.ok("GET", "/api/usage");
      expect(usage).toContainEqual(expect.objectContaining({ cause: "subagent", calls: 2, estimated: 1 }));
      expect(askedOf("survive this")).toEqual(["Coder", "Cook"]);
    });
    await user.ask("a whole turn later", "other");
    crashed = true;
    await dormouse.restart();
    expect((await user.outcome(run)).text).toMatch(/Coder here.*Cook here/s);
    expect(askedOf("survive this")).toEqual(["Coder", "Cook", "Cook", "Panel"]);
  });

  test("forgetting a message takes along what the members made of it", async () => {
    const user = await newOwner();
    await user.store("This account is the forgetful one");
    model.on("my alibi", (request) => [request.results.length ? "Noted." : "In other words, a pretext"]);
    await user.ask("@panel here is my alibi");
    await user.ok("POST", "/api/forget", { text: "my alibi" });
    await dormouse.kill();
    const left = dump(dormouse.openActor("the forgetful one"));
    await dormouse.start();
    expect(left).not.toMatch(/alibi|pretext/);
  });
});

describe("delegate_to", () => {
  test("hands a task to the listed agents only, which have the owner's memory but not the conversation", async () => {
    const user = await newOwner();
    await user.store("The compiler is called Tinker");
    signs("fix the compiler");
    calls("get it mended", "delegate", { tasks: [{ agent: "coder", task: "fix the compiler" }] });
    expect((await user.ask("get it mended")).text).toBe("coder (completed):\nCoder here");
    const [request] = model.requests("fix the compiler");
    expect(request.prompt).toContain("Tinker");
    expect(request.prompt).not.toContain("get it mended");
    expect(offered(request)).not.toContain("delegate");
    expect(await user.use("delegate", { tasks: [{ agent: "cook" }] })).toMatch(/must be one of coder/);
  });

  test("two that delegate to each other come to an end", async () => {
    const user = await newOwner({
      agents: { assistant: { delegate_to: ["echo"] }, echo: { delegate_to: ["assistant"] } },
    });
    model.on("hot potato", (request) => {
      const agent = who(request) === "echo" ? "assistant" : "echo";
      return request.results.length ? [request.results.at(-1)] : [call("delegate", { tasks: [{ agent }] })];
    });
    expect((await user.ask("hot potato")).text).toMatch(/no tool named "delegate"/);
    expect(model.requests("hot potato")).toHaveLength(6);
  });

  test("a delegate's call is approved in the user's conversation, and runs once, as that agent", async () => {
    const user = await newOwner({
      agents: { ...CONFIG.agents, assistant: { tools: [], delegate_to: ["coder"] } },
    });
    calls("post the release", "http_request", { method: "POST", url: site.url, body: "v1" });
    calls("ship it", "delegate", { tasks: [{ agent: "coder", task: "post the release" }] });
    signs("approved the call");
    signs("approved your call");
    expect(await user.ask("ship it")).toMatchObject({
      status: "waiting",
      text: expect.stringMatching(/approval/),
    });
    expect(posted).toEqual([]);

    const [{ id, conversation }] = (await user.ok("GET", "/api/approvals")).approvals;
    expect(conversation).toBe("main");
    await user.ok("POST", `/api/approvals/${id}`, { decision: "once" });
    await vi.waitFor(async () => expect((await user.transcript()).at(-1)).toContain("Outside words"));
    expect(posted).toEqual(["v1"]);
    expect(askedOf("approved your call")).toEqual(["Coder"]);
    expect(askedOf("approved the call")).toEqual(["Dormouse"]);
  });

  test("the calls of several delegates are approved together, and each is asked once", async () => {
    const user = await newOwner();
    const order = (body) => call("http_request", { method: "POST", url: site.url, body });
    const tasks = [
      { agent: "cook", task: "stock the pantry" },
      { agent: "coder", task: "stock the desk" },
    ];
    calls("stock up", "delegate", { tasks });
    model.on("stock the pantry", () => [order("rice"), order("salt")]);
    model.on("stock the desk", () => [order("cables")]);
    signs("approved the call");
    signs("approved your call");
    const { choices } = await user.ask("@crew stock up");
    const before = askedOf("approved your call").length;
    await user.ask(choices[0].command);
    await user.ask("And after");
    expect(posted.filter((body) => ["rice", "salt", "cables"].includes(body)).sort()).toEqual([
      "cables",
      "rice",
      "salt",
    ]);
    expect(askedOf("approved your call")).toHaveLength(before + 2);
  });

  test("a team goes on from a call that its member's own delegate had to ask for", async () => {
    const user = await newOwner({
      ...CONFIG,
      agents: { ...CONFIG.agents, cook: { delegate_to: ["coder"] } },
    });
    calls("cater the fair", "delegate", { tasks: [{ agent: "cook", task: "see to the flour" }] });
    calls("see to the flour", "delegate", { tasks: [{ agent: "coder", task: "order the flour" }] });
    calls("order the flour", "http_request", { method: "POST", url: site.url, body: "flour" });
    signs("approved the call");
    signs("approved your call");
    const { choices } = await user.ask("@crew cater the fair");
    await user.ask(choices[0].command);
    await vi.waitFor(async () => {
      const { messages } = await user.ok("GET", "/api/conversations/main/messages");
      expect(messages.at(-1)).toMatchObject({
        speaker: "Crew",
        text: expect.stringContaining("Outside words"),
      });
    });
    expect(posted.filter((body) => body === "flour")).toHaveLength(1);
    expect(model.requests("approved the call").at(-1).prompt).toContain("cater the fair");
  });
});
