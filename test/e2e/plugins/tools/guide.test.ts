import { globSync, readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { BOT } from "../../../support/bot-api.ts";
import { startDormouse } from "../../../support/dormouse.ts";
import { call } from "../../../support/scripted-model.ts";
import { AT_BOT, startTelegram } from "../../../support/telegram.ts";

const telegram = await startTelegram();
const dormouse = await startDormouse({
  ...telegram.settings,
  PUBLIC_URL: "https://dormouse.example.org",
  // No test here sends anything to these.
  SEARCH_SEARXNG_URL: telegram.api.url,
  MATRIX_HOMESERVER_URL: telegram.api.url,
  MATRIX_SERVER_NAME: "example.org",
  MATRIX_AS_TOKEN: "as",
  MATRIX_HS_TOKEN: "hs",
});
const { model } = dormouse;
await telegram.register(dormouse);
afterAll(async () => {
  await dormouse.stop();
  await telegram.stop();
});

/** What the first request for a new message says of the guides and of this deployment. */
async function told(user) {
  const marker = crypto.randomUUID();
  await user.ask(marker, marker);
  const [{ prompt, tools }] = model.requests(marker);
  const [lines] = /(For what you can do|On here:).*?(?=\\n|")/.exec(prompt);
  return { lines, tool: tools.find(({ function: { name } }) => name === "guide_read") };
}

const read = (user, guide, section) => user.use("guide_read", { guide, section });

test("a request names the guides and what is switched on, in about 130 tokens", async () => {
  const { lines, tool } = await told(await dormouse.newUser());
  expect(lines).toMatch(/overview.*telegram/);
  expect(lines).toContain(
    `web app (https://dormouse.example.org), Matrix (invite @dormouse:example.org), Telegram (@${BOT.username}), web search. Off: voice input, speech.`,
  );
  expect((lines.length + JSON.stringify(tool).length) / 4).toBeLessThan(135);
});

test("what it can do and how to connect Telegram takes one step, which does not taint the turn", async () => {
  const user = await dormouse.newUser();
  const steps = [
    [call("guide_read", {}), call("guide_read", { guide: "telegram" })],
    [call("file_write", { path: "SOUL.md", content: "Be brief." })],
  ];
  model.on("how do I connect", ({ results }) => (results.length < 3 ? steps[results.length / 2] : ["So."]));
  // In a tainted turn, changing that file waits for approval.
  expect(await user.ask("What can you do, and how do I connect Telegram?")).toMatchObject({
    status: "completed",
  });
  const [overview, guide] = model.requests("how do I connect").at(-1).results;
  expect(overview).toMatch(/voice input: off, and only the operator.*reminders/s);
  expect(guide).toMatch(
    new RegExp(`Telegram: on \\(@${BOT.username}\\).*1\\. Send \`/link\` in the web chat`, "s"),
  );
  expect(guide).not.toContain("web search");
});

test("each guide that the overview links can be read to its end, as docs/ has it", async () => {
  const user = await dormouse.newUser();
  const source = (name) => readFileSync(globSync(`docs/*/${name}.md`)[0], "utf8");
  const names = new Set(
    Array.from(source("overview").matchAll(/\]\([\w./]*?([\w-]+)\.md/g), ([, name]) => name),
  );
  const bundled = readFileSync("src/plugins/guide/guides.ts", "utf8").matchAll(/docs\/\w+\/([\w-]+)\.md/g);
  expect(new Set(Array.from(bundled, ([, name]) => name))).toEqual(new Set([...names, "overview"]));
  const words = (text) => text.replace(/!\[.*?\)|\]\([^)]*\)|<!--.*-->/g, " ").match(/[a-z]{5,}/g);
  for (const name of names) {
    const pages = [await read(user, name)];
    const [, others] = /\[Other sections of "[\w-]+": (.*)\]$/.exec(pages[0]) ?? [];
    for (const section of others?.split("; ") ?? []) pages.push(await read(user, name, section));
    const whole = pages.join("\n");
    expect(
      words(source(name)).filter((word) => !whole.includes(word)),
      name,
    ).toEqual([]);
    expect(whole, name).not.toMatch(/\]\([\w./-]+\.md|This is the first \d+ of/);
    expect(Math.max(...pages.map(({ length }) => length)), name).toBeLessThan(8000);
  }
}, 300_000);

test("a guide is found by a link's spelling, and a wrong name gets what there is", async () => {
  const user = await dormouse.newUser();
  const section = await read(user, "docs/Schedules.md#where-it-reports");
  expect(section).toMatch(/^Tool said: ## Where it reports.*Other sections.*Times/s);
  expect(section).not.toContain("## Times");
  expect(await read(user, "matrix", null)).toMatch(/invite @dormouse:example.org.*# Chatting on Matrix/s);
  expect(await read(user, "../../.dev.vars")).toMatch(/There is no guide.*\(guide schedules\)/s);
  expect(await read(user, "voice", "Singing")).toMatch(/no section "Singing".*# Voice/s);
});

test("a guest in a group gets the guides, and only the owner is told what they have linked", async () => {
  const owner = await telegram.linkedTo(await dormouse.newUser());
  expect(await read(owner.web, "linking")).toContain("already linked: telegram");
  const group = await owner.newGroup();
  await owner.web.ok("PUT", "/api/config", {
    rooms: { club: { id: `telegram:${group.chat.id}`, guests: ["*"] } },
  });
  const asked = `${AT_BOT} use guide_read {"guide":"linking","section":"Unlink"}`;
  const { text } = await group.as(telegram.newPerson()).ask(asked, "They stop being the owner");
  expect(text).not.toContain("already linked");
});

test("an agent without the tool is told what is on, and of no guides", async () => {
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/config", { agents: { assistant: { tools: ["web_*"] } } });
  expect(await told(user)).toEqual({ lines: expect.stringMatching(/^On here:/), tool: undefined });
});

test("the lines stay the same across a restart while Telegram is down, and follow the settings", async () => {
  const user = await dormouse.newUser();
  const { lines } = await told(user);
  await dormouse.restart({ TELEGRAM_API_URL: `${dormouse.url}/api/no-telegram` });
  expect((await told(user)).lines).toBe(lines);
  expect((await told(await dormouse.newUser())).lines).toContain("Telegram, web search.");

  await dormouse.restart({ TELEGRAM_BOT_TOKEN: "", TELEGRAM_API_URL: "", SEARCH_SEARXNG_URL: "not a URL" });
  expect((await told(user)).lines).toContain("Off: Telegram, voice input, speech, web search.");
  expect(await read(user, "telegram")).toContain("Telegram: off, and only the operator can switch it on");
  expect((await user.ask("/cron remind in 1h to telegram | Tea")).text).toContain(
    "Telegram is not switched on here",
  );
});
