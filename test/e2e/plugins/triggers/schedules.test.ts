import { afterAll, describe, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { call, never, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const soon = () => new Date(Date.now() + 500).toISOString();
const pending = async (user) => (await user.ok("GET", "/api/schedules")).schedules;
const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });
const schedule = (user, fields) => user.ok("POST", "/api/schedules", { kind: "task", ...fields });
const read = (user, { id }) => user.ok("GET", `/api/schedules/${id}`);
const statuses = async (user, job) => (await read(user, job)).runs.map(({ status }) => status);
const FAR = "2127-01-01T09:00Z";

test("a reminder's text arrives once, with no model call and no new job", async () => {
  const user = await dormouse.newUser();
  model.on("Remind me", ({ results }) =>
    results.length ? ["I will."] : [call("set_reminder", { text: "Stretch", in_minutes: 0.03 })],
  );
  await user.ask("Remind me to stretch in a minute");
  const calls = model.requests().length;

  await expect.poll(() => user.transcript()).toContain("assistant: Stretch");
  await dormouse.restart();
  expect(await pending(user)).toEqual([]);
  expect((await user.transcript()).filter((line) => line === "assistant: Stretch")).toHaveLength(1);
  expect(model.requests()).toHaveLength(calls);
});

test("a reminder makes its conversation, and is not held up by a turn running there", async () => {
  const user = await dormouse.newUser();
  const at = soon();
  expect(
    await user.request("POST", "/api/schedules", { kind: "reminder", text: "Tea", conversation: "new", at }),
  ).toMatchObject({
    status: 201,
    body: { id: expect.any(String), next: at },
  });
  model.on("endless", never);
  const run = await user.say("endless", "new");
  await expect.poll(() => user.transcript("new")).toContain("assistant: Tea");
  expect(await user.ok("POST", `/api/runs/${run}/stop`)).toEqual({ status: "stopped" });
});

test("a task runs a turn, and a cancelled schedule does nothing", async () => {
  const user = await dormouse.newUser();
  const { id } = await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "Cancelled",
    at: new Date(Date.now() + 2000).toISOString(),
  });
  await user.ok("DELETE", `/api/schedules/${id}`);
  await user.ok("POST", "/api/schedules", {
    kind: "task",
    text: "Sum up",
    at: new Date(Date.now() + 2100).toISOString(),
  });
  await expect.poll(() => user.transcript()).toEqual(["assistant: Echo: Sum up"]);
});

test.each([
  ["2127-03-27T09:00", "2127-03-27T08:00:00.000Z"],
  ["2127-07-01 09:00", "2127-07-01T07:00:00.000Z"],
  ["2127-07-01 at 9:30 pm", "2127-07-01T19:30:00.000Z"],
  ["2127-07-01t09:00:00z", "2127-07-01T09:00:00.000Z"],
  ["2127-07-01T09:00[Asia/Tokyo]", "2127-07-01T00:00:00.000Z"],
  ["2127-07-01T09:00-04:00", "2127-07-01T13:00:00.000Z"],
])("%s, for a user in Berlin, is %s", async (at, next) => {
  const user = await dormouse.newUser();
  await user.ask(`use set_reminder {"text":"x","at":"${at}"}`, "main", { timezone: "Europe/Berlin" });
  await user.ok("POST", "/api/schedules", { kind: "reminder", text: "x", at });
  expect(await pending(user)).toMatchObject([{ next }, { next }]);
});

test.each([
  [{ at: "2020-01-01T00:00:00Z" }, /^at: .*in the past/],
  [{ at: "next Tuesday" }, /^at: .*not an ISO 8601 time/],
  [{ at: "2127-02-30T09:00" }, /^at: .*not an ISO 8601 time/],
  [{ at: "9999-01-01T09:00" }, /^at: .*after 2199/],
  [{ at: "2127-01-01T09:00", timezone: "Berlin" }, /^timezone:/],
  [{ at: "2127-01-01T09:00", kind: "alarm" }, /^kind:/],
  [{ at: "25:00" }, /^at: .*not an ISO 8601 time/],
  [{ cron: "0 0 30 2 *" }, /^cron: .*never fires/],
  [{ cron: "61 * * * *" }, /^cron: .*minute: 61/],
  [{ cron: "* * *" }, /^cron: .*five fields/],
  [{ cron: "2127-01-01T09:00" }, /^cron: .*five fields/],
  [{ cron: "0 9 * * *", timezone: "Mars/Olympus" }, /^timezone: .*IANA/],
  [{ cron: "0 9 * * *", at: FAR }, /one of at, every and cron/],
  [{}, /one of at, every and cron/],
  [{ every: 60 }, /^every: .*with its unit/],
  [{ every: "3 months" }, /^every: .*with its unit/],
  [{ every: "0s" }, /^every: .*a second at least/],
])("%j is refused with its cause", async (fields, message) => {
  const user = await dormouse.newUser();
  expect(
    await user.request("POST", "/api/schedules", { kind: "reminder", text: "x", ...fields }),
  ).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringMatching(message) } },
  });
  expect((await user.ok("GET", "/api/conversations")).conversations).toEqual([]);
});

test.each([
  ["0 9 * * *", "2027-03-26T12:00Z", ["2027-03-27T08:00", "2027-03-28T07:00"]],
  ["30 2 * * *", "2027-03-27T12:00Z", ["2027-03-28T01:00", "2027-03-29T00:30"]],
  ["30 2 * * *", "2027-10-30T12:00Z", ["2027-10-31T00:30", "2027-11-01T01:30"]],
  ["30 2,14 * * *", "2027-10-31T00:00Z", ["2027-10-31T00:30", "2027-10-31T13:30"]],
  ["0 0 9 * * mon-fri", "2027-01-01T09:00", ["2027-01-04T08:00", "2027-01-05T08:00"]],
])("%s in Berlin after %s is %j", async (cron, from, times) => {
  const user = await dormouse.newUser();
  const body = { cron, from, timezone: "Europe/Berlin", count: 2 };
  expect(await user.ok("POST", "/api/schedules/preview", body)).toEqual({
    times: times.map((time) => `${time}:00.000Z`),
  });
});

test("runs that were missed while the Worker was down fire once, marked late", async () => {
  const user = await dormouse.newUser();
  const first = Date.now() + 4000;
  const job = await schedule(user, { kind: "reminder", text: "Water", at: new Date(first), every: "5s" });
  await dormouse.kill();
  await until(() => expect(Date.now()).toBeGreaterThan(first + 10_000));
  const back = Date.now();
  await dormouse.start();

  await until(async () =>
    expect((await user.transcript())[0]).toMatch(/Water\n\n\(This is late: it was due/),
  );
  await user.ok("POST", `/api/schedules/${job.id}/pause`);
  const missed = (await read(user, job)).runs.filter(({ due }) => Date.parse(due) < back);
  expect(missed).toMatchObject([{ due: job.next, late: true }]);
});

describe.concurrent("a schedule", () => {
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);

  test.for([
    ["me in an hour and 5 minutes", "is set for"],
    ["at 12am", " 00:00 (UTC)"],
    ["6.30 P.M.", " 18:30 (UTC)"],
    ["Tomorrow at noon", `${tomorrow} 12:00 (UTC)`],
    ["at 9am tomorrow UTC", `${tomorrow} 09:00 (UTC)`],
    ["on 2127-03-01 at 7:05 Asia/Tokyo", "2127-03-01 07:05 (Asia/Tokyo)"],
    ["every hour", "(every 1 hour)"],
    ["every 2 days at 8:15", /\(every 2 days\).* 08:15/],
    ["daily at 7am", "cron `0 7 * * *`"],
    ["every weekday at 18:30", "cron `30 18 * * mon-fri`"],
    ["every Monday, Wed and Saturday at 9pm", "cron `0 21 * * mon,wed,sat`"],
    ["every Monday", "Give a time of day too"],
    ["at 9", "such as 18:30 or 9am"],
    ["at 13pm", "such as 18:30 or 9am"],
    ["today at 0:00", "is in the past"],
    ["on Friday at 5pm", /Friday [\d-]+ 17:00/],
    ["9:30 on monday", /Monday [\d-]+ 09:30/],
    ["yesterday", /"yesterday" is not an ISO 8601 time/],
  ])("reads /cron remind %s", async ([when, expected]) => {
    expect((await (await dormouse.newUser()).ask(`/cron remind ${when} | x`)).text).toMatch(expected);
  });

  test("takes a new time on the clock that the user has now", async () => {
    const user = await dormouse.newUser();
    const { id } = await schedule(user, { text: "x", at: FAR });
    await user.ask("/timezone Tokyo");
    await user.use("schedule_manage", { action: "change", id, at: "2127-01-02T09:00" });
    expect(await pending(user)).toMatchObject([{ next: "2127-01-02T00:00:00.000Z" }]);
  });

  test("repeats until it is paused, and is changed, run and resumed through the API", async () => {
    const user = await dormouse.newUser();
    const job = await schedule(user, { kind: "reminder", text: "Tick", cron: "* * * * * *" });
    const path = `/api/schedules/${job.id}`;
    await until(async () => expect((await statuses(user, job)).length).toBeGreaterThan(1));
    expect(await user.ok("POST", `${path}/pause`)).toMatchObject({ state: "paused", next: null });
    const { runs } = await read(user, job);
    expect(new Set(runs.map(({ due }) => due)).size).toBe(runs.length);

    await user.ok("PATCH", path, { text: "Tock", cron: "0 9 1 1 *", timezone: "Asia/Tokyo" });
    await user.ok("POST", `${path}/run`);
    expect((await user.transcript()).slice(runs.length)).toEqual(["assistant: Tock"]);
    expect((await user.ok("POST", `${path}/resume`)).next).toMatch(/-01-01T00:00:00/);
    expect((await user.ok("PATCH", path, { timezone: "UTC" })).next).toMatch(/-01-01T09:00:00/);
    expect((await user.request("PATCH", path, { at: "2001-01-01" })).status).toBe(400);
  });

  test("is confirmed on the user's clock, and the prompt holds what it posted and its id", async () => {
    const user = await dormouse.newUser();
    const input = { text: "Give the tides", cron: "0 9 1 1 *", timezone: "UTC", at: "", every: null };
    const { text } = await user.ask(`use schedule_task ${JSON.stringify(input)}`, "main", {
      timezone: "Asia/Tokyo",
    });
    expect(text).toMatch(/next due on \w+ \d+-01-01 18:00 \(Asia\/Tokyo\), which is .* 09:00 \(UTC\)/);

    model.on("Give the tides$", ({ results }) =>
      results.length ? ["High water at six."] : ["Let me look.", call("memory_recall", { query: "tides" })],
    );
    const [{ id }] = await pending(user);
    await user.ok("POST", `/api/schedules/${id}/run`);
    await until(async () => expect(await user.transcript()).toContain("assistant: High water at six."));
    expect((await user.recall("high water")).filter(({ text }) => text.includes("at six"))).toHaveLength(1);

    model.on("cancel that", ({ results, messages }) => {
      const posted = messages.findIndex(({ content }) => content === "High water at six.");
      const [id] = /s_\w+/.exec(messages[posted - 1].content);
      return results.length ? results : [call("schedule_manage", { action: "delete", id })];
    });
    expect((await user.ask("cancel that")).text).toBe(`Deleted ${id}.`);
    expect(await pending(user)).toEqual([]);
  });

  test("is steered by /cron and its buttons, with no model call", async () => {
    const user = await dormouse.newUser();
    const press = ({ choices }, label) => user.ask(choices.find((choice) => choice.label === label).command);
    const made = await user.ask("!CRON remind “0 9 * * 1-5” europe/berlin | 5 push-ups | now");
    expect(made.text).toMatch(/cron `0 9 \* \* 1-5`.* 09:00 \(Europe\/Berlin\)/);
    const [{ id }] = await pending(user);

    await press(made, "Run now");
    expect(await user.transcript()).toContain("assistant: 5 push-ups | now");
    const shown = await press(await user.ask("/cron"), id);
    expect(shown.text).toContain(": completed");
    const paused = await press(shown, "Pause");
    expect(paused.text).toContain("is paused");
    await press(paused, "Resume");
    await user.ask(`/cron change ${id} every 1h 30 min | Squats`);
    expect(await pending(user)).toMatchObject([
      { state: "active", cron: null, every: "1h 30 min", text: "Squats" },
    ]);
    await press(shown, "Delete");
    expect((await user.ask("/cron list")).text).toBe("Nothing is scheduled.");

    expect((await user.ask("/cron preview at 7:05")).text).toMatch(/^- \w+ [\d-]+ 07:05 \(UTC\)$/);
    expect((await user.ask("/cron task in a while | x")).text).toMatch(/^in: .*with its unit/);
    expect((await user.ask("/cron preview 0 9 * * Monday")).text).toMatch(/^cron: /);
    expect((await user.ask(`/cron remind in 1h | ${"x".repeat(4001)}`)).text).toMatch(/^text: /);
    expect((await user.ask("/cron task every 2h")).text).toContain("| <text>");
    expect((await user.ask("/cron pause s_none")).text).toContain('no schedule "s_none"');
    expect(model.requests("push-ups")).toEqual([]);
  });

  test("in the configuration follows it, and a time that has passed neither repeats nor blocks a change", async () => {
    const user = await dormouse.newUser();
    const put = (schedules) => user.request("PUT", "/api/config", { schedules });
    const once = {
      kind: "reminder",
      text: "Declared",
      at: new Date(Date.now() + 2000),
      conversation: "there",
    };
    const weekly = { text: "Review", cron: "@weekly" };
    expect((await put({ once, weekly })).status).toBe(200);
    await until(async () => expect(await user.transcript("there")).toEqual(["assistant: Declared"]));
    await until(() => expect(Date.now()).toBeGreaterThan(+once.at + 5000));

    expect((await put({ once, weekly: { ...weekly, text: "Review the week" } })).status).toBe(200);
    expect(await pending(user)).toMatchObject([{ id: "schedule:weekly", text: "Review the week" }]);
    expect((await user.request("DELETE", "/api/schedules/weekly")).body.error.message).toContain(
      "schedules.weekly",
    );
    for (const [wrong, message] of [
      [{ cron: "0 0 31 4 *" }, /^schedules.weekly.cron: .*never fires/],
      [{ agent: "nobody" }, /^schedules.weekly.agent: .*"nobody"/],
      [{ crn: "x" }, /^schedules.weekly.crn: /],
    ])
      expect((await put({ weekly: { ...weekly, ...wrong } })).body.error.message).toMatch(message);

    await user.ask("Hello", "latest");
    await user.ok("POST", "/api/schedules/weekly/run");
    await until(async () =>
      expect(await user.transcript("latest")).toContain("assistant: Echo: Review the week"),
    );
    await put({});
    expect(await pending(user)).toEqual([]);
    expect(await user.transcript("there")).toHaveLength(1);
  });
});

describe.concurrent("unattended work", () => {
  test("never overlaps itself, runs two at a time, and delays neither a person nor a reminder", async () => {
    const user = await dormouse.newUser();
    model.on("slow job", never);
    const repeating = await schedule(user, { text: "slow job one", every: "1s" });
    await until(async () => expect((await statuses(user, repeating))[0]).toBe("skipped"));
    expect((await user.request("POST", `/api/schedules/${repeating.id}/run`)).status).toBe(409);
    const second = await schedule(user, { text: "slow job two", at: new Date() });
    await until(() => expect(model.requests("slow job two")).toHaveLength(1));
    const third = await schedule(user, { text: "third in line", at: new Date() });

    expect((await user.ask("Are you there?")).status).toBe("completed");
    await schedule(user, { kind: "reminder", text: "Still on time", at: soon() });
    await until(async () => expect(await user.transcript()).toContain("assistant: Still on time"));
    expect(await statuses(user, third)).toEqual(["queued"]);
    expect(model.requests("slow job one")).toHaveLength(1);

    await user.ok("DELETE", `/api/schedules/${second.id}`);
    await until(async () => expect(await statuses(user, third)).toEqual(["completed"]));
    expect((await user.transcript()).slice(3)).toEqual(["assistant: Echo: third in line"]);
    await user.ok("DELETE", `/api/schedules/${repeating.id}`);
  });

  test("is stopped by /stop_all, queue and all", async () => {
    const user = await dormouse.newUser();
    model.on("stuck job", never);
    const jobs = [];
    for (const n of [1, 2, 3]) jobs.push(await schedule(user, { text: `stuck job ${n}`, at: new Date() }));
    const all = async () => (await Promise.all(jobs.map((job) => statuses(user, job)))).flat();
    await until(async () => expect(await all()).toEqual(["running", "running", "queued"]));
    expect((await user.ask("/stop_all")).text).toBe("Stopped 3 answers.");
    expect(await all()).toEqual(["stopped", "stopped", "stopped"]);
  });

  test("shows in /status, and /stop ends one run and leaves its schedule", async () => {
    const user = await dormouse.newUser();
    model.on("watched job", never);
    const job = await schedule(user, { text: "watched job", at: new Date(), every: "1d" });
    await until(() => expect(model.requests("watched job")).toHaveLength(1));
    const status = await user.ask("/status");
    expect(status.text).toContain(`Running on its own: \`${job.id}\``);
    expect((await user.ask("/stop")).choices).toEqual(status.choices);
    expect((await user.ask(status.choices[0].command)).text).toBe(`Stopped 1 run of \`${job.id}\`.`);
    expect(await read(user, job)).toMatchObject({ state: "active", runs: [{ status: "stopped" }] });
  });

  test("that has only one time does not lose it to a run that is not over", async () => {
    const user = await dormouse.newUser();
    const release = Promise.withResolvers();
    model.on("single chance", () => release.promise);
    const job = await schedule(user, { text: "single chance", at: FAR });
    await user.ok("POST", `/api/schedules/${job.id}/run`);
    await user.ok("PATCH", `/api/schedules/${job.id}`, { at: new Date() });
    await until(async () => expect(await statuses(user, job)).toEqual(["queued", "running"]));
    release.resolve(["Done."]);
    await until(async () => expect(await statuses(user, job)).toEqual(["completed", "completed"]));
  });

  test("that keeps failing pauses and says so once, and its button resumes it", async () => {
    const user = await dormouse.newUser();
    let broken = true;
    model.on("failing job", () => (broken ? refuse(401, "bad key") : ["Mended."]));
    const job = await schedule(user, { text: "failing job", every: "1s" });
    await until(async () => expect((await read(user, job)).state).toBe("paused"));
    const failed = (await read(user, job)).runs.filter(({ status }) => status !== "skipped");
    expect(failed).toMatchObject(Array(3).fill({ status: "failed", reason: expect.stringContaining("key") }));
    const { messages } = await user.ok("GET", "/api/conversations/main/messages");
    expect(messages).toMatchObject([
      { job: job.id, text: expect.stringMatching(/paused.*refused the key/s) },
    ]);

    broken = false;
    await user.ask(messages[0].choices[0].command);
    await until(async () => expect(await user.transcript()).toContain("assistant: Mended."));
    await user.ok("DELETE", `/api/schedules/${job.id}`);
  });

  test("that will not try again soon reports its first failure", async () => {
    const user = await dormouse.newUser();
    model.on("one chance", () => refuse(401, "bad key"));
    const { id } = await schedule(user, { text: "one chance", at: new Date() });
    await until(async () =>
      expect(await user.transcript()).toEqual([expect.stringContaining(`${id} failed.`)]),
    );
  });

  test("cannot schedule more of itself", async () => {
    const user = await dormouse.newUser();
    await schedule(user, { text: 'use schedule_task {"text":"again","every":"1h"}', at: new Date() });
    await until(async () => expect((await user.transcript())[0]).toContain("Error: unattended work"));
    expect(await pending(user)).toEqual([]);
  });

  test("has only the tools that it was given", async () => {
    const user = await dormouse.newUser();
    const narrow = { text: "narrow job", at: FAR, tools: ["memory_recall"] };
    await user.ok("PUT", "/api/config", { schedules: { narrow } });
    await user.ok("POST", "/api/schedules/narrow/run");
    await until(() => expect(model.requests("narrow job")).toHaveLength(1));
    const offered = model.requests("narrow job")[0].tools.map((tool) => tool.function.name);
    expect(offered.sort()).toEqual(["file_read", "memory_recall"]);
  });

  test("asks in its conversation, waits, and keeps a grant until its text changes", async () => {
    const user = await dormouse.newUser();
    const text = (name) => `use file_delete {"path":"${name}"}`;
    const job = await schedule(user, { text: text("a.md"), at: FAR, conversation: "home" });
    const run = () => user.request("POST", `/api/schedules/${job.id}/run`);
    const ends = (expected) => until(async () => expect(await statuses(user, job)).toEqual(expected));
    const press = async (label) => {
      const { messages } = await user.ok("GET", "/api/conversations/home/messages");
      const { choices } = messages.findLast(({ text }) => text.includes("needs you"));
      await user.ask(choices.find((choice) => choice.label === label).command, "home");
    };
    await run();
    await ends(["waiting"]);
    expect((await user.ok("GET", "/api/approvals")).approvals).toMatchObject([
      { job: job.id, conversation: "home" },
    ]);
    await press("Always allow");
    await ends(["completed"]);
    await run();
    await ends(["completed", "completed"]);

    await user.ok("PATCH", `/api/schedules/${job.id}`, { text: text("b.md") });
    await run();
    await ends(["waiting", "completed", "completed"]);
    await press("Deny");
    await ends(["completed", "completed", "completed"]);
  });

  test("delivers what it has when a call needs approval, says what is missing, and runs again meanwhile", async () => {
    const user = await dormouse.newUser();
    for (const path of ["old.md", "agenda.md"])
      await user.use("file_write", { path, content: "Dentist at nine" });
    const tidy = call("file_delete", { path: "old.md" });
    model.on("morning briefing", ({ results }) => {
      if (results.length === 0)
        return [tidy, call("file_read", { path: "agenda.md" }), call("remember", { statement: "Tidied" })];
      return results.length === 3 ? [tidy] : [`Today: ${results[1]}`];
    });
    const job = await schedule(user, { text: "The morning briefing", at: FAR, conversation: "home" });
    const ends = (expected) => until(async () => expect(await statuses(user, job)).toEqual(expected));
    for (const expected of [["waiting"], ["waiting", "waiting"]]) {
      await user.ok("POST", `/api/schedules/${job.id}/run`);
      await ends(expected);
    }
    const report = expect.stringMatching(
      /Today: .*Dentist at nine.*Missing until you approve it: the call to file_delete/s,
    );
    expect(await user.transcript("home")).toEqual([report, report]);
    expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);

    const { approvals } = await user.ok("GET", "/api/approvals");
    expect(approvals).toHaveLength(2);
    expect(await user.ok("POST", `/api/approvals/${approvals[0].id}`, { decision: "deny" })).toMatchObject({
      resumedIn: null,
    });
    await user.ok("POST", `/api/approvals/${approvals[1].id}`, { decision: "once" });
    await ends(["completed", "completed"]);
    expect(await user.transcript("home")).toHaveLength(3);
    expect((await user.raw("GET", "/api/files/content?path=old.md")).status).toBe(404);
  });

  test("keeps a request for approval however many runs follow, and says when too many wait", {
    timeout: 240_000,
  }, async () => {
    const user = await dormouse.newUser();
    await user.use("file_write", { path: "stale.md", content: "Old" });
    model.on("clear the desk", ({ results }) =>
      results.length ? ["Asked."] : [call("file_delete", { path: "stale.md" })],
    );
    const job = await schedule(user, { text: "Please clear the desk", at: FAR, conversation: "home" });
    const waiting = async () => (await user.ok("GET", "/api/approvals")).approvals.map(({ id }) => id);
    const runAgain = async (times) => {
      for (let n = 0; n < times; n++) {
        await user.ok("POST", `/api/schedules/${job.id}/run`);
        await until(async () => expect((await statuses(user, job))[0]).toBe("waiting"));
      }
    };
    await runAgain(2);
    const [second, first] = await waiting();
    await runAgain(48);
    expect(await waiting()).toHaveLength(50);
    expect((await user.transcript("home")).join()).not.toContain("withdrew");

    await runAgain(1);
    expect((await user.transcript("home")).at(-1)).toContain("so I withdrew the request of");
    expect(await waiting()).not.toContain(first);
    await user.outcome((await user.ok("POST", `/api/approvals/${second}`, { decision: "once" })).resumedIn);
    expect((await user.raw("GET", "/api/files/content?path=stale.md")).status).toBe(404);
  });

  test("is forgotten while it waits in the queue, and its report goes with the memory that it drew on", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("The spare key lies under the zinnia pot");
    model.on("spare key lie", () => ["Look beneath the zinnia pot for that spare key."]);
    await schedule(user, { text: "Where does the spare key lie?", at: new Date() });
    await until(async () => expect(await user.transcript()).toHaveLength(1));
    await user.ok("POST", "/api/forget", { id });
    expect(await user.transcript()).toEqual([]);

    model.on("blocker quince", never);
    for (const text of ["blocker quince 1", "blocker quince 2"])
      await schedule(user, { text, at: new Date() });
    await until(() => expect(model.requests("blocker quince")).toHaveLength(2));
    const queued = await schedule(user, { text: "queued quince", at: new Date() });
    await until(async () => expect(await statuses(user, queued)).toEqual(["queued"]));
    await user.ok("POST", "/api/forget", { text: "quince" });
    await schedule(user, { text: "afterwards", at: new Date() });
    await until(async () => expect(await user.transcript()).toEqual(["assistant: Echo: afterwards"]));
    expect(model.requests("queued quince")).toEqual([]);
  });
});

test("runs that leave a job's history leave storage, with their helpers, and what they stored stays usable", async () => {
  const user = await dormouse.newUser();
  const statement = "The marmot sleeps until April";
  model.on("marmot round", ({ results }) =>
    results.length > 0
      ? ["NO_REPLY"]
      : [call("remember", { statement }), call("spawn_subagents", { agents: [{ task: "marmot errand" }] })],
  );
  const job = await schedule(user, { text: "marmot round", at: FAR });
  for (let round = 0; round < 24; round++) {
    await user.ok("POST", `/api/schedules/${job.id}/run`);
    await until(async () => expect((await statuses(user, job))[0]).toBe("quiet"));
  }
  const { id } = (await user.recall("marmot April")).find(({ kind }) => kind === "memory");
  expect((await user.request("GET", `/api/memories/${id}`)).status).toBe(200);
  await user.ok("POST", "/api/forget", { id });
  await user.ask("a witness of marmots");
  const rowsLeft = async () => {
    await dormouse.kill();
    const rows = dump(dormouse.openActor("a witness of marmots"));
    await dormouse.start();
    return [
      /^conversations: .*"unattended"/gm,
      /^conversations: .*"subagent"/gm,
      /^runs:/gm,
      /^messages:/gm,
      /^steps:.*marmot/gm,
    ].map((pattern) => rows.match(pattern)?.length ?? 0);
  };
  expect((await rowsLeft()).slice(0, 4)).toEqual([20, 20, 41, 82]);

  await user.ask("a new last conversation", "last");
  await user.ok("DELETE", `/api/schedules/${job.id}`);
  await until(async () => expect(await rowsLeft()).toEqual([0, 0, 2, 4, 0]));
}, 240_000);

test("a repeating reminder is skipped while the plan's storage is full, says so once, and comes back by itself", async () => {
  const user = await dormouse.newUser();
  const job = await schedule(user, { kind: "reminder", text: "Tick", every: "1s" });
  await dormouse.restart({ PLAN_STORAGE_MB: "0.01" });
  await until(async () => expect((await statuses(user, job)).slice(0, 2)).toEqual(["skipped", "skipped"]));
  expect((await user.transcript()).at(-1)).toMatch(/Tick.*storage is full/s);
  expect((await user.transcript()).filter((line) => line.includes("storage is full"))).toHaveLength(1);
  expect((await user.ask("/cron remind in 1h | x")).text).toContain("does not fit");
  await dormouse.restart();
  await until(async () => expect((await user.transcript()).at(-1)).toBe("assistant: Tick"));
});
