import { afterAll, describe, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { assistant, openaiClient, user } from "../../../support/openai.ts";
import { call, chunk, never, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const PATIENCE = { timeout: 45_000, interval: 100 };
const spoken = ({ talk }) => talk.map(({ role, content }) => `${role}: ${content}`);

const newClient = (...args) => openaiClient(dormouse, ...args);

describe.concurrent("the openai client", () => {
  test("lists agents as models, and talks to the one it names, with its memory", async () => {
    const { owner, openai, create } = await newClient();
    await owner.ok("PUT", "/api/config", { agents: { cook: { role: "You cook." } } });
    await owner.store("The user is allergic to walnuts");
    expect((await openai.models.list()).data.map(({ id }) => id)).toEqual(["assistant", "cook", "auto"]);
    expect(await openai.models.retrieve("cook")).toMatchObject({ object: "model" });

    const system = { role: "system", content: "Answer in rhyme." };
    const completion = await create([system, user("May I eat walnuts?")], { model: "cook", temperature: 0 });
    expect(completion).toMatchObject({
      object: "chat.completion",
      model: "cook",
      choices: [{ message: assistant("Echo: May I eat walnuts?"), finish_reason: "stop" }],
    });
    expect(completion.usage.total_tokens).toBeGreaterThan(5);
    expect(model.requests("May I eat")[0].messages[0].content).toMatch(/You cook.*in rhyme.*allergic/s);
  });

  test("gets text as it is written, across the agent's own tool calls", async () => {
    const { owner, stream } = await newClient();
    const seen = Promise.withResolvers();
    model.on("my boat", async function* ({ results }) {
      yield results.length > 0 ? "Done." : "Noting it.";
      await seen.promise;
      if (results.length === 0) yield call("remember", { statement: "The boat is called Wren" });
    });
    const reading = stream([user("Note my boat")], { stream_options: { include_usage: true } });
    reading.on("content", seen.resolve);
    expect(await reading.finalChatCompletion()).toMatchObject({
      choices: [{ message: assistant("Noting it.\n\nDone."), finish_reason: "stop" }],
      usage: { completion_tokens: expect.any(Number) },
    });
    expect((await owner.recall("Wren"))[0].text).toContain("Wren");
  });

  test("goes on in one conversation, and starts another when its history differs", async () => {
    const { owner, ask, conversations } = await newClient();
    const history = [user("one"), assistant(` ${await ask([user("one")])}\n`), user("two")];
    history.push(assistant(await ask(history)));
    await ask([...history, user("third of a row")]);
    const [only, ...others] = await conversations();
    expect(others).toEqual([]);
    expect(await owner.transcript(only.name)).toHaveLength(6);

    await ask([user("one"), assistant("Something else"), user("edited second")]);
    expect(await conversations()).toHaveLength(2);
    expect(spoken(model.requests("edited second")[0])).toEqual([
      "user: one",
      "assistant: Something else",
      "user: edited second",
    ]);
  });

  test("sends an image", async () => {
    const { ask } = await newClient();
    const url = `data:image/png;base64,${Buffer.alloc(2 ** 21, 7).toString("base64")}`;
    const parts = (image_url) => [
      { type: "text", text: "What is pictured?" },
      { type: "image_url", image_url },
    ];
    await ask([user(parts({ url }))]);
    expect(model.requests("What is pictured?")[0].prompt.includes(url)).toBe(true);
    await expect(ask([user(parts({ url: `${dormouse.url}/logo.svg` }))])).rejects.toThrow(/400.*data: URL/);
  });

  test("is asked for approval, and gets the rest of the turn with its answer", async () => {
    const { owner, ask } = await newClient(["all"]);
    await owner.ok("PUT", "/api/files?path=old.txt", "stale");
    const history = [user('use file_delete {"path": "old.txt"}')];
    history.push(assistant(await ask(history)));
    expect(history[1].content).toMatch(/old\.txt.*\/approve/s);
    const limited = dormouse.as((await owner.ok("POST", "/api/keys", { name: "x", scopes: ["chat"] })).key);
    for (const [path, body] of [
      ["/api/chat", { message: " !Approve" }],
      ["/api/chat", { message: "/link" }],
      ["/api/chat", { message: "/cron" }],
      ["/v1/chat/completions", { model: "assistant", messages: [user("/approve")] }],
    ]) {
      expect((await limited.request("POST", path, body)).status).toBe(403);
    }
    expect((await limited.ask("/status")).status).toBe("completed");
    expect(await ask([...history, user("/approve")])).toMatch(/^Approved file_delete\.\n\n\S/);
    expect((await owner.request("GET", "/api/files/content?path=old.txt")).status).toBe(404);
  });

  test("cannot change an agent's model or write to a session with a key for chat alone", async () => {
    const owner = await dormouse.newUser();
    const limited = dormouse.as((await owner.ok("POST", "/api/keys", { name: "x", scopes: ["chat"] })).key);
    expect((await owner.ask("/session @errand look into it")).text).toContain("Started");
    for (const message of ["/model Default reset", "@errand and this too"])
      expect((await limited.request("POST", "/api/chat", { message })).status).toBe(403);
    expect((await limited.ask("/model reset")).text).toContain("This conversation now uses");
    expect((await limited.ask("@nobody hello")).status).toBe("completed");
    expect((await owner.ask("@errand and this too")).text).toContain("Passed on");
  });

  test("hears of a failed turn as an error, and does not send it again", async () => {
    const { ask, stream, conversations } = await newClient();
    model.on("doomed", () => refuse(400, "The model is unwell"));
    await expect(ask([user("doomed")])).rejects.toThrow(/502.*unwell/);
    expect(await conversations()).toHaveLength(1);
    await expect(stream([user("doomed")]).finalContent()).rejects.toThrow(/unwell/);
  });

  test("is never given two tries at an answer as one", async () => {
    const { stream } = await newClient();
    const cutOnce = (marker, again) => {
      const seen = Promise.withResolvers();
      model.on(marker, async function* () {
        if (model.requests(marker).length > 1) return yield* again;
        yield chunk({ content: "It is " });
        await seen.promise;
      });
      return stream([user(marker)])
        .on("content", seen.resolve)
        .finalContent();
    };
    expect(await cutOnce("same again", ["It ", "is red."])).toBe("It is red.");
    await expect(cutOnce("different now", ["Red."])).rejects.toThrow(/began again/);
  });

  test("stops the turn when it stops reading", async () => {
    const { owner, create } = await newClient();
    model.on("endless", async function* () {
      yield "On and on";
      await never();
    });
    let run;
    for await (const { id, choices } of await create([user("endless")], { stream: true })) {
      run = id.replace("chatcmpl-", "");
      if (choices[0].delta.content) break;
    }
    expect((await owner.outcome(run)).status).toBe("stopped");
  });

  test.each([
    [{ model: "gpt-4o" }, /404.*no model "gpt-4o".*assistant/],
    [{ messages: [] }, /400 messages/],
    [{ messages: [user("a"), assistant("b")] }, /400.*last one must be the user's/],
    [{ messages: [user(" ")] }, /400.*empty/],
    [{ messages: [user([{ type: "input_audio" }])] }, /400.*text, image_url or file/],
    [{ messages: [user("a"), assistant("b"), user("x".repeat(70_000))] }, /413.*65536/],
    [{ n: 2 }, /400 n:/],
    [{ tool_choice: "required" }, /400 tool_choice:/],
  ])("is told what is wrong with request %#, of which nothing is stored", async (more, message) => {
    const { ask, conversations } = await newClient();
    await expect(ask([user("hi")], more)).rejects.toThrow(message);
    expect(await conversations()).toEqual([]);
  });
});

test("a request that the client retries after a crash is one turn", async () => {
  const { owner, ask, conversations } = await newClient(["chat"], { maxRetries: 12 });
  model.on("through a crash", () =>
    model.requests("through a crash").length > 1 ? ["Still here."] : never(),
  );
  const answer = ask([{ role: "system", content: "Call me Quillfeather." }, user("through a crash")]);
  await vi.waitFor(() => expect(model.requests("through a crash")).toHaveLength(1), PATIENCE);
  await dormouse.restart();
  expect(await answer).toBe("Still here.");
  expect(model.requests("through a crash")[1].prompt).toContain("Quillfeather");
  expect(await conversations()).toHaveLength(1);

  await owner.ok("POST", "/api/forget", { text: "Quillfeather" });
  await dormouse.kill();
  expect(dump(dormouse.openActor("through a crash"))).not.toContain("quillfeather");
});
