import { expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { AUTH_SECRET } from "../../support/dormouse.ts";
import { atPages } from "../../support/pages.ts";
import { dormouse, group, paused } from "../../support/web-app.ts";

/** Adds an entry with all of its form unfolded. */
async function add(me, noun, fields) {
  await me.press(`Add ${noun}`);
  await me.dialog.getByText("More options").click();
  await me.submit("Add", fields);
  await me.dialog.waitFor({ state: "detached" });
}

const configOf = (me) => expect.poll(() => me.user.ok("GET", "/api/config"));

group("the rarer controls", () => {
  test("of models, agents, servers and knowledge bases reach the configuration", async () => {
    const me = await atPages();
    const own = dormouse.issuer.settings.AUTH_ISSUER;
    await me.user.ok("PUT", "/api/secrets/KEY", { value: "hush-hush-hush", destination: own });
    await me.user.ok("PUT", "/api/config", { models: { spare: { id: "scripted" } } });
    await me.open("agents", "models");
    await add(me, "a model", {
      Name: "mine",
      Model: "large",
      Endpoint: `${own}/v1`,
      Key: "KEY",
      "Window, in tokens": "128,000",
      "Longest answer, in tokens": "4000",
      spare: true,
    });
    await me.open("agents");
    await add(me, "an agent", {
      Name: "scribe",
      Instructions: "Be terse.\nUse lists.",
      Model: "mine",
      "All skills": false,
      Skills: "minutes",
      "All knowledge bases": false,
      assistant: true,
      Picture: "me/quill.png",
      "Matrix rooms": "office, lobby",
      Guests: "@a:example.org *:example.com",
      "One conversation on Matrix is a": "room",
    });
    await me.open("tools");
    await add(me, "a server", {
      Name: "notes",
      URL: `${own}/mcp`,
      Token: "KEY",
      "What it is for": "Notes",
      "Seconds that a call may take": "90",
    });
    await me.open("files", "knowledge");
    await add(me, "a knowledge base", {
      Name: "home",
      Folder: "manuals",
      "What it holds": "Manuals",
      "Leave out": "old drafts/**\n\n*.bak\n",
    });
    await configOf(me).toMatchObject({
      models: {
        mine: {
          base_url: `${own}/v1`,
          secret: "KEY",
          context_tokens: 128_000,
          output_tokens: 4000,
          fallbacks: ["spare"],
        },
      },
      agents: {
        scribe: {
          instructions: "Be terse.\nUse lists.",
          model: "mine",
          skills: ["minutes"],
          knowledge_bases: [],
          delegate_to: ["assistant"],
          avatar: "me/quill.png",
          rooms: ["office", "lobby"],
          guests: ["@a:example.org", "*:example.com"],
          thread_mode: "room",
        },
      },
      mcp_servers: { notes: { bearer_secret: "KEY", description: "Notes", timeout_seconds: 90 } },
      knowledge_bases: { home: { description: "Manuals", exclude: ["old drafts/**", "*.bak"] } },
    });
  });

  test("of triggers do too, and a webhook is paused and resumed", async () => {
    const me = await atPages();
    await me.open("schedules", "heartbeat");
    await me.press("Settings");
    await me.dialog.getByText("More options").click();
    await me.submit("Save", {
      "Active hours": "09:00-17:00",
      "Keeps still after a message for": "20m",
      "Time zone": "Asia/Tokyo",
      "Reports in the chat": "checks",
    });
    await me.link("Automatrix").click();
    await me.sees("Runs left today");
    await me.press("Settings");
    await me.submit("Save", { "Runs a day": "7" });
    await me.dialog.waitFor({ state: "detached" });
    await me.open("webhooks");
    await add(me, "a webhook", {
      Name: "repo",
      "What to do": "Sum it up",
      Signature: "github",
      "All events": false,
      Events: "push, issues.opened",
      "Most deliveries an hour": "5",
    });
    await configOf(me).toMatchObject({
      heartbeat: {
        active_hours: "09:00-17:00",
        cooldown: "20m",
        timezone: "Asia/Tokyo",
        conversation: "checks",
      },
      automatrix: { runs_per_day: 7 },
      webhooks: { repo: { signature: "github", events: ["push", "issues.opened"], per_hour: 5 } },
    });

    const hook = () => me.user.ok("GET", "/api/webhooks/repo");
    expect(await me.page.getByLabel("Signing secret", { exact: true }).inputValue()).toBe(
      (await hook()).secret,
    );
    await me.choose("repo", "Pause");
    await expect.poll(hook).toMatchObject({ paused: true });
    await me.choose("repo", "Resume");
    await expect.poll(hook).toMatchObject({ paused: false });
  });

  test("choose where a schedule reports, and move it", async () => {
    const me = await atPages();
    await me.user.ask("Garden plans", "garden");
    await me.open("schedules");
    await me.press("New schedule");
    await me.submit("Schedule", { Text: "Water", Repeat: "daily", "Send to": "The web chat “Garden plans”" });
    await me.lists("Schedules", "to the web chat “Garden plans”");
    await me.choose("Water", "Edit");
    await me.isUsable();
    await me.submit("Save", { "Send to": "web:main" });
    await me.lists("Schedules", "to the web chat “main”");
    await me.choose("Water", "Run now");
    await expect.poll(() => me.user.transcript()).toEqual(["assistant: Water"]);
  });

  test("schedule a task by cron and open its chat, and stop a background task", async () => {
    const me = await atPages();
    await me.open("schedules");
    await me.press("New schedule");
    await me.submit("Schedule", {
      Kind: "task",
      Text: "Count the hens",
      Repeat: "cron",
      "Cron expression": "0 6 1 3 *",
      "Time zone": "Europe/Lisbon",
    });
    await me.lists("Schedules", /Count the hens.*Task.*0 6 1 3 \*.*Lisbon/s);
    await me.choose("Count", "Run now");
    await me.choose("Count", "Runs");
    await me.lists("Runs", "Done");
    await me.link("Open its chat").click();
    await expect.poll(async () => (await me.transcript()).join()).toMatch(/Echo: .*Count the hens/s);

    paused("Count the geese");
    await me.user.ok("POST", "/api/tasks", { task: "Count the geese" });
    await me.open("schedules", "tasks");
    await me.choose("Count the geese", "Stop");
    await me.lists("Tasks", /geese.*(Stopped|Cancelled)/s);
  });

  test("copy an answer, list older chats, and delete a chat but keep what was learnt", async () => {
    const me = await atPages({
      permissions: ["clipboard-read", "clipboard-write"],
      provokes: /status of 404/,
    });
    const conversations = Array.from({ length: 55 }, (_, n) => ({
      name: `old-${n}`,
      messages: [{ id: `${n}`, role: "user", text: `Old ${n}`, at: new Date(2020, 0, n + 1).toISOString() }],
    }));
    await me.user.ok("POST", "/api/conversations/import", { conversations });
    await me.page.reload();
    const chats = () => me.page.getByRole("list", { name: "Chats" }).getByRole("listitem").count();
    await me.button("Show more").click();
    await expect.poll(chats).toBe(55);

    await me.say('use remember {"statement":"The user grows medlars"}');
    await me.button("Copy answer").click();
    await expect.poll(() => me.page.evaluate(() => navigator.clipboard.readText())).toMatch(/^Tool said/);
    await me.button("Delete chat").click();
    await me.submit("Delete", { "Also forget what was learnt in it": false });
    await expect
      .poll(async () => (await me.user.recall("medlars")).map(({ text }) => text))
      .toEqual(["The user grows medlars"]);
  });

  test("let an operator make another, by invitation or from the list, and end the role", async () => {
    const operator = dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "test"));
    const { code } = await operator.ok("POST", "/api/operator/invitations", { operator: true });
    const me = await atPages({ hash: `#invitation=${code}` });
    await me.open("operator", "invitations");
    await me.press("New invitation");
    await me.submit("Save", { "Days that it lasts": "2", "They become an operator": true });
    const { hash } = new URL(await me.page.getByLabel("Link", { exact: true }).inputValue());
    await me.submit("Close");
    const [{ expiresAt }] = (await operator.ok("GET", "/api/operator/invitations")).invitations;
    expect((Date.parse(expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(2, 1);

    const other = await atPages({ hash });
    const access = async () =>
      (await other.context.request.get(`${dormouse.url}/api/auth/operator-token`)).status();
    expect(await access()).toBe(200);
    await me.link("Accounts").click();
    await me.choose(other.email, "End the operator role");
    await expect.poll(access).toBe(403);
    await me.choose(other.email, "Make an operator");
    await me.submit("Make an operator");
    await expect.poll(access).toBe(200);
  });
});
