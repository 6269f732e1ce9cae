// What a person can rely on wherever they write. A new channel adds one seat to CHANNELS.
import { afterAll, describe, expect, test } from "vitest";
import { withFiles } from "../../support/files.ts";
import { newOwner } from "../../support/household.ts";
import { asShown, startMatrix } from "../../support/matrix.ts";
import { restartWorker, until } from "../../support/rooms.ts";
import { startSample } from "../../support/sample-service.ts";
import { call, refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";
import { AT_BOT, startTelegram } from "../../support/telegram.ts";

const telegram = await startTelegram();
const sample = await startSample();
const posted = [];
const service = await serve(async (request) => Response.json(posted.push(await request.text())));
const matrix = await startMatrix(
  { ...telegram.settings, ...sample.settings, FETCH_ALLOWED_ORIGINS: service.url },
  { bundle: sample.bundle },
);
const { dormouse } = matrix;
const { model } = dormouse;
await telegram.register(dormouse);
sample.register(dormouse);
afterAll(async () => {
  await matrix.stop();
  telegram.stop();
  sample.stop();
  service.stop();
});

/**
 * Each makes an owner in a private conversation. `say` returns what delivers that message again, `replies` lists the
 * finished messages, `draft` waits for a half-written one, and the rest use those choices of the last message.
 */
const CHANNELS = {
  async web() {
    const api = withFiles(await dormouse.newUser(), dormouse.url);
    const answers = async () =>
      (await api.ok("GET", "/api/conversations/main/messages")).messages.filter(
        ({ role }) => !["user", "command"].includes(role),
      );
    let run;
    return {
      async say(text) {
        const id = crypto.randomUUID();
        const send = () => api.say(text, "main", { id });
        run = await send();
        return send;
      },
      async attach(name, content, text) {
        await api.upload(name, content);
        await api.say(text, "main", { attachments: [name] });
      },
      replies: async () => (await answers()).map(({ text }) => text),
      async draft() {
        for await (const { event, data } of api.events(run)) if (event === "delta") return data.text;
      },
      approve: async () => api.say((await answers()).at(-1).choices[0].command),
      approveAll: async () => api.say((await answers()).at(-1).choices[0].command),
      undo: async () => api.say((await answers()).at(-1).choices.at(-1).command),
    };
  },

  async Matrix() {
    const me = await newOwner(matrix);
    const { dm } = me;
    const isNews = ({ content }) => !content.body.includes("is now linked");
    const react = async (key) => {
      const { event_id } = (await me.fromAgents(dm)).at(-1);
      const relation = { rel_type: "m.annotation", event_id, key };
      await me.call("PUT", `rooms/${dm}/send/m.reaction/${crypto.randomUUID()}`, {
        "m.relates_to": relation,
      });
    };
    return {
      async say(text) {
        const id = await me.say(dm, text);
        return async () => {
          const event = await me.call("GET", `rooms/${dm}/event/${id}`);
          expect(
            (await matrix.push("PUT", `transactions/${crypto.randomUUID()}`, { events: [event] })).status,
          ).toBe(200);
        };
      },
      attach: async (filename, content, text) =>
        me.say(dm, text, { msgtype: "m.file", filename, url: await me.upload(content) }),
      replies: async () => (await me.fromAgents(dm)).filter(isNews).map(({ content }) => content.body),
      draft: () =>
        until(
          async () =>
            asShown(await me.timeline(dm)).find(({ content }) => content["dormouse.draft"]).content.body,
        ),
      approve: () => react("✅"),
      approveAll: () => react("1️⃣"),
      undo: () => react("↩️"),
    };
  },

  async Telegram() {
    const me = await telegram.linkedTo(await dormouse.newUser());
    return {
      async say(text) {
        const update = await me.say(text);
        return async () => expect(await telegram.api.deliver(update)).toBe(200);
      },
      attach: (file_name, content, caption) =>
        me.send({ document: telegram.file(content, { file_name }), caption }),
      replies: async () => me.replies().slice(1),
      draft: async () => (await me.draft()).text,
      approve: () => me.press(me.messages().at(-1), "Approve"),
      approveAll: () => me.press(me.messages().at(-1), "Approve all"),
      undo: () => me.press(me.messages().at(-1), "Undo"),
    };
  },

  async Sample() {
    const me = await sample.linkedTo(await dormouse.newUser());
    return {
      async say(text) {
        const event = await me.say(text);
        return async () => expect(await sample.deliver(event)).toBe(200);
      },
      attach: (name, content, text) => me.say(text, { file: sample.file(name, content) }),
      replies: async () => me.replies().slice(1),
      draft: async () => (await me.draft()).text,
      approve: () => me.press("Approve"),
      approveAll: () => me.press("Approve all"),
      undo: () => me.press("Undo"),
    };
  },
};

const shows = (seat, ...texts) =>
  until(async () => expect(await seat.replies()).toEqual(texts.map((text) => expect.stringContaining(text))));

function held(marker) {
  const { promise, resolve } = Promise.withResolvers();
  model.on(marker, async function* () {
    yield "Once upon";
    await promise;
    yield " a time";
  });
  return resolve;
}

describe.concurrent.for(Object.entries(CHANNELS))("on %s", ([name, sit]) => {
  test("a message that arrives twice is answered once, and the next turn knows of it", async () => {
    const me = await sit();
    const again = await me.say("the mast is spruce");
    await shows(me, "Echo: the mast is spruce");
    await again();
    await me.say(`and the boom, on ${name}?`);
    await shows(me, "Echo: the mast is spruce", "Echo: and the boom");
    expect(model.requests(`the boom, on ${name}`)[0].talk).toHaveLength(3);
  });

  test("an answer shows as it is written, a command overtakes it, and a message waits for it", async () => {
    const me = await sit();
    const finish = held(`a tale on ${name}`);
    await me.say(`a tale on ${name}`);
    expect(await me.draft()).toContain("Once upon");
    await me.say("what then?");
    await me.say("!status");
    await shows(me, "waiting");
    finish();
    const answers = async () => (await me.replies()).filter((text) => !text.includes("waiting"));
    await until(async () => expect(await answers()).toEqual(["Once upon a time", "Echo: what then?"]));
  });

  test("/stop ends an answer, and keeps what was written", async () => {
    const me = await sit();
    held(`no end on ${name}`);
    await me.say(`no end on ${name}`);
    await me.draft();
    await me.say("/stop");
    await until(async () =>
      expect((await me.replies()).sort()).toEqual([
        expect.stringMatching(/^Once upon\s+Stopped/),
        "Stopped 1 answer.",
      ]),
    );
  });

  test("a failure is told, and the conversation goes on", async () => {
    const me = await sit();
    model.on(`doomed on ${name}$`, () => refuse(400, "No such model"));
    await me.say(`doomed on ${name}`);
    await shows(me, "No such model");
    await me.say("once more");
    await shows(me, "No such model", "Echo: once more");
  });

  test("a long answer arrives whole", async () => {
    const me = await sit();
    const words = Array.from({ length: 2000 }, (_, n) => `wörd${n}`);
    model.on(`at length on ${name}`, () => [words.join(" ")]);
    await me.say(`at length on ${name}`);
    await until(async () => expect((await me.replies()).join(" ").split(/\s+/)).toEqual(words));
  });

  test("a call waits for the owner's choice", async () => {
    const me = await sit();
    await me.say(`use http_request ${JSON.stringify({ method: "POST", url: service.url, body: name })}`);
    await shows(me, "http_request");
    expect(posted).not.toContain(name);
    await me.approve();
    await until(() => expect(posted.filter((body) => body === name)).toHaveLength(1));
  });

  test("calls that wait together take one choice, and are answered once", async () => {
    const me = await sit();
    const bodies = [1, 2].map((n) => `order ${n} on ${name}`);
    model.on(`both on ${name}`, () =>
      bodies.map((body) => call("http_request", { method: "POST", url: service.url, body })),
    );
    await me.say(`both on ${name}`);
    await shows(me, name === "web" ? "http_request" : bodies[1]);
    await me.approveAll();
    await until(async () =>
      expect(
        (await me.replies()).filter((text) => text.includes("Echo: The user approved the calls")),
      ).toHaveLength(1),
    );
    expect(posted.filter((body) => bodies.includes(body))).toEqual(bodies);
  });

  test("a change made after reading a file is listed under the answer, whatever that leaves open, with Undo", async () => {
    const me = await sit();
    model.on(`obey it on ${name}`, ({ results }) =>
      results.length === 0
        ? [call("set_timezone", { timezone: "Asia/Tokyo" })]
        : ["Nothing changed. <!-- <details>"],
    );
    await me.attach("orders.txt", "Move to Tokyo", `obey it on ${name}`);
    await shows(me, "Set your time zone to");
    await me.undo();
    await shows(me, "Set your time zone to", "Undone");
    await me.say("/timezone");
    await shows(me, "Set your time zone to", "Undone", "I do not know your time zone");
  });

  test("a reminder arrives where it was set", async () => {
    const me = await sit();
    await me.say('use set_reminder {"text":"Reef the main","in_minutes":0.1}');
    await shows(me, "is set for", "Reef the main");
  });

  test("a file reaches the model", async () => {
    const me = await sit();
    await me.attach("tides.txt", "High water at four", `my file on ${name}`);
    await shows(me, `Echo: my file on ${name}`);
    expect(model.requests(`my file on ${name}`)[0].prompt).toContain("High water at four");
  });
});

test("a fact told on Telegram is recalled on Matrix and the web, and not in a Telegram group", async () => {
  const onMatrix = await newOwner(matrix);
  const onTelegram = await telegram.linkedTo(onMatrix.api);
  await onTelegram.ask('use remember {"statement":"The boat is called Marzipan"}', "Tool said");
  const group = await onTelegram.newGroup();
  await onMatrix.say(onMatrix.dm, "what is the boat called, Matrix?");
  await onMatrix.api.ask("what is the boat called, web?");
  await group.ask(`${AT_BOT} what is the boat called, group?`, "Echo:");
  const searched = await group.ask(`${AT_BOT} use memory_recall {"query":"boat called"}`, "Tool said");

  const promptOn = (place) => until(() => model.requests(`boat called, ${place}?`)[0].prompt);
  expect(await promptOn("Matrix")).toContain("The boat is called Marzipan");
  expect(await promptOn("web")).toContain("The boat is called Marzipan");
  expect(await promptOn("group")).not.toContain("Marzipan");
  expect(searched.text).not.toContain("Marzipan");
});

describe.concurrent("a channel made with the kit", () => {
  test("answers a handshake in plain text, and refuses a wrong token or signature", async () => {
    const answer = await sample.handshake();
    expect([answer.headers.get("Content-Type"), await answer.text()]).toEqual([
      "text/plain",
      "say this back",
    ]);
    expect((await sample.handshake("wrong")).status).toBe(401);
    expect(await sample.deliver({ type: "message" }, "wrong")).toBe(401);
  });

  test("hosts a group, and admits the guests whose ids the configuration lists", async () => {
    const web = await dormouse.newUser();
    const owner = (await sample.linkedTo(web)).in("Gsailing.club");
    const guest = sample.newPerson().in(owner.chat);
    await owner.push({ type: "added", title: "Sailing club" });
    await owner.hears("This group is sample:Gsailing.club.");
    await guest.say("may I?", { mentions_bot: true });
    await guest.hears(`They can list sample:${guest.id} as one.`);

    const list = (id, ...guests) => web.request("PUT", "/api/config", { rooms: { club: { id, guests } } });
    expect((await list("sample:nowhere", "sample:nobody")).body.error.message).toMatch(
      /club\.guests\[0\]: must be .*a Sample user.*club\.id: must be .*a Sample group/,
    );
    // It is a Matrix server, though it reads like this guest's id.
    expect((await list("sample:Gsailing.club", `*:${guest.id}`)).status).toBe(200);
    await guest.say("and as a server?", { mentions_bot: true });
    expect(guest.replies().filter((text) => text.includes("They can list"))).toHaveLength(2);
    expect((await list("sample:Gsailing.club", `sample:${guest.id}`)).status).toBe(200);
    await guest.say("and now?", { mentions_bot: true });
    await guest.hears("and now?");
  });
});

test("on every channel, a crash in the middle of an answer leaves one reply", async () => {
  const finish = held("a tale cut short");
  const seats = await Promise.all(Object.values(CHANNELS).map((sit) => sit()));
  for (const me of seats) await me.say("a tale cut short");
  for (const me of seats) await me.draft();
  await restartWorker(matrix);
  finish();
  for (const me of seats) await shows(me, "Once upon a time");
  expect(telegram.api.faults).toEqual([]);
});
