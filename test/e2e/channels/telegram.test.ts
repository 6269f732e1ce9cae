import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, test } from "vitest";
import { BOT, failure, TOKEN } from "../../support/bot-api.ts";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { outline, step } from "../../support/outlines.ts";
import { planUser, scriptPlan } from "../../support/plans.ts";
import { call, never } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { AT_BOT, startTelegram, until } from "../../support/telegram.ts";
import { operatorOf } from "../../support/visitor.ts";
import { recording, startVoice } from "../../support/voice.ts";

const telegram = await startTelegram();
const { api } = telegram;
const voice = await startVoice();
const posted = [];
const service = await serve(async (request) => Response.json(posted.push(await request.text())));
const dormouse = await startDormouse({
  ...telegram.settings,
  ...voice.vars,
  MODEL_OFFERED: "large",
  FETCH_ALLOWED_ORIGINS: service.url,
});
const { model } = dormouse;
const registered = await telegram.register(dormouse);
afterAll(async () => {
  await dormouse.stop();
  telegram.stop();
  service.stop();
  voice.stop();
});

const PNG = Buffer.from("\x89PNG\r\n\x1a\n a picture", "latin1");
const AGAIN = "Sent again";

const newOwner = async () => telegram.linkedTo(await dormouse.newUser());
const use = (tool, input) => `use ${tool} ${JSON.stringify(input)}`;
const count = (seat, text) => seat.replies().filter((reply) => reply.includes(text)).length;
const filesIn = (seat) => seat.messages().flatMap(({ file }) => (file ? `${file.kind} ${file.name}` : []));
const store = (web, path, body) =>
  fetch(`${dormouse.url}/api/files?path=${encodeURIComponent(path)}`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${web.token}` },
    body,
  });

/** Has the model write a start, and the rest once the returned function is called. */
function held(marker, start = "Once upon", rest = " a time") {
  const { promise, resolve } = Promise.withResolvers();
  model.on(marker, async function* () {
    yield start;
    await promise;
    yield rest;
  });
  return resolve;
}

/** Sets a reminder in a chat, and returns what makes it due. */
async function remindIn(seat, web, text) {
  await seat.ask(`${AT_BOT} ${use("set_reminder", { text, in_minutes: 600 })}`, "is set for");
  const [{ id }] = (await web.ok("GET", "/api/schedules")).schedules;
  return () => web.ok("PATCH", `/api/schedules/${id}`, { at: new Date(Date.now() + 2000).toISOString() });
}

describe.concurrent("the bot", () => {
  test("is set up by one command, with a menu for each kind of chat", async () => {
    expect(registered.stdout).toContain(`${AT_BOT} now sends its updates to ${dormouse.url}/api/telegram`);
    const { commands } = await (await dormouse.newUser()).ok("GET", "/api/commands");
    expect(api.menus.all_private_chats.toSorted()).toEqual(commands.map(({ name }) => name).sort());
    expect(api.menus.all_group_chats).toContain("model");
    expect(api.menus.all_group_chats).not.toContain("files");
    const { services } = await (await operatorOf(dormouse)).ok("GET", "/api/operator/health");
    expect(services).toContainEqual(
      expect.objectContaining({ name: "telegram", status: "ok", detail: AT_BOT }),
    );
  });

  test("answers a wrong secret with 401, and acknowledges what it does not know", async () => {
    const me = await newOwner();
    const message = {
      message_id: 90,
      from: me.user,
      chat: { id: me.user.id, type: "private" },
      text: "with a wrong secret",
    };
    for (const secret of ["", "wrong", "0".repeat(64)])
      expect(await api.deliver({ update_id: 1, message }, secret)).toBe(401);
    expect(await api.deliver("{")).toBe(400);
    for (const update of [
      { update_id: 2, from_the_future: {} },
      { update_id: 3, message: { chat: 1 } },
      [],
      null,
    ])
      expect(await api.deliver(JSON.stringify(update))).toBe(200);
    await me.send({ pinned_message: {} });
    await me.ask("all is well", "Echo: all is well");
    expect(me.replies()).toHaveLength(2);
  });

  test("gives an unlinked chat one hint, and calls no model", async () => {
    const stranger = telegram.newPerson();
    for (const text of ["/start", "an unlinked question", "an unlinked question again"])
      await stranger.say(text);
    const group = await stranger.newGroup();
    await group.say(`${AT_BOT} an unlinked question`);
    expect(stranger.replies()).toEqual([expect.stringContaining("not linked")]);
    expect(group.replies()).toEqual([expect.stringContaining("linked account")]);
    expect([...model.requests("unlinked"), ...model.cheap.requests("unlinked")]).toEqual([]);
  });
});

describe.concurrent("a link", () => {
  test("is made with a typed code, which works once", async () => {
    const [web, me, thief] = [await dormouse.newUser(), telegram.newPerson(), telegram.newPerson()];
    const { text } = await web.ask("/link");
    const [line, code] = /!link (\w+)/.exec(text);
    expect(text).toContain(`https://t.me/${BOT.username}?start=${code}`);
    await me.ask(line.slice(0, -1), "not a link code");
    const update = await me.say(line);
    await me.ask("straight after the code", "Echo: straight after");
    await api.deliver(update);
    await me.ask("/start", "/help");
    expect(count(me, "linked")).toBe(1);
    await thief.ask(`/start ${code}`, "has been used");
    await me.ask(
      `/start ${(await (await dormouse.newUser()).ok("POST", "/api/links/code")).code}`,
      "another account",
    );
    expect((await web.ok("GET", "/api/links")).links).toMatchObject([
      { channel: "telegram", subject: `telegram:${me.user.id}` },
    ]);
    expect(model.requests(code)).toEqual([]);
  });

  test("cannot be made with a code that a group has seen", async () => {
    const [web, me] = [await dormouse.newUser(), telegram.newPerson()];
    const { code } = await web.ok("POST", "/api/links/code");
    await (await me.newGroup()).ask(`!link ${code}`, "no longer works");
    await me.ask(`/start ${code}`, "has been used or replaced");
  });

  test.for([
    ["is ended by /unlink", async (me) => me.press(await me.ask("/unlink", "Name the one"), "Unlink")],
    ["ends with its account", (me) => me.web.ok("DELETE", "/api/account")],
  ])("%s, and the bot leaves the groups", async ([, end]) => {
    const me = await newOwner();
    await me.web.store("The old safe opens with 4711");
    const group = await me.newGroup();
    await end(me);
    await me.hears("no longer linked to an account");
    expect(group.chat.shut).toBe(true);
    await until(async () => {
      await me.say("anyone there?");
      expect(count(me, "not linked")).toBe(1);
    });
    await telegram.linkedTo(await dormouse.newUser(), me);
    await me.ask(`the safe of ${me.user.id}`, "Echo: the safe");
    expect(model.requests(`the safe of ${me.user.id}`)[0].prompt).not.toContain("4711");
  });
});

describe.concurrent("an answer", () => {
  test("grows by edits within the limits, and ends as one formatted message", async () => {
    const me = await newOwner();
    let isEnough = false;
    model.on("keep writing", async function* () {
      yield "**Bold** [link](https://example.org/?q=1) ";
      for (let n = 0; n < 1500 && !isEnough; n++)
        yield await new Promise((done) => setTimeout(done, 20, "x"));
      yield " _unclosed <b> end";
    });
    await me.say("keep writing");
    await until(() =>
      expect(me.chat.calls.filter(({ method }) => method === "editMessageText").length).toBeGreaterThan(2),
    );
    isEnough = true;
    expect(await me.hears("_unclosed <b> end")).toMatchObject({
      entities: [
        { type: "bold", offset: 0, length: 4 },
        { type: "text_link", url: "https://example.org/?q=1" },
      ],
      previews: false,
    });
    expect(me.messages()).toHaveLength(2);
    expect(me.chat.calls).toContainEqual(expect.objectContaining({ method: "sendChatAction" }));
  });

  test("that is long is split, with its code block going on", async () => {
    const me = await newOwner();
    const lines = Array.from({ length: 1200 }, (_, n) => `print(${n}) # 😀`);
    model.on("a long listing", () => [`\`\`\`python\n${lines.join("\n")}\n\`\`\``]);
    await me.ask("a long listing", "print(1199)");
    const parts = me.messages().slice(1);
    expect(parts.map(({ text }) => text).join("\n")).toBe(lines.join("\n"));
    expect(parts.map(({ entities }) => entities[0].language)).toEqual(Array(5).fill("python"));
  });

  test("goes as plain text if Telegram refuses its formatting", async () => {
    const me = await newOwner();
    me.chat.intercept = ({ params }) =>
      params.entities?.length
        ? failure(400, "Bad Request: entity URL 'http://x' is invalid: Wrong HTTP URL")
        : undefined;
    await me.ask("[odd](http://x)", "Echo: [odd](http://x)");
  });

  test("waits as long as a 429 says", async () => {
    const me = await newOwner();
    const times = [];
    me.chat.intercept = ({ method }) =>
      method === "sendMessage" && times.push(Date.now()) === 1
        ? failure(429, "Too Many Requests", { retry_after: 3 })
        : undefined;
    expect((await me.ask("in a hurry", "Echo: in a hurry")).text).not.toContain(AGAIN);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(2990);
  });

  test("is sent anew if its draft has been deleted", async () => {
    const me = await newOwner();
    const finish = held("a deleted draft");
    await me.say("a deleted draft");
    await me.draft();
    me.chat.messages.pop();
    finish();
    await me.hears("Once upon a time");
  });

  test("whose outcome is unknown is sent again, says so, and after three copies is given up", async () => {
    const me = await newOwner();
    me.chat.intercept = ({ params, forward }) => {
      if (!params.text?.includes("Agent:")) return undefined;
      forward();
      throw new Error("The connection is cut.");
    };
    await me.say("/status");
    await me.ask("/help stop", "/stop");
    expect(
      me
        .replies()
        .filter((text) => text.includes("Agent:"))
        .map((text) => text.includes(AGAIN)),
    ).toEqual([false, true, true]);
  });

  test("follows an edit of its question", async () => {
    const me = await newOwner();
    const question = await me.say("whre is the harbour");
    const { message_id } = await me.hears("Echo: whre");
    await me.edit(question, "where is the harbour");
    expect(await me.hears("Echo: where is")).toMatchObject({ message_id });
  });

  test("remembers the owner's words beside a quotation from outside, and nothing that was forwarded", async () => {
    const me = await newOwner();
    const reply_to_message = await me.ask("The ferryman wants a toll", "Echo: [Forwarded]", {
      forward_origin: { type: "hidden_user" },
    });
    await me.ask("I always take the bridge", "Echo: I always", { reply_to_message });
    await until(() => expect(model.cheap.requests('"I always take the bridge"')).toHaveLength(1));
    expect(model.cheap.requests("ferryman")).toEqual([]);
  });

  test("knows what was quoted, and takes nothing that was forwarded for a command", async () => {
    const me = await newOwner();
    const reply_to_message = await me.ask("high tide is at six", "Echo: high tide");
    await me.ask("and this?", 'In reply to you: "Echo: high tide is at six"', { reply_to_message });
    await me.ask("/unlink", "Echo: [Forwarded]", { forward_origin: { type: "hidden_user" } });
    await me.ask("read this", "read this (https://example.org/)", {
      entities: [{ type: "text_link", offset: 5, length: 4, url: "https://example.org/" }],
    });
    await me.send({ location: { latitude: 51.5, longitude: 7 } });
    await me.hears("location: 51.5, 7");
  });
});

describe.concurrent("a button", () => {
  test("approves a call, once however often its update comes", async () => {
    const me = await newOwner();
    const asking = await me.ask(
      use("http_request", { method: "POST", url: service.url, body: "by a button" }),
      "by a button",
    );
    expect((await me.press(asking, "", "/approve")).toast).toContain("no longer works");
    expect(posted).toEqual([]);
    const { update } = await me.press(asking, "Approve");
    await api.deliver(update);
    await until(() => expect(posted).toEqual(["by a button"]));
    await me.ask("/help deny", "/deny");
    expect(count(me, "Approved")).toBe(1);
    expect(count(me, "already")).toBe(0);
  });

  test("cancels a queued message, and another stops the answer", async () => {
    const me = await newOwner();
    held("an endless tale");
    await me.say("an endless tale");
    const draft = await me.draft();
    await me.say("never mind this one");
    await me.press(await me.ask("/status", "1 message waiting"), "Cancel waiting message 1");
    await me.hears("Stopped 1 answer");
    await me.press(draft, "Stop");
    expect(await me.hears("Once upon")).toMatchObject({ message_id: draft.message_id, buttons: [] });
    expect(model.requests("never mind this one")).toEqual([]);
  });

  test("browses files whose paths are longer than a button holds", async () => {
    const me = await newOwner();
    const folder = "дневник-".repeat(10);
    await store(me.web, `${folder}/log.md`, "Calm seas");
    await me.press(await me.ask("/files", folder), "дневник");
    await me.press(await me.hears("log.md"), "log.md");
    await me.hears("Calm seas");
  });

  test("accepts a plan, which then runs and reports in the chat", async () => {
    const me = await newOwner();
    await planUser(me.web, undefined, { tools: [] });
    const script = scriptPlan(model, { plan: outline(step("write")) });
    const proposal = await me.ask(`/plan new ${script.prose}`, "Nothing runs until you accept it");
    expect(script.asked("work")).toEqual([]);
    await me.press(proposal, "Accept");
    await me.hears("Did: Do write.");
  });

  test("chooses a model, and stops a task", async () => {
    const me = await newOwner();
    await me.press(await me.ask("/model", "Choose one"), "large");
    await me.hears("now uses large");
    model.on("sound the channel$", never);
    await me.ask(use("task_start", { task: "sound the channel" }), "Started");
    expect(model.requests("sound the channel")[0].model).toBe("large");
    await me.press(await me.ask("/tasks", "sound the channel"), "Stop");
    await me.hears("Stopped t_");
  });

  test("steers schedules and sessions", async () => {
    const me = await newOwner();
    await remindIn(me, me.web, "Oil the winch");
    const list = await me.ask("/cron", "Oil the winch");
    await me.press(list, "");
    await me.press(await me.hears("Oil the winch", list.message_id), "Pause");
    await until(async () =>
      expect(JSON.stringify(await me.web.ok("GET", "/api/schedules"))).toContain("paused"),
    );
    model.on("chart the reef", never);
    await me.say("/session @reef chart the reef");
    await me.press(await me.ask("/sessions", "reef ("), "Stop reef");
    await me.hears("Stopped t_");
  });
});

describe.concurrent("a group", () => {
  test("is answered only when it addresses the bot", async () => {
    const group = await (await newOwner()).newGroup();
    for (const text of ["aside: lunch?", "/roll aside", "/help@other_bot aside", `aside to ${AT_BOT}2`])
      await group.say(text);
    const { message } = await group.say(`${AT_BOT.toUpperCase()}, what knots are there?`);
    const answer = await group.hears("Echo: what knots");
    expect(answer.replyTo).toBe(message.message_id);
    await group.ask("and hitches?", "Echo: and hitches", { reply_to_message: answer });
    await group.ask(`/files${AT_BOT}`, "in private");
    expect(group.replies()).toHaveLength(4);
    expect(model.requests("and hitches")[0].prompt).not.toContain("aside");
  });

  test("has a conversation and a model for each topic, which only the owner's press changes", async () => {
    const forum = await (await (await newOwner()).newGroup()).migrate();
    const [sails, hulls] = [forum.newTopic(), forum.newTopic()];
    await sails.ask(`/model${AT_BOT} large`, "now uses");
    await sails.say("not for the bot, though a topic's messages are replies");
    await sails.ask(`${AT_BOT} about spinnakers`, "Echo: about spinnakers");
    await hulls.ask(`${AT_BOT} about keels`, "Echo: about keels");
    const [[first], [second]] = [model.requests("about spinnakers"), model.requests("about keels")];
    expect([first.model, second.model]).toEqual(["large", "scripted"]);
    expect(JSON.stringify(second.talk)).not.toContain("spinnakers");
    expect(model.requests("not for the bot")).toEqual([]);
    expect(forum.replies()).toEqual([]);

    const finish = held("a tale for all");
    await hulls.say(`${AT_BOT} a tale for all`);
    const draft = await hulls.draft();
    // Having an account of one's own makes nobody the owner.
    expect((await hulls.as(await newOwner()).press(draft, "Stop")).toast).toContain("Only my owner");
    finish();
    await hulls.hears("Once upon a time");
  });

  test("lets in the guests that the owner lists, and sees what is shared with it", async () => {
    const me = await newOwner();
    const group = await me.newGroup("Regatta");
    const guest = group.as(telegram.newPerson("Guest"));
    await guest.ask(`${AT_BOT} let me in`, `telegram:${guest.user.id}`);
    await group.ask(`${AT_BOT} let me in as an admin`, "only my owner", {
      sender_chat: { id: group.chat.id, type: "group" },
    });
    expect(model.requests("let me in")).toEqual([]);

    const rooms = { regatta: { id: `telegram:${group.chat.id}`, guests: [`telegram:${guest.user.id}`] } };
    await me.web.ok("PUT", "/api/config", { rooms });
    await me.web.store("The start gun is kept in the attic");
    await me.ask(`/share ${await me.web.store("The start is at noon")} with Regatta`, "egatta");
    await guest.ask(`${AT_BOT} when is the start?`, "Echo:");
    const [{ prompt, told, question }] = model.requests("when is the start");
    expect(question).toBe(`Guest (telegram:${guest.user.id}): when is the start?`);
    expect(told).toMatch(/This chat is on Telegram.*no tables.*but from a guest/s);
    await group.ask(`${AT_BOT} and the finish?`, "Echo: and the finish");
    expect(model.requests("and the finish")[0].told).toContain("The next message is from your owner");
    expect(prompt).toContain("at noon");
    expect(prompt).not.toContain("attic");
    await guest.ask(`/model${AT_BOT} large`, "Only my owner");
  });

  test.for([
    ["is told of", false],
    ["finds out about", true],
  ])("keeps its history and reminders when the bot %s its migration", async ([, quietly]) => {
    const me = await newOwner();
    const group = await me.newGroup();
    const makeDue = await remindIn(group, me.web, "Hoist the flag");
    const next = await group.migrate({ quietly });
    await makeDue();
    await next.hears("Hoist the flag");
    await group.say(`${AT_BOT} a straggler`);
    await next.hears("Echo: a straggler");
    await next.ask(`${AT_BOT} after ${next.chat.id}`, "Echo: after");
    expect(model.requests(`after ${next.chat.id}`)[0].prompt).toContain("set_reminder");
  });

  test("passes to another linked person once its host has left", async () => {
    const [me, other] = [await newOwner(), await newOwner()];
    const group = await me.newGroup();
    await group.send({ left_chat_member: me.user });
    await group.as(other).ask(`${AT_BOT} mine now`, "Echo: mine now");
    expect((await me.web.ok("GET", "/api/rooms")).rooms).toEqual([]);
    expect((await other.web.ok("GET", "/api/rooms")).rooms).toMatchObject([{ name: "Sailing club" }]);
  });
});

describe.concurrent("scheduled output", () => {
  test("goes to the web when the bot is blocked, and the chat works again once it is not", async () => {
    const me = await newOwner();
    const makeDue = await remindIn(me, me.web, "Check the moorings");
    await me.shut();
    await makeDue();
    await until(async () => expect((await me.web.transcript()).join()).toContain("Check the moorings"));
    me.chat.shut = false;
    await me.ask("back again", "Echo: back again");
  });

  test("goes to the private chat when the bot has been removed from its group", async () => {
    const me = await newOwner();
    await me.ask("this is where I write", "Echo: this is where");
    const group = await me.newGroup();
    const makeDue = await remindIn(group, me.web, "Pay the dues");
    await group.shut();
    await makeDue();
    await me.hears("Pay the dues");
  });
});

describe.concurrent("files", () => {
  test("reach the model, and one that is slow to come keeps its place", async () => {
    const me = await newOwner();
    const { promise, resolve } = Promise.withResolvers();
    await me.send({
      document: telegram.file("The tide turns at four", { file_name: "../tides.txt" }, promise),
      caption: "read my tides",
    });
    await me.say("and after the tides");
    await me.ask("/help stop", "/stop");
    resolve();
    await me.hears("and after the tides");
    expect(me.replies().join()).toMatch(/read my tides.*and after the tides/s);
    expect(model.requests("read my tides")[0].prompt).toContain("The tide turns at four");
    expect(await me.web.use("file_grep", { pattern: "tide turns" })).toMatch(/telegram\/\w+\/_tides.txt/);
  });

  test("in an album are one message, also where only its caption addresses the bot", async () => {
    const group = await (await newOwner()).newGroup();
    const part = (media_group_id, caption) =>
      group.send({ media_group_id, caption, photo: [telegram.file("small"), telegram.file(PNG)] });
    await Promise.all([part("others", "not an album for the bot"), part("others")]);
    await Promise.all([part("ours"), part("ours", `${AT_BOT} compare these boats`), part("ours")]);
    await group.hears("compare these boats");
    const requests = model.requests("compare these boats");
    expect(requests.map(({ prompt }) => prompt.split(PNG.toString("base64")).length - 1)).toEqual([3]);
    expect(model.requests("not an album")).toEqual([]);
  });

  test("that are too large or gone are refused with the cause, and later messages go on", async () => {
    const me = await newOwner();
    await me.send({ document: { file_id: "any", file_name: "film.mov", file_size: 30 * 2 ** 20 } });
    await me.send({ document: { file_id: "gone", file_name: "gone.txt" } });
    await me.ask("still there?", "Echo: still there?");
    expect(me.replies().slice(1, 3)).toEqual([
      expect.stringContaining("at most 10 MB"),
      expect.stringContaining("does not have the file"),
    ]);
  });

  test("are sent as photos, documents and albums", async () => {
    const me = await newOwner();
    for (const [path, body] of Object.entries({
      "a.png": PNG,
      "b.png": PNG,
      "log ü.md": "Calm",
      "broken.png": "no picture",
    }))
      await store(me.web, path, body);
    const batches = [
      ["a.png"],
      ["log ü.md"],
      ["a.png", "b.png"],
      ["a.png", "log ü.md"],
      ["broken.png", "a.png", "b.png"],
    ];
    model.on("send the files", ({ results }) =>
      batches[results.length]
        ? [call("telegram_send", { files: batches[results.length] })]
        : [`Results: ${results}`],
    );
    expect((await me.web.ask("send the files")).text).toBe(`Results: ${Array(5).fill("Sent.")}`);
    expect(filesIn(me)).toEqual([
      ...["photo a.png", "document log ü.md", "photo a.png", "photo b.png"],
      ...["document a.png", "document log ü.md", "document broken.png", "photo a.png", "photo b.png"],
    ]);
    const sent = me.messages().filter(({ file }) => file);
    expect(sent.map(({ album }) => (album ? "A" : "-")).join("")).toBe("--AAAA---");
    expect(sent[0].file.bytes).toEqual(PNG);

    const group = await me.newGroup();
    await group.ask(`${AT_BOT} ${use("telegram_send", { files: ["a.png"] })}`, "not available here");
    expect(filesIn(group)).toEqual([]);
  });

  test("a slow upload counts towards the chat's rate from when it arrives", async () => {
    const me = await newOwner();
    const files = ["a.png", "b.png", "c.png"];
    for (const path of files) await store(me.web, path, PNG);
    me.chat.intercept = ({ method }) => (method === "sendMediaGroup" ? sleep(2000) : undefined);
    await me.web.use("telegram_send", { files });
    await me.web.use("telegram_send", { text: "after the album" });
    await me.hears("after the album");
    const [album, text] = me.chat.times.slice(-2);
    expect(text - album).toBeGreaterThanOrEqual(2990);
  });
});

describe.concurrent("a voice message", () => {
  const speak = (seat, audio, more) => seat.send({ voice: telegram.file(audio, { duration: 2, ...more }) });

  test("is shown as text, answered in writing and in speech, and keeps its place", async () => {
    const me = await newOwner();
    const { promise, resolve } = Promise.withResolvers();
    voice.onHearing("how deep is it", () => promise);
    await speak(me, recording("how deep is it"));
    await me.say("typed after speaking");
    resolve();
    await me.hears("typed after speaking");
    expect(me.replies().slice(1).join()).toMatch(
      /^🎤 how deep is it,Echo: how deep is it.*typed after speaking/s,
    );
    const { file } = await until(() => me.messages().find(({ file }) => file) ?? expect.fail("No speech"));
    expect([file.kind, file.bytes.toString("latin1", 0, 4)]).toEqual(["voice", "OggS"]);
    expect(voice.spoken.join()).toContain("Echo: how deep is it");
  });

  test("that is too long, silent or unreadable gets the cause, and later messages go on", async () => {
    const me = await newOwner();
    await speak(me, recording("a sermon"), { duration: 3600 });
    await speak(me, recording(""));
    await speak(me, "no audio at all");
    await me.ask("in writing, then", "Echo: in writing");
    for (const cause of ["too long", "no words", "cannot be read"]) await me.hears(cause);
  });

  test("in a group is heard only as a reply to the bot", async () => {
    const group = await (await newOwner()).newGroup();
    await speak(group, recording("between ourselves"));
    await group.send({
      voice: telegram.file(recording("for the bot")),
      reply_to_message: group.messages()[0],
    });
    await group.hears("🎤 for the bot");
    expect(voice.heard.map(({ text }) => text)).not.toContain("between ourselves");
  });
});

test("a crash finishes the draft, repeats a send that was under way with a word, and keeps a waiting file", async () => {
  const [writer, sender, uploader] = [await newOwner(), await newOwner(), await newOwner()];
  const finish = held("a tale cut short");
  const update = await writer.say("a tale cut short");
  const draft = await writer.draft();
  const { promise, resolve } = Promise.withResolvers();
  await uploader.send({
    document: telegram.file("Ropes", { file_name: "list.txt" }, promise),
    caption: "a list cut short",
  });
  sender.chat.intercept = ({ forward }) => forward() && never();
  await sender.ask("/status", "Agent:");

  await dormouse.kill();
  sender.chat.intercept = undefined;
  finish();
  resolve();
  await dormouse.start();
  await api.deliver(update);
  expect(await writer.hears("Once upon a time")).toMatchObject({ message_id: draft.message_id });
  await sender.hears(AGAIN);
  await uploader.hears("a list cut short");
  expect([writer.messages().length, count(sender, "Agent:")]).toEqual([2, 2]);
});

test("forgetting reaches a group's title and a message whose file is still on its way", async () => {
  const me = await newOwner();
  await me.web.store("A marker for the forgetful account");
  await me.newGroup("The quokka society");
  await me.send({
    document: telegram.file("Minutes", {}, never()),
    caption: "minutes of the quokka society",
  });
  expect(await me.web.ok("POST", "/api/forget", { text: "quokka" })).toMatchObject({ erased: 1 });
  await dormouse.kill();
  expect(dump(dormouse.openActor("a marker for the forgetful"))).not.toContain("quokka");
});

test("nothing so far has broken a limit of Telegram's, or logged the token", () => {
  expect(api.faults).toEqual([]);
  expect(dormouse.log).not.toContain(TOKEN);
});

test("setup names what is wrong", async () => {
  const stderr = (...args) => telegram.register(dormouse, ...args).catch((error) => error.stderr);
  await dormouse.start();
  expect(await stderr("http://dormouse.example")).toContain("HTTPS URL");
  await dormouse.restart({ TELEGRAM_BOT_TOKEN: "7001:revoked" });
  expect(await stderr()).toContain("Unauthorized");
  await dormouse.restart({ TELEGRAM_BOT_TOKEN: "", TELEGRAM_API_URL: "" });
  expect(await stderr()).toContain("TELEGRAM_BOT_TOKEN is missing");
  expect(await api.deliver({ update_id: 1 })).toBe(401);
  expect((await (await dormouse.newUser()).ok("POST", "/api/links/code")).deepLinks).toEqual([]);
});
