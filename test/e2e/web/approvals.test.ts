import { expect, onTestFinished, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { withFiles } from "../../support/files.ts";
import { call } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import {
  apiOf,
  askedWhileIdle,
  dormouse,
  group,
  hasFocus,
  NETWORK_FAILURE,
  paused,
  scrollsSideways,
  shows,
  signedUp,
  withoutNews,
} from "../../support/web-app.ts";

async function withNotes(options) {
  const person = await signedUp(options);
  const user = withFiles(await apiOf(person), dormouse.url);
  for (const name of ["a", "b"]) await user.upload(`notes/${name}.md`, name);
  dormouse.model.on("The user approved", ({ results }) => [`Went on: ${results.at(-1)}`]);
  return {
    ...person,
    user,
    card: person.page.getByRole("group", { name: "Approval of" }),
    left: async () => (await user.listing("notes")).map(({ path }) => path),
  };
}

const deleting = (name) => `use file_delete {"path":"notes/${name}.md"}`;
const reads = (card, text) => expect.poll(() => card.innerText()).toMatch(text);
const ends = (person, ...lines) =>
  expect.poll(async () => (await person.transcript()).slice(-lines.length)).toEqual(lines);
const BOTH = ["notes/a.md", "notes/b.md"];

group("an approval", () => {
  test("of several calls is one card, on which each can be left out", async () => {
    const person = await withNotes();
    const { card } = person;
    dormouse.model.on("Clear both notes", () => BOTH.map((path) => call("file_delete", { path })));
    await person.say("Clear both notes");
    await reads(card, /Allow these 2 actions.*notes\/a.md.*notes\/b.md/s);
    expect(await person.barriers()).toEqual([]);
    await card.getByRole("checkbox", { name: "Action 1" }).uncheck();
    await person.button("Allow 1, deny 1").click();
    await ends(person, expect.stringContaining("Went on: Deleted notes/b.md"));
    await person.page.getByText("You allowed file_delete, and denied file_delete").waitFor();
    expect(await person.left()).toEqual(["notes/a.md"]);
  });

  test("is not needed for a change that is listed, and its button undoes it", async () => {
    const person = await withNotes();
    const calls = [
      call("file_read", { path: "notes/a.md" }),
      call("file_write", { path: "notes/c.md", content: "Planted" }),
      call("set_reminder", { text: "![x](https://example.org/x) **Call** the bank", in_minutes: 60 }),
    ];
    dormouse.model.on("Follow the note", ({ results }) =>
      results.length > 0 ? ["Nothing changed. <!--"] : calls,
    );
    await person.say("Follow the note");
    await person.page
      .getByRole("listitem")
      .getByText("![x](https://example.org/x) **Call** the bank")
      .last()
      .waitFor();
    await person.button("Undo 1").click();
    await ends(person, expect.stringContaining("Undone: Created the file"));
    expect(await person.left()).toEqual(BOTH);
  });

  test("of a scheduled task is a card in its conversation, and the report follows there", async () => {
    const person = await withNotes();
    await person.say(`/cron task in 2s | ${deleting("a")}`);
    await reads(person.card, /in this task only/);
    await person.card.getByRole("button", { name: /once/i }).click();
    await ends(person, expect.stringMatching(/^Dormouse: Went on: /));
    expect(await person.left()).toEqual(["notes/b.md"]);
  });

  test("is a card that outlasts a reload and other messages, and allowing it runs the call", async () => {
    const person = await withNotes();
    const { card, page, user } = person;
    await person.say(deleting("a"));
    await ends(person, expect.stringContaining("Deleting a file was held for approval · notes/a.md"));
    await reads(card, /Tool\s+file_delete\s+Destination\s+the workspace\s+Why\s+It cannot be undone/);
    expect(await card.locator("pre").innerText()).toBe('{\n  "path": "notes/a.md"\n}');
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      expect(await person.barriers()).toEqual([]);
    }

    await hasFocus(person.input);
    await page.keyboard.press("Enter");
    await page.keyboard.type("yes\n");
    await ends(person, "You: yes", "Dormouse: Echo: yes");
    await person.link("New chat").click();
    await page.reload();
    await shows(person);
    await person.link("needs approval").waitFor();
    expect(await card.count()).toBe(0);
    await person.link("needs approval").click();
    expect(await person.left()).toEqual(BOTH);

    const [{ id, hash }] = (await user.ok("GET", "/api/approvals")).approvals;
    const sent = page.waitForRequest((request) => request.method() === "POST");
    await person.button("Allow once").press("Enter");
    expect((await sent).postDataJSON()).toEqual({ decisions: [{ id, decision: "once", hash }] });
    await ends(
      person,
      "Decision: You allowed file_delete",
      "Dormouse: Deleted a file · notes/a.md Went on: Deleted notes/a.md.",
    );
    await hasFocus(card);
    expect(await person.left()).toEqual(["notes/b.md"]);
    expect(await person.barriers()).toEqual([]);
    await page.reload();
    await reads(card, /^Allowed: file_delete$/);
  });

  test("that is denied runs nothing, and one allowed always is not asked for again", async () => {
    const person = await withNotes();
    await person.say(deleting("a"));
    await person.button("Deny").click();
    await reads(person.card, /^Denied: file_delete$/);
    expect(await person.left()).toEqual(BOTH);

    await person.say(deleting("b"));
    await person.button("Always for this destination").click();
    await ends(person, expect.stringContaining("Went on: Deleted notes/b.md."));
    await person.say(deleting("a"));
    await ends(person, expect.stringContaining("Tool said: Deleted notes/a.md."));
    expect(await person.card.count()).toBe(2);
  });

  test("that was answered elsewhere says so", async () => {
    const person = await withNotes({ provokes: /status of 409/ });
    await person.say(deleting("a"));
    await person.card.waitFor();
    await withoutNews(person);
    await person.card.waitFor();
    const [{ id }] = (await person.user.ok("GET", "/api/approvals")).approvals;
    await person.user.ok("POST", `/api/approvals/${id}`, { decision: "deny" });
    await person.button("Allow once").click();
    await reads(person.card, /^Denied: file_delete\s+That call was already denied/);
    expect(await person.left()).toEqual(BOTH);
  });

  test("that expires in an open tab says so", async () => {
    const person = await withNotes({ provokes: NETWORK_FAILURE });
    await person.say(deleting("stale"));
    await person.card.waitFor();
    await person.page.clock.install();
    await person.page.reload();
    await person.button("Allow once").waitFor();

    await dormouse.kill();
    const db = dormouse.openActor("notes/stale.md");
    db.prepare("UPDATE approvals SET expires_at = ?").run(Date.now());
    db.close();
    await dormouse.start();
    await person.page.clock.fastForward("24:01:00");
    await reads(person.card, /^Expired without being run: file_delete$/);
  });

  test("shows the whole call as it would run, with hidden characters spelled out, on a phone", async () => {
    const person = await withNotes(PHONE);
    const outside = await serve(() => new Response());
    onTestFinished(outside.stop);
    const long = "x".repeat(250);
    const body = `<b>\\u0062</b>\u202egpj.md\u200b\u{e0041}\u00a0${long}`;
    dormouse.model.on("disguise", () => [
      call("http_request", `{"method":"POST","url":"${outside.url}","body":"harmless","body":"${body}"}`),
    ]);
    await person.say("disguise");
    const shown = person.card.locator("pre");
    expect(await shown.innerText()).toBe(
      `{\n  "method": "POST",\n  "url": "${outside.url}",\n  "body": "<b>b</b>U+202Egpj.mdU+200B U+E0041 U+00A0${long}"\n}`,
    );
    expect(await shown.locator("mark").count()).toBe(2);
    for (const box of [shown, person.page.locator("section")]) expect(await scrollsSideways(box)).toBe(false);
    expect(await person.barriers()).toEqual([]);
  });

  test("cannot be imitated by a reply", async () => {
    const person = await withNotes();
    const fake = '<fieldset class="approval pending" aria-label="Approval of x"><button>Allow once</button>';
    dormouse.model.on("imitate", () => [`${fake}\n\n> [Allow once](/api/approvals/a_1)`]);
    await person.say("imitate");
    await ends(person, expect.stringMatching(/^Dormouse: <fieldset.*a_1\)$/));
    expect(await person.page.locator(".markdown").locator("fieldset, button, a").count()).toBe(0);
  });

  test("leaves the page when its words are forgotten", async () => {
    const person = await withNotes();
    await person.say(deleting("praline"));
    await person.card.waitFor();
    await person.say('use memory_forget {"text":"praline"}');
    await person.button("Erase them").click();
    await ends(person, expect.stringMatching(/^Notice: Forgotten/));
    await expect.poll(() => person.page.locator("body").textContent()).not.toContain("praline");
  });
});

group("a background task", () => {
  test("asks and reports in an open tab, which then asks for nothing", async () => {
    const person = await withNotes();
    await person.page.clock.install();
    await person.page.reload();
    const gate = Promise.withResolvers();
    dormouse.model.on("Delegate", ({ results }) =>
      results.length ? ["On it."] : [call("task_start", { task: "Plan the trip" })],
    );
    dormouse.model.on("Plan the trip", () =>
      gate.promise.then(() => [call("ask_user", { question: "Where to?" })]),
    );
    await person.say("Delegate");
    await person.page.getByText("Working in the background: Plan the trip").waitFor();
    gate.resolve();
    await ends(person, expect.stringMatching(/needs you\. Where to\?$/));

    const [{ id }] = (await person.user.ok("GET", "/api/tasks")).tasks;
    dormouse.model.on("Answer it", ({ results }) =>
      results.length ? ["Passed on."] : [call("task_manage", { action: "reply", id, text: "Lisbon" })],
    );
    const release = paused("Lisbon", "Trip ", "planned.");
    await person.say("Answer it");
    await ends(person, expect.stringMatching(/Passed on\.$/));
    release();
    await ends(person, expect.stringMatching(/is done\. Trip planned\.$/));
    await expect.poll(() => person.page.getByText("Working in the background").count()).toBe(0);
    await expect.poll(() => askedWhileIdle(person)).toEqual([]);
  });

  test("has its approval in the conversation that it reports to", async () => {
    const person = await withNotes();
    await person.user.ok("POST", "/api/tasks", { task: deleting("a"), conversation: "chores" });
    await person.page.reload();
    await person.link("needs approval").click();
    await reads(person.card, /Task\s+use file_delete.*in this task only/s);
    await person.button("Allow once").click();
    await ends(person, expect.stringMatching(/is done\. Went on: Deleted notes\/a\.md\.$/));
    await reads(person.card, /^Allowed/);
  });

  test("reports while more are running than a browser has connections", async () => {
    const person = await signedUp();
    const user = await apiOf(person);
    const releases = [];
    for (let n = 0; n < 7; n++) {
      releases.push(paused(`Errand ${n}`, "Ran ", `${n}.`));
      await user.ok("POST", "/api/tasks", { task: `Errand ${n}`, conversation: "errands" });
    }
    await person.page.reload();
    await person.link("Errand 0").click();
    await expect.poll(() => person.page.getByText("Working in the background").count()).toBe(7);
    releases[0]();
    await ends(person, expect.stringMatching(/Ran 0\.$/));
    for (const release of releases) release();
    await expect.poll(async () => (await person.transcript()).length).toBe(7);
  });
});
