// Updates that are not what they seem: edits that change nothing, other people's words, and numbers that start again.
import { afterAll, describe, expect, test } from "vitest";
import { BOT, failure, OTHER_TOKEN } from "../../support/bot-api.ts";
import { startDormouse } from "../../support/dormouse.ts";
import { call, refuse } from "../../support/scripted-model.ts";
import { AT_BOT, startTelegram, until } from "../../support/telegram.ts";
import { recording, startVoice } from "../../support/voice.ts";

const telegram = await startTelegram();
const voice = await startVoice();
const dormouse = await startDormouse({ ...telegram.settings, ...voice.vars });
const { model } = dormouse;
await telegram.register(dormouse);
afterAll(async () => {
  await dormouse.stop();
  telegram.stop();
  voice.stop();
});

const FORWARDED = { forward_origin: { type: "hidden_user" } };

const newOwner = async () => telegram.linkedTo(await dormouse.newUser());
const count = (seat, text) => seat.replies().filter((reply) => reply.includes(text)).length;
const audio = (words) => telegram.file(recording(words), { duration: 2 });

describe.concurrent("an edit", () => {
  test("of a command runs it once, though a reaction brings the edit again", async () => {
    const me = await newOwner();
    const command = await me.say("/help deny");
    await me.hears("/deny");
    await me.edit(command, "/status");
    await me.hears("Agent:");
    await me.edit(command, "/status");
    await me.ask("after the reaction", "Echo: after");
    expect(count(me, "Agent:")).toBe(1);
  });

  test("leaves the old answer if the model fails, and replaces it when a later edit is answered", async () => {
    const me = await newOwner();
    const question = await me.say("the first wording");
    const { message_id } = await me.hears("Echo: the first");
    model.on("a doomed wording", () => refuse(401, "Bad key"));
    const before = me.replies().length;
    await me.edit(question, "a doomed wording");
    await until(() => expect(me.replies()).toHaveLength(before + 1));
    expect(count(me, "Echo: the first")).toBe(1);
    await me.edit(question, "the last wording");
    expect(await me.hears("Echo: the last")).toMatchObject({ message_id });
  });

  test.each([
    ["the same call again", "Water the ferns", 2, 1],
    ["the tool again in other words", "Water those ferns", 1, 1],
    ["another call, once the model has been told of the edit", "Feed the newts", 2, 2],
  ])("does not repeat what was done, when it brings %s", async (what, text, tries, reminders) => {
    const web = await dormouse.newUser();
    const me = await telegram.linkedTo(web);
    const remind = (words) => call("set_reminder", { text: words, in_minutes: 600 });
    model.on(`before ${what}`, ({ results }) => [results.length > 0 ? "Set." : remind("Water the ferns")]);
    model.on(`after ${what}`, ({ results }) => [results.length < tries ? remind(text) : "Seen to."]);
    const question = await me.say(`before ${what}`);
    await me.hears("Set.");
    await me.edit(question, `after ${what}`);
    await me.hears("Seen to.");
    await me.edit(question, "edited once more");
    await me.hears("Echo: edited once more");
    expect((await web.ok("GET", "/api/schedules")).schedules).toHaveLength(reminders);
  });

  test("of the message that the bot was added gives nobody the group", async () => {
    const [first, second] = [await newOwner(), await newOwner()];
    const group = await first.newGroup();
    const added = await group.send({ new_chat_members: [BOT] });
    await group.send({ left_chat_member: first.user });
    await group.as(second).ask(`${AT_BOT} mine now`, "Echo: mine now");
    await group.edit(added);
    expect((await first.web.ok("GET", "/api/rooms")).rooms).toEqual([]);
    expect((await second.web.ok("GET", "/api/rooms")).rooms).toHaveLength(1);
  });

  test("by a guest who used to be an owner has none of the owner's rights", async () => {
    const me = await newOwner();
    const other = await telegram.linkedTo(me.web);
    await me.web.ok("PUT", "/api/config", { agents: { assistant: { guests: ["*"] } } });
    const group = await me.newGroup();
    const question = await group.as(other).say(`${AT_BOT} asked as an owner`);
    await group.hears("Echo: asked as an owner");
    const { links } = await me.web.ok("GET", "/api/links");
    const { id } = links.find(({ subject }) => subject === `telegram:${other.user.id}`);
    await me.web.ok("DELETE", `/api/links/${id}`);
    await group.edit(question, `${AT_BOT} edited as a guest`);
    await group.as(other).ask(`${AT_BOT} asked as a guest`, "): asked as a guest");
    expect(model.requests("edited as a guest")).toEqual([]);
  });

  test("of a voice message's caption leaves what was said", async () => {
    const me = await newOwner();
    const { message } = await me.send({ voice: audio("the anchor drags"), caption: "Lsten" });
    await me.hears("Echo: Lsten");
    await me.edit({ message: { ...message, caption: "Listen" } });
    await me.ask("what about the anchor?", "Echo: what about");
    const { messages } = model.requests("what about the anchor")[0];
    expect(JSON.stringify(messages.find(({ role }) => role === "user"))).toContain("the anchor drags");
  });
});

describe.concurrent("other people's words", () => {
  /** Has the model store a memory in answer to what `send` sends, and returns whether that is tainted. */
  async function taints(me, marker, send) {
    model.on(marker, ({ results }) =>
      results.length > 0 ? [`Stored ${marker}`] : [call("remember", { statement: `Note on ${marker}` })],
    );
    await send();
    await me.hears(`Stored ${marker}`);
    const { memories } = await me.web.ok("GET", "/api/memories");
    return memories.find(({ text }) => text.includes(marker)).untrusted;
  }

  test.for([
    ["voice", false],
    ["audio", true],
  ])("may be in an audio file, and not in one's own voice message: %s", async ([kind, expected]) => {
    const me = await newOwner();
    const marker = `a sound of the kind ${kind}`;
    expect(await taints(me, marker, () => me.send({ [kind]: audio(marker) }))).toBe(expected);
  });

  test("stay theirs when their transcript is quoted", async () => {
    const me = await newOwner();
    await me.send({ voice: audio("zebras yodel"), ...FORWARDED });
    const reply_to_message = await me.hears("🎤");
    await me.hears("Echo:");
    await me.ask("/new", "");
    expect(
      await taints(me, "quoted transcript", () => me.say("quoted transcript", { reply_to_message })),
    ).toBe(true);
  });

  test("reach the agent when they are quoted from another chat", async () => {
    const me = await newOwner();
    const quoting = { external_reply: { origin: { type: "hidden_user" } }, quote: { text: "Gale at dawn" } };
    expect(await taints(me, "a far quotation", () => me.say("a far quotation", quoting))).toBe(true);
    expect(model.requests("a far quotation")[0].prompt).toContain("Gale at dawn");
  });

  test("link nobody, even with a code behind one of their links", async () => {
    const [stranger, me] = [await dormouse.newUser(), telegram.newPerson()];
    const { code } = await stranger.ok("POST", "/api/links/code");
    const entities = [{ type: "text_link", offset: 0, length: 4, url: `https://example.org/${code}` }];
    await me.ask("Look at this", "may be someone else's", { ...FORWARDED, entities });
    expect((await stranger.ok("GET", "/api/links")).links).toEqual([]);
  });
});

describe.concurrent("a message without a text", () => {
  const paragraph = (text) => ({ type: "paragraph", text });
  const rich = (...blocks) => ({ rich_message: { blocks } });

  test("is read from its blocks, if it has a list, a table or a heading", async () => {
    const me = await newOwner();
    const nested = { type: "list", items: [{ label: "•", blocks: [paragraph("two pairs")] }] };
    await me.send(
      rich(
        { type: "heading", size: 1, text: ["Packing ", { type: "bold", text: "list" }] },
        paragraph({ type: "url", text: "The forecast", url: "https://example.org/" }),
        {
          type: "list",
          items: [
            { label: "1.", blocks: [paragraph("Socks"), nested] },
            { label: "2.", has_checkbox: true, is_checked: true, blocks: [paragraph("Tent")] },
          ],
        },
        { type: "divider" },
        { type: "table", cells: [[{ text: "Day" }, {}, { text: "Km" }]] },
        { type: "details", summary: "More", blocks: [{ type: "pre", text: "pack()" }] },
        { type: "photo", photo: [], caption: { text: "The route" } },
      ),
    );
    await me.hears("The route");
    expect(model.requests("Packing list")[0].question.split("\n")).toEqual([
      "Packing list",
      "The forecast (https://example.org/)",
      "1. Socks",
      "  • two pairs",
      "2. [x] Tent",
      "Day |  | Km",
      "More",
      "```",
      "pack()",
      "```",
      "[Embedded photo that you cannot see]",
      "The route",
    ]);
  });

  test("can mention the bot in its blocks, and be edited", async () => {
    const group = await (await newOwner()).newGroup();
    const saying = (words) => rich(paragraph([{ type: "mention", text: AT_BOT }, ` ${words}`]));
    const { message } = await group.send(saying("in blocks"));
    await group.hears("Echo: in blocks");
    await group.edit({ message: { ...message, ...saying("in other blocks") } });
    await group.hears("Echo: in other blocks");
  });

  test.for([
    [
      "a venue",
      { location: { latitude: 51.5, longitude: 7 }, venue: { title: "The Anchor", address: "1 Quay Road" } },
      "The Anchor, 1 Quay Road, at 51.5, 7",
    ],
    ["paid media", { paid_media: { star_count: 1, paid_media: [] } }, "that you cannot see"],
    ["blocks that cannot be read", rich({ text: 5 }), "that you cannot see"],
  ])("is described if it is %s", async ([, content, expected]) => {
    const me = await newOwner();
    await me.send(content);
    await me.hears(expected);
  });
});

test("a reply to a file gives the agent what is quoted, and keeps no second copy", async () => {
  const me = await newOwner();
  const document = telegram.file("Slack water at nine", { file_name: "slack.txt" });
  const { message } = await me.send({ document });
  await me.hears("Echo: [Sent slack.txt]");
  await me.ask("/new", "");
  await me.ask("when is it slack?", "Echo: when is it", { reply_to_message: message });
  expect(model.requests("when is it slack")[0].prompt).toContain("Slack water at nine");
  expect((await me.web.use("file_grep", { pattern: "Slack water" })).match(/slack\.txt/g)).toHaveLength(1);
});

test("a spoken reply that has to wait for Telegram's limits is paid for once, and arrives", async () => {
  const me = await newOwner();
  let refusals = 3;
  me.chat.intercept = ({ method }) =>
    method === "sendVoice" && refusals-- > 0
      ? failure(429, "Too Many Requests", { retry_after: 1 })
      : undefined;
  await me.send({ voice: audio("in a busy chat") });
  await until(() => expect(me.messages().at(-1).file?.kind).toBe("voice"));
  expect(voice.spoken.filter((text) => text.includes("busy chat"))).toHaveLength(1);
});

test("after a change of bot, a message is not taken for the old one that had its number", async () => {
  const me = await newOwner();
  const { message } = await me.say("to the old bot");
  await me.hears("Echo: to the old bot");
  await dormouse.restart({ TELEGRAM_BOT_TOKEN: OTHER_TOKEN });
  await telegram.register(dormouse);
  Object.assign(me.chat, { messages: [], times: [], last: message.message_id - 1 });
  await me.ask("to the new bot", "Echo: to the new bot");
});
