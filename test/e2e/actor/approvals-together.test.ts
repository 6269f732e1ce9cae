import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { startDormouse } from "../../support/dormouse.ts";
import { call } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const seen = [];
const site = await serve(async (request) => {
  seen.push(`${request.url} ${await request.text()}`);
  return new Response("A page from outside");
});
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: site.url });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  site.stop();
});

const hits = (marker) => seen.filter((line) => line.includes(marker));
const send = (path) => ({ method: "POST", url: `${site.url}/${path}`, body: "payload" });
const pending = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
const decide = (user, { id }, decision) => user.request("POST", `/api/approvals/${id}`, { decision });

describe("calls that wait together", () => {
  async function together(marker) {
    const user = await dormouse.newUser();
    model.on(marker, () => [1, 2, 3].map((n) => call("http_request", send(`${marker}-${n}`))));
    const ending = await user.ask(`Order ${marker}`);
    return { user, ending, approvals: (await pending(user)).toReversed() };
  }
  const sent = (marker) => hits(marker).map((line) => /-(\d) /.exec(line)[1]);
  const resumptions = async (user) => (await user.transcript()).filter((line) => line.startsWith("trigger:"));

  test("are decided in one call, all or none, and run in order in one turn", async () => {
    const { user, approvals } = await together("batch");
    const answers = ["once", "deny", "once"].map((decision, n) => ({
      id: approvals[n].id,
      hash: approvals[n].hash,
      decision,
    }));
    const stale = answers.with(2, { ...answers[2], hash: "another call's" });
    expect((await user.request("POST", "/api/approvals", { decisions: stale })).status).toBe(409);
    expect(await pending(user)).toHaveLength(3);

    const { approvals: decided } = await user.ok("POST", "/api/approvals", { decisions: answers });
    expect(await user.ok("POST", "/api/approvals", { decisions: answers })).toEqual({ approvals: decided });
    expect((await user.outcome(decided[1].resumedIn)).status).toBe("completed");
    expect(sent("batch")).toEqual(["1", "3"]);
    expect(await resumptions(user)).toEqual([
      "trigger: The user approved the calls to http_request, http_request. The user denied the call to http_request. Go on from their results.",
    ]);
  });

  test("can be answered one by one, across a restart, and the turn goes on after the last", async () => {
    const { user, approvals } = await together("singly");
    expect((await decide(user, approvals[2], "once")).body).toMatchObject({
      state: "approved",
      resumedIn: null,
    });
    await dormouse.restart();
    expect((await user.ask(`/approve ${approvals[0].id}`)).text).toContain(
      `the rest is answered:\n\n- ${approvals[1].id}`,
    );
    expect(sent("singly")).toEqual([]);
    await user.outcome((await decide(user, approvals[1], "deny")).body.resumedIn);
    expect(sent("singly")).toEqual(["1", "3"]);
    expect(await resumptions(user)).toHaveLength(1);
  });

  test.each([
    ["Approve all", ["1", "2", "3"]],
    ["Only call 2", ["2"]],
    ["Deny all", []],
    ["/approve", ["1", "2", "3"]],
  ])("are all answered by %s", async (label, expected) => {
    const marker = crypto.randomUUID();
    const { user, ending } = await together(marker);
    await user.ask(ending.choices.find((choice) => choice.label === label)?.command ?? label);
    await user.ask("And after");
    expect(sent(marker)).toEqual(expected);
    expect(await pending(user)).toEqual([]);
  });

  test("are all withdrawn when one is forgotten, so that none waits for an answer that cannot come", async () => {
    const { user, approvals } = await together("forgone");
    await decide(user, approvals[0], "once");
    await user.ok("POST", "/api/forget", { text: "forgone-2" });
    expect(await pending(user)).toEqual([]);
    expect((await decide(user, approvals[2], "once")).status).toBeOneOf([404, 409]);
    await user.ask("And after");
    expect(sent("forgone")).toEqual([]);
  });

  test("expire together, so one that was approved does not run a day later", async () => {
    const timed = await startDormouse({ FETCH_ALLOWED_ORIGINS: site.url }, undefined, { clock: true });
    onTestFinished(() => timed.stop());
    const user = await timed.newUser();
    timed.model.on("lapsing", () => [1, 2].map((n) => call("http_request", send(`lapsing-${n}`))));
    await user.ask("Order lapsing");
    await decide(user, (await pending(user))[0], "once");
    await timed.pass(24 * 60 + 1);
    const states = async () =>
      (await user.ok("GET", "/api/approvals?settled=true")).approvals.map(({ state }) => state);
    await expect.poll(states).toEqual(["expired", "expired"]);
    expect(sent("lapsing")).toEqual([]);
  });

  test("go on with what was recalled for the user's message, through a second round too", async () => {
    const user = await dormouse.newUser();
    const conversations = [
      {
        name: "old",
        messages: [
          { id: "1", role: "user", text: "My zither strings are gauge 0.41", at: "2020-01-01T00:00:00Z" },
        ],
      },
    ];
    await user.ok("POST", "/api/conversations/import", { conversations });
    model.on("Buy zither strings", () => [call("http_request", send("strings"))]);
    model.on("call to http_request. Go on", ({ prompt, question }) =>
      prompt.includes("Buy zither") ? [call("file_delete", { path: "cart.md" })] : [`Echo: ${question}`],
    );
    await user.ask("Buy zither strings");
    for (const _round of [1, 2]) {
      await user.outcome((await decide(user, (await pending(user))[0], "once")).body.resumedIn);
      expect(model.requests("The user approved").at(-1).told).toContain("gauge 0.41");
    }
  });
});
