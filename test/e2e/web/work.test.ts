import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { wordsFor } from "../../../web/chat/wording.ts";
import { PHONE } from "../../support/browser.ts";
import { withFiles } from "../../support/files.ts";
import { call } from "../../support/scripted-model.ts";
import { apiOf, dormouse, group, scrollsSideways, shows, signedUp } from "../../support/web-app.ts";

const PICTURE = readFileSync("docs/screenshot.png");

async function choose({ page, button }, ...files) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    button("Attach files").press("Enter"),
  ]);
  await chooser.setFiles(files.map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) })));
}

const filesOf = async (person) => withFiles(await apiOf(person), dormouse.url);
const inTray = ({ page }, ...lines) =>
  expect
    .poll(async () =>
      (await page.getByRole("list", { name: "Attachments" }).locator("li").allInnerTexts()).sort(),
    )
    .toEqual(lines);

group("an attachment", () => {
  test("is chosen by keyboard, kept across a reload, read by the model and downloaded again", async () => {
    const person = await signedUp({ provokes: /status of 404/ });
    const { page } = person;
    const name = "menü #1 & 100%.txt";
    await choose(person, [name, "Leek soup"], [name, "Plum tart"]);
    await inTray(person, name, name);
    await page.reload();
    await inTray(person, name, name);
    expect(await person.barriers()).toEqual([]);
    dormouse.model.on("Dinner", () => ["Tasty."]);
    await person.say("Dinner");
    await shows(person, `You: Dinner ${name} ${name}`, "Dormouse: Tasty.");
    await inTray(person);
    for (const dish of ["Leek soup", "Plum tart"])
      expect(dormouse.model.requests("Dinner")[0].question).toContain(dish);

    await page.reload();
    const saved = [];
    for (const n of [0, 1]) {
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        person.button(`Download ${name}`).nth(n).press("Enter"),
      ]);
      expect(download.suggestedFilename()).toBe(name);
      saved.push(readFileSync(await download.path(), "utf8"));
    }
    expect(saved).toEqual(["Leek soup", "Plum tart"]);

    const user = await filesOf(person);
    for (const { path } of await user.listing("uploads")) await user.remove(path);
    await person.button(`Download ${name}`).first().click();
    expect(await page.getByRole("alert").innerText()).toContain(name);
  });

  test("is pasted or dropped, and an image is shown on its message", async () => {
    const person = await signedUp({ ...PHONE, permissions: ["clipboard-read", "clipboard-write"] });
    const { page } = person;
    await page.evaluate(async (base64) => {
      const blob = new Blob([Uint8Array.fromBase64(base64)], { type: "image/png" });
      await navigator.clipboard.write([new ClipboardItem({ "image/png": blob })]);
    }, PICTURE.toString("base64"));
    await person.input.press("ControlOrMeta+V");
    await inTray(person, "image.png");
    const long = `${"long-".repeat(20)}name.md`;
    const dataTransfer = await page.evaluateHandle((name) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(["# Dropped"], name));
      return transfer;
    }, long);
    await page.dispatchEvent("h1", "dragover", { dataTransfer });
    await page.getByPlaceholder("Drop to attach").waitFor();
    await page.dispatchEvent("h1", "drop", { dataTransfer });
    await inTray(person, "image.png", long);

    await person.button("Send").tap();
    const picture = page.getByRole("img", { name: "image.png" });
    await expect.poll(() => picture.evaluate((it) => it.naturalWidth)).toBe(PICTURE.readUInt32BE(16));
    await expect
      .poll(() => dormouse.model.requests().at(-1)?.prompt)
      .toMatch(/Dropped.*data:image\/png;base64/);
    await person.button("Stop").waitFor({ state: "detached" });
    for (const box of ["html", "section"]) expect(await scrollsSideways(page.locator(box))).toBe(false);
    expect(await person.barriers()).toEqual([]);
  });

  test("holds its message back until it has arrived", async () => {
    const person = await signedUp();
    const gate = Promise.withResolvers();
    await person.page.route("**/api/files?*", (route) => gate.promise.then(() => route.continue()));
    await choose(person, ["slow.txt", "slow"]);
    await inTray(person, "Uploading slow.txt…");
    await person.say("Too soon");
    expect(await person.input.inputValue()).toBe("Too soon");
    gate.resolve();
    await person.button("Send").click();
    await shows(person, "You: Too soon slow.txt", expect.stringMatching(/^Dormouse: Echo/));
  });

  test("that is refused says why, loses nothing else, and leaves no file behind", async () => {
    const person = await signedUp({ provokes: /status of 4(00|13)/ });
    await choose(
      person,
      ["big.txt", Buffer.alloc(11 * 2 ** 20, "a")],
      ["code.bin", Buffer.from([0, 255])],
      ["huge.png", Buffer.alloc(4 * 2 ** 20)],
    );
    await inTray(
      person,
      expect.stringMatching(/^big.txt was not attached.*limit of 10 MB/),
      expect.stringMatching(/^code.bin was not attached.*not UTF-8/),
      "huge.png",
    );
    expect(await person.barriers()).toEqual([]);
    await person.say("Look");
    await shows(person, expect.stringMatching(/Not sent.*huge.png.*Scale it down/));
    await person.button("Edit").click();
    expect(await person.input.inputValue()).toBe("Look");
    await person.button("Remove huge.png").click();
    await inTray(person);
    const user = await filesOf(person);
    await expect.poll(() => user.listing("uploads")).toEqual([]);
  });

  test("past the tenth is not uploaded", async () => {
    const person = await signedUp();
    await choose(person, ...Array(10).fill(["a.txt", "a"]), ["z.txt", "z"]);
    await inTray(
      person,
      ...Array(10).fill("a.txt"),
      "z.txt was not attached. A message can have 10 attachments.",
    );
    expect(await (await filesOf(person)).listing("uploads")).toHaveLength(10);
  });
});

group(
  "a turn of 200 calls",
  () => {
    test("folds to a count, which opens to each call and compaction", async () => {
      const person = await signedUp();
      const user = await filesOf(person);
      await user.upload("log.txt", "A line of the log, to fill the window.\n".repeat(20));
      const gate = Promise.withResolvers();
      let batches = 0;
      dormouse.model.cheap.on("", () => ["Read some of the log."]);
      dormouse.model.on("Toil", () => {
        const batch = batches++;
        if (batch === 40) return gate.promise.then(() => ["All read."]);
        return [0, 1, 2, 3, 4].map((n) =>
          batch + n === 0
            ? call("unheard_of", {})
            : n === 1 && batch < 20
              ? call("file_write", { path: `out/${batch}.md`, content: `Part ${batch}` })
              : call("file_read", { path: "log.txt", offset: batch * 5 + n }),
        );
      });
      await person.say("Toil");
      await shows(
        person,
        "You: Toil",
        expect.stringMatching(/^Dormouse: 200 tool calls, 1 failed [^·]+(· log.txt)?▌$/),
      );
      gate.resolve();
      await shows(
        person,
        "You: Toil",
        expect.stringMatching(/^Dormouse: 200 tool calls, 1 failed All read\. Changed after .* Undo all$/),
      );

      await person.page.getByText("200 tool calls").press("Enter");
      await person.page.getByText("Using unheard_of failed").waitFor();
      expect(await person.page.getByText("Read a file · log.txt").count()).toBe(179);
      expect(await person.page.getByText("Summarised earlier work").count()).toBeGreaterThan(0);
      expect(await person.barriers()).toEqual([]);
    });
  },
  { MODEL_CONTEXT_TOKENS: "16000" },
);

test.each([
  ["terminal", "{}", "Ran new_tool", undefined],
  ["browser", '{"url":"https://example.com/"}', "Browsed with new_tool", "https://example.com/"],
  ["search", '{"query":{"not":"text"}}', "Searched with new_tool", undefined],
  ["editor", '{"path":"cut of', "Worked on a file with new_tool", undefined],
  [undefined, "{}", "Used new_tool", undefined],
])("a tool that the app does not know is worded by its surface, %s", (surface, json, done, subject) => {
  expect(wordsFor({ name: "new_tool", surface, arguments: json })).toMatchObject({ done, subject });
});
