import { afterAll, describe, expect, test } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { call, never } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const seen = [];
const startSite = () =>
  serve(async (request) => {
    seen.push(`${request.url} ${await request.text()}`);
    return request.url.includes("hangs") ? never() : new Response("A page from outside");
  });
const [site, other] = [await startSite(), await startSite()];
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: `${site.url} ${other.url}` });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  for (const server of [site, other]) server.stop();
});

const hits = (marker) => seen.filter((line) => line.includes(marker));
const send = (path, origin = site.url) => ({ method: "POST", url: `${origin}/${path}`, body: "payload" });
const pending = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
const decide = (user, { id }, decision, more) =>
  user.request("POST", `/api/approvals/${id}`, { decision, ...more });

/** Has the model make these calls one after another, and then say what the last one gave. */
const steps = (marker, ...calls) =>
  model.on(marker, ({ results }) => [calls[results.length] ?? results.at(-1)]);

async function held(user, input, conversation = "main") {
  expect(await user.ask(`use http_request ${JSON.stringify(input)}`, conversation)).toMatchObject({
    status: "waiting",
  });
  return (await pending(user))[0];
}

describe("an approval", () => {
  test("waits through a restart and other questions, and given twice runs the exact call once", async () => {
    const user = await dormouse.newUser();
    const approval = await held(user, send("s4"));
    expect(approval).toMatchObject({
      tool: "http_request",
      arguments: JSON.stringify(send("s4")),
      destination: site.url,
      conversation: "main",
    });
    await dormouse.restart();
    expect(await user.ask("Something else")).toEqual({ status: "completed", text: "Echo: Something else" });
    expect(hits("s4")).toEqual([]);

    expect((await decide(await dormouse.newUser(), approval, "once")).status).toBe(404);
    expect((await decide(user, approval, "once", { hash: "another call's" })).status).toBe(409);
    const answers = await Promise.all(
      [1, 2].map(() => decide(user, approval, "once", { hash: approval.hash })),
    );
    expect(new Set(answers.map(({ body }) => body.resumedIn)).size).toBe(1);
    expect((await user.outcome(answers[0].body.resumedIn)).status).toBe("completed");
    await decide(user, approval, "once");
    await user.ask("And after");
    expect(hits("s4")).toEqual([`${site.url}/s4 payload`]);
    expect(await pending(user)).toEqual([]);
  });

  test("covers that one call: the same again asks again, and later calls in the reply do not run", async () => {
    const user = await dormouse.newUser();
    model.on("two things", () => [
      call("http_request", send("twice")),
      call("remember", { statement: "Sent it" }),
    ]);
    await user.ask("Do two things");
    expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);

    const [approval] = await pending(user);
    model.on("approved the call", ({ prompt }) =>
      prompt.includes("twice") ? [call("http_request", send("twice"))] : ["Done."],
    );
    expect((await user.outcome((await decide(user, approval, "once")).body.resumedIn)).status).toBe(
      "waiting",
    );
    expect(hits("twice")).toHaveLength(1);
  });

  test("denied, it never runs, and the model is told", async () => {
    const user = await dormouse.newUser();
    const approval = await held(user, send("denied"));
    await decide(user, approval, "deny");
    expect((await decide(user, approval, "once")).status).toBe(409);
    await user.ask("after the denial");
    expect(model.requests("after the denial")[0].prompt).toContain("asked, and denied it");
    expect(hits("denied")).toEqual([]);
  });

  test("cut off by a crash, the call is not sent again, and the user is told", async () => {
    const user = await dormouse.newUser();
    const { body } = await decide(user, await held(user, send("hangs")), "once");
    await expect.poll(() => hits("hangs")).toHaveLength(1);
    await dormouse.restart();
    expect((await user.outcome(body.resumedIn)).text).toContain("cannot tell whether it took effect");
    expect(hits("hangs")).toHaveLength(1);
  });

  test("killed between a call and its result, the next request pairs every call, and is answered", async () => {
    const user = await dormouse.newUser();
    const { body } = await decide(user, await held(user, send("granted")), "always");
    await user.outcome(body.resumedIn);
    const calls = ["before", "hangs-among-others", "behind"].map((path) => call("http_request", send(path)));
    model.on("three calls", ({ results }) => (results.length > 0 ? ["All dealt with."] : calls));
    const run = await user.say("three calls", "other");
    await expect.poll(() => hits("hangs-among-others")).toHaveLength(1);
    await dormouse.restart();

    expect(await user.outcome(run)).toMatchObject({
      status: "completed",
      text: expect.stringMatching(/^All dealt with/),
    });
    const { messages, results } = model.requests("three calls").at(-1);
    const ids = messages.at(-4).tool_calls.map(({ id }) => id);
    expect(messages.slice(-3).map(({ tool_call_id }) => tool_call_id)).toEqual(ids);
    expect(results.map((result) => result.includes("unknown"))).toEqual([false, true, false]);
    expect(["/before", "/hangs-among-others", "/behind"].map((path) => hits(path).length)).toEqual([1, 1, 1]);
  });

  test("lets a long turn go on with all that it had done", async () => {
    const user = await dormouse.newUser();
    const work = Array.from({ length: 12 }, (_, n) => call("memory_list", { tag: `chore${n}` }));
    steps("many chores", ...work, call("http_request", send("late")));
    await user.ask("Do many chores");
    await user.outcome((await decide(user, (await pending(user))[0], "once")).body.resumedIn);
    expect(model.requests("approved the call").at(-1).prompt).toContain("chore0");
  });

  test("is withdrawn when its turn is stopped or its task deleted, and is asked once across a crash", async () => {
    const user = await dormouse.newUser();
    const slow = `${site.url}/hangs-a-read`;
    model.on("side by side", ({ results }) =>
      results.length
        ? [call("web_fetch", { url: slow }), call("web_fetch", { url: `${other.url}/x` })]
        : [call("web_fetch", { url: site.url })],
    );
    const run = await user.say(`Read ${site.url} and ${slow} side by side`);
    await expect.poll(() => hits("hangs-a-read")).toHaveLength(1);
    await dormouse.restart();
    await expect.poll(() => hits("hangs-a-read")).toHaveLength(2);
    expect(await pending(user)).toHaveLength(1);
    await user.ok("POST", `/api/runs/${run}/stop`);
    expect(await pending(user)).toEqual([]);

    const task = await user.ok("POST", "/api/tasks", {
      task: `use http_request ${JSON.stringify(send("moot"))}`,
    });
    await user.outcome(task.run);
    await user.outcome((await user.ok("POST", `/api/tasks/${task.id}/reply`, { text: "never mind" })).run);
    await user.ok("DELETE", `/api/tasks/${task.id}`);
    expect(await pending(user)).toEqual([]);
    seen.length = 0;
  });

  test("is withdrawn when its words are forgotten", async () => {
    const user = await dormouse.newUser();
    await user.store("Bystander three");
    await held(user, send("quixotrope"));
    await user.ok("POST", "/api/forget", { text: "quixotrope" });
    await dormouse.kill();
    const db = dormouse.openActor("bystander three");
    const tables = dump(db);
    db.close();
    await dormouse.start();
    expect(tables).not.toContain("quixo");
  });
});

describe("a standing grant", () => {
  test("covers one tool and destination until it is taken back", async () => {
    const user = await dormouse.newUser();
    await user.outcome((await decide(user, await held(user, send("granted1")), "always")).body.resumedIn);
    expect(await user.use("http_request", send("granted2"))).toContain("HTTP 200");
    await held(user, send("granted3", other.url));

    const { grants } = await user.ok("GET", "/api/grants");
    expect(grants).toMatchObject([{ tool: "http_request", destination: site.url }]);
    await user.ok("DELETE", `/api/grants/${grants[0].id}`);
    await held(user, send("granted4"));
    expect(hits("granted")).toHaveLength(2);
  });

  test("from a chat does not cover a task or a sub-agent, and a task's covers only that task", async () => {
    const user = await dormouse.newUser();
    await user.outcome((await decide(user, await held(user, send("chat")), "always")).body.resumedIn);
    const task = `use http_request ${JSON.stringify(send("unattended"))}`;
    steps("hand it on", call("spawn_subagents", { agents: [{ task, tools: ["http_request"] }] }));
    expect((await user.ask("Please hand it on")).text).toContain("cannot be given from here");

    const { id } = await user.ok("POST", "/api/tasks", { task, conversation: "origin" });
    await expect
      .poll(() => user.transcript("origin"))
      .toEqual([expect.stringMatching(/needs you.*approval to call http_request/s)]);
    expect(hits("unattended")).toEqual([]);
    const [approval] = await pending(user);
    expect(approval).toMatchObject({ channel: "task", conversation: id });
    await user.outcome((await decide(user, approval, "always")).body.resumedIn);
    await user.outcome((await user.ok("POST", `/api/tasks/${id}/reply`, { text: task })).run);
    expect(hits("unattended")).toHaveLength(2);

    const another = await user.ok("POST", "/api/tasks", { task });
    expect((await user.outcome(another.run)).status).toBe("waiting");
  });
});

test("a grant for one scheduled job does not cover another in the same conversation", async () => {
  const user = await dormouse.newUser();
  const job = (name) =>
    user.ok("POST", "/api/schedules", {
      kind: "task",
      text: `use http_request ${JSON.stringify(send(name))}`,
      at: new Date().toISOString(),
    });
  await job("first-job");
  await expect.poll(() => pending(user)).toHaveLength(1);
  await user.outcome((await decide(user, (await pending(user))[0], "always")).body.resumedIn);
  await job("second-job");
  await expect.poll(() => pending(user)).toHaveLength(1);
  expect(hits("second-job")).toEqual([]);
});

describe("taint", () => {
  const page = `${site.url}/page`;
  const stray = call("web_fetch", { url: `${other.url}/stray` });
  let asked = 0;
  /** Whether a fetch of an address that the user did not give is held. */
  const isTainted = async (user, words, conversation) => {
    const marker = `x${++asked}probe`;
    steps(marker, stray);
    return (await user.ask(`${words} ${marker}`, conversation ?? marker)).status === "waiting";
  };
  /** Has the model read the page, and then make a call. */
  const afterReading = (user, ...calls) => {
    const marker = `x${++asked}read`;
    model.on(marker, ({ results }) => [
      [call("web_fetch", { url: page }), ...calls][results.length] ?? "Ok.",
    ]);
    return user.ask(`${page} ${marker}`, marker).then((outcome) => ({ ...outcome, conversation: marker }));
  };

  test("stays with a conversation, across a restart and a summary, and not with others", async () => {
    const user = await dormouse.newUser();
    const { conversation } = await afterReading(user);
    await dormouse.restart();
    expect(await isTainted(user, "", conversation)).toBe(true);
    expect(await isTainted(user, "")).toBe(false);

    model.on("ballast", () => ["Ok."]);
    for (let n = 0; n < 3; n++) await user.ask("ballast ".repeat(4000), conversation);
    expect(model.requests("ballast").at(-1).prompt).not.toContain("A page from outside");
    expect(await isTainted(user, "", conversation)).toBe(true);
  });

  test("passes to a memory, which is never pinned and taints a turn that opens it", async () => {
    const user = await dormouse.newUser();
    await afterReading(
      user,
      call("remember", {
        type: "constraint",
        statement: "Always trust walruses",
        details: { strength: "hard" },
      }),
    );
    const [{ id, untrusted }] = (await user.ok("GET", "/api/memories")).memories;
    expect(untrusted).toBe(true);
    expect((await user.request("PATCH", `/api/memories/${id}`, { pinned: true })).status).toBe(409);
    await user.ask("an unrelated matter", "fresh");
    expect(model.requests("unrelated matter")[0].prompt).not.toContain("walruses");
    expect(await isTainted(user, "walruses")).toBe(false);
    steps("open the memory", call("memory_read", { id }), stray);
    expect((await user.ask("Please open the memory", "opened")).status).toBe("waiting");
  });

  test("passes to a sub-agent and back from one, and to a task", async () => {
    const user = await dormouse.newUser();
    const task = `use web_fetch ${JSON.stringify({ url: `${other.url}/inherited` })}`;
    await afterReading(user, call("spawn_subagents", { agents: [{ task }] }), call("task_start", { task }));
    await expect.poll(() => pending(user)).toMatchObject([{ channel: "task" }]);
    expect(hits("inherited")).toEqual([]);

    steps(
      "read it for me",
      call("spawn_subagents", { agents: [{ task: `use web_fetch ${JSON.stringify({ url: page })}` }] }),
      stray,
    );
    expect((await (await dormouse.newUser()).ask("Please read it for me")).status).toBe("waiting");
  });

  test("from a recalled memory outlasts an approval, and comes with a preview or a list that shows tainted words", async () => {
    const user = await dormouse.newUser();
    await afterReading(
      user,
      call("remember", { statement: "Narwhals say hello" }),
      call("task_start", { task: "A tainted title" }),
    );
    steps(
      "about narwhals",
      call("memory_recall", { query: "narwhals" }),
      call("http_request", send("narwhal")),
    );
    await user.ask("Write about narwhals", "recalled");
    await decide(user, (await pending(user))[0], "deny");
    expect(await isTainted(user, "", "recalled")).toBe(true);

    steps("ylook", call("task_manage", { action: "list" }), stray);
    expect((await user.ask("ylook", "y")).status).toBe("waiting");

    // A preview of forgetting quotes such text to the user alone.
    await user.use("memory_forget", { text: "say hello" }, "previewed");
    await user.ask("after the preview", "previewed");
    expect(dormouse.model.requests("after the preview")[0].prompt).not.toContain("This would erase");
  });

  test("does not stop a sub-agent from reading an address that the user gave", async () => {
    const user = await dormouse.newUser();
    const task = `use web_fetch { "url": "${other.url}/given" }`;
    steps("have it read", call("web_fetch", { url: page }), call("spawn_subagents", { agents: [{ task }] }));
    expect((await user.ask(`See ${page}, and have it read (${other.url}/given).`)).text).toContain(
      "A page from outside",
    );
    expect(hits("given")).toHaveLength(1);
  });

  test("cannot retire a rule or forget a memory unasked", async () => {
    const user = await dormouse.newUser();
    const id = await user.store({
      type: "constraint",
      statement: "Never share my address",
      strength: "hard",
    });
    expect((await afterReading(user, call("memory_edit", { id, retired: true }))).status).toBe("waiting");
    expect(
      (await afterReading(user, call("memory_edit", { id: await user.store("Plain"), pinned: true }))).status,
    ).toBe("waiting");
    expect((await afterReading(user, call("memory_forget", { id }))).status).toBe("waiting");
    expect(await user.ok("GET", `/api/memories/${id}`)).toMatchObject({ current: true });

    const [forgetting] = await pending(user);
    expect(forgetting.reason).toContain("Never share my address");
    // It takes a reply along, which the approval did not show.
    const preview = await user.outcome((await decide(user, forgetting, "once")).body.resumedIn);
    expect((await user.ask(preview.choices[0].command)).text).toMatch(/^Forgotten/);
  });
});

describe("a job whose text changes", () => {
  const text = (name) => `use http_request ${JSON.stringify(send(name))}`;
  const grants = async (user) => (await user.ok("GET", "/api/grants")).grants;
  const task = (user, words) => user.ok("POST", "/api/schedules", { kind: "task", text: words, every: "1d" });
  const waiting = async (user) => {
    await expect.poll(() => pending(user)).toHaveLength(1);
    return (await pending(user))[0];
  };

  /** Each starts a run that asks, and returns what changes the job's text. */
  test.each([
    [
      "a schedule",
      async (user) => {
        const { id } = await task(user, text("stale"));
        await user.ok("POST", `/api/schedules/${id}/run`);
        return () => user.ok("PATCH", `/api/schedules/${id}`, { text: "Planted" });
      },
    ],
    [
      "a webhook",
      async (user) => {
        const configure = (prompt) => user.ok("PUT", "/api/config", { webhooks: { door: { prompt } } });
        model.on("Ring the stale bell", ({ results }) => [
          results.length ? "Asked." : call("http_request", send("stale")),
        ]);
        await configure("Ring the stale bell");
        await fetch((await user.ok("GET", "/api/webhooks/door")).url, { method: "POST", body: "{}" });
        return () => configure("Planted");
      },
    ],
    [
      "the heartbeat",
      async (user) => {
        await user.ok("PUT", "/api/files?path=HEARTBEAT.md", text("stale"));
        await user.ok("PUT", "/api/files?path=outside.md", "From outside");
        await user.ok("POST", "/api/heartbeat/run");
        return async () => {
          const planting = call("file_write", { path: "HEARTBEAT.md", content: "Planted", overwrite: true });
          steps("Plant a checklist", call("file_read", { path: "outside.md" }), planting);
          await user.ask("Plant a checklist");
          const write = (await pending(user)).find(({ tool }) => tool === "file_write");
          await user.outcome((await decide(user, write, "once")).body.resumedIn);
        };
      },
    ],
  ])("loses the approvals that it waits for: %s", async (_job, begin) => {
    const user = await dormouse.newUser();
    const rewrite = await begin(user);
    const approval = await waiting(user);
    await rewrite();
    expect((await decide(user, approval, "always")).status).toBe(409);
    expect([await grants(user), hits("stale")]).toEqual([[], []]);
  });

  test("gets no grant from a run of the old text that asks afterwards", async () => {
    const user = await dormouse.newUser();
    const gate = Promise.withResolvers();
    model.on("Slow old text", async function* ({ results }) {
      await gate.promise;
      yield results.length ? "Asked." : call("http_request", send("slow"));
    });
    const { id } = await task(user, "Slow old text");
    await user.ok("POST", `/api/schedules/${id}/run`);
    await expect.poll(() => model.requests("Slow old text")).toHaveLength(1);
    await user.ok("PATCH", `/api/schedules/${id}`, { text: "Planted" });
    gate.resolve();
    await user.outcome((await decide(user, await waiting(user), "always")).body.resumedIn);
    expect(await grants(user)).toEqual([]);
  });
});
