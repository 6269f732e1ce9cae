import * as fc from "fast-check";
import { expect, test } from "vitest";
import { computeEditPause } from "../../src/actor/outbox/streaming-edits.ts";
import { firstBurst } from "../../src/appservice/chat/inbound/debounce.ts";
import { formatLegend, toButtons } from "../../src/appservice/chat/outbound/buttons.ts";
import { withBangPrefix } from "../../src/appservice/chat/outbound/command-prefix.ts";
import { editContent, splitMessage } from "../../src/appservice/content.ts";
import { MAX_CONTENT_BYTES } from "../../src/appservice/wire.ts";

test("two minutes of streaming make at most 40 edits, the first of them quickly", () => {
  const times = [0];
  while (times.at(-1) < 120_000) times.push(times.at(-1) + computeEditPause(times.at(-1)));
  expect(times[1]).toBe(500);
  expect(times.length).toBeLessThanOrEqual(40);
});

test("every part fits an encrypted edit with the longest legend, and together they are the text", async () => {
  const piece = fc.constantFrom("語", "🐭", '"', "\u0001", "<", "**b** ", "\n", "word ", "|a|b|\n|-|-|\n");
  const legend = formatLegend(Array(12).fill({ label: "語".repeat(200), command: "/x" }));
  const property = fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 4 }), async (pieces) => {
    const text = pieces.join("").repeat(Math.ceil(40_000 / pieces.join("").length));
    const parts = splitMessage(text);
    expect(parts.join("") === text).toBe(true);
    const content = await editContent(
      { text: `${parts[0]}\n\n${legend}`, kind: "draft" },
      `$${"x".repeat(43)}`,
    );
    expect(new Blob([JSON.stringify(content)]).size).toBeLessThanOrEqual(MAX_CONTENT_BYTES);
  });
  await fc.assert(property, { seed: 1, numRuns: 25, examples: [[["\u0001"]], [["語"]], [["<"]]] });
});

test("a code block that is cut is closed, and goes on in the next part", () => {
  const code = Array.from({ length: 2000 }, (_, n) => `line(${n});\n`);
  const parts = splitMessage(`\`\`\`js\n${code.join("")}\`\`\``);
  expect(parts).toHaveLength(2);
  expect(parts.map((part) => /^```js\n(.*)```$/s.exec(part)[1]).join("")).toBe(code.join(""));
});

test.each([
  ["text goes at once", "tt", 0, { length: 1, due: 0 }],
  ["a file waits a second from the last one", "ff", 0, { length: 2, due: 1100 }],
  ["a caption ends the wait", "fftt", 0, { length: 3, due: 0 }],
  ["a quiet period slides", "tft", 5000, { length: 3, due: 5200 }],
  ["a command sends off what is before it", "ttc", 5000, { length: 2, due: 0 }],
  ["a command goes alone", "ct", 5000, { length: 1, due: 0 }],
  ["someone who never pauses is answered", "t".repeat(12), 5000, { length: 10, due: 0 }],
])("in a burst, %s", (_, kinds, quietMs, expected) => {
  const pending = [...kinds].map((kind, n) => ({
    since: n * 100,
    isFile: kind === "f",
    isCommand: kind === "c",
  }));
  expect(firstBurst(pending, quietMs)).toEqual(expected);
});

test("choices are numbered when one sign would stand for two of them", () => {
  const keys = (...commands) =>
    toButtons(commands.map((command) => ({ label: "", command }))).map(({ key }) => key);
  expect(keys("/approve a_1", "/deny a_1")).toEqual(["✅", "❌"]);
  expect(keys("/approve a_1", "/approve a_2")).toEqual(["1️⃣", "2️⃣"]);
});

test("a notice names commands with !, and leaves paths and quoted words as they are", () => {
  const actor = { commands: [{ name: "help" }, { name: "files" }] };
  expect(withBangPrefix(actor, "/help lists them (/files too). Try `/files [path]` or /help.")).toBe(
    "!help lists them (!files too). Try `!files [path]` or !help.",
  );
  for (const text of [
    "See /files/a.md, /help.txt, /tmp and https://example.org/help",
    "- `GET /help fails`, `/files/a.md` and `` a ` /help ``",
    "It starts:\n\n    type /help here",
    "```sh\nls /files\n```",
  ])
    expect(withBangPrefix(actor, text)).toBe(text);
});
