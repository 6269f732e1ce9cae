import { randomBytes } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { chatGptChat, chatGptNode, claudeChat, claudeMessage, zipOf } from "../../../support/exports.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const PATH = "/api/conversations/import";
const said = (id, text, more) => ({ id, role: "user", text, at: "2024-03-09T14:30:00Z", ...more });
const bring = (user, ...conversations) => user.ok("POST", PATH, { conversations });
const recall = async (user, q) => (await user.ok("GET", `/api/recall?${new URLSearchParams({ q })}`)).hits;
const listed = async (user) => (await user.ok("GET", "/api/conversations")).conversations;
const messagesOf = async (user, name) =>
  (await user.ok("GET", `/api/conversations/${name}/messages`)).messages;

test("imported messages are recalled by their ids, read and continued, with no model call or journal entry", async () => {
  const [user, other] = [await dormouse.newUser(), await dormouse.newUser()];
  const root = await user.ok("GET", "/api/journal/root");
  const tally = await bring(
    user,
    { name: "bees", messages: [said("1", "The hives face south", { speaker: "Keeper" }), said("2", " \n")] },
    { name: "bikes", messages: [said("1", "The tandem needs a chain", { role: "assistant" })] },
  );
  expect(tally).toEqual({ conversations: 2, added: 2, known: 0, empty: 1 });
  expect((await recall(user, "tandem"))[0]).toMatchObject({ kind: "message", id: "1" });
  expect(await recall(other, "tandem")).toEqual([]);
  expect(await messagesOf(user, "bees")).toMatchObject([{ id: "1", speaker: "Keeper" }]);
  expect(await user.ok("GET", "/api/journal/root")).toEqual(root);
  expect(model.requests("hives")).toEqual([]);

  await user.ask("And in winter?", "bees");
  expect(JSON.stringify(model.requests("And in winter?")[0])).toContain("Keeper: The hives face south");
});

test("a second import adds only what is new, and never what was forgotten", async () => {
  const user = await dormouse.newUser();
  const messages = [said("a", "The code is marzipan"), said("b", "Noted")];
  const conversation = { name: "door", title: "About marzipan", messages };
  await bring(user, conversation);
  expect(await bring(user, conversation)).toMatchObject({ added: 0, known: 2 });
  await user.ok("POST", "/api/forget", { text: "marzipan" });
  messages.push(said("c", "Thanks"));
  expect(await bring(user, conversation)).toMatchObject({ added: 1, known: 2 });
  expect(await user.transcript("door")).toEqual(["user: Noted", "user: Thanks"]);
  expect(await listed(user)).toMatchObject([{ title: "Untitled" }]);
});

test("importing what was read from a conversation held here adds nothing", async () => {
  const user = await dormouse.newUser();
  await user.ask("Hello", "here");
  expect(await bring(user, { name: "here", messages: await messagesOf(user, "here") })).toMatchObject({
    added: 0,
  });
});

test("conversations sort by their own last message", async () => {
  const user = await dormouse.newUser();
  await user.ask("Hello", "today");
  const from = (year) => ({ name: year, messages: [said(year, "Hello", { at: `${year}-01-01` })] });
  await bring(user, from("2021"), from("2023"), from("2022"), { ...from("2020"), name: "today" });
  expect((await listed(user)).map(({ name }) => name)).toEqual(["today", "2023", "2022", "2021"]);
});

test("times are read as people write them, in the user's zone when they have no offset", async () => {
  const user = await dormouse.newUser();
  await user.ask('use set_timezone {"timezone":"Europe/Berlin"}');
  const spellings = [
    "2024-03-09T23:00:00.000000Z",
    "2024-03-09t23:00z",
    "2024-03-09 23:00:00 UTC",
    "2024-03-09 18:00:00 -0500",
    "2024-03-10T04:30:00,0+05:30",
    "2024-03-10 01:00:00+02",
    "20240309T230000Z",
    "2024-03-10T00:00:00",
    " 2024-03-10 ",
  ];
  await bring(user, { name: "times", messages: spellings.map((at) => said(at, "Hello", { at })) });
  const times = (await messagesOf(user, "times")).map(({ at }) => at);
  expect(times).toEqual(spellings.map(() => "2024-03-09T23:00:00.000Z"));
});

test.each([
  [said("m2", "Hello", { role: "robot" }), /"bad".*"m2".*role/],
  [said("m2", "Hello", { at: "03/09/2024" }), /"bad".*"m2".*03\/09\/2024/],
  [said("m2", "Hello", { at: "2023-02-30T10:00Z" }), /"bad".*"m2".*2023-02-30/],
  [said("m2", "語".repeat(700_000)), /"bad".*"m2".*text.*500000/],
  [said("m1", "Something else"), /"bad".*"m1".*messages\[1\].*different message/],
  [said(undefined, "Hello"), /"bad".*messages\[1\].*id/],
  [null, /"bad".*messages\[1\]/],
])("a malformed message is named, and nothing of its call is stored (%#)", async (message, cause) => {
  const user = await dormouse.newUser();
  const conversations = [
    { name: "good", messages: [said("m1", "Hello")] },
    { name: "bad", messages: [said("m1", "Hello"), message] },
  ];
  const { status, body } = await user.request("POST", PATH, { conversations });
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(cause)]);
  expect(await listed(user)).toEqual([]);
});

test("a call takes up to 10 MB of JSON, from someone signed in", async () => {
  const user = await dormouse.newUser();
  const sized = (count) => ({
    conversations: [
      {
        name: "long",
        messages: Array.from({ length: count }, (_, n) => said(`${n}`, "word ".repeat(20_000))),
      },
    ],
  });
  expect(await user.ok("POST", PATH, sized(104))).toMatchObject({ added: 104 });
  const over = await user.request("POST", PATH, sized(105));
  expect([over.status, over.body.error.message]).toEqual([413, expect.stringContaining("10 MB")]);
  expect((await user.request("POST", PATH, '{"conversations": [')).body.error.message).toContain("not JSON");
  expect((await user.request("POST", PATH)).status).toBe(400);
  expect((await dormouse.as().request("POST", PATH, sized(0))).status).toBe(401);
  const { paths } = await user.ok("GET", "/api/openapi.json");
  expect(JSON.stringify(paths[PATH].post.requestBody)).toContain("speaker");
});

test("a body that would swell in memory, or an export sent as a call, is refused with advice", async () => {
  const user = await dormouse.newUser();
  const cause = async (body) => (await user.request("POST", PATH, body)).body.error.message;
  expect(await cause(`{"conversations":[${"{},".repeat(2_000_000)}{}]}`)).toContain("values");
  const conversations = Array(10_001).fill({ name: "a", messages: [] });
  expect(await cause({ conversations })).toContain("10000 conversations");
  expect(await cause([claudeChat("Bees", "Hello")])).toContain(`${PATH}/file`);
});

async function upload(user, file) {
  const response = await fetch(`${dormouse.url}${PATH}/file`, {
    method: "POST",
    headers: { Authorization: `Bearer ${user.token}` },
    body: Array.isArray(file) ? JSON.stringify(file) : file,
    duplex: "half",
  });
  return { status: response.status, ...(await response.json()) };
}

test("of a ChatGPT chat, the branch last shown is kept, with only what could be seen", async () => {
  const user = await dormouse.newUser();
  const node = chatGptNode;
  const image = { content_type: "image_asset_pointer", asset_pointer: "file-service://file-1" };
  const media = (...parts) => ({ content: { content_type: "multimodal_text", parts } });
  const answer =
    'Try \ue200entity\ue202["city","Ghent",0]\ue201 \ue200cite\ue202turn0search1\ue201. Go by train【4:0†source】. 【注】';
  const mapping = {
    root: { parent: null, message: null },
    system: node("root", "system", "Be helpful"),
    hidden: node("system", "user", "Instructions", {
      metadata: { is_visually_hidden_from_conversation: true },
    }),
    ask: node("hidden", "user", "", {
      create_time: null,
      metadata: undefined,
      ...media(image, "Where is this?"),
    }),
    abandoned: node("ask", "assistant", "No idea", { create_time: 1_800_000_000 }),
    thought: node("ask", "assistant", "", { content: { content_type: "thoughts", thoughts: [] } }),
    search: node("thought", "assistant", "search(canals)", { recipient: "web" }),
    result: node("search", "tool", "Ten results"),
    answer: node("result", "assistant", answer, { create_time: 1_700_000_100.25 }),
    picture: node("answer", "user", "", { create_time: null, ...media(image) }),
    spoken: node("picture", "user", "", {
      create_time: null,
      ...media({ content_type: "audio_transcription", text: "Thanks" }),
    }),
  };
  const chat = { id: "c1", title: "Canals", create_time: 1_700_000_000, current_node: "spoken", mapping };
  const lost = { ...chat, id: "c2", title: null, current_node: null };
  expect(await upload(user, [chat, lost])).toEqual({
    status: 200,
    conversations: 2,
    added: 5,
    known: 0,
    empty: 1,
  });
  expect(await messagesOf(user, "chatgpt-c1")).toMatchObject([
    { id: "ask", role: "user", text: "Where is this?" },
    { speaker: "ChatGPT", text: "Try Ghent. Go by train. 【注】", at: "2023-11-14T22:15:00.250Z" },
    { text: "Thanks", at: "2023-11-14T22:15:00.250Z" },
  ]);
  expect(await user.transcript("chatgpt-c2")).toEqual(["user: Where is this?", "assistant: No idea"]);
  expect((await listed(user)).map(({ title }) => title)).toEqual(["Where is this?", "Canals"]);
});

test("of a Claude chat, the last version is kept, with pastes and artifacts but no thinking", async () => {
  const user = await dormouse.newUser();
  const message = claudeMessage;
  const chat_messages = [
    message("ask", "human", "Shorten this", {
      parent_message_uuid: "00000000-0000-4000-8000-000000000000",
      attachments: [{ file_name: "paste.txt", extracted_content: "A long letter" }],
      files: [{ file_name: "paste.txt" }, { file_name: "scan.png" }],
    }),
    message("abandoned", "assistant", "No", { parent_message_uuid: "ask" }),
    message("answer", "assistant", "Hmm. Here it is.", {
      parent_message_uuid: "ask",
      content: [
        { type: "thinking", thinking: "Hmm." },
        { type: "text", text: "Here it is." },
        { type: "tool_use", name: "artifacts", input: { content: "A short letter" } },
        { type: "tool_result", content: [{ type: "text", text: "OK" }] },
        { type: "tool_use", name: "create_file", input: { path: "note.md", file_text: "A note" } },
      ],
    }),
  ];
  const flat = [
    message("1", "human", "Hello", { content: undefined }),
    message("2", "assistant", "Hi", {
      content: [{ type: "new_kind" }],
      created_at: "2024-03-09 16:30:00+0100",
    }),
  ];
  await upload(user, [
    { uuid: "tree", name: "Letter", chat_messages },
    { uuid: "flat", name: "", chat_messages: flat },
    { uuid: "void", name: "", chat_messages: [] },
  ]);
  expect(await user.transcript("claude-tree")).toEqual([
    "user: Shorten this\n\n[Attached: paste.txt]\nA long letter\n\n[Attached: scan.png]",
    "assistant: Here it is.\n\nA short letter\n\nA note",
  ]);
  expect(await user.transcript("claude-flat")).toEqual(["user: Hello", "assistant: Hi"]);
  expect(await listed(user)).toMatchObject([
    { title: "Hello", at: "2024-03-09T15:30:00.000Z" },
    { title: "Letter" },
  ]);
});

test("a zip's split files are all read, past images and zips in it, and then add nothing when sent alone", async () => {
  const user = await dormouse.newUser();
  const [first, second] = [chatGptChat("One", "Tandem?", "Yes"), chatGptChat("Two", "語".repeat(1_200_000))];
  const zip = await zipOf({
    "/": "",
    "export/photo.png": randomBytes(3_000_000),
    "export/conversations-000.json": [first],
    "export/upload.zip": await zipOf({ "conversations.json": [chatGptChat("Inner", "Not mine")] }),
    "export/shared_conversations.json": [{ id: "x" }],
    "__MACOSX/export/._conversations-000.json": "\0\x05",
    "export/conversations-001.json": [second],
  });
  expect(await upload(user, zip)).toMatchObject({ conversations: 2, added: 5 });
  expect((await recall(user, "tandem")).map(({ text }) => text)).toContain("Tandem?");
  const parts = await messagesOf(user, "chatgpt-Two");
  expect(parts.map(({ text }) => text.length)).toEqual([500_000, 500_000, 200_000]);
  expect(await upload(user, `\ufeff${JSON.stringify([first], null, 2)}\r\n`)).toMatchObject({
    added: 0,
    known: 2,
  });
});

/** More than one batch, so that storing before the end was checked would show. */
const good = claudeChat("Good", "word ".repeat(300_000));
const goodZip = (options) => zipOf({ "conversations.json": [good] }, options);
const spaces = (megabytes) => `[${" ".repeat(megabytes * 2 ** 20)}]`;

async function withStatedSize(zip, size) {
  const bytes = Buffer.from(await zip);
  bytes.writeUInt32LE(size, bytes.lastIndexOf("PK\x01\x02") + 24);
  return bytes;
}

test.each([
  ["no bytes", () => "", 400, /is empty/],
  ["a web page", () => "<html></html>", 400, /not an export/],
  ["other JSON", () => '{"email":"you@example.org"}', 400, /not an export/],
  ["Claude's list of links", () => '{"data_files":[{"export_url":""}]}', 400, /download the zips/],
  ["a list of other things", () => [good, { name: "Notes" }], 400, /conversation 2 \("Notes"\).*neither/],
  ["cut-off JSON", () => JSON.stringify([good, good]).slice(0, -9), 400, /cut off/],
  ["broken JSON", () => `[${JSON.stringify(good)},,]`, 400, /not valid JSON/],
  ["endless nesting", () => "[".repeat(100_000), 400, /nested/],
  [
    "a malformed message",
    () => [
      good,
      { uuid: "b", name: "Bad", chat_messages: [claudeMessage("m7", "human", "Hi", { created_at: "soon" })] },
    ],
    400,
    /"Bad".*"m7".*created_at/,
  ],
  [
    "a loop of messages",
    () => [{ id: "c", current_node: "a", mapping: { a: { parent: "b" }, b: { parent: "a" } } }],
    400,
    /own ancestor/,
  ],
  ["too many conversations", () => Array(10_001).fill({ id: "c", mapping: {} }), 413, /10000 conversations/],
  ["a cut-off zip", async () => (await goodZip()).slice(0, -60), 400, /zip is cut off/],
  [
    "a zip with a changed byte",
    async () => (await goodZip({ level: 0 })).fill(120, 5000, 5001),
    400,
    /unpacked/,
  ],
  ["a zip with a password", () => goodZip({ password: "secret" }), 400, /encrypted/],
  [
    "a zip of a zip",
    async () => zipOf({ "Files_1.zip": "", "Conversations_1.zip": await goodZip(), "Other_1.zip": "" }),
    400,
    /no conversations.json.*Conversations_1.zip/,
  ],
  ["a zip that unpacks to too much", () => withStatedSize(goodZip(), 2 ** 31), 413, /MB of JSON.*web app/],
  ["a zip that understates its size", () => withStatedSize(goodZip(), 1000), 400, /unpacked/],
  [
    "too large a conversation",
    () => zipOf({ "conversations.json": spaces(13) }),
    413,
    /conversation of more than/,
  ],
])("%s gets its cause, and stores nothing", async (_, file, status, cause) => {
  const user = await dormouse.newUser();
  const answer = await upload(user, await file());
  expect(answer).toMatchObject({ status, error: { message: expect.stringMatching(cause) } });
  expect(answer.error.message).toContain("Nothing was imported");
  expect(await listed(user)).toEqual([]);
});

test("a second file waits its turn, and an upload that breaks off does not block the next", async () => {
  const user = await dormouse.newUser();
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const broken = upload(user, readable).catch(() => {});
  await writer.write(new TextEncoder().encode("["));
  await expect.poll(async () => (await upload(user, [])).status).toBe(409);
  await writer.abort();
  await broken;
  await expect.poll(async () => (await upload(user, [])).status).toBe(200);
});

test("a body that states no length is held to the limit too", async () => {
  const user = await dormouse.newUser();
  const response = await fetch(dormouse.url + PATH, {
    method: "POST",
    headers: { Authorization: `Bearer ${user.token}` },
    body: new Blob([" ".repeat(10 * 2 ** 20 + 1)]).stream(),
    duplex: "half",
  });
  expect(response.status).toBe(413);
});

test("a chat that ChatGPT was not to remember is left out, and counted", async () => {
  const user = await dormouse.newUser();
  const chats = [
    { ...chatGptChat("Rash", "A rash on my elbow", "See a doctor"), is_do_not_remember: true },
    { ...chatGptChat("Gift", "A gift of opals", "Lovely"), is_temporary_chat: true },
    { ...chatGptChat("Bread", "Sourdough starter", "Feed it"), is_do_not_remember: null },
  ];
  expect(await user.ok("POST", `${PATH}/file`, JSON.stringify(chats))).toMatchObject({
    added: 2,
    excluded: 2,
  });
  expect([await recall(user, "elbow"), await recall(user, "opals")]).toEqual([[], []]);
  expect(await listed(user)).toMatchObject([{ title: "Bread" }]);
});
