import { afterAll, describe, expect, test } from "vitest";
import { allText, exportOf } from "../../../support/archive.ts";
import { startDormouse } from "../../../support/dormouse.ts";
import { call } from "../../../support/scripted-model.ts";
import { AT_BOT, startTelegram } from "../../../support/telegram.ts";

const telegram = await startTelegram();
const dormouse = await startDormouse(telegram.settings);
const { model } = dormouse;
await telegram.register(dormouse);
afterAll(async () => {
  await dormouse.stop();
  telegram.stop();
});

/** The calls that the model makes for "Look it up". Its reply repeats nothing of their results. */
let calls = [];
model.on("Look it up$", ({ results }) =>
  results.length < calls.length ? [calls[results.length]] : ["Seen"],
);
const lastResult = () => model.requests("Look it up").at(-1).results.at(-1);

/** What the model is told for one call, made in a new conversation which is then deleted. */
async function read(user, input, tool = "conversation_read") {
  calls = [call(tool, input)];
  const name = crypto.randomUUID();
  await user.ask("Look it up", name);
  await user.ok("DELETE", `/api/conversations/${name}`);
  return lastResult();
}

function linkIn(page, label) {
  const [, input] = new RegExp(`${label}: conversation_read (\\{.*\\})\\]`).exec(page) ?? [];
  return input && JSON.parse(input);
}

/** Follows one kind of link as a model would, to the last page. */
async function readAll(user, input, label) {
  const pages = [];
  for (let next = input; next && pages.length < 30; next = linkIn(pages.at(-1), label))
    pages.push(await read(user, next));
  return pages;
}

/** Turns alternate between the user and the assistant, a minute apart. */
const chat = (name, title, texts, start = "2026-03-03T10:00:00Z") => ({
  name,
  title,
  messages: texts.map((text, n) => ({
    id: `${name}-${n}`,
    role: n % 2 ? "assistant" : "user",
    text,
    at: new Date(Date.parse(start) + n * 60_000).toISOString(),
  })),
});

async function userWith(...conversations) {
  const user = await dormouse.newUser();
  await user.ok("POST", "/api/conversations/import", { conversations });
  return user;
}

const numbered = (count, word) => Array.from({ length: count }, (_, n) => `${word} ${n}.`);
const PROPOSAL = `Proposal for the harbour café\n\n${numbered(120, "Clause").join("\n")}\nSigned, the end`;
const CAFE = chat("cafe", "Harbour Café", [
  "Hello",
  "Hi",
  "Morning",
  "Yes?",
  "Write it up",
  PROPOSAL,
  "Shorter",
]);

test("the tool is described in few words, with each argument optional", async () => {
  await (await dormouse.newUser()).ask("Which tools?");
  const { function: tool } = model
    .requests("Which tools?")[0]
    .tools.find((each) => each.function.name === "conversation_read");
  expect(Object.keys(tool.parameters.properties)).toEqual(["name", "id", "day", "cursor"]);
  expect(tool.parameters.required ?? []).toEqual([]);
  expect(JSON.stringify(tool).length).toBeLessThan(400);
});

describe("a message", () => {
  test("that the prompt cites opens in full, with those around it", async () => {
    const user = await userWith(CAFE);
    model.on("proposal you wrote, in full", ({ prompt, results }) => {
      const [, id] = /\((said_\d+)\)[^(]*Proposal for/.exec(prompt);
      return results.length === 0 ? [call("conversation_read", { id })] : results;
    });
    const { text } = await user.ask("The harbour proposal you wrote, in full");
    expect(text).toContain(`(said_5) Tue 2026-03-03 10:04, the user: Write it up`);
    expect(text).toContain(`you: ${PROPOSAL}\n`);
    expect(text).toContain("the user: Shorter");
    expect(text).not.toContain("Morning");
    expect(await read(user, linkIn(text, "Earlier"))).toMatch(/Hello\n.*Hi\n.*Morning$/);
  });

  test("of the user's comes with its whole answer", async () => {
    expect(await read(await userWith(CAFE), { id: "said_5" })).toContain(`you: ${PROPOSAL}\n`);
  });

  test("opens by whatever a model calls it, and through memory_read", async () => {
    const user = await userWith(CAFE);
    for (const id of ["said_6", "(said_6)", "6", 6, "cafe-5"])
      expect(await read(user, { id, name: null, day: "" })).toContain(PROPOSAL);
    expect(await read(user, { message_id: "said_6" })).toContain(PROPOSAL);
    expect(await read(user, { name: "said_6" })).toContain(PROPOSAL);
    expect(await read(user, { id: "said_6" }, "memory_read")).toContain(PROPOSAL);
    expect(await read(user, { id: "said_999" })).toContain('there is no message "said_999"');
    expect(await read(user, { id: "said_6", cursor: "next" })).toContain("cursor: copy it");
  });

  test("whose imported id is in two conversations needs a name", async () => {
    const withId = (name) => ({
      name,
      messages: [{ ...chat(name, name, [`In ${name}`]).messages[0], id: "x" }],
    });
    const user = await userWith(withId("north"), withId("south"));
    expect(await read(user, { id: "x" })).toContain("Give a name too");
    expect(await read(user, { id: "x", name: "south" })).toContain("the user: In south");
  });

  test("that is very long comes in pieces that join up", async () => {
    const long = numbered(4000, "Größe 🙂").join(" ");
    const user = await userWith(chat("long", "Long", [long]));
    const pages = await readAll(user, { id: "said_1" }, "The rest");
    expect(pages.length).toBeGreaterThan(2);
    const pieces = pages.map((page) => /the user: …?(.*?)(?:…\n\[Cut at.*)?$/s.exec(page)[1]);
    expect(pieces.join("")).toBe(long);
  });
});

describe("a conversation", () => {
  test("opens by its name or by part of its title, and several that match are listed", async () => {
    const user = await userWith(CAFE, chat("fees", "Harbour fees", ["What is a berth?", "Forty a night"]));
    for (const name of ["cafe", "HARBOUR CAFÉ", "harb caf", "our café chat"])
      expect(await read(user, { name })).toContain(PROPOSAL);
    const both = await read(user, { name: "harbour" });
    expect(both).toContain('"Harbour fees", web, begins at (said_8), last on Tue 2026-03-03 10:01');
    expect(both).toContain('"Harbour Café"');
    expect(await read(user, { name: "Lisbon" })).toContain('no conversation is called "Lisbon"');
  });

  test("pages back from its end, and on from its start, with each message once", async () => {
    const texts = numbered(300, "A line of some length, which is number");
    const user = await userWith(chat("log", "Log", texts));
    const linesIn = (pages) => pages.join("\n").match(/A line .*/g);
    const backward = await readAll(user, { name: "log" }, "Earlier");
    expect(backward.length).toBeGreaterThan(1);
    expect(linesIn(backward.reverse())).toEqual(texts);
    expect(linesIn(await readAll(user, { id: "said_1" }, "Later"))).toEqual(texts);
  });

  test("is listed with the others, the latest first, a page at a time", async () => {
    const titles = numbered(45, "Topic");
    const day = (n) => new Date(Date.UTC(2026, 0, 100 - n, 9)).toISOString();
    const user = await userWith(...titles.map((title, n) => chat(`c${n}`, title, ["Hello there"], day(n))));
    const pages = await readAll(user, {}, "More");
    expect(pages).toHaveLength(2);
    expect(pages.join("\n").match(/Topic \d+\./g)).toEqual(titles);
  });
});

test("a day gives all that was said on it in the user's time zone, in every conversation", async () => {
  const texts = numbered(200, "Something said in the afternoon, number");
  const user = await userWith(
    chat("night", "Night", ["Still Monday", "Just Tuesday"], "2026-03-02T22:59:00Z"),
    chat("busy", "Busy", texts, "2026-03-03T12:00:00Z"),
    chat("late", "Late", ["Last of Tuesday", "Wednesday now"], "2026-03-03T22:59:00Z"),
  );
  await user.ok("PATCH", "/api/profile", { timezone: "Europe/Berlin" });
  const pages = await readAll(user, { day: "2026-03-03" }, "More");
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.join("\n").match(/(?<=(?:the user|you): ).*/g)).toEqual([
    "Just Tuesday",
    ...texts,
    "Last of Tuesday",
  ]);
  expect(await read(user, { day: "3 March 2026", name: "late" })).toMatch(
    /23:59, the user: Last of Tuesday$/,
  );
  expect(await read(user, { day: "2026-03-09" })).toBe("Nothing was said on 2026-03-09.");
  expect(await read(user, { day: "2026-02-30" })).toContain("is not a date");
});

test("what is forgotten or deleted, and the work of sub-agents, is not shown", async () => {
  const user = await dormouse.newUser();
  await user.ask("The kept words", "kept");
  await user.ask("The quokka words", "kept");
  await user.ask("The deleted words", "gone");
  calls = [call("spawn_subagents", { agents: [{ task: "The inner words" }] })];
  await user.ask("Look it up", "kept");
  expect(lastResult()).toContain("The inner words");
  await user.ok("POST", "/api/forget", { text: "quokka" });
  await user.ok("DELETE", "/api/conversations/gone");

  for (const input of [{}, { name: "kept" }, { day: "past 2 days" }]) {
    const page = await read(user, input);
    expect(page).toContain("The kept words");
    expect(page).not.toMatch(/quokka|deleted|inner/);
  }
  for (const id of ["said_3", "said_5"]) expect(await read(user, { id })).toContain("there is no message");
});

test("forgetting a message blanks the results that showed a part of it, or the title cut from it", async () => {
  const long = `Opening remarks on the marmalade. ${"And so on. ".repeat(3000)} The quokka.`;
  const user = await userWith(chat("long", undefined, [long, "A reply"]));
  calls = [{}, { id: "said_1" }, { id: "said_2" }].map((input) => call("conversation_read", input));
  await user.ask("Look it up");
  const { results } = model.requests("Look it up").at(-1);
  expect(results.filter((text) => text.includes("marmalade") && !text.includes("quokka"))).toHaveLength(3);

  await user.ok("POST", "/api/forget", { text: "quokka" });
  expect(await allText(await exportOf(user))).not.toContain("marmalade");
});

test("reading a reply that drew on outside text taints the turn", async () => {
  const user = await dormouse.newUser();
  await user.ask("Plain words", "plain");
  await user.raw("PUT", "/api/files?path=letter.txt", "Outside words", { "Content-Type": "text/plain" });
  await user.use("file_read", { path: "letter.txt" }, "letter");
  const isTaintedBy = async (name) => {
    const asker = crypto.randomUUID();
    calls = [call("conversation_read", { name }), call("remember", { statement: `Seen in ${asker}` })];
    await user.ask("Look it up", asker);
    return (await user.ok("GET", `/api/memories/${/m_\w+/.exec(lastResult())[0]}`)).untrusted;
  };
  expect(await isTaintedBy("plain")).toBe(false);
  expect(await isTaintedBy("letter")).toBe(true);
});

test("the web reads a Telegram chat, and a group reads only itself", async () => {
  const user = await userWith(CAFE);
  const seat = await telegram.linkedTo(user);
  await seat.ask("My locker code is 4711", "4711");
  const group = await seat.newGroup();
  await group.ask(`${AT_BOT} We sail on Sunday`, "Sunday");
  expect(await read(user, { name: "telegram" })).toContain("My locker code is 4711");

  const inGroup = async (...inputs) => {
    calls = inputs.map((input) => call("conversation_read", input));
    await group.ask(`${AT_BOT} Look it up`, "Seen");
    return model.requests("Look it up").at(-1).results;
  };
  const own = await inGroup({}, { name: "sail" }, { day: "past 2 days" });
  for (const page of own) expect(page).toContain("We sail on Sunday");
  const others = await inGroup(
    { name: "harbour" },
    { id: "said_6" },
    { id: "cafe-5" },
    { day: "2026-03-03" },
  );
  expect(others).toHaveLength(4);
  expect([...own, ...others].join("\n")).not.toMatch(/Café|Clause|4711/);
});
