// Saving in the web app loses nothing and doubles nothing.
import { afterAll, expect, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { withFiles } from "../../support/files.ts";
import { atPages } from "../../support/pages.ts";
import { AT_BOT, startTelegram } from "../../support/telegram.ts";
import { dormouse, group, NETWORK_FAILURE } from "../../support/web-app.ts";

const telegram = await startTelegram();
afterAll(() => telegram.stop());

const schedulesOf = async (me) => (await me.user.ok("GET", "/api/schedules")).schedules;

group(
  "saving",
  () => {
    test("a schedule again after a lost answer makes one, and saving it anew makes another", async () => {
      const me = await atPages({ provokes: NETWORK_FAILURE });
      const fields = { Text: "Wind the clock", When: "2090-05-01T09:00" };
      await me.open("schedules");
      await me.press("New schedule");
      let isLost = true;
      await me.page.route("**/api/schedules", async (route) => {
        if (!isLost || route.request().method() !== "POST") return route.continue();
        isLost = false;
        await route.fetch();
        await route.abort();
      });
      await me.submit("Schedule", fields);
      await me.sees("could not be reached");
      expect(await schedulesOf(me)).toHaveLength(1);
      await me.submit("Schedule");
      await me.dialog.waitFor({ state: "detached" });
      expect(await schedulesOf(me)).toHaveLength(1);

      await me.press("New schedule");
      await me.submit("Schedule", fields);
      await expect.poll(() => schedulesOf(me)).toHaveLength(2);
    });

    test("only a new zone keeps a paused reminder's day and time of day, and an interval's next time", async () => {
      const me = await atPages();
      const add = (text, when) =>
        me.user.ok("POST", "/api/schedules", {
          kind: "reminder",
          text,
          at: "2090-05-01T09:00",
          timezone: "UTC",
          ...when,
        });
      const { id } = await add("Dentist");
      await add("Stretch", { every: "2h" });
      await me.user.ok("POST", `/api/schedules/${id}/pause`);
      await me.open("schedules");
      for (const row of ["Dentist", "Stretch"]) {
        await me.choose(row, "Edit");
        await me.submit("Save", { "Time zone": "Asia/Tokyo" });
        await me.dialog.waitFor({ state: "detached" });
      }
      expect(await schedulesOf(me)).toMatchObject([
        { text: "Stretch", timezone: "Asia/Tokyo", next: "2090-05-01T09:00:00.000Z" },
        { text: "Dentist", timezone: "Asia/Tokyo", state: "paused", due: "2090-05-01T00:00:00.000Z" },
      ]);
    });

    test("a file that changed while its editor was open shows the change first, and keeps what was typed", async () => {
      const me = await atPages({ ...PHONE, provokes: /status of (412|404)/ });
      const user = withFiles(me.user, dormouse.url);
      await user.upload("list.md", "Milk");
      await me.open("files");
      await me.choose("list.md", "Edit");
      await me.dialog.getByLabel("Text", { exact: true }).waitFor();
      await user.use("file_write", { path: "list.md", content: "Milk\nEggs", overwrite: true });
      await me.submit("Save", { Text: "Milk\nTea" });
      await me.sees("changed while you were editing");
      expect(await user.content("list.md")).toBe("Milk\nEggs");
      expect(await me.dialog.getByLabel("The file as it is now").inputValue()).toBe("Milk\nEggs");
      expect(await me.dialog.getByLabel("Text", { exact: true }).inputValue()).toBe("Milk\nTea");
      await me.isUsable();

      await user.remove("list.md");
      await me.submit("Save my text", { Text: "Milk\nEggs\nTea" });
      await me.sees("deleted while you were editing");
      await me.submit("Save my text");
      await me.dialog.waitFor({ state: "detached" });
      expect(await user.content("list.md")).toBe("Milk\nEggs\nTea");
    });

    test("a room is cleared from the Channels page, after a list of what goes", async () => {
      await telegram.register(dormouse);
      const me = await atPages();
      const club = await (await telegram.linkedTo(me.user)).newGroup("Chess club");
      await club.ask(`${AT_BOT} use set_reminder {"text":"Bring <b>boards</b>","every":"1d"}`, "is next due");
      await me.open("channels");
      await me.press("Clear Chess club");
      await me.lists("Also erased", "Bring <b>boards</b>");
      await me.isUsable();
      expect(await schedulesOf(me)).toHaveLength(1);
      await me.submit("Erase");
      await expect.poll(() => schedulesOf(me)).toEqual([]);
    });
  },
  telegram.settings,
);
