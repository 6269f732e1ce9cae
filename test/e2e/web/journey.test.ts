import { readFileSync } from "node:fs";
import { TextWriter, Uint8ArrayReader, ZipReader } from "@zip.js/zip.js";
import { expect, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { onPages } from "../../support/pages.ts";
import { call } from "../../support/scripted-model.ts";
import { arrive, dormouse, group, scrollsSideways, shows } from "../../support/web-app.ts";

async function textIn(download) {
  const entries = await new ZipReader(
    new Uint8ArrayReader(new Uint8Array(readFileSync(await download.path()))),
  ).getEntries();
  return (await Promise.all(entries.map((entry) => entry.getData?.(new TextWriter())))).join("\n");
}

group("from sign-up to deletion, with no axe finding or console error", () => {
  test.each([
    ["on a desktop", { viewport: { width: 1280, height: 800 } }],
    ["on a phone, in the dark", { ...PHONE, colorScheme: "dark" }],
  ])(
    "%s",
    async (_, device) => {
      const visitor = await arrive(device);
      const { page, button, link } = visitor;
      async function isUsable() {
        expect(await visitor.barriers()).toEqual([]);
        expect(await scrollsSideways(page.locator("html"))).toBe(false);
      }
      /** Follows links of the navigation, which on a phone is in a drawer. */
      async function go(...names) {
        if (device.isMobile) await button("Menu").click();
        for (const name of names) await page.getByRole("navigation").getByRole("link", { name }).click();
        await page.getByRole("dialog").waitFor({ state: "detached" });
      }

      await page.getByLabel("Email").waitFor();
      await isUsable();
      await visitor.signUp();
      await page.getByLabel("What should I call you?").fill("Wren");
      await isUsable();
      await button("Continue").click();
      await button("Start chatting").click();
      const person = await onPages(visitor);

      dormouse.model.on("I live in Lisbon", ({ results }) =>
        results.length ? ["Noted."] : [call("remember", { statement: "Wren lives in Lisbon" })],
      );
      await person.say("I live in Lisbon");
      await shows(person, "You: I live in Lisbon", "Dormouse: Saved to memory Noted.");
      await isUsable();

      await person.user.ok("PUT", "/api/files?path=draft.md", "An old draft");
      dormouse.model.on("Bin my draft", () => [call("file_delete", { path: "draft.md" })]);
      dormouse.model.on("The user approved", () => ["It is gone."]);
      await person.say("Bin my draft");
      await button("Allow once").waitFor();
      await isUsable();
      await button("Allow once").click();
      await expect.poll(async () => (await person.transcript()).at(-1)).toMatch(/It is gone\.$/);
      expect((await person.user.request("GET", "/api/files/content?path=draft.md")).status).toBe(404);

      await go("Memory");
      await person.choose("Wren lives", "Correct");
      await isUsable();
      await person.submit("Save", { Statement: "Wren lives in Porto" });
      await person.lists("Memories", "Wren lives in Porto");
      await go("New chat");
      dormouse.model.on("Where does Wren live", ({ prompt }) => [
        /lives in Porto/.test(prompt) ? "In Porto." : "No idea.",
      ]);
      await person.say("Where does Wren live?");
      await shows(person, "You: Where does Wren live?", "Dormouse: In Porto. Drew on 1 memory");

      await go("Schedules");
      await person.press("New schedule");
      await isUsable();
      await person.submit("Schedule", { Text: "Water the ferns", Repeat: "weekly" });
      await person.choose("Water the ferns", "Run now");
      await go("unread");
      await expect.poll(person.transcript).toContain("Dormouse: Water the ferns");

      await go("Settings", "Account");
      await link("Your data").click();
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        person.press("Export everything"),
      ]);
      const exported = await textIn(download);
      for (const words of ["Bin my draft", "Wren lives in Porto", "Water the ferns"])
        expect(exported).toContain(words);
      await isUsable();

      await person.press("Delete account");
      await isUsable();
      await person.submit("Delete for good", { "Type your email address": person.email });
      await page.getByLabel("Password").waitFor();
      await isUsable();
      expect((await person.user.request("GET", "/api/conversations")).status).toBe(401);
      expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(person.email);
    },
    300_000,
  );
});
