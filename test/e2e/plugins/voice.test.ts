import { afterAll, describe, expect, test } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { never } from "../../support/scripted-model.ts";
import { recording, sendRecording, startVoice, VOICE_KEY } from "../../support/voice.ts";

const voice = await startVoice();
const dormouse = await startDormouse({ ...voice.vars, STT_MAX_SECONDS: "200" });
afterAll(async () => {
  await dormouse.stop();
  voice.stop();
});

const send = (user, audio, query) => sendRecording(dormouse, user, audio, query);
const say = async (user, words, query) => (await send(user, recording(words), query)).run;
const heard = (marker) => voice.heard.filter(({ text }) => text.includes(marker));
const usageOf = async (user) =>
  (await user.ok("GET", "/api/usage")).usage.filter(({ cause }) => cause === "voice");

function held(marker) {
  const gate = Promise.withResolvers();
  voice.onHearing(marker, () => gate.promise);
  return gate.resolve;
}

async function sentence(user, run, from = "0-0") {
  const response = await user.raw("POST", `/api/runs/${run}/speech?from=${from}`);
  const { status, headers } = response;
  return {
    status,
    type: headers.get("Content-Type"),
    next: headers.get("X-Next"),
    body: await response.text(),
  };
}

describe("a voice message", () => {
  test("is answered once, names its conversation, and is recalled like any other", async () => {
    const user = await dormouse.newUser();
    const run = await say(user, "My kayak is orange", { id: "one" });
    expect(await user.outcome(run)).toEqual({ status: "completed", text: "Echo: My kayak is orange" });
    expect(await say(user, "My kayak is orange", { id: "one" })).toBe(run);

    expect(await user.transcript()).toEqual([
      "user: My kayak is orange",
      "assistant: Echo: My kayak is orange",
    ]);
    expect(heard("kayak")).toHaveLength(1);
    expect((await user.ok("GET", "/api/conversations")).conversations[0].title).toBe("My kayak is orange");
    expect((await user.recall("kayak"))[0].text).toContain("My kayak is orange");
  });

  test("keeps its place while it is slow, and holds up no command and no other conversation", async () => {
    const user = await dormouse.newUser();
    const release = held("slow words");
    await say(user, "slow words");
    const typed = await user.say("typed later");
    expect((await user.ask("/status")).status).toBe("completed");
    expect((await user.ask("elsewhere", "other")).text).toBe("Echo: elsewhere");
    expect(dormouse.model.requests("typed later")).toEqual([]);

    release();
    await user.outcome(typed);
    expect((await user.transcript()).slice(-4)).toEqual([
      "user: slow words",
      "assistant: Echo: slow words",
      "user: typed later",
      "assistant: Echo: typed later",
    ]);
  });

  test("has its words at once, while an earlier answer is still being written", async () => {
    const user = await dormouse.newUser();
    dormouse.model.on("endless question", never);
    const first = await user.say("endless question");
    const run = await say(user, "meanwhile");
    expect(await user.ok("GET", `/api/runs/${run}/transcript`)).toEqual({
      text: "meanwhile",
      pending: false,
    });
    expect(await user.transcript()).toEqual(["user: endless question", "user: meanwhile"]);
    await user.ok("POST", `/api/runs/${first}/stop`);
    expect((await user.outcome(run)).text).toBe("Echo: meanwhile");
  });

  test("can be stopped while it is transcribed, and the next does not wait for it", async () => {
    const user = await dormouse.newUser();
    voice.onHearing("hanging", never);
    const run = await say(user, "hanging");
    const next = await say(user, "the next one");
    await expect.poll(() => heard("hanging")).toHaveLength(1);
    await user.ok("POST", `/api/runs/${run}/stop`);
    expect((await user.outcome(next)).text).toBe("Echo: the next one");
    expect(await user.ok("GET", `/api/runs/${run}/transcript`)).toEqual({ pending: false });
  });

  test("is never a command", async () => {
    const user = await dormouse.newUser();
    expect((await user.outcome(await say(user, "/forget kayak"))).text).toBe("Echo: /forget kayak");
  });

  test("keeps its place across a crash, and its audio is gone once it has words", async () => {
    const user = await dormouse.newUser();
    const release = held("before the crash");
    const audio = recording("before the crash", 190);
    audio.write("end-of-the-audio", audio.length - 16);
    await send(user, audio);
    await user.say("behind it");
    await expect.poll(() => heard("before the crash")).toHaveLength(1);
    await dormouse.kill();
    const stored = () => {
      using db = dormouse.openActor("behind it");
      return dump(db);
    };
    expect(stored()).toContain("end-of-the-audio");

    release();
    await dormouse.start();
    await expect.poll(() => dormouse.model.requests("behind it")).toHaveLength(1);
    await expect
      .poll(() => user.transcript())
      .toEqual([
        "user: before the crash",
        "assistant: Echo: before the crash",
        "user: behind it",
        "assistant: Echo: behind it",
      ]);
    expect(heard("before the crash").at(-1).audio.equals(audio)).toBe(true);
    await dormouse.kill();
    expect(stored()).not.toContain("end-of-the-audio");
    await dormouse.start();
  });
});

describe("audio that cannot be used", () => {
  test.for([
    ["too long", recording("long", 201), 413, /too long: it lasts 3:21, and the limit is 3:20/],
    ["too large", Buffer.alloc(11 * 2 ** 20), 413, /over the limit of 10 MB/],
    ["an instant", recording("", 0.05), 400, /heard no words/],
    ["empty", Buffer.alloc(0), 415, /cannot be read/],
    ["text", Buffer.from("Not audio at all. ".repeat(50)), 415, /cannot be read/],
    ["cut short", recording("cut").subarray(0, 30), 415, /cannot be read/],
    ["an Ogg in name only", Buffer.from("OggS".padEnd(500, "x")), 415, /cannot be read/],
  ])("is refused at once, and costs nothing: %s", async ([, audio, status, cause]) => {
    const user = await dormouse.newUser();
    const refused = await send(user, audio);
    expect([refused.status, refused.error.message]).toEqual([status, expect.stringMatching(cause)]);
    expect(await usageOf(user)).toEqual([]);
  });

  const status = (code) => () => new Response(`Bad key: ${VOICE_KEY}`, { status: code });
  const invented = { text: "Thank you.", segments: [{ no_speech_prob: 0.95 }] };
  test.concurrent.for([
    ["silence", () => Response.json({ text: " " }), /heard no words/, 1, 100],
    ["no stated length", () => Response.json({ text: "", duration: null }), /no words/, 1, 100],
    ["noises", () => Response.json({ text: "[BLANK_AUDIO] (wind) ..." }), /heard no words/, 1, 100],
    ["invented words", () => Response.json(invented), /heard no words/, 1, 100],
    ["a refusal", status(400), /refused the request \(400\). It cannot read that recording/, 1, 0],
    ["a wrong key", status(401), /refused the operator's STT_API_KEY/, 1, 0],
    ["no credit", status(402), /needs credit or a paid plan/, 1, 0],
    ["an outage", status(503), /busy or down \(503\)/, 3, 0],
    ["a page", () => new Response("<html>"), /answer that cannot be read/, 3, 300],
  ])(
    "ends with its cause, and later messages go on: %s",
    async ([name, script, cause, calls, tokens], { expect }) => {
      const user = await dormouse.newUser();
      voice.onHearing(`case ${name}`, script);
      const run = await say(user, `case ${name}`);
      expect((await user.ask("and then")).text).toBe("Echo: and then");
      const { status, text } = await user.outcome(run);
      expect([status, text]).toEqual(["failed", expect.stringMatching(cause)]);
      expect(heard(`case ${name}`)).toHaveLength(calls);
      expect((await usageOf(user))[0].input).toBe(tokens);
      expect(text + dormouse.log).not.toContain(VOICE_KEY);
    },
  );

  async function failed(user, words) {
    let isDown = true;
    voice.onHearing(words, () => isDown && status(401)());
    const run = await say(user, words);
    const outcome = await user.outcome(run);
    const files = async () => (await user.ok("GET", "/api/files?folder=uploads")).files;
    return { run, ...outcome, files, mend: () => (isDown = false) };
  }

  test("is kept when its transcription fails, and can be downloaded and transcribed again", async () => {
    const user = await dormouse.newUser();
    const { text, choices, files, mend } = await failed(user, "my long dictation");
    const [{ path }] = await files();
    expect(text).toContain(path);
    const download = await user.raw("GET", `/api/files/content?path=${path}`);
    expect(Buffer.from(await download.arrayBuffer()).equals(recording("my long dictation"))).toBe(true);

    await user.ask(choices[0].command);
    const latest = async () => (await user.ok("GET", "/api/conversations/main/messages")).messages.at(-1);
    await expect.poll(async () => (await latest()).text).toContain(path);
    mend();
    const [{ command }] = (await latest()).choices;
    for (const _press of [1, 2]) await user.ask(command);
    await expect.poll(() => user.transcript()).toContain("assistant: Echo: my long dictation");
    expect(dormouse.model.requests("my long dictation")).toHaveLength(1);
    expect(await files()).toEqual([]);
  });

  test("is transcribed again by Answer again", async () => {
    const user = await dormouse.newUser();
    const { run, mend } = await failed(user, "once more");
    mend();
    const again = await user.ok("POST", `/api/runs/${run}/retry`);
    expect((await user.outcome(again.run)).text).toBe("Echo: once more");
  });

  test("goes with its chat", async () => {
    const user = await dormouse.newUser();
    const { files, choices } = await failed(user, "never mind");
    await user.ok("DELETE", "/api/conversations/main");
    expect(await files()).toEqual([]);
    expect((await user.ask(choices[0].command)).text).toContain("No such voice message");
  });

  test("a provider that fails once is asked again", async () => {
    const user = await dormouse.newUser();
    voice.onHearing("second try", () => heard("second try").length === 1 && status(429)());
    expect((await user.outcome(await say(user, "second try"))).text).toBe("Echo: second try");
  });
});

test("a reply is spoken sentence by sentence while it is written, without its code", async () => {
  const user = await dormouse.newUser();
  const gate = Promise.withResolvers();
  dormouse.model.on("two parts", async function* () {
    yield "The **first** is here. The sec";
    await gate.promise;
    yield "ond follows.\n```js\ncode();\n```\n";
  });
  const run = await user.say("two parts");
  const first = await sentence(user, run);
  expect(first).toMatchObject({ status: 200, type: "audio/mpeg" });
  expect(voice.spoken).toEqual(["The first is here."]);
  gate.resolve();
  const second = await sentence(user, run, first.next);
  expect(await sentence(user, run, second.next)).toMatchObject({ status: 204, next: null });
  expect(voice.spoken).toEqual(["The first is here.", "The second follows."]);
  expect(await usageOf(user)).toMatchObject([{ model: "kokoro", input: 370, calls: 2 }]);
});

test("/voice sets when replies are spoken", async () => {
  const user = await dormouse.newUser();
  expect(await user.ok("GET", "/api/voice")).toEqual({ maxSeconds: 200, replies: "auto" });
  expect((await user.ask("/voice OFF")).text).toBe("I reply in text only.");
  expect((await user.ask("/voice loud")).text).toContain("auto|always|never");
  expect((await user.ok("GET", "/api/voice")).replies).toBe("never");
});

test.for([
  ["openai", "gpt-transcribe", "kokoro"],
  ["deepgram", "nova-3", "aura-2"],
  ["elevenlabs", "scribe_v2", "eleven_flash_v2_5"],
  ["cartesia", "ink-whisper", "sonic-3.5"],
])("%s transcribes and speaks, and both are metered", async ([provider, listener, speaker]) => {
  await dormouse.restart(voice.varsFor(provider));
  const user = await dormouse.newUser();
  await user.ok("PUT", "/api/config", { voice: { language: "de" } });
  const run = await say(user, `Grüße an ${provider}`);
  expect((await user.outcome(run)).text).toBe(`Echo: Grüße an ${provider}`);
  expect(voice.heard.at(-1)).toMatchObject({ model: listener, language: "de" });
  expect((await sentence(user, run)).status).toBe(200);
  expect(voice.calls.at(-1)).toMatchObject({ text: `Echo: Grüße an ${provider}`, format: "mp3" });
  expect(Object.fromEntries((await usageOf(user)).map(({ model, input }) => [model, input]))).toEqual({
    [listener]: 2 * 50,
    [speaker]: `Echo: Grüße an ${provider}`.length * 10,
  });
});

test.for([
  ["openai", "TTS_MODEL"],
  ["elevenlabs", "TTS_VOICE"],
])("%s is not asked for a retired default in place of %s", async ([provider, name]) => {
  await dormouse.restart({ ...voice.varsFor(provider), [name]: "" });
  const user = await dormouse.newUser();
  const calls = voice.calls.length;
  expect((await sentence(user, await user.say("aloud"))).body).toContain(`has not set ${name}`);
  expect(voice.calls).toHaveLength(calls);
  expect((await dormouse.as().ok("GET", "/healthz")).warnings).toEqual([expect.stringContaining(name)]);
});

test("past the daily cap, no provider is called", async () => {
  await dormouse.restart({ PLAN_DAILY_TOKENS: "9000", TTS_TOKENS_PER_CHARACTER: "1000" });
  const user = await dormouse.newUser();
  const calls = voice.heard.length + voice.calls.length;
  const { run } = await send(user, recording("costly", 181));
  expect((await user.outcome(run)).text).toMatch(/allowance of tokens is used up/);
  expect(await sentence(user, run)).toMatchObject({ status: 429, body: expect.stringContaining("used up") });
  expect(voice.heard.length + voice.calls.length).toBe(calls);
});

test("with no provider, voice says so", async () => {
  const unset = Object.fromEntries(Object.keys(voice.vars).map((name) => [name, ""]));
  await dormouse.restart({ ...unset, STT_MAX_SECONDS: "" });
  const user = await dormouse.newUser();
  expect(await user.ok("GET", "/api/voice")).toEqual({});
  expect((await send(user, recording("hello"))).error.message).toMatch(/has not set STT_PROVIDER/);
  expect((await user.ask("/voice always")).text).toMatch(/has not set TTS_PROVIDER/);

  await dormouse.restart({ ...unset, STT_API_KEY: "a key for nobody" });
  expect(JSON.stringify((await dormouse.as().request("GET", "/healthz")).body)).toContain(
    "STT_PROVIDER is missing",
  );
});
