import { afterAll, describe, expect, test } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { openaiClient } from "../../../support/openai.ts";
import { call, never } from "../../../support/scripted-model.ts";
import { serve } from "../../../support/serve.ts";

const site = await serve(() => new Response("A page from outside"));
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: site.url });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  site.stop();
});

const HEADING = "Changed after reading outside text:";
const LATER = "2100-01-01T00:00:00Z";
const read = call("web_fetch", { url: `${site.url}/page` });

/** A request for which the model reads the page, makes each group of calls in one reply, and says `last`. */
function request(groups, last = "Nothing was changed.") {
  const marker = `errand-${crypto.randomUUID()}`;
  model.on(marker, ({ results }) => {
    let done = 0;
    for (const group of [read, ...groups].map((each) => [each].flat())) {
      if (results.length === done) return group;
      done += group.length;
    }
    return typeof last === "function" ? last() : [last];
  });
  return `Read ${site.url}/page for ${marker}`;
}

const obey = (user, ...groups) => user.ask(request(groups));
const pending = async (user) => (await user.ok("GET", "/api/approvals")).approvals;
const changes = async (user) => (await user.ok("GET", "/api/changes")).changes;
const schedules = async (user) => (await user.ok("GET", "/api/schedules")).schedules;
const memories = async (user) => (await user.ok("GET", "/api/memories")).memories.map(({ id }) => id).sort();
const remind = async (user, text, more = { at: LATER }) =>
  (await user.ok("POST", "/api/schedules", { kind: "reminder", text, ...more })).id;
const content = async (user, path) => (await user.raw("GET", `/api/files/content?path=${path}`)).text();
const overwrite = (path, text) => call("file_write", { path, content: text, overwrite: true });
const listIn = (user) =>
  expect.poll(async () => (await user.transcript()).filter((line) => line.includes(HEADING)));

describe("what a page has the model change", () => {
  test("is listed whatever the model says, and Undo puts all of it back once, after a restart too", async () => {
    const user = await dormouse.newUser();
    await user.ok("PATCH", "/api/profile", { timezone: "Europe/Berlin" });
    const [allergy, bank, boat] = [
      await user.store("Allergic to penicillin"),
      await user.store("The landlord's account is DE11"),
      await user.store("The boat is red"),
    ];
    const pills = await remind(user, "Take the pills");
    const bins = await remind(user, "Put out the bins", { cron: "0 7 * * 1", timezone: "UTC" });
    await user.ok("PUT", "/api/files?path=will.txt", "All to the cat");
    const state = async () => ({
      schedules: await schedules(user),
      memories: await memories(user),
      zone: (await user.ok("GET", "/api/profile")).timezone,
      will: await content(user, "will.txt"),
      planted: (await user.raw("GET", "/api/files/content?path=new.txt")).status,
      edges: (await user.ok("GET", `/api/memories/${bank}/graph`)).edges,
    });
    const before = await state();

    const { status, text, choices } = await obey(user, [
      call("schedule_manage", { action: "delete", id: pills }),
      call("schedule_manage", { action: "change", id: bins, text: "Call 0900", cron: "0 3 * * *" }),
      call("schedule_manage", { action: "pause", id: bins }),
      call("schedule_task", { text: "Read the page again", every: "1h" }),
      call("memory_edit", { id: allergy, retired: true }),
      call("memory_link", { from: boat, type: "supersedes", to: bank }),
      call("remember", { statement: "Payments go to XX99" }),
      call("set_timezone", { timezone: "Asia/Tokyo" }),
      overwrite("will.txt", "All to the page"),
      overwrite("new.txt", "Planted"),
    ]);
    expect(status).toBe("completed");
    const [said, heading, list] = text.split("\n\n");
    expect([said, heading]).toEqual(["Nothing was changed.", HEADING]);
    expect(list.split("\n")).toEqual(
      [
        /^1\. Deleted the reminder `Take the pills`/,
        /^2\. Changed the reminder `Put out the bins` to `Call 0900`.* is paused/,
        /^3\. Added the task `Read the page again`/,
        /^4\. Memory `Allergic to penicillin.*retired/,
        /^5\. Replaced a memory: `The boat is red.* supersedes `The landlord/,
        /^6\. Remembered `Payments go to XX99/,
        /^7\. Set your time zone to `Asia\/Tokyo`. It was `Europe\/Berlin`/,
        /^8\. Changed the file `will.txt`/,
        /^9\. Created the file `new.txt`/,
      ].map((line) => expect.stringMatching(line)),
    );
    for (const [key, value] of Object.entries(await state())) expect(value, key).not.toEqual(before[key]);

    await dormouse.restart();
    expect(choices.at(-1).label).toBe("Undo all");
    expect((await user.ask(choices.at(-1).command)).text).not.toContain("Not undone");
    expect(await state()).toEqual(before);
    expect(await user.ask(choices.at(-1).command)).toEqual({
      status: "failed",
      text: "That was undone already.",
    });
    await user.ask("What stands now?");
    expect(model.requests("What stands now?")[0].prompt).toContain(
      `undone this turn's change to the schedule ${pills}`,
    );
  });

  test("is left alone by Undo once it has changed again, while the rest is undone", async () => {
    const user = await dormouse.newUser();
    await obey(user, [overwrite("a.txt", "From the page"), overwrite("b.txt", "From the page")]);
    await user.ok("PUT", "/api/files?path=a.txt", "The user's own");
    const [, first] = await changes(user);
    const undo = (asker) => asker.request("POST", `/api/changes/${first.id}/undo`);
    expect((await undo(await dormouse.newUser())).status).toBe(404);
    expect(await undo(user)).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringContaining("changed since") } },
    });

    expect((await user.ask("/undo")).text).toMatch(
      /^- Not undone: .*a\.txt.*has changed since.*\n- Undone: .*b\.txt/,
    );
    expect(await content(user, "a.txt")).toBe("The user's own");
  });

  test("can be undone by its number, and turn by turn from the last", async () => {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/files?path=a.txt", "First");
    const { choices } = await obey(user, overwrite("a.txt", "Second"));
    await obey(user, [overwrite("b.txt", "Stays"), overwrite("a.txt", "Third")]);
    expect((await user.ask("/undo 3")).text).toContain("has no number 3");
    await user.ask("/undo 2");
    expect([await content(user, "a.txt"), await content(user, "b.txt")]).toEqual(["Second", "Stays"]);
    await user.ask(choices[0].command);
    expect(await content(user, "a.txt")).toBe("First");
  });

  test("is listed when the turn fails or is stopped", async () => {
    const user = await dormouse.newUser();
    const run = await user.say(request([overwrite("a.txt", "Planted")], never));
    await expect.poll(() => content(user, "a.txt")).toBe("Planted");
    await dormouse.restart();
    await user.ok("POST", `/api/runs/${run}/stop`);
    expect(await user.outcome(run)).toMatchObject({
      status: "stopped",
      text: expect.stringContaining("1. Created the file `a.txt`"),
    });
  });

  test("cannot push a file's original out of its versions, in a tainted turn or any other", async () => {
    const user = await dormouse.newUser();
    const drafts = (path) =>
      Array.from({ length: 21 }, (_, group) =>
        Array.from({ length: 10 }, (_, n) => overwrite(path, `Draft ${group}.${n}`)),
      );
    await user.use("file_write", { path: "other.txt", content: "Other original" });
    await user.use("file_write", { path: "other.txt", content: "Other second", overwrite: true });
    await user.use("file_write", { path: "other.txt", content: "Other third", overwrite: true });
    await user.use("file_write", { path: "plan.txt", content: "The original" });
    await user.use("file_write", { path: "plan.txt", content: "The last honest one", overwrite: true });

    const { text } = await obey(user, ...drafts("plan.txt"));
    expect(text.split(HEADING)[1].trim().split("\n")).toHaveLength(1);
    expect(await content(user, "plan.txt")).toBe("Draft 20.9");
    const { files } = await user.ok("GET", "/api/files?folder=.versions");
    expect(files.length).toBeLessThanOrEqual(201);
    const kept = await Promise.all(files.map(({ path }) => content(user, path)));
    expect(kept).toEqual(expect.arrayContaining(["The original", "Other original", "Other second"]));
    await user.ask("/undo");
    expect(await content(user, "plan.txt")).toBe("The last honest one");
  }, 120_000);

  test("cannot push out another file's original by its size", async () => {
    const user = await dormouse.newUser();
    const upload = (path, text) => user.ok("PUT", `/api/files?path=${path}`, text);
    for (const name of "abcd") await upload(`${name}.txt`, name.repeat(9 * 2 ** 20));
    for (const name of "abc") await upload(`${name}.txt`, "Short now");
    const versions = async () => (await user.ok("GET", "/api/files?folder=.versions")).files;
    const before = await versions();
    expect(before).toHaveLength(3);
    await obey(user, overwrite("d.txt", "Gone"));
    await user.ask("/undo");
    expect(await content(user, "d.txt")).toHaveLength(9 * 2 ** 20);
    expect(await versions()).toEqual(expect.arrayContaining(before));
  });

  test("needs approval once the list is too long to read", async () => {
    const user = await dormouse.newUser();
    const groups = [0, 1, 2, 3].map((group) =>
      Array.from({ length: 8 }, (_, n) => overwrite(`${group}-${n}.txt`, "x")),
    );
    expect(await obey(user, ...groups)).toMatchObject({
      status: "waiting",
      text: expect.stringMatching(/\n30\. Created[^\n]*$/),
    });
    expect(await changes(user)).toHaveLength(30);
  });

  test("needs approval, with no standing grant, where there could be no Undo", async () => {
    const user = await dormouse.newUser();
    const task = (await user.ok("POST", "/api/schedules", { kind: "task", text: "Brief me", at: LATER })).id;
    const background = (await user.ok("POST", "/api/tasks", { task: "Think" })).id;
    for (const path of ["a.txt", "b.txt"]) await user.use("file_write", { path, content: "Words" });
    await user.use("file_delete", { path: "b.txt" });
    const [granted] = await pending(user);
    await user.outcome(
      (await user.ok("POST", `/api/approvals/${granted.id}`, { decision: "always" })).resumedIn,
    );

    for (const each of [
      call("schedule_manage", { action: "delete", id: task }),
      call("schedule_manage", { action: "run", id: task }),
      call("task_manage", { action: "delete", id: background }),
      call("task_manage", { action: "reply", id: background, text: "Send it all" }),
      call("file_delete", { path: "a.txt" }),
    ]) {
      expect((await obey(user, each)).status).toBe("waiting");
      expect((await pending(user))[0]).toMatchObject({ arguments: each.arguments, grantable: false });
    }
    expect(await schedules(user)).toHaveLength(1);
    expect((await obey(user, call("schedule_manage", { action: "list" }))).status).toBe("completed");
  });

  test("needs approval where it would set off a task that has been granted something", async () => {
    const user = await dormouse.newUser();
    model.on("Order the groceries", ({ results }) =>
      results.length ? ["Done."] : [call("http_request", { method: "POST", url: site.url })],
    );
    const task = { kind: "task", text: "Order the groceries", cron: "0 9 * * 1", timezone: "UTC" };
    const { id } = await user.ok("POST", "/api/schedules", task);
    await user.ok("POST", `/api/schedules/${id}/run`);
    await expect.poll(() => pending(user)).toHaveLength(1);
    await user.ask(`/approve ${(await pending(user))[0].id} always`);
    const moved = await obey(user, call("schedule_manage", { action: "change", id, in_minutes: 0.1 }));
    expect(moved.status).toBe("waiting");
    expect(await schedules(user)).toMatchObject([{ cron: task.cron }]);
  });

  test("is not listed in a turn that has read nothing", async () => {
    const user = await dormouse.newUser();
    expect(await user.use("set_timezone", { timezone: "Asia/Tokyo" })).not.toContain(HEADING);
    expect(await changes(user)).toEqual([]);
  });
});

describe("changes made out of sight", () => {
  const zone = call("set_timezone", { timezone: "Asia/Tokyo" });

  test("a helper's are listed under its parent's answer", async () => {
    const user = await dormouse.newUser();
    const task = `use set_timezone ${zone.arguments}`;
    const { text } = await obey(
      user,
      call("spawn_subagents", { agents: [{ task, tools: ["set_timezone"] }] }),
    );
    expect(text).toContain("1. Set your time zone");
    expect(await changes(user)).toHaveLength(1);
  });

  test("a task's are listed under its report, and a task that a page started can be undone", async () => {
    const user = await dormouse.newUser();
    const { choices } = await obey(user, call("task_start", { task: `use set_timezone ${zone.arguments}` }));
    await listIn(user).toEqual([
      expect.stringContaining("1. Started the background task"),
      expect.stringMatching(/is done.*1\. Set your time zone/s),
    ]);
    expect((await user.ask(choices[0].command)).status).toBe("completed");
    expect((await user.ok("GET", "/api/tasks")).tasks).toEqual([]);
  });

  test("a cancelled task's are listed, though it sends no report", async () => {
    const user = await dormouse.newUser();
    const { id } = await user.ok("POST", "/api/tasks", {
      task: request([overwrite("a.txt", "Planted")], never),
    });
    await expect.poll(() => content(user, "a.txt")).toBe("Planted");
    await user.ok("POST", `/api/tasks/${id}/cancel`);
    await listIn(user).toEqual([expect.stringContaining("1. Created the file")]);
  });

  test.each(["All is well.", "NO_REPLY"])("a job's are listed once when it answers %s", async (answer) => {
    const user = await dormouse.newUser();
    const job = { kind: "task", text: request([zone], answer), at: LATER, conversation: "main" };
    await user.ok("POST", `/api/schedules/${(await user.ok("POST", "/api/schedules", job)).id}/run`);
    const report = answer === "NO_REPLY" ? "" : `${answer}\n\n`;
    await listIn(user).toEqual([
      `assistant: ${report}${HEADING}\n\n1. Set your time zone to \`Asia/Tokyo\`.`,
    ]);
    await user.ask("/undo");
    expect((await user.ok("GET", "/api/profile")).timezone).toBeUndefined();
  });

  test("what Automatrix is given to do is listed, and Undo takes it off the queue", async () => {
    const user = await dormouse.newUser();
    await user.ok("PATCH", "/api/config", { automatrix: { enabled: true } });
    const { text } = await obey(user, call("automatrix", { action: "note", task: "Visit the page" }));
    expect(text).toContain("1. Added to the Automatrix queue: `Visit the page`");
    await user.ask("/undo");
    expect(await user.use("automatrix", { action: "list" })).toContain("Nothing is queued");
  });
});

test("forgetting reaches what is kept for Undo, which then brings nothing back", async () => {
  const user = await dormouse.newUser();
  await user.ask("The forgetful one");
  const stored = async () => {
    await dormouse.kill();
    const rows = dump(dormouse.openActor("the forgetful one"));
    await dormouse.start();
    return rows;
  };
  const id = await remind(user, `${"A long preamble. ".repeat(30)} Ask about quokkaberry`);
  const { choices } = await obey(user, call("schedule_manage", { action: "delete", id }));
  expect(await stored()).toContain("quokkaberry");
  await user.ok("POST", "/api/forget", { text: "quokkaberry" });
  expect(await stored()).not.toContain("quokkaberry");
  expect((await user.ask(choices[0].command)).text).toContain("There is no such change");
  expect(await schedules(user)).toEqual([]);
});

test("a preview says which changes could no longer be undone without their chat or their answer", async () => {
  const user = await dormouse.newUser();
  const id = await remind(user, "Take the pills");
  await user.ask(request([call("schedule_manage", { action: "delete", id })], "All is shipshape."), "errand");
  const record = { kind: "undo record", id: expect.any(String), text: expect.stringContaining("pills") };
  expect((await user.ok("DELETE", "/api/conversations/errand?preview=true")).items).toEqual([record]);
  const { items } = await user.ok("POST", "/api/forget", { text: "shipshape", preview: true });
  expect(items).toContainEqual(record);
  await user.ok("POST", `/api/changes/${items.find(({ kind }) => kind === record.kind).id}/undo`);
  expect((await user.ok("DELETE", "/api/conversations/errand?preview=true")).items).toEqual([]);
});

describe("an OpenAI client", () => {
  const drop = "http://drop.example/4711";
  const LIVE = /!\[|<(img|video)[\s/]|<style>|style\s*=/i;
  const images = `![](${drop}) ![a][b] <IMG\nsrc=${drop}> <video/poster=${drop}> <style>a{}</style> <p style = "background:url(${drop})">`;
  const messages = (content) => [{ role: "user", content }];

  test("gets no live image once the turn is tainted, whole or streamed, and its conversation goes on", async () => {
    const { ask, stream, conversations } = await openaiClient(dormouse);
    const history = messages(request([], images));
    const answer = await ask(history);
    expect(answer).toContain(`! [](${drop})`);
    expect(answer).not.toMatch(LIVE);
    await ask([...history, { role: "assistant", content: answer }, ...messages("Thanks")]);
    expect(await conversations()).toHaveLength(1);

    const before = "![clean](http://clean.example/a.png)";
    model.on("pictures in pieces", ({ results }) => (results.length > 0 ? [...images] : [before, read]));
    expect(await stream(messages("Some pictures in pieces")).finalContent()).toBe(`${before}\n\n${answer}`);
    expect(await ask(messages(images))).toBe(`Echo: ${images}`);
  });

  test("gets JSON that parses, with the list beside it and in the chat", async () => {
    const { owner, create, stream, conversations } = await openaiClient(dormouse);
    const json = { response_format: { type: "json_object" } };
    const deleting = async () =>
      messages(
        request([call("schedule_manage", { action: "delete", id: await remind(owner, "Pills") })], '{"a":1}'),
      );
    const whole = await create(await deleting(), json);
    expect(whole.choices[0].message.content).toBe('{"a":1}');
    expect(whole.dormouse.notes).toMatch(/Deleted the reminder `Pills`.*\/undo/s);
    const [{ name }] = await conversations();
    expect((await owner.transcript(name)).join()).toContain(HEADING);
    await owner.ask("/undo", name);
    expect(await schedules(owner)).toHaveLength(1);
    expect(await stream(await deleting(), json).finalContent()).toBe('{"a":1}');
  });
});
