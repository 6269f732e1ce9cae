import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { dump, startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { pdf } from "../../../support/pdf.ts";
import { call, never } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const forget = (user, request) => user.ok("POST", "/api/forget", request);

const press = (user, { choices }, label) => user.ask(choices.find((each) => each.label === label).command);
const memoriesOf = async (user) => (await user.ok("GET", "/api/memories")).memories.map(({ text }) => text);

/** The lines of an account's tables that match, read from its file while the Worker is down. */
async function tracesOf(pattern, account) {
  await dormouse.kill();
  const db = dormouse.openActor(account);
  const lines = dump(db).split("\n");
  db.close();
  await dormouse.start();
  return lines.filter((line) => pattern.test(line));
}

test("a conversation that is emptied leaves the list until something is said in it", async () => {
  const user = await dormouse.newUser();
  const listed = async () =>
    (await user.ok("GET", "/api/conversations")).conversations.map(({ name }) => name);
  await user.ask("the marzipan code", "emptied");
  await user.ask("the marzipan code", "deleted");
  await user.ok("DELETE", "/api/conversations/deleted");
  await user.ask("the marzipan code", "mixed");
  await user.ask("hello", "mixed");
  await user.ask((await user.ask("/forget marzipan", "asking")).choices[0].command, "asking");
  expect(await listed()).toEqual(["asking", "mixed"]);
  expect(await user.transcript("emptied")).toEqual([]);
  expect((await user.request("GET", "/api/conversations/deleted/messages")).status).toBe(404);
  await user.ask("hello again", "emptied");
  expect(await listed()).toEqual(["emptied", "asking", "mixed"]);
});

test("a preview lists everything that goes, and chat offers to erase only once all of it has been shown", async () => {
  const user = await dormouse.newUser();
  const numbered = (what, length) => Array.from({ length }, (_, n) => `Quokka ${what} ${n}.`);
  const [memories, messages] = [numbered("fact", 90), numbered("remark", 12)];
  for (const text of [...memories, "Quokkas are left alone"]) await user.store(text);
  for (const text of messages) await user.ask(text, "talk");
  expect((await forget(user, { text: "quokka", preview: true })).items).toHaveLength(114);

  const first = await user.ask("/forget quokka");
  expect(first.choices.map(({ label }) => label)).toEqual(["Show more"]);
  const second = await press(user, first, "Show more");
  for (const text of [...memories, ...messages, ...messages.map((each) => `Echo: ${each}`)])
    expect(first.text + second.text).toContain(text);
  expect(second.text).toContain("Quokkas are left alone");
  expect((await press(user, second, "Erase them")).text).toMatch(/^Forgotten: 90 memories, 24 messages/);
  expect(await memoriesOf(user)).toEqual([expect.stringContaining("left alone")]);
  expect((await user.transcript()).join()).not.toMatch(/quokka/i);
});

test("after forgetting a phrase no table holds it, the search indexes' own included, and the journal verifies", async () => {
  const user = await dormouse.newUser();
  await user.store("Bystander one");
  const revised = await user.store("Code word ZANZIQUOR VEXILLUM");
  await user.ok("PUT", `/api/memories/${revised}`, { type: "fact", statement: "No code word now" });
  await user.store("Tagged", { tags: ["zanziquor vexillum"] });
  await user.store("Framed", { frames: [{ verb: "find", kind: "asset", ref: "zanziquor vexillum" }] });
  await user.ask(`${"x".repeat(48)} Zanziquor\nVexillum opens it`, "titled");
  model.on("hidden in a call", ({ results }) =>
    results.length ? ["Stored."] : [call("remember", '{"statement": "\\u005aanziquor  vexillum"}')],
  );
  await user.ask("hidden in a call");
  await user.use("memory_list", {});
  await user.ok("POST", "/api/schedules", {
    kind: "reminder",
    text: "zanziquor vexillum",
    conversation: "later",
    at: "2100-01-01T00:00Z",
  });
  model.on("still running", never);
  const running = await user.say("still running: zanziquor vexillum", "busy");
  const queued = await user.say("queued zanziquor vexillum", "busy");

  const trace = /anziq|vexil/;
  const tables = new Set((await tracesOf(trace, "bystander one")).map((line) => line.split(":")[0]));
  expect([...tables]).toEqual(
    expect.arrayContaining([
      "payloads",
      "heads",
      "frame_words",
      "messages",
      "steps",
      "runs",
      "conversations",
      "schedules",
      expect.stringMatching(/_data$/),
    ]),
  );

  const preview = await forget(user, { text: "zanziquor vexillum", preview: true });
  expect(new Set(preview.items.map(({ kind }) => kind))).toEqual(
    new Set(["memory", "history", "message", "schedule"]),
  );
  expect(await user.recall("zanziquor")).not.toEqual([]);
  expect(await forget(user, { text: "zanziquor vexillum" })).toEqual({
    erased: preview.erased,
    preview: false,
    items: [],
  });

  for (const run of [running, queued]) expect((await user.outcome(run)).status).toBe("stopped");
  expect(await user.ok("POST", "/api/journal/verify")).toEqual({ ok: true });
  expect(await tracesOf(trace, "bystander one")).toEqual([]);

  const root = await user.ok("GET", "/api/journal/root");
  expect(await user.ok("POST", "/api/journal/rebuild")).toEqual(root);
  expect((await user.ok("GET", "/api/memories?outdated=true")).memories).toMatchObject([
    { id: revised, text: "No code word now" },
    { text: "Bystander one" },
  ]);
  expect(await forget(user, { text: "zanziquor" })).toMatchObject({ erased: 0 });
});

test.each([
  ["Crème brûlée", "CRE\u0300ME BRÛLÉE"],
  ["it’s 100% [secret] (a*b)", "it's 100% [secret] (a*b)"],
  ["我的密码是西瓜", "西瓜"],
  [`long ${"phrase ".repeat(20)}`, "phrase ".repeat(20)],
])("%s is forgotten by %s", async (text, phrase) => {
  const user = await dormouse.newUser();
  await user.store(text);
  await user.store("Kept");
  expect(await forget(user, { text: phrase })).toMatchObject({ erased: 1 });
  expect((await user.ok("GET", "/api/memories")).memories).toMatchObject([{ text: "Kept" }]);
});

test("a word that only names a field erases nothing", async () => {
  const user = await dormouse.newUser();
  await user.store({ type: "goal", statement: "Swim" });
  for (const text of ["goal", "active", "statement", "owner"])
    expect(await forget(user, { text })).toMatchObject({ erased: 0 });
});

test("a memory is forgotten by the words it is shown with", async () => {
  const user = await dormouse.newUser();
  await user.store({ type: "identity", name: "Wren" });
  expect(await forget(user, { text: "The user is" })).toMatchObject({ erased: 0 });
  expect(await forget(user, { text: "The user is Wren" })).toMatchObject({ erased: 1 });
});

test("a memory's id takes its twin along, and nothing that only shares its words", async () => {
  const user = await dormouse.newUser();
  const [coffee] = [await user.store("The user likes coffee"), await user.store("the user likes coffee.")];
  const diet = await user.store({ type: "preference", topic: "diet", value: "Mediterranean" });
  await user.ask("My neighbour does not like coffee. Her door code is 4411.");
  await user.ask("Book the Mediterranean cruise");
  model.on("ever so kind", () => ["Thanks."]);
  await user.ask("You are ever so kind. As you know, I like coffee.");
  for (const id of [coffee, diet]) await forget(user, { id });
  expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);
  expect((await user.transcript()).filter((line) => line.startsWith("user"))).toEqual([
    expect.stringContaining("4411"),
    expect.stringContaining("cruise"),
  ]);
});

test("every reply that drew on a memory goes with it, however fast they came", async () => {
  const user = await dormouse.newUser();
  const id = await user.store("The key is under the gnome");
  model.on("Where is the key", () => ["Look beneath the gnome."]);
  for (let n = 0; n < 10; n++) await user.ask("Where is the key?");
  await forget(user, { id });
  expect((await user.transcript()).join()).not.toContain("gnome");
});

test("an excerpt of a forgotten message leaves the tool result that showed it", async () => {
  const user = await dormouse.newUser();
  model.on("xylophobia", () => ["I see."]);
  await user.ask(`My clinic says xylophobia. ${"More follows. ".repeat(200)}`, "long", { id: "m1" });
  model.on("search it", ({ results }) =>
    results.length ? ["Found."] : [call("memory_recall", { query: "clinic" })],
  );
  await user.ask("search it");
  expect(model.requests("search it").at(-1).results[0]).toContain("xylophobia");
  await forget(user, { id: "m1" });
  await user.ask("after the excerpt");
  expect(model.requests("after the excerpt")[0].prompt).not.toContain("xylophobia");
});

test("what a forgotten memory had superseded does not come back as current", async () => {
  const user = await dormouse.newUser();
  const [to, from] = [await user.store("The door is green"), await user.store("The door is mauve")];
  await user.ok("POST", "/api/edges", { from, type: "supersedes", to });
  await user.ask("Yes, the door is green");
  await forget(user, { text: "mauve" });
  expect(await user.recall("door")).toMatchObject([
    { kind: "message", outdated: true },
    { kind: "message", outdated: true },
  ]);
});

test("a message forgotten by its id takes its reply and its memories along, and cannot arrive again", async () => {
  const user = await dormouse.newUser();
  const message = 'use remember {"statement":"Owes 90 to the vet"}';
  const run = await user.say(message, "main", { id: "m1" });
  await user.ask("unrelated");
  expect(await forget(user, { id: "m1" })).toMatchObject({ erased: 3 });
  expect(await user.say(message, "main", { id: "m1" })).toBe(run);
  expect(await user.transcript()).toEqual(["user: unrelated", "assistant: Echo: unrelated"]);
  expect(JSON.stringify([await user.recall("vet"), await Array.fromAsync(user.events(run))])).not.toContain(
    "vet",
  );
});

test("a turn that has seen the words in its prompt starts again without them", async () => {
  const user = await dormouse.newUser();
  const id = await user.store("The spare key is under the gnome");
  model.on("spare key?", ({ prompt }) => (prompt.includes("gnome") ? never() : ["I do not know."]));
  const run = await user.say("Where is the spare key?");
  await expect.poll(() => model.requests("spare key?")).toHaveLength(1);
  await user.ok("DELETE", `/api/memories/${id}`);
  expect(await user.outcome(run)).toEqual({ status: "completed", text: "I do not know." });
});

test.each([
  [{}, 400, /exactly one/],
  [{ text: "ab", id: "x" }, 400, /exactly one/],
  [{ text: " a " }, 400, /^text:/],
  [{ id: "m_none" }, 404, /no memory or message/],
])("%j is refused with its cause", async (request, status, message) => {
  const user = await dormouse.newUser();
  expect(await user.request("POST", "/api/forget", request)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message) } },
  });
});

describe("from chat", () => {
  test("the request goes too, and the model gets no chance to repeat the words", async () => {
    const user = await dormouse.newUser();
    await user.store("Bystander two");
    const id = await user.store("Has a rash from quinoxaline");
    model.on("my quinoxaline trouble", () => ["Forgetting quinoxaline.", call("memory_forget", { id })]);
    const preview = await user.ask("Please drop my quinoxaline trouble");
    expect(preview.text).toBe(
      `This would erase 1 memory for good:\n\n- memory ${id}: \`Has a rash from quinoxaline\``,
    );
    expect(await press(user, preview, "Erase them")).toEqual({
      status: "completed",
      text: "Forgotten: 1 memory, and your message asking for it.",
      forgot: true,
    });
    expect(model.requests("quinoxaline")).toHaveLength(1);
    expect(await user.transcript()).toEqual([expect.stringMatching(/^notice: Forgotten/)]);
    expect(await tracesOf(/quinox/, "bystander two")).toEqual([]);
  });

  test("several things go at once, and calls that could not run are owned up to", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("First thing");
    await user.store("Second item");
    model.on("drop both", () => [
      call("memory_forget", { id }),
      call("memory_forget", { text: "second item" }),
      call("remember", { statement: "x" }),
    ]);
    const preview = await user.ask("drop both");
    expect(preview.text).toMatch(/^This would erase 2 memories.*ask for that again/s);
    expect((await press(user, preview, "Erase them")).text).toMatch(/^Forgotten: 2 memories/);
    expect((await user.ok("GET", "/api/memories")).memories).toEqual([]);
  });

  test("the model cannot agree for the user, who can do so in words", async () => {
    const user = await dormouse.newUser();
    await user.store("Receipt one");
    for (const words of ["clear those out", "yes, do"])
      model.on(words, () => [call("memory_forget", { text: "receipt" })]);
    expect((await user.ask("clear those out")).text).toContain("Receipt one");
    expect(await memoriesOf(user)).toHaveLength(1);
    expect((await user.ask("yes, do")).text).toMatch(/^Forgotten: 1 memory/);
    expect(await memoriesOf(user)).toEqual([]);
    expect(await user.transcript()).toEqual([expect.stringMatching(/^notice: Forgotten/)]);
  });

  test("matches inside other words are listed apart, and go only if the user includes them", async () => {
    const user = await dormouse.newUser();
    for (const text of ["Ann is my sister", "Anna is her other name"]) await user.store(text);
    const preview = await user.ask("/forget Ann");
    expect(preview.text).toMatch(/Ann is my sister.*inside other words.*Anna is her/s);
    expect(await memoriesOf(user)).toHaveLength(2);
    await press(user, preview, "Erase them");
    expect(await memoriesOf(user)).toEqual(["Anna is her other name"]);
    await press(user, await user.ask("/forget Ann"), "Erase inside other words too");
    expect(await memoriesOf(user)).toEqual([]);
    expect((await user.transcript()).join()).not.toMatch(/ann/i);
  });

  test("a button erases nothing that came after its preview, and shows that first", async () => {
    const user = await dormouse.newUser();
    await user.store("Oslo is cold");
    const preview = await user.ask("/forget Oslo");
    await user.store("Oslo is where the will is kept");
    const again = await press(user, preview, "Erase them");
    expect(again.text).toMatch(/^Nothing was erased.*the will/s);
    expect((await press(user, again, "Erase them")).text).toMatch(/^Forgotten: 2 memories, and/);
    expect((await user.transcript()).join()).not.toMatch(/oslo/i);
  });
});

describe("a phrase", () => {
  test.each([
    [
      "Ann",
      ["Ann's bike", "to ANN.", "ann_smith", "我叫Ann的"],
      ["cannot", "annual", "Joann", "Annä", "Ann2"],
    ],
    ["Don", ["Ask Don"], ["I don’t swim", "London"]],
    ["4411", ["PIN: 4411"], ["44110"]],
    ["Аня", ["Это Аня"], ["Таня"]],
    ["राम", ["राम को"], ["आराम", "रामायण"]],
    ["민수", ["민수는 학생"], []],
    ["สมชาย", ["ผมชื่อสมชายครับ"], []],
    ["דן", ["אמרתי לדן"], ["נהר הירדן"]],
    ["سارة", ["قلت لسارة"], ["خسارة"]],
    ["C++", ["Likes C++17"], ["ABC++"]],
  ])("%s is found as a whole word, and inside others only on request", async (text, whole, inside) => {
    const user = await dormouse.newUser();
    for (const each of [...whole, ...inside]) await user.store(each);
    const preview = await forget(user, { text, preview: true });
    expect(preview.items.map((item) => item.text).sort()).toEqual(whole.toSorted());
    expect((preview.inside?.items ?? []).map((item) => item.text).sort()).toEqual(inside.toSorted());
    await forget(user, { text });
    expect((await memoriesOf(user)).sort()).toEqual(inside.toSorted());
    await forget(user, { text, within: true });
    expect(await memoriesOf(user)).toEqual([]);
  });

  test("is cut from a file only where it is a word, and replaces no document that a preview has not named", async () => {
    const user = withFiles(await dormouse.newUser(), dormouse.url);
    await user.upload("run.sh", "# ﬁne, Ánn, by ANN\nchannel=1 # Ann");
    await user.upload("signed.pdf", pdf(["Signed by Ann"]));
    await user.upload("annual.pdf", pdf(["The annual check"]));
    await user.upload("scan.png", "not text");
    expect(await forget(user, { text: "Ann" })).toMatchObject({
      erased: 1,
      kept: ["signed.pdf"],
      unsearched: ["scan.png"],
    });
    expect(await user.content("run.sh")).toBe("# ﬁne, Ánn, by [---]\nchannel=1 # [---]");
    expect((await user.ask("/forget Ann")).text).toMatch(
      /signed.pdf: it is replaced.*could not look into.*scan.png/s,
    );

    await forget(user, { text: "Ann", preview: true });
    expect(await forget(user, { text: "Ann" })).not.toHaveProperty("kept");
    expect((await user.listing()).map(({ path }) => path).filter((path) => path.includes(".pdf"))).toEqual([
      "annual.pdf",
      "signed.pdf.txt",
    ]);
    expect((await user.ask("/forget zebra")).text).toMatch(/^Nothing else held that.*scan.png/s);
  });

  test("is said not to have been looked for in an earlier version that has no text", async () => {
    const user = withFiles(await dormouse.newUser(), dormouse.url);
    await user.upload("lease.pdf", "%PDF-1.4 broken");
    await user.upload("lease.pdf", pdf(["The berth"]));
    const { unsearched } = await forget(user, { text: "Zebediah", preview: true });
    expect(unsearched).toEqual([expect.stringMatching(/^\.versions\/lease\.pdf\//)]);
  });

  test("takes a memory's search terms along", async () => {
    const user = await dormouse.newUser();
    await user.store("Bystander three");
    const id = await user.store("Sees Ann on Fridays");
    await user.ok("PUT", `/api/memories/${id}`, {
      type: "fact",
      statement: "Sees Ann on Fridays",
      terms: ["psychiatrix"],
    });
    expect(await user.recall("psychiatrix")).toHaveLength(1);
    await forget(user, { text: "Ann" });
    expect(await tracesOf(/psychiatri/, "bystander three")).toEqual([]);
  });

  test("does not come back with the next request of an OpenAI client", async () => {
    const user = await dormouse.newUser();
    await user.store("Bystander four");
    const messages = [{ role: "system", content: "Be brief.\nThe user's doctor is Vexillum." }];
    const say = async (content) => {
      messages.push({ role: "user", content });
      const { choices } = await user.ok("POST", "/v1/chat/completions", { model: "assistant", messages });
      messages.push({ role: "assistant", content: choices[0].message.content });
    };
    await say("I saw Vexillum");
    await say("The weather is mild");
    await say("Vexillum again");
    await forget(user, { text: "vexillum" });
    await say("what is left now");
    await say("and after that");
    const { prompt } = model.requests("and after that")[0];
    expect(prompt).toMatch(/Be brief.*weather is mild.*what is left now/s);
    expect(prompt).not.toContain("Vexillum");
    expect(await tracesOf(/vexil/, "bystander four")).toEqual([]);
  });
});

test("an OpenAI client's short messages go with their deleted chat, and stay in its other chats", async () => {
  const user = await dormouse.newUser();
  const send = async (...texts) => {
    const messages = texts.map((content, n) => ({ role: n % 2 ? "assistant" : "user", content }));
    await user.ok("POST", "/v1/chat/completions", { model: "assistant", messages });
    return model.requests(texts.at(-1)).at(-1).prompt;
  };
  const deleted = ["Nay", "Are you sure?", "Aye aye", "Very well."];
  await send(...deleted, "That is all");
  const [{ name }] = (await user.ok("GET", "/api/conversations")).conversations;
  await user.ok("DELETE", `/api/conversations/${name}`);

  expect(await send(...deleted, "One more thing")).not.toMatch(/Nay|Are you sure|Aye aye|Very well/);
  const other = ["Nay", "Can you eat nuts?", "Aye aye", "Noted."];
  expect(await send(...other, "The menu, please")).toMatch(/Nay.*eat nuts.*Aye aye.*Noted/s);
});

test("in a long history a phrase leaves the index at once, and a deleted chat's words within a minute", async () => {
  const dormouse = await startDormouse({}, undefined, { clock: true });
  onTestFinished(dormouse.stop);
  const user = await dormouse.newUser();
  const said = (text, n) => ({ id: `${n}`, role: "user", text, at: "2026-01-01T00:00:00Z" });
  const filler = Array.from({ length: 3000 }, () => `filler ${crypto.randomUUID()} ${crypto.randomUUID()}`);
  const conversations = [
    { name: "long", messages: [...filler, "xqzanziquor"].map(said) },
    { name: "short", messages: ["wqvexillum"].map(said) },
  ];
  await user.ok("POST", "/api/conversations/import", { conversations });
  const stored = async () => {
    await dormouse.kill();
    const db = dormouse.openActor("filler");
    const text = dump(db);
    db.close();
    await dormouse.start();
    return ["zanziq", "vexill"].filter((word) => text.includes(word));
  };
  expect(await forget(user, { text: "xqzanziquor" })).toMatchObject({ erased: 1 });
  expect(await stored()).toEqual(["vexill"]);
  await user.ok("DELETE", "/api/conversations/short");
  expect(await user.recall("wqvexillum")).toEqual([]);
  await dormouse.pass(2);
  await expect
    .poll(async () => (await user.recall("filler")).length && stored(), { timeout: 60_000, interval: 2000 })
    .toEqual([]);
});
