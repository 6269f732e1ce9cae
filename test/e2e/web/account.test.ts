import { expect, test } from "vitest";
import { issueToken } from "../../../src/router/tokens.ts";
import { PHONE } from "../../support/browser.ts";
import { AUTH_SECRET } from "../../support/dormouse.ts";
import { startMatrix } from "../../support/matrix.ts";
import { atPages, DARK } from "../../support/pages.ts";
import { until, withAgent } from "../../support/rooms.ts";
import { startTelegram } from "../../support/telegram.ts";
import { dormouse, group } from "../../support/web-app.ts";

const statusOf = async (user) => (await user.request("GET", "/api/memories")).status;

let matrix;
let telegram;

async function withSynapse() {
  telegram = await startTelegram();
  matrix = await startMatrix(telegram.settings);
  await telegram.register(matrix.dormouse);
  return { ...matrix.dormouse, stop: () => matrix.stop().then(telegram.stop) };
}

group(
  "the account's pages",
  () => {
    test("make and revoke a key", async () => {
      const me = await atPages(PHONE);
      const { page } = me;
      await me.open("account");
      await me.sees("This device");
      await me.isUsable();

      await me.link("API keys").click();
      await me.press("New key");
      await me.isUsable();
      await me.submit("Make the key", { Name: "Editor", "Read memory": true, Expires: "30" });
      const key = dormouse.as(await page.getByLabel("Key", { exact: true }).inputValue());
      await me.isUsable();
      expect(await statusOf(key)).toBe(200);
      expect((await key.request("GET", "/api/files")).status).toBe(403);
      await me.submit("Close");
      await me.lists("API keys", /Editor.*chat, memory:read.*until/s);
      expect(await page.content()).not.toContain(key.token);
      await me.press("Revoke Editor");
      await me.submit("Revoke");
      await me.sees("No API keys");
      expect(await statusOf(key)).toBe(401);
    });

    test("link Matrix, take back what a room was given, and unlink", async () => {
      const me = await atPages();
      const dm = await withAgent(await matrix.newPerson());
      await me.open("channels");
      await me.press("Link a chat app");
      await dm.ask(
        await me.page.getByLabel("Message to send", { exact: true }).inputValue(),
        "only if you made the code",
      );
      await me.isUsable();
      await me.submit("Close");
      await dm.ask("!link confirm", "is now linked");
      await me.lists("Links", dm.person.id);

      await dm.admit(await matrix.newPerson());
      const path = `/api/rooms/${encodeURIComponent(dm.room)}/shares`;
      await me.user.ok("PUT", "/api/files?path=menu.md", "Leek soup");
      await until(() => me.user.ok("POST", path, { what: "menu.md" }));
      await me.page.reload();
      await me.lists("Rooms", "menu.md");
      await me.isUsable();
      await me.press("Take back menu.md");
      await me.lists("Rooms", "Nothing is shared");
      await me.press(`Unlink ${dm.person.id}`);
      await me.submit("Unlink");
      await me.sees("Nothing is linked");
    });

    test("link Telegram by its deep link", async () => {
      const me = await atPages(PHONE);
      const person = telegram.newPerson();
      await me.open("channels");
      await me.press("Link a chat app");
      const url = new URL(await me.link("Open in Telegram").getAttribute("href"));
      expect(url.origin + url.pathname).toBe("https://t.me/dormouse_test_bot");
      await me.isUsable();
      await me.submit("Close");
      await person.ask(`/start ${url.searchParams.get("start")}`, "is now linked");
      await me.lists("Links", `telegram:${person.user.id}`);
    });

    test("export an account, delete it, and import it into another", async () => {
      const me = await atPages();
      await me.user.store("My sister keeps bees");
      const { root } = await me.user.ok("GET", "/api/journal/root");
      await me.open("account", "your-data");
      const [download] = await Promise.all([me.page.waitForEvent("download"), me.press("Export everything")]);
      await me.isUsable();
      await me.press("Delete account");
      await me.submit("Delete for good", { "Type your email address": "other@example.com" });
      await me.sees("That is not this account’s address.");
      expect(await statusOf(me.user)).toBe(200);
      await me.submit("Delete for good", { "Type your email address": me.email });
      await me.page.getByText("Your account has been deleted.").waitFor();
      expect(await statusOf(me.user)).toBe(401);
      await me.page.reload();
      await me.page.getByRole("heading", { name: "Create your account" }).waitFor();
      expect(await me.page.getByText("Your account has been deleted.").count()).toBe(0);

      const next = await atPages({ provokes: /status of 400/ });
      await next.open("account", "your-data");
      await next.sees("Bring it back");
      const chooser = next.page.locator("main input[type=file]");
      await chooser.setInputFiles({ name: "cut.zip", mimeType: "", buffer: Buffer.from("PK, and no more") });
      await next.page.getByRole("alert").getByText(/zip/).waitFor();
      await chooser.setInputFiles(await download.path());
      await next.sees(`The root is ${root}`);
    });

    test("keep a deleted account's draft from a new account with the same address", async () => {
      const me = await atPages();
      await me.input.fill("An unsent confession");
      await me.page.reload();
      await expect.poll(() => me.input.inputValue()).toBe("An unsent confession");
      await me.open("account", "your-data");
      await me.press("Delete account");
      await me.submit("Delete for good", { "Type your email address": me.email });
      await me.sees("Your account has been deleted.");
      const stored = () => me.page.evaluate("JSON.stringify([localStorage, sessionStorage])");
      expect(await stored()).not.toContain("confession");

      await me.page.goto(dormouse.url);
      await me.page.getByRole("heading", { name: "Create your account" }).waitFor();
      await me.signUp();
      await me.sees("What’s on your mind?");
      expect(await me.input.inputValue()).toBe("");
    });

    test("let an operator invite, plan, suspend and check health, and show no one else a thing", async () => {
      const operator = dormouse.as(await issueToken({ AUTH_SECRET }, "operator", "test"));
      const { code } = await operator.ok("POST", "/api/operator/invitations", { operator: true });
      const me = await atPages({ ...DARK, hash: `#invitation=${code}` });
      const { page } = me;
      await matrix.push("PUT", "transactions/parked", { events: [{ type: "x" }] });
      await me.open("usage");
      await me.link("Operator").click();
      await me.press("Check now");
      await expect
        .poll(() => page.getByRole("list", { name: "Services" }).innerText())
        .toMatch(/Model.*Working.*Homeserver.*Working.*Tool calls.*did not call the tool.*Failing/s);
      await me.lists("Parked events", "It names no room.");
      await me.isUsable();
      await page.getByRole("list", { name: "Parked events" }).getByRole("button").click();
      await me.sees("There are none.");

      await page.getByRole("main").getByRole("link", { name: "Plans" }).click();
      await me.press("New plan");
      await me.submit("Save", { Name: "small", "Tokens a day": "lots" });
      await me.sees('"lots" is not a number');
      await me.submit("Save", { "Tokens a day": "90,000" });
      await me.sees("90,000");
      await me.isUsable();
      await me.link("Invitations").click();
      await me.press("New invitation");
      await me.submit("Save", { "Who it is for": "A guest", Plan: "small" });
      const { hash } = new URL(await page.getByLabel("Link", { exact: true }).inputValue());
      await me.submit("Close");
      await me.lists("Invitations", /A guest.*small plan/s);
      await me.isUsable();

      await me.press("Let in a Matrix user");
      await me.submit("Save", { "Matrix id": "@someone:example.org" });
      await me.sees("can now invite Dormouse");

      const guest = await atPages({ hash, provokes: /status of 403|WebSocket/ });
      await guest.user.ask("My secret recipe");
      await guest.open("operator");
      await guest.sees("This account is not an operator.");
      expect(await guest.link("Operator").count()).toBe(0);

      await me.link("Accounts").click();
      await me.sees(/^@someone:example.org$/);
      await page.getByLabel("Search accounts").fill(guest.email);
      await me.lists("Accounts", "small plan");
      await me.choose(guest.email, "Change plan");
      await me.submit("Save", { Plan: "default" });
      await me.choose(guest.email, "Suspend");
      await me.submit("Suspend");
      await me.lists("Accounts", /default plan.*Suspended/s);
      expect(await statusOf(guest.user)).toBe(403);
      await me.isUsable();
      await me.choose(guest.email, "Restore");
      await me.sees("Restored.");
      await me.choose(guest.email, "Password reset link");
      expect(await page.getByLabel("Link", { exact: true }).inputValue()).toContain("#reset=");
      await me.submit("Close");
      await page.getByRole("main").getByRole("link", { name: "Plans" }).click();
      await me.choose("small", "Delete");
      await me.submit("Delete");
      await page.getByText("90,000").waitFor({ state: "detached" });
      await me.link("Overview").click();
      await page.getByRole("table").getByText(guest.email).waitFor();
      expect(await page.content()).not.toContain("recipe");
    });
  },
  {},
  withSynapse,
);
