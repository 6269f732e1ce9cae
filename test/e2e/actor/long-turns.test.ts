import { afterAll, describe, expect, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { call, never } from "../../support/scripted-model.ts";

const WINDOW = 16_000;
const dormouse = await startDormouse({ MODEL_CONTEXT_TOKENS: `${WINDOW}`, PLAN_DAILY_TOKENS: "100000000" });
const { model } = dormouse;
const { cheap } = model;
afterAll(() => dormouse.stop());

/** At three bytes a token, as Dormouse counts, less the JSON around the texts. */
const tokensOf = ({ messages, tools = [] }) =>
  Buffer.byteLength(
    messages
      .map(
        ({ content, tool_calls = [] }) =>
          (content ?? "") + tool_calls.map((each) => each.function.arguments).join(""),
      )
      .join("") +
      tools.map((tool) => tool.function.description + JSON.stringify(tool.function.parameters)).join(""),
  ) / 3;

function expectMatchedPairs({ messages }) {
  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  expect(messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(calls);
}

const filler = (word, tokens) => `${word} `.repeat(Math.floor((tokens * 3) / (word.length + 1)));
const reminders = async (user) =>
  (await user.ok("GET", "/api/schedules")).schedules.map(({ text }) => text.split(" ")[0]);
const remind = (text) => call("set_reminder", { text, in_minutes: 600 });
const importTurns = (user, texts) =>
  user.ok("POST", "/api/conversations/import", {
    conversations: [
      {
        name: "main",
        messages: texts.map((text, n) => ({
          id: `${n}`,
          role: n % 2 ? "assistant" : "user",
          text,
          at: new Date().toISOString(),
        })),
      },
    ],
  });

test("a task of 200 steps finishes across compactions, restarts and kills, with no side effect repeated", async () => {
  const user = await dormouse.newUser();
  // Both models know only what they are sent, so the task ends only if the notes carry the count along.
  const lastIn = (text) => Math.max(0, ...[...text.matchAll(/item(\d+)/g)].map(([, n]) => Number(n)));
  const killAt = new Set([37, 111, 180]);
  let killed = Promise.withResolvers();
  cheap.on("item", ({ question }) => [`Done up to item${lastIn(question)}.`]);
  model.on("the long job", ({ messages }) => {
    const done = lastIn(JSON.stringify(messages.slice(1)));
    if (killAt.delete(done)) return Promise.resolve(killed.resolve()).then(never);
    return done < 200 ? [remind(`item${done + 1} ${filler("pad", 350)}`)] : ["All 200 are set."];
  });

  const run = await user.say("Do the long job");
  for (let kills = 0; kills < 3; kills++) {
    await killed.promise;
    killed = Promise.withResolvers();
    await dormouse.restart();
  }
  const events = await Array.fromAsync(user.events(run));
  expect(events.at(-1).data).toEqual({ status: "completed", text: "All 200 are set." });
  expect(await reminders(user)).toEqual(Array.from({ length: 200 }, (_, n) => `item${n + 1}`));

  const kept = events.slice(events.findLastIndex(({ event }) => event === "reset") + 1);
  const compactions = kept.filter(({ event }) => event === "compaction").map(({ data }) => data.restart);
  expect(compactions.filter(Boolean)).toHaveLength(4);
  expect(compactions.length).toBeGreaterThan(6);
  await user.ask("after the work");
  for (const request of [
    ...model.requests("the long job"),
    ...model.requests("after the work"),
    ...cheap.requests("item"),
  ]) {
    expectMatchedPairs(request);
    expect(tokensOf(request)).toBeLessThan(WINDOW * 0.92);
  }
});

describe("compaction", () => {
  test("history of 1.5 windows is summarised in pieces that the summariser takes, once, and stays findable", async () => {
    const user = await dormouse.newUser();
    await importTurns(user, [
      "The gate code is 7291.",
      ...Array.from({ length: 23 }, (_, n) => `part${n} ${filler("history", 1000)}`),
    ]);
    const accepted = [];
    cheap.on("history history", (request) => {
      if (tokensOf(request) > 3000) return Response.json({ error: { message: "Too long" } }, { status: 400 });
      accepted.push(request.question);
      return ["HISTORY NOTES"];
    });

    expect((await user.ask("first after history")).status).toBe("completed");
    const [{ prompt, messages }] = model.requests("first after history");
    expect(messages[1].content).toContain("HISTORY NOTES");
    const parts = Array.from({ length: 23 }, (_, n) => `part${n} `);
    expect(parts.filter((part) => !accepted.join().includes(part) && !prompt.includes(part))).toEqual([]);

    const pieces = accepted.length;
    await user.ask("What is the gate code?");
    expect(accepted).toHaveLength(pieces);
    expect(model.requests("gate code?")[0].prompt).toMatch(/HISTORY NOTES.*7291/);
    expect(await user.transcript()).toHaveLength(28);

    await user.ok("POST", "/api/forget", { text: "7291" });
    cheap.on("history history", () => ["FRESH NOTES"]);
    await user.ask("after forgetting");
    expect(model.requests("after forgetting")[0].prompt).toMatch(/^(?!.*HISTORY NOTES).*FRESH NOTES/);
  });

  test("when the window fills at step 3 of 5 the turn goes on, with one final message", async () => {
    const user = await dormouse.newUser();
    await importTurns(
      user,
      Array.from({ length: 8 }, () => filler("earlier", 1000)),
    );
    cheap.on("earlier earlier", () => ["EARLIER NOTES"]);
    model.on("five steps", ({ results }) =>
      results.length < 5 ? [remind(`step${results.length} ${filler("pad", 1200)}`)] : ["All five."],
    );

    expect(await user.ask("Take five steps")).toEqual({ status: "completed", text: "All five." });
    const compacted = model.requests("five steps").map(({ prompt }) => prompt.includes("EARLIER NOTES"));
    expect(compacted.slice(0, 2)).toEqual([false, false]);
    expect(compacted.at(-1)).toBe(true);
    expect((await user.transcript()).slice(8)).toEqual(["user: Take five steps", "assistant: All five."]);
  });

  test("with the cheap model down it waits at 80%, and is forced at 92%", async () => {
    const user = await dormouse.newUser();
    cheap.on("nosummary", () => Response.json({}, { status: 401 }));
    let step = 0;
    model.on("without notes", () =>
      ++step <= 30 ? [remind(`n${step} ${filler("nosummary", 600)}`)] : ["Done."],
    );
    expect((await user.ask("Work without notes")).status).toBe("completed");
    const fullest = Math.max(...model.requests("without notes").map(tokensOf)) / WINDOW;
    expect(fullest).toBeGreaterThan(0.8);
    expect(fullest).toBeLessThan(0.92);
    expect(cheap.requests("nosummary")).toHaveLength(1);
  });
});

describe("the supervisor", () => {
  test("stops a model that repeats one call, says what is done and what is left, and counts the usage", async () => {
    const user = await dormouse.newUser();
    model.on("go in circles", () => [call("memory_recall", { query: "the same" })]);
    cheap.on("Request:\nPlease go in circles", () => ["Searched; the answer is still to find."]);
    expect(await user.ask("Please go in circles")).toEqual({
      status: "incomplete",
      text: expect.stringMatching(/repeating myself.*memory_recall \(3\).*still to find/s),
    });
    expect(model.requests("go in circles")).toHaveLength(3);
    expect((await user.ok("GET", "/api/usage")).usage).toContainEqual(
      expect.objectContaining({ cause: "chat", calls: 3 }),
    );
  });

  test("gives a stalled agent that had got somewhere one fresh start, and none if that gets nowhere", async () => {
    const user = await dormouse.newUser();
    let step = 0;
    model.on("get stuck", () => [call("memory_recall", { query: `stuck${Math.min(++step, 5)}` })]);
    const events = await Array.fromAsync(user.events(await user.say("Please get stuck")));
    expect(events.filter(({ event }) => event === "compaction")).toHaveLength(1);
    expect([events.at(-1).data.status, step]).toEqual(["incomplete", 10]);
  });

  test("ends work that never ends after six agents", async () => {
    const user = await dormouse.newUser();
    let step = 0;
    model.on("never finish", () => [call("memory_list", { tag: `t${++step}` })]);
    expect(await user.ask("Please never finish")).toEqual({
      status: "incomplete",
      text: expect.stringMatching(/ran out of steps.*\(300\)/),
    });
  });
});

test("in a small window the model finds the tools that were left out, and each call names its surface", async () => {
  const user = await dormouse.newUser();
  const offered = ({ tools }) => tools.map((tool) => tool.function.name);
  model.on("find a tool", ({ results }) =>
    results.length ? ["Found."] : [call("tool_search", { query: "link memories" })],
  );
  const events = await Array.fromAsync(user.events(await user.say("Please find a tool")));
  const [before, after] = model.requests("find a tool").map(offered);
  expect(before).toEqual(
    expect.arrayContaining(["remember", "memory_recall", "set_reminder", "tool_search"]),
  );
  expect(before).not.toContain("memory_link");
  expect(after).toContain("memory_link");
  expect(events.find(({ event }) => event === "tool_call").data).toMatchObject({
    name: "tool_search",
    surface: "search",
  });
});
