import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { ensureFlite } from "../../../scripts/flite.ts";
import { ensureWhisper, startLocalWhisper } from "../../../scripts/model/local-whisper.ts";
import { newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { restartWorker, until, withAgent } from "../../support/rooms.ts";
import { never } from "../../support/scripted-model.ts";
import { INSTALL_TIMEOUT_MS } from "../../support/timeouts.ts";
import { recording, startVoice } from "../../support/voice.ts";

const voice = await startVoice();
const matrix = await startMatrix(voice.vars);
const { model } = matrix.dormouse;
afterAll(async () => {
  await matrix.stop();
  voice.stop();
});

const MARK = "org.matrix.msc3245.voice";
const AS_VOICE = { msgtype: "m.audio", [MARK]: {} };
const newSeat = async () => withAgent(await matrix.newPerson());
const heard = (marker) => voice.heard.filter(({ text }) => text.includes(marker));

async function speak({ person, room }, audio, more) {
  const url = await person.upload(audio);
  const info = { mimetype: "audio/ogg", size: audio.length };
  return person.say(room, "Voice message", { ...AS_VOICE, url, info, ...more });
}

const audioIn = ({ person, room }) =>
  until(async () => {
    const found = (await person.fromAgents(room)).find(({ content }) => content.msgtype === "m.audio");
    return found?.content ?? expect.fail("Nothing was spoken");
  });

describe.concurrent("on Matrix", () => {
  test("a voice message gets its transcript, the answer, and the answer spoken", async ({ expect }) => {
    const seat = await newSeat();
    await speak(seat, recording("Is 2 *times* 3 <b>six</b>?"));
    const audio = await audioIn(seat);
    const [transcript, answer] = (await seat.person.fromAgents(seat.room))
      .slice(-3)
      .map(({ content }) => content);
    expect(transcript.msgtype).toBe("m.notice");
    expect(transcript.formatted_body).toContain("🎤 Is 2 *times* 3 &lt;b&gt;six&lt;/b&gt;?");
    expect(answer.body).toBe("Echo: Is 2 *times* 3 <b>six</b>?");
    expect(audio).toMatchObject({ [MARK]: {}, info: { mimetype: "audio/ogg", duration: 200 } });
    expect(Buffer.from(await matrix.media(audio.url)).toString("latin1", 0, 4)).toBe("OggS");

    await seat.ask("typed, so not spoken", "Echo: typed");
    await seat.ask("!voice always", "I speak all my replies");
    await seat.ask("typed, and spoken", "Echo: typed, and");
    await until(() =>
      expect(voice.spoken.filter((text) => text.includes("typed"))).toEqual(["Echo: typed, and spoken"]),
    );
  });

  test("in an encrypted room, all three are encrypted", async ({ expect }) => {
    const person = await matrix.newEncryptedPerson();
    const seat = await withAgent(person);
    await person.sendFile(seat.room, "Voice message", recording("a whispered word"), "audio/ogg", AS_VOICE);
    const { stored, bytes } = await person.download(await audioIn(seat));
    expect((await person.replies(seat.room)).slice(-3)).toEqual([
      "🎤 a whispered word",
      "Echo: a whispered word",
      "reply.ogg",
    ]);
    expect([stored.includes("OpusHead"), bytes.includes("OpusHead")]).toEqual([false, true]);
    expect(JSON.stringify(await person.wire(seat.room))).not.toMatch(/whispered|reply\.ogg/);
  });

  test("the transcript does not wait for an earlier answer, and a caption goes with it", async ({
    expect,
  }) => {
    const seat = await newSeat();
    const answer = Promise.withResolvers();
    model.on("a hard question", () => answer.promise);
    await seat.person.say(seat.room, "a hard question");
    await speak(seat, recording("said meanwhile"), { body: "A caption", filename: "voice.ogg" });
    await seat.hears("🎤 said meanwhile");
    expect(model.requests("said meanwhile")).toEqual([]);
    answer.resolve(["At last."]);
    await seat.hears("Echo: A caption\n\nsaid meanwhile");
  });

  test("audio that is too long, silent, unreadable or missing gets its cause, and later messages go on", async ({
    expect,
  }) => {
    const seat = await newSeat();
    await speak(seat, recording("stated as long"), { info: { duration: 601_000 } });
    await speak(seat, recording("stated as short", 700), { info: { duration: 1000 } });
    await speak(seat, recording(""));
    await speak(seat, Buffer.from("OggS..."));
    await speak(seat, recording("lost"), { url: "mxc://localhost/nothing" });
    await seat.ask("still there?", "Echo: still there?");
    expect((await seat.person.replies(seat.room)).slice(-6, -1)).toEqual(
      [
        /too long: it lasts 10:01/,
        /too long: it lasts 11:40/,
        /heard no words/,
        /cannot be read/,
        /does not have the file/,
      ].map((cause) => expect.stringMatching(cause)),
    );
    expect(heard("stated as")).toEqual([]);
  });

  test("a voice message that is deleted while it is transcribed is never shown or answered", async ({
    expect,
  }) => {
    const seat = await newSeat();
    voice.onHearing("regretted", never);
    const id = await speak(seat, recording("regretted"));
    await until(() => expect(heard("regretted")).toHaveLength(1));
    await seat.person.call("PUT", `rooms/${seat.room}/redact/${encodeURIComponent(id)}/1`, {});
    await seat.ask("never mind", "Echo: never mind");
    expect((await seat.person.replies(seat.room)).join()).not.toMatch(/regretted|Voice message/);
  });

  test("deleting a voice message takes its transcript out of the room, and no other", async ({ expect }) => {
    const seat = await newSeat();
    await seat.ask("!voice never", "text only");
    const answer = Promise.withResolvers();
    model.on("a slow question", () => answer.promise);
    const answered = await speak(seat, recording("said in haste"));
    await seat.hears("Echo: said in haste");
    await speak(seat, recording("a slow question"));
    await until(() => expect(model.requests("a slow question")).toHaveLength(1));
    const waiting = await speak(seat, recording("said while waiting"));
    await seat.hears("🎤 said while waiting");
    for (const [n, id] of [answered, waiting].entries())
      await seat.person.call("PUT", `rooms/${seat.room}/redact/${encodeURIComponent(id)}/${n}`, {});
    await until(async () =>
      expect((await seat.person.replies(seat.room)).filter((text) => text.startsWith("🎤"))).toEqual([
        "🎤 a slow question",
      ]),
    );
    answer.resolve(["At last."]);
    await seat.hears("At last.");
    expect(model.requests().filter(({ prompt }) => prompt.includes("said while waiting"))).toEqual([]);
  });

  test("a voice message whose transcription failed is transcribed again without being sent again", async () => {
    const seat = await newSeat();
    let isDown = true;
    voice.onHearing("the lost verse", () => isDown && new Response(null, { status: 402 }));
    await speak(seat, recording("the lost verse"));
    await seat.hears("1️⃣ Transcribe again");
    isDown = false;
    const { person, room } = seat;
    const { event_id } = (await person.fromAgents(room)).findLast(({ content }) =>
      content.body?.includes("needs credit"),
    );
    // A test can press before the agent has heard that its message arrived.
    await until(async () => {
      const { chunk } = await person.call("GET", `rooms/${room}/messages?dir=b`);
      expect(chunk.map(({ type }) => type)).toContain("m.reaction");
    });
    await person.call("PUT", `rooms/${room}/send/m.reaction/${crypto.randomUUID()}`, {
      "m.relates_to": { rel_type: "m.annotation", event_id, key: "1️⃣" },
    });
    await seat.hears("Echo: the lost verse");
  });

  test("a reply that cannot be spoken still arrives, with the reason", async () => {
    const seat = await newSeat();
    voice.onSpeaking("unspeakable", () => new Response(null, { status: 401 }));
    await speak(seat, recording("unspeakable"));
    await seat.hears("Echo: unspeakable");
    await seat.hears("I could not speak that reply. The speech service refused the operator's TTS_API_KEY");
  });

  test("a guest is transcribed only when answered, and at the guests' expense", async ({ expect }) => {
    const owner = await newOwner(matrix, { agents: { assistant: { guests: ["*:localhost"] } } });
    const seat = await withAgent(owner);
    const guest = await seat.admit(await matrix.newPerson());
    await speak(guest, recording("among ourselves"));
    await speak(guest, recording("to the agent"), { "m.mentions": { user_ids: [seat.agent] } });
    await audioIn(guest);
    expect(heard("among ourselves")).toEqual([]);
    const { usage } = await owner.api.ok("GET", "/api/usage");
    const causes = usage
      .filter(({ model }) => ["gpt-transcribe", "kokoro"].includes(model))
      .map(({ cause }) => cause);
    expect(causes).toEqual(["guest", "guest"]);
  });
});

test("a slow transcription keeps its place across a crash, and is shown once", async () => {
  const seat = await newSeat();
  const gate = Promise.withResolvers();
  voice.onHearing("spoken first", () => gate.promise);
  await speak(seat, recording("spoken first"));
  await seat.person.say(seat.room, "typed second");
  await until(() => expect(heard("spoken first")).toHaveLength(1));
  await restartWorker(matrix, voice.varsFor("cartesia"));
  gate.resolve();
  await seat.hears("Echo: typed second");
  // It has no Opus, and an MP3 is no voice message.
  expect(await audioIn(seat)).toEqual(expect.not.objectContaining({ [MARK]: {} }));
  expect((await seat.person.replies(seat.room)).filter((text) => /first|second/.test(text))).toEqual([
    "🎤 spoken first",
    "Echo: spoken first",
    "Echo: typed second",
  ]);
});

test.for(["deepgram", "elevenlabs"])("%s speaks a reply as a voice message", async (provider) => {
  await restartWorker(matrix, voice.varsFor(provider));
  const seat = await newSeat();
  await speak(seat, recording("hello"));
  expect(await audioIn(seat)).toMatchObject({ [MARK]: {}, info: { mimetype: "audio/ogg" } });
});

const TO_OPUS = `
import av, sys
with av.open(sys.argv[1]) as wav, av.open(sys.argv[2], "w") as ogg:
    stream = ogg.add_stream("libopus", rate=48000, layout="mono")
    for frame in [*wav.decode(audio=0), None]:
        ogg.mux(stream.encode(frame))
`;

test("a real Whisper transcribes a spoken sentence, and hears nothing in silence", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const directory = mkdtempSync(join(tmpdir(), "speech-"));
  const whisper = await startLocalWhisper("tiny");
  onTestFinished(async () => {
    await whisper.stop();
    rmSync(directory, { recursive: true });
  });
  const [wav, ogg] = [join(directory, "said.wav"), join(directory, "said.ogg")];
  const { python } = await ensureWhisper("tiny");
  const asOpus = () => {
    execFileSync(python, ["-c", TO_OPUS, wav, ogg]);
    return readFileSync(ogg);
  };
  await restartWorker(matrix, whisper.settings);
  const seat = await newSeat();

  const sentence = "Please remember that my bicycle is green";
  execFileSync(await ensureFlite(), ["-voice", "rms", "-t", `${sentence}.`, "-o", wav]);
  await speak(seat, asOpus());
  expect(await seat.hears("🎤")).toContain(sentence);
  await seat.hears(`Echo: ${sentence}`);

  writeFileSync(wav, recording("", 3).fill(0x80, 44));
  await speak(seat, asOpus());
  await seat.hears("I heard no words");
});
