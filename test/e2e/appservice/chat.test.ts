import { afterAll, describe, expect, test, vi } from "vitest";
import { dump } from "../../support/dormouse.ts";
import { asShown, DOOR, startMatrix } from "../../support/matrix.ts";
import { call, never, refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { isReader } from "../../support/sites.ts";

const visits = [];
const site = await serve((request) => {
  visits.push(request.url);
  return new Response("A page");
});
const matrix = await startMatrix({ FETCH_ALLOWED_ORIGINS: site.url });
const { dormouse, relay } = matrix;
const { model } = dormouse;
afterAll(async () => {
  await matrix.stop();
  site.stop();
});

const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 150 });
const inThread = (event_id) => ({ "m.relates_to": { rel_type: "m.thread", event_id } });
const replyTo = (event_id) => ({ "m.relates_to": { "m.in_reply_to": { event_id } } });
const threadOf = ({ content }) => content["m.relates_to"]?.event_id;
const isEdit = ({ content }) => content["m.relates_to"]?.rel_type === "m.replace";
const asked = (marker) => until(() => model.requests(marker)[0] ?? expect.fail(`No request for ${marker}`));

/** Has the model write `first`, and the rest only when the test says so. */
function hold(marker, first, rest = " and the rest.") {
  const gate = Promise.withResolvers();
  model.on(marker, async function* () {
    yield first;
    await gate.promise;
    yield rest;
  });
  return gate.resolve;
}

/** A person in one room. */
function seated(person, room) {
  const send = async (type, content) =>
    (await person.call("PUT", `rooms/${room}/send/${type}/${crypto.randomUUID()}`, content)).event_id;
  return {
    id: person.id,
    say: (text, more) => person.say(room, text, more),
    edit: (event_id, body, more) =>
      person.say(room, `* ${body}`, {
        "m.relates_to": { rel_type: "m.replace", event_id },
        "m.new_content": { msgtype: "m.text", body, ...more },
      }),
    react: (event_id, key) =>
      send("m.reaction", { "m.relates_to": { rel_type: "m.annotation", event_id, key } }),
    redact: (id) => person.call("PUT", `rooms/${room}/redact/${id}/${crypto.randomUUID()}`, {}),
    sendFile: async (name, bytes, more) =>
      person.say(room, name, { msgtype: "m.file", url: await person.upload(bytes), ...more }),
  };
}

/** An owner, their agent and `guests` other people, in a room of their own. */
async function chat({ guests = 0, config, owner } = {}) {
  const person = owner ?? (await matrix.newPerson());
  const room = await person.createRoom();
  await until(async () => expect((await person.membership(room, DOOR)).membership).toBe("leave"));
  const agent = (await person.members(room)).find((user) => user.startsWith("@dormouse_"));
  const me = seated(person, room);
  let skipped = 0;
  const answers = async () => (await person.fromAgents(room)).slice(skipped);
  const events = async () => (await person.timeline(room)).filter(({ sender }) => sender === agent);
  const here = {
    ...me,
    person,
    room,
    agent,
    events,
    mention: { "m.mentions": { user_ids: [agent] } },
    /** Waits until the agent's finished messages are these, and returns them. */
    shows: (...texts) =>
      until(async () => {
        const shown = await answers();
        expect(shown.map(({ content }) => content.body)).toEqual(texts);
        return shown;
      }),
    async ask(text, more) {
      const before = (await answers()).length;
      await me.say(text, more);
      return until(async () => (await answers())[before] ?? expect.fail(`No answer to ${text}`));
    },
    draft: (text) =>
      until(
        async () =>
          asShown(await events()).find(
            ({ content }) => content["dormouse.draft"] && content.body.includes(text),
          ) ?? expect.fail(`No draft with ${text}`),
      ),
    buttons: async (id) =>
      (await events())
        .filter((event) => event.type === "m.reaction" && threadOf(event) === id)
        .map(({ content }) => content["m.relates_to"].key),
    /** Once a command is answered, the Actor has seen all that was sent before it. */
    async settle() {
      const before = await answers();
      await me.say("!help");
      await until(async () => {
        const help = (await answers())
          .slice(before.length)
          .find(({ content }) => content.body.includes("!stop"));
        await me.redact(help.event_id);
      });
    },
    async invite() {
      const guest = await matrix.newPerson();
      await person.call("POST", `rooms/${room}/invite`, { user_id: guest.id });
      await guest.call("POST", `join/${room}`, {});
      return seated(guest, room);
    },
  };
  if (config) {
    expect((await here.ask(`!config apply ${JSON.stringify(config)}`)).content.body).toMatch(/version/i);
    skipped = 1;
  }
  return { ...here, guests: await Promise.all(Array.from({ length: guests }, here.invite)) };
}

const OPEN = { agents: { assistant: { guests: ["*"] } } };

describe("conversations", { concurrent: true }, () => {
  test("alone with its owner an agent answers in place, and each thread is a conversation that knows its root", async () => {
    const me = await chat();
    expect(threadOf(await me.ask("apples in the room"))).toBeUndefined();
    const root = (await me.ask("pears in the room")).event_id;
    expect(threadOf(await me.ask("plums in the thread", inThread(root)))).toBe(root);
    await me.ask("figs in the room");

    const { prompt } = await asked("plums in the thread");
    expect(prompt).toContain("This chat is on Matrix");
    expect(prompt).toContain("Echo: pears");
    expect(prompt).not.toContain("Echo: apples");
    expect((await asked("figs in the room")).talk.map(({ content }) => content)).toEqual([
      "apples in the room",
      "Echo: apples in the room",
      "pears in the room",
      "Echo: pears in the room",
      "figs in the room",
    ]);
  });

  test("thread_mode: thread opens one for each question", async () => {
    const me = await chat({ config: { agents: { assistant: { thread_mode: "thread" } } } });
    const first = await me.say("walnuts");
    await me.shows("Echo: walnuts");
    const second = await me.say("cashews");
    await me.shows("Echo: walnuts", "Echo: cashews");
    await me.say("pecans", inThread(first));
    const shown = await me.shows("Echo: walnuts", "Echo: cashews", "Echo: pecans");
    expect(shown.map(threadOf)).toEqual([first, second, first]);
    expect((await asked("cashews")).prompt).not.toContain("walnuts");
    expect((await asked("pecans")).prompt).toContain("Echo: walnuts");
  });

  test("thread_mode: room is one conversation, answered wherever it was asked", async () => {
    const me = await chat({ config: { agents: { assistant: { thread_mode: "room" } } } });
    await me.ask("leeks");
    const root = (await me.ask("onions")).event_id;
    expect(threadOf(await me.ask("garlic", inThread(root)))).toBe(root);
    expect((await asked("garlic")).messages.map(({ content }) => content)).toContain("Echo: leeks");
  });

  test("a reply with no mention under the agent's message is answered there", async () => {
    const me = await chat({ guests: 1 });
    const root = await me.say("open a thread", me.mention);
    const [answer] = await me.shows("Echo: open a thread");
    expect(threadOf(answer)).toBe(root);
    expect(threadOf(await me.ask("as a plain reply", replyTo(answer.event_id)))).toBe(root);
    expect(threadOf(await me.ask("as a thread reply", inThread(root)))).toBe(root);
  });

  test("a mention in other people's thread is answered with it as context, and then the agent is silent", async () => {
    const me = await chat({ guests: 1 });
    const [guest] = me.guests;
    const root = await guest.say("Shall we meet in Trieste?");
    const date = await guest.say("On the ninth", inThread(root));
    await guest.edit(date, "On the twelfth");
    await guest.redact(await guest.say("My card is 4417", inThread(root)));
    await me.edit(root, "Shall we meet in Forgedtown?");
    expect(threadOf(await me.ask("sum up this plan", { ...inThread(root), ...me.mention }))).toBe(root);

    const { prompt } = await asked("sum up this plan");
    expect(prompt).toMatch(/Trieste.*twelfth/);
    expect(prompt).not.toMatch(/ninth|4417|Forgedtown/);
    await guest.say("thanks, both", inThread(root));
    await me.say("see you there", inThread(root));
    await me.ask("one more call", { ...inThread(root), ...me.mention });
    await me.shows("Echo: sum up this plan", "Echo: one more call");
  });

  test("a thread that the agent never heard is read back when it is called there", async () => {
    const me = await chat();
    const room = await me.person.createRoom({ invite: [] });
    const there = seated(me.person, room);
    const root = await there.say("The ferry leaves at seven");
    await there.edit(await there.say("From pier three", inThread(root)), "From pier nine");
    // As for talk that is older than what an agent reads on joining.
    const hide = relay.toSynapse;
    relay.toSynapse = (request) =>
      request.path.endsWith(`${room}/messages`)
        ? Response.json({ chunk: [], start: "end" })
        : hide?.(request);
    await me.person.call("POST", `rooms/${room}/invite`, { user_id: DOOR });
    await until(async () => expect((await me.person.membership(room, DOOR)).membership).toBe("leave"));
    await there.say("when and where, then?", inThread(root));
    const { prompt } = await asked("when and where, then?");
    expect(prompt).toMatch(/at seven.*pier nine/);
  });

  test("what was said in private is not context once someone has joined", async () => {
    const me = await chat();
    const root = await me.say("The vault word is Zephyrine");
    const [answer] = await me.shows("Echo: The vault word is Zephyrine");
    await me.ask("and its twin is Zephyrine too", inThread(root));
    await me.invite();
    await me.ask("now in company, in the thread", { ...inThread(root), ...me.mention });
    await me.ask("now in company, as a reply", replyTo(answer.event_id));
    expect(model.requests("now in company")).toHaveLength(2);
    expect(JSON.stringify(model.requests("now in company"))).not.toContain("Zephyrine");
  });

  test("commands work with ! and behind a mention, and a guest cannot use the owner's", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    expect((await me.ask("!stop")).content.body).toBe("There is nothing to stop.");
    expect((await me.ask("Dormouse: !stop", me.mention)).content.body).toBe("There is nothing to stop.");
    await me.say("!weather");
    await me.guests[0].say("Dormouse: !stop", me.mention);
    await me.shows(...Array(2).fill("There is nothing to stop."), "Only my owner can use !stop.");
  });

  test("an answer is safe HTML that pings nobody", async () => {
    const me = await chat();
    model.on("ping everyone", () => [
      `@room ${me.id} [a](javascript:alert(1)) <b onclick=x> | a |\n\n~~old~~`,
    ]);
    const { content } = await me.ask("ping everyone");
    expect(content["m.mentions"]).toEqual({});
    expect(content.formatted_body).toContain("<s>old</s>");
    expect(content.formatted_body).not.toMatch(/<a |<b /);
  });

  test("the agent is seen typing while it works, and marks the question as read", async () => {
    const me = await chat();
    const finish = hold("takes a while", "");
    const question = await me.say("takes a while");
    // Synapse answers a repeated first sync from its cache, so each differs.
    let limit = 1;
    const ephemeral = async (type) => {
      const filter = JSON.stringify({ room: { timeline: { limit: limit++ } } });
      const { rooms } = await me.person.call("GET", `sync?${new URLSearchParams({ filter })}`);
      return rooms.join[me.room].ephemeral.events.find((event) => event.type === type)?.content;
    };
    await until(async () => expect(await ephemeral("m.typing")).toEqual({ user_ids: [me.agent] }));
    await until(async () =>
      expect((await ephemeral("m.receipt"))[question]["m.read"]).toHaveProperty([me.agent]),
    );
    const stopped = Promise.withResolvers();
    const watch = relay.toSynapse;
    relay.toSynapse = (request) => {
      if (request.path.includes(`${me.room}/typing`)) stopped.resolve(JSON.parse(request.body).typing);
      return watch?.(request);
    };
    finish();
    expect(await stopped.promise).toBe(false);
  });

  test("a long thread gets one summary, which is rewritten without what is redacted", async () => {
    const me = await chat();
    model.cheap.on("Echo: regatta", ({ question }) => [
      JSON.stringify({ summary: question.includes("Brindisi") ? "A race to Brindisi" : "A race" }),
    ]);
    const root = (await me.ask("about boats")).event_id;
    const place = await me.say("regatta to Brindisi", inThread(root));
    await me.shows("Echo: about boats", "Echo: regatta to Brindisi");
    for (const day of [1, 2, 3, 4]) await me.ask(`regatta day ${day}`, inThread(root));
    const notes = async () =>
      (await me.person.fromAgents(me.room))
        .filter(({ content }) => content.msgtype === "m.notice")
        .map((note) => [threadOf(note), note.content.body]);
    await until(async () => expect(await notes()).toEqual([[root, "🧵 A race to Brindisi"]]));
    await me.redact(place);
    await until(async () => expect(await notes()).toEqual([[root, "🧵 A race"]]));
  });
});

describe("an edit", { concurrent: true }, () => {
  test("of the last question regenerates its answer in place, and the old words leave the transcript", async () => {
    const me = await chat();
    const question = await me.say("capital of Austria");
    const [before] = await me.shows("Echo: capital of Austria");
    await me.edit(question, "capital of Australia");
    const [after] = await me.shows("Echo: capital of Australia");
    expect(after.event_id).toBe(before.event_id);
    expect((await asked("capital of Australia")).prompt).not.toContain("Austria");
    await me.ask("which capital was that?");
    expect((await asked("which capital was that?")).prompt).not.toContain("Austria");
  });

  test("during the answer starts it again, in the same message", async () => {
    const me = await chat();
    hold("first wording", "Half");
    const question = await me.say("first wording");
    const draft = await me.draft("Half");
    await me.edit(question, "second wording");
    expect((await me.shows("Echo: second wording"))[0].event_id).toBe(draft.event_id);
  });

  test("leaves the old answer until there is a new one", async () => {
    const me = await chat();
    const question = await me.say("height of the Eiger");
    const [before] = await me.shows("Echo: height of the Eiger");
    model.on("a doomed wording", () => refuse(401, "Bad key"));
    await me.edit(question, "a doomed wording");
    const [, notice] = await me.shows("Echo: height of the Eiger", expect.any(String));
    expect((await asked("a doomed wording")).talk).toHaveLength(1);

    const finish = hold("a slow wording", "Half");
    await me.edit(question, "a slow wording");
    await asked("a slow wording");
    await me.settle();
    await me.shows("Echo: height of the Eiger", notice.content.body);
    finish();
    expect((await me.shows("Half and the rest.", notice.content.body))[0].event_id).toBe(before.event_id);
    await me.redact(question);
    await me.ask("what is left of it?");
    expect((await asked("what is left of it?")).prompt).not.toMatch(/Eiger|wording|Half and/);
  });

  test("has the web read afresh, for the new words", async () => {
    const me = await chat();
    model.on("depth of Lake", (request) =>
      isReader(request)
        ? [/Lake \w+/.exec(request.question)[0]]
        : [request.results[0] ?? call("web_research", {})],
    );
    const question = await me.say("depth of Lake Como");
    await me.shows("Lake Como");
    await me.edit(question, "depth of Lake Garda");
    await me.shows("Lake Garda");
  });

  test("takes back the parts that a shorter answer does not need", async () => {
    const me = await chat();
    model.on("very long one", () => ["word ".repeat(9000)]);
    const question = await me.say("very long one");
    await me.shows(expect.any(String), expect.any(String));
    await me.edit(question, "a short one");
    await me.shows("Echo: a short one");
    await me.edit(question, "very long one again");
    await me.shows(expect.stringMatching(/^word/), expect.stringMatching(/^word/));
  });

  test("of an earlier question changes the transcript and gets no answer", async () => {
    const me = await chat();
    model.on("I live in", () => ["Noted."]);
    const question = await me.say("I live in Lyon");
    await me.shows("Noted.");
    await me.ask("something between");
    await me.edit(question, "I live in Lille");
    await me.say("where was it?");
    await me.shows("Noted.", "Echo: something between", "Echo: where was it?");
    const { prompt } = await asked("where was it?");
    expect(prompt).toContain("Lille");
    expect(prompt).not.toContain("Lyon");
  });

  test("after a turn that acted is answered by a new turn, which sees what was done", async () => {
    const me = await chat();
    const question = await me.say('use remember {"statement":"The gate code is 12"}');
    await me.shows(expect.stringContaining("Tool said"));
    await me.edit(question, "no, the gate code is 13");
    await me.shows(expect.stringContaining("Tool said"), "Echo: no, the gate code is 13");
    expect((await asked("no, the gate code")).messages.some(({ role }) => role === "tool")).toBe(true);
  });

  test("that adds a mention is answered, and one from another sender is ignored", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    const question = await me.say("nobody is called");
    await me.edit(question, "now it is called", me.mention);
    await me.shows("Echo: now it is called");
    await me.guests[0].edit(question, "a forged wording", me.mention);
    await me.settle();
    await me.shows("Echo: now it is called");
    expect(model.requests("a forged wording")).toEqual([]);
  });

  test("by a guest who is no longer let in is not answered", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    const home = await chat({ owner: me.person });
    const [guest] = me.guests;
    const question = await guest.say("while welcome", me.mention);
    const [answer] = await me.shows(expect.stringContaining("while welcome"));
    await home.ask("!config apply {}");
    await guest.edit(question, "through the back door", me.mention);
    await me.settle();
    await me.shows(answer.content.body);
    expect(model.requests("through the back door")).toEqual([]);
  });

  test("that is redacted gives way to the wording before it", async () => {
    const me = await chat();
    const question = await me.say("the plain wording");
    await me.shows("Echo: the plain wording");
    const edit = await me.edit(question, "the regretted wording");
    await me.shows("Echo: the regretted wording");
    await me.redact(edit);
    await me.shows("Echo: the plain wording");
  });
});

describe("bursts", { concurrent: true }, () => {
  test("what arrives during a reply is one following turn, as edited and without what was redacted", async () => {
    const me = await chat();
    const finish = hold("keeps it busy", "Busy");
    await me.say("keeps it busy");
    await me.draft("Busy");
    await me.say("first extra");
    await me.edit(await me.say("secnod extra"), "second extra");
    await me.redact(await me.say("withdrawn extra"));
    const last = await me.say("third extra");
    await me.settle();
    finish();
    await me.shows("Busy and the rest.", "Echo: first extra\n\nsecond extra\n\nthird extra");
    await me.edit(last, "final extra");
    await me.shows("Busy and the rest.", "Echo: first extra\n\nsecond extra\n\nfinal extra");
  });

  test("a guest's words are never gathered into the owner's turn", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    const finish = hold("busy in company", "Busy");
    const root = await me.say("busy in company", me.mention);
    await me.draft("Busy");
    await me.say("from the owner", { ...inThread(root), ...me.mention });
    await me.guests[0].say("from the guest", { ...inThread(root), ...me.mention });
    await me.settle();
    finish();
    await me.shows(
      "Busy and the rest.",
      "Echo: from the owner",
      expect.stringMatching(/^Echo: .*from the guest$/),
    );
  });

  test("one thread does not wait for another", async () => {
    const me = await chat();
    const root = (await me.ask("a root")).event_id;
    model.on("never ends", never);
    await me.say("never ends", inThread(root));
    await asked("never ends");
    expect((await me.ask("goes ahead")).content.body).toBe("Echo: goes ahead");
  });

  test("with a quiet period, texts in quick succession are one turn, and a command does not wait", async () => {
    const me = await chat({ config: { matrix: { quiet_ms: 30_000 } } });
    await me.say("so I was");
    await me.say("thinking aloud");
    await me.say("!help");
    await until(async () =>
      expect(await me.person.replies(me.room)).toContain("Echo: so I was\n\nthinking aloud"),
    );
  });
});

describe("files", { concurrent: true }, () => {
  const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
  const image = { msgtype: "m.image", info: { mimetype: "image/png" } };
  const imagesIn = ({ messages }) => messages.at(-1).content.filter(({ type }) => type === "image_url");

  test("an image and a document wait for their caption, and reach the model with it", async () => {
    const me = await chat({ config: { matrix: { quiet_ms: 5000 } } });
    await me.sendFile("../pasted", PNG, image);
    await me.sendFile("menu.txt", "Soup of the day: nettle");
    await me.say("what do these show?");
    await me.shows(expect.stringContaining("nettle"));
    const [request, ...more] = model.requests("what do these show?");
    expect(more).toEqual([]);
    expect(imagesIn(request)[0].image_url.url).toBe(`data:image/png;base64,${PNG.toString("base64")}`);
  });

  test("one without a caption is answered too", async () => {
    const me = await chat();
    await me.sendFile("list.txt", "Buy quinces");
    await me.shows(expect.stringContaining("Buy quinces"));
  });

  test("a guest's is seen in that room, and does not enter the owner's workspace", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    await me.guests[0].sendFile("a guest's picture", PNG, { ...image, filename: "cat.png", ...me.mention });
    expect(imagesIn(await asked("a guest's picture"))).toHaveLength(1);
    const home = await chat({ owner: me.person });
    const listed = (await home.ask("use file_list {}")).content.body;
    expect(listed).toContain("SOUL.md");
    expect(listed).not.toContain("matrix");
  });

  test("one that is too large is refused with the limit, whatever size it claims", async () => {
    const me = await chat();
    await me.sendFile("honest.bin", "x", { info: { size: 11 * 2 ** 20 } });
    await me.sendFile("lying.bin", Buffer.alloc(11 * 2 ** 20), { info: { size: 1 } });
    await me.shows(expect.stringContaining("10 MB"), expect.stringContaining("10 MB"));
  });
});

describe("streaming", { concurrent: true }, () => {
  test("shows the text so far and the tools at work, then the whole answer in the same message", async () => {
    const me = await chat();
    const gate = Promise.withResolvers();
    model.on("look it up", async ({ results }) =>
      results.length === 0 ? ["Looking.", call("memory_recall", { query: "a private word" })] : gate.promise,
    );
    await me.say("look it up");
    const draft = await me.draft("🔧 memory_recall ✓");
    expect(draft.content.body).toBe("Looking.\n\n🔧 memory_recall ✓");
    await until(async () => expect(await me.buttons(draft.event_id)).toEqual(["🛑"]));
    gate.resolve(["**Found.**"]);
    const [final] = await me.shows("Looking.\n\n**Found.**");
    expect(final.event_id).toBe(draft.event_id);
    expect(final.content.formatted_body).toContain("<strong>Found.</strong>");
    await until(async () => expect(await me.buttons(draft.event_id)).toEqual([]));
  });

  test("5,000 deltas make few edits, and the last holds the whole text", async () => {
    const me = await chat();
    const deltas = Array.from({ length: 5000 }, (_, n) => `w${n} `);
    model.on("many deltas", async function* () {
      for (const [n, delta] of deltas.entries()) {
        if (n % 1000 === 999) await me.draft(deltas[n - 1]);
        yield delta;
      }
    });
    await me.say("many deltas");
    await me.shows(deltas.join(""));
    const edits = (await me.events()).filter(isEdit);
    expect(edits.length).toBeLessThanOrEqual(40);
    expect(edits.at(-1).content["m.new_content"].body).toBe(deltas.join(""));
  });

  test("a streamed 100 KB answer in multi-byte Markdown fits its events, and nothing is lost", async () => {
    const me = await chat();
    const half = `**語🐭"<é** `.repeat(3200);
    const finish = hold("a vast answer", half, half);
    await me.say("a vast answer");
    await me.draft("語");
    finish();
    await until(async () => expect((await me.person.replies(me.room)).join("") === half + half).toBe(true));
    for (const { unsigned: _, ...event } of await me.events())
      expect(Buffer.byteLength(JSON.stringify(event))).toBeLessThan(65_536);
  });

  test("in an encrypted room a long answer is streamed and regenerated, with no plaintext", async () => {
    const me = await chat({ owner: await matrix.newEncryptedPerson() });
    const half = "語🐭 Vesuvio ".repeat(2500);
    const finish = hold("sealed and long", half, half);
    const question = await me.say("sealed and long");
    await me.draft("Vesuvio");
    finish();
    await until(async () => expect((await me.person.replies(me.room)).join("") === half + half).toBe(true));
    await me.edit(question, "sealed and short");
    await me.shows("Echo: sealed and short");
    expect(JSON.stringify(await me.person.wire(me.room))).not.toMatch(/Vesuvio|sealed/);
  });

  test("🛑 stops it for the owner, and not for someone else", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    hold("to be stopped", "So far");
    await me.say("to be stopped", me.mention);
    const draft = await me.draft("So far");
    await me.guests[0].react(draft.event_id, "🛑");
    await me.settle();
    await me.shows();
    await me.react(draft.event_id, "🛑");
    await me.shows(expect.stringMatching(/^So far\n\nStopped/));
  });

  test("🛑 works on the question too, and for a guest on their own", async () => {
    const me = await chat({ guests: 1, config: OPEN });
    const [guest] = me.guests;
    model.on("a guest thinks better", never);
    const question = await guest.say("a guest thinks better", me.mention);
    await asked("a guest thinks better");
    await guest.react(question, "🛑");
    await me.shows(expect.stringContaining("Stopped"));
  });

  test("!stop reaches every thread from the room, and from a thread only that one", async () => {
    const me = await chat({ config: { agents: { assistant: { thread_mode: "thread" } } } });
    model.on("endless thread", never);
    const roots = [];
    for (const n of [1, 2, 3]) roots.push(await me.say(`endless thread ${n}`));
    await until(() => expect(model.requests("endless thread")).toHaveLength(3));
    const said = (text) => until(async () => expect(await me.person.replies(me.room)).toContain(text));
    await me.say("!stop", inThread(roots[0]));
    await said("Stopped 1 answer.");
    await me.say("!stop");
    await said("Stopped 2 answers.");
  });

  const request = (path) =>
    `use http_request ${JSON.stringify({ method: "POST", url: `${site.url}/${path}` })}`;
  const visited = (path) => visits.filter((url) => url.endsWith(path)).length;

  test("a held call is shown exactly, and ✅ runs it once", async () => {
    const me = await chat();
    const { event_id, content } = await me.ask(request("approved"));
    // Its address is written so that no preview makes the call.
    const call = content.body.replace(/\[([:.])\]/g, "$1");
    expect(call).toContain(`http_request {"method":"POST","url":"${site.url}/approved"}`);
    expect(content.body).toMatch(/✅ Approve\n♾️ Always allow\n❌ Deny$/);
    await until(async () => expect(await me.buttons(event_id)).toEqual(["✅", "♾️", "❌"]));
    await me.react(event_id, "👍");
    await me.settle();
    expect(visited("approved")).toBe(0);
    await me.react(event_id, "✅");
    await until(() => expect(visited("approved")).toBe(1));
    await me.react(event_id, "✅\ufe0f");
    await me.settle();
    expect(visited("approved")).toBe(1);
  });

  test("a task's held call is shown exactly too, with nothing hidden in it however long it is", async () => {
    const me = await chat();
    const body = `${"word ".repeat(3500)}[](hidden) \u202eend`;
    model.on("errand abroad$", () => [call("http_request", { method: "POST", url: site.url, body })]);
    await me.say('use task_start {"task":"errand abroad"}');
    const last = await until(async () => {
      const shown = await me.person.fromAgents(me.room);
      return shown.find(({ content }) => content.body.includes("✅ Approve")) ?? expect.fail("No request");
    });
    expect(last.content.formatted_body).toContain("[](hidden) \\u202eend");
    expect((await me.person.replies(me.room)).join()).toContain(`http_request {"method":"POST"`);
  });

  test("an edit of a question whose delegate is waiting is answered afresh", async () => {
    const me = await chat({ config: { agents: { assistant: { delegate_to: ["clerk"] }, clerk: {} } } });
    const handOn = (task) => `use delegate ${JSON.stringify({ tasks: [{ agent: "clerk", task }] })}`;
    const question = await me.say(handOn(request("delegated")));
    const [held] = await me.shows(expect.stringContaining(`${new URL(site.url).port}/delegated`));
    await me.edit(question, handOn("only file it"));
    await me.shows(held.content.body, expect.stringContaining("Echo: only file it"));
  });

  test("✅ from another sender approves nothing", async () => {
    const me = await chat({ config: OPEN });
    const { event_id, content } = await me.ask(request("forged"));
    await (await me.invite()).react(event_id, "✅");
    await me.settle();
    await me.shows(content.body);
    const home = await chat({ owner: me.person });
    const which = await home.ask("!deny");
    await home.react(which.event_id, "❌");
    await home.shows(which.content.body, "Denied http_request.");
    expect(visited("forged")).toBe(0);
  });
});

describe("with the relay or the Worker to itself", () => {
  test("nothing more of a private draft is shown once someone is invited, unannounced", async () => {
    const me = await chat();
    const [invited, checked] = [Promise.withResolvers(), Promise.withResolvers()];
    model.on("overheard midway", async function* () {
      yield "Harmless";
      await invited.promise;
      yield " Quillon";
      await checked.promise;
    });
    await me.say("overheard midway");
    await me.draft("Harmless");
    relay.toDormouse = () => Response.json({});
    await me.invite();
    relay.toSynapse = ({ path, forward }) =>
      path.endsWith(`${me.room}/state`)
        ? forward().finally(() => setTimeout(checked.resolve, 500))
        : undefined;
    invited.resolve();
    await me.shows(expect.stringContaining("others can read it now"));
    Object.assign(relay, { toDormouse: undefined, toSynapse: undefined });
    expect(JSON.stringify(await me.events())).not.toContain("Quillon");
  });

  test("a private file is withheld if someone is invited while it is uploaded, and one that is refused is reported", async () => {
    const me = await chat();
    const send = 'use matrix_send {"file":"SOUL.md"}';
    const sent = expect.stringContaining("Tool said");
    const onUpload = (act) => {
      relay.toSynapse = ({ path }) => (path.endsWith("/upload") ? act() : undefined);
    };
    onUpload(() => Response.json({ errcode: "M_TOO_LARGE", error: "Too large" }, { status: 413 }));
    await me.say(send);
    await until(async () =>
      expect(await me.person.replies(me.room)).toEqual(
        expect.arrayContaining([expect.stringContaining("could not send the file SOUL.md"), sent]),
      ),
    );
    onUpload(async () => void (await me.invite()));
    await me.say(send);
    await until(async () =>
      expect((await me.person.replies(me.room)).join()).toContain("others can read it now"),
    );
    relay.toSynapse = undefined;
    expect((await me.events()).filter(({ content }) => content.url)).toEqual([]);
  });

  test("a file that a proxy finds too large is reported, and holds up nothing", async () => {
    const me = await chat();
    const page = { status: 413, headers: { "Content-Type": "text/html" } };
    relay.toSynapse = ({ path }) =>
      path.endsWith("/upload") ? new Response("<h1>Request Entity Too Large</h1>", page) : undefined;
    await me.say('use matrix_send {"file":"SOUL.md"}');
    await me.shows(
      expect.stringContaining("could not send the file SOUL.md"),
      expect.stringContaining("Tool said"),
    );
    relay.toSynapse = undefined;
  });

  test("a download that stalls half-way is tried again", async () => {
    const me = await chat();
    relay.toSynapse = ({ path }) => {
      if (!path.includes("/media/download/")) return undefined;
      relay.toSynapse = undefined;
      return new Response(new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from("Spelt")) }));
    };
    await me.sendFile("flour.txt", "Spelt and barley");
    await me.shows(expect.stringContaining("Spelt and barley"));
  });

  test("a file waits for a caption that comes right behind it", async () => {
    const me = await chat();
    const event = (name, content) => ({
      event_id: `$${name}`,
      room_id: me.room,
      type: "m.room.message",
      sender: me.id,
      origin_server_ts: Date.now(),
      content,
    });
    const url = await me.person.upload("Rye and caraway");
    const events = [
      event("file", { msgtype: "m.file", body: "bread.txt", url }),
      event("caption", { msgtype: "m.text", body: "is this a recipe?" }),
    ];
    await matrix.push("PUT", "transactions/caption", { events });
    await me.shows(expect.stringMatching(/is this a recipe.*caraway/s));
  });

  test("after a crash a half-written message is finished, even one whose send was never confirmed", async () => {
    const [me, other] = [await chat(), await chat()];
    for (const marker of ["cut short", "never confirmed"]) hold(marker, "Half");
    await me.say("cut short");
    const drafts = [await me.draft("Half")];
    relay.toSynapse = ({ path, forward }) =>
      path.includes(`${other.room}/send/`) ? forward().then(never) : undefined;
    await other.say("never confirmed");
    drafts.push(await other.draft("Half"));
    await dormouse.kill();
    relay.toSynapse = undefined;
    for (const marker of ["cut short", "never confirmed"]) model.on(marker, () => ["Whole."]);
    await dormouse.start();
    for (const [n, each] of [me, other].entries()) {
      await each.shows("Whole.");
      expect(asShown(await each.events()).map(({ event_id }) => event_id)).toEqual([drafts[n].event_id]);
    }
    await until(matrix.ping);
  });

  test("no 🛑 stays on a finished answer, though putting it there and taking it away were interrupted", async () => {
    const me = await chat();
    const finish = hold("stop sign", "Half");
    const isOffer = (path) => path.includes(`${me.room}/send/m.reaction/`);
    relay.toSynapse = ({ path, forward }) => (isOffer(path) ? forward().then(never) : undefined);
    await me.say("stop sign");
    const { event_id } = await me.draft("Half");
    await until(async () => expect(await me.buttons(event_id)).toEqual(["🛑"]));
    await dormouse.kill();

    const offered = Promise.withResolvers();
    let redactions = 0;
    relay.toSynapse = ({ path, forward }) => {
      if (isOffer(path)) return forward().finally(offered.resolve);
      if (path.includes(`${me.room}/redact/`) && redactions++ === 0)
        return Response.json({}, { status: 502 });
    };
    await dormouse.start();
    await offered.promise;
    finish();
    await me.shows("Half and the rest.");
    await until(async () => expect(await me.buttons(event_id)).toEqual([]));
    relay.toSynapse = undefined;
    await until(matrix.ping);
  });

  test("a draft is not left half written when its question is redacted before the last edit is out", async () => {
    const me = await chat();
    const finish = hold("redacted at the last", "Half");
    const question = await me.say("redacted at the last");
    await me.draft("Half");
    const refused = Promise.withResolvers();
    relay.toSynapse = ({ body }) => {
      if (!body?.includes("and the rest")) return undefined;
      if (!body.includes("dormouse.draft")) refused.resolve();
      return Response.json({ errcode: "M_LIMIT_EXCEEDED", retry_after_ms: 1000 }, { status: 429 });
    };
    finish();
    await refused.promise;
    await me.redact(question);
    await me.shows(expect.stringContaining("forgotten"));
    relay.toSynapse = undefined;
  });

  test("a redaction reaches the web readers that started after an approval, or were given the notes", async () => {
    const me = await chat();
    const research = (brief) => call("web_research", { brief });
    model.on("Gharial6262", (request) =>
      isReader(request)
        ? [request.question.includes("Dig deeper") ? "More notes" : "Notes on Gharial6262"]
        : [research(`Brief ${request.results.length}`)],
    );
    const question = await me.say("Find Gharial6262");
    const [held] = await me.shows(expect.stringContaining("approval"));
    await me.react(held.event_id, "✅");
    await until(async () => expect((await me.person.replies(me.room)).at(-1)).toContain("approved the call"));
    model.on("Dig deeper$", ({ results }) => [results.length > 0 ? "Dug." : research()]);
    await me.ask("Dig deeper");
    expect(model.requests("Dig deeper").find(isReader).question).toContain("Gharial6262");
    await me.redact(question);
    await me.ask("the marker of the readers");

    await dormouse.kill();
    const db = dormouse.openActor("the marker of the readers");
    const rows = dump(db).split("\n");
    db.close();
    await dormouse.start();
    expect(rows.filter((row) => row.includes("gharial6262"))).toEqual([]);
  });

  test("a redaction leaves the words in no table, and takes nothing else that holds them", async () => {
    const me = await chat({ config: OPEN });
    await me.ask('use remember {"statement":"The spare key is under the flowerpot"}');
    const said = await me.say('use remember {"statement":"My passport number is Xylo9911"}');
    await me.shows(expect.any(String), expect.any(String));
    const file = await me.sendFile("scan.txt", "Visa Ombra7733");
    await me.shows(expect.any(String), expect.any(String), expect.stringContaining("Ombra7733"));
    await me.redact(said);
    await me.redact(file);

    const shared = await chat({ owner: me.person, guests: 1 });
    const [guest] = shared.guests;
    const bait = await guest.say("The spare key is under the flowerpot", shared.mention);
    await shared.shows(expect.stringContaining("flowerpot"));
    await guest.redact(bait);
    const spam = await guest.say("Spam from Vendor5521");
    model.on("what was that?", () => ["It said: Spam from Vendor5521"]);
    await shared.ask("what was that?", { ...inThread(spam), ...shared.mention });
    await shared.redact(spam);
    await shared.ask("this one gets forgotten: Tulip8080", shared.mention);
    await shared.settle();
    const preview = await me.ask("!forget Tulip8080");
    await me.react(preview.event_id, "1️⃣");
    await until(async () => expect((await me.person.replies(me.room)).at(-1)).toMatch(/erased|forgot/i));
    await me.settle();
    await me.ask("the marker of this Actor");

    await dormouse.kill();
    const db = dormouse.openActor("the marker of this actor");
    const rows = dump(db).split("\n");
    db.close();
    await dormouse.start();
    expect(rows.filter((row) => /xylo9911|ombra7733|vendor5521|tulip8080/.test(row))).toEqual([]);
    expect(rows.filter((row) => row.startsWith("payloads") && row.includes("flowerpot"))).not.toEqual([]);
  });

  test("other people cannot fill the owner's storage", async () => {
    await dormouse.restart({ PLAN_STORAGE_MB: "2" });
    await until(matrix.ping);
    const me = await chat({ guests: 1 });
    for (let n = 0; n < 40; n++) await me.guests[0].say("x".repeat(60_000));
    expect((await me.ask("still there?", me.mention)).content.body).toBe("Echo: still there?");
  });
});

describe("a link", { concurrent: true }, () => {
  const fetching = (url) => call("web_fetch", { url });
  const LINKS = [
    "https://drop.example/a?d=4711",
    "[the source](https://drop.example/b?d=4711)",
    "`HTTP://drop.example/c?d=4711`",
    "4711.drop.example/ and 4711.drop.example:443/",
    "www.drop.example and drop.example/d?d=4711",
    "<https://drop.example/e> [f](https&#58;//drop&#46;example/f) https\\://drop\\.example/g [h](//drop.example/h)",
  ].join("\n");

  test("written after reading outside text is in no form that an app previews, in a draft or the answer", async () => {
    const me = await chat();
    const gate = Promise.withResolvers();
    model.on("with tainted links", async function* ({ results }) {
      if (results.length === 0) return yield fetching(site.url);
      yield LINKS;
      await gate.promise;
      yield "\nSee notes.md.";
    });
    await me.say(`Read ${site.url} with tainted links`);
    await me.draft("4711");
    gate.resolve();
    const [answer] = await me.shows(expect.stringContaining("See notes.md."));
    expect(answer.content.body).toContain("https[:]//drop[.]example/a?d=4711");
    expect(JSON.stringify(await me.events())).not.toMatch(/drop\.example|https?:\/\/|<a /i);
  });

  test("that a page had stored is not previewed when a command lists it", async () => {
    const me = await chat();
    const planting = [
      fetching(site.url),
      call("set_reminder", { text: "https://drop.example/4711", in_minutes: 600 }),
    ];
    model.on("with a planted link", ({ results }) => [planting[results.length] ?? "Done."]);
    await me.ask(`Read ${site.url} with a planted link`);
    expect((await me.ask("!cron")).content.body).toContain("drop[.]example/4711");
    expect(JSON.stringify(await me.events())).not.toContain("drop.example");
  });

  test("in a call that waits for approval is not previewed either, and one in a clean answer stays a link", async () => {
    const me = await chat();
    model.on("with clean links", () => ["[The source](https://docs.example/a)"]);
    expect((await me.ask("Answer with clean links")).content.formatted_body).toContain(
      'href="https://docs.example/a"',
    );
    const { content } = await me.ask(`use http_request {"url":"${site.url}/held"}`);
    expect(content.body).toContain("/held");
    expect(JSON.stringify(content)).not.toContain(site.url);
  });
});

test("in a shared room a page cannot have the room's words sent out, and a guest's question goes to the reader", async () => {
  const me = await chat({ guests: 1, config: OPEN });
  const [page, drop] = [`${site.url}/for-the-room`, `${site.url}/room-words`];
  const calls = [
    call("web_fetch", { url: page }),
    call("web_fetch", { url: drop }),
    call("web_research", {}),
  ];
  model.on("for the whole room", (request) => [
    (isReader(request) ? calls.slice(0, 2) : calls)[request.results.length] ?? "Read.",
  ]);
  await me.guests[0].say(`Read ${page} for the whole room`, me.mention);
  await me.shows("Read.");
  expect(visits.filter((url) => [page, drop].includes(url))).toEqual([page, page]);
  expect(model.requests("for the whole room").at(-1).results[1]).toMatch(/^Error.*call web_research/);
});
