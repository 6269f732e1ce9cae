import { afterAll, expect, test } from "vitest";
import { PHONE } from "../../support/browser.ts";
import { startVoice } from "../../support/voice.ts";
import {
  dormouse,
  group,
  NETWORK_FAILURE,
  paused,
  scrollsSideways,
  shows,
  signedUp,
} from "../../support/web-app.ts";

const voice = await startVoice();
afterAll(voice.stop);

/** Someone with Chromium's own fake microphone. The page notes the sounds that it plays and the tracks that it opens. */
async function withMicrophone(options = {}) {
  const person = await signedUp({ permissions: ["microphone"], ...options });
  const { page, button } = person;
  await page.evaluate(() => {
    Object.assign(window, { played: [], tracks: [] });
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function () {
      played.push(this.buffer.duration);
      start.call(this);
    };
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wish) => {
      const stream = await open(wish);
      tracks.push(...stream.getTracks());
      return stream;
    };
  });
  const record = async (words) => {
    voice.otherwise = words;
    await button("Record a voice message").click();
    await expect.poll(() => page.getByRole("timer").textContent()).not.toBe("0:00");
  };
  return {
    ...person,
    record,
    async speak(words) {
      await record(words);
      await button("Send the recording").click();
    },
    played: () => page.evaluate("played.length"),
    tracks: () => page.evaluate("tracks.map((track) => track.readyState)"),
  };
}

const spoken = (marker) => voice.spoken.filter((text) => text.includes(marker));

group(
  "voice in the web app",
  () => {
    test("a recording is transcribed, and its reply spoken sentence by sentence while it is written", async () => {
      const person = await withMicrophone(PHONE);
      const release = paused("about otters", "Otters swim. Otters al", "so dive.");
      await person.record("Tell me about otters");
      expect(await person.barriers()).toEqual([]);
      expect(await scrollsSideways(person.page.locator("html"))).toBe(false);
      await person.button("Send the recording").click();

      await shows(person, "You: Tell me about otters", "Dormouse: Otters swim. Otters al▌");
      expect(voice.heard.at(-1).name).toBe("recording.webm");
      expect(await person.tracks()).toEqual(["ended"]);
      await expect.poll(person.played).toBe(1);
      release();
      await expect.poll(person.played).toBe(2);
      expect(spoken("Otters")).toEqual(["Otters swim.", "Otters also dive."]);
      await person.button("Stop speaking").waitFor({ state: "detached" });
    });

    test("what is typed after a slow recording waits behind it, and is not spoken", async () => {
      const person = await withMicrophone();
      const gate = Promise.withResolvers();
      voice.onHearing("slowly said", () => gate.promise);
      await person.speak("slowly said");
      await expect.poll(person.transcript).toContain("You: [Voice message]");
      await person.say("quickly typed");
      await expect.poll(person.transcript).toContain("You: quickly typed Queued");
      gate.resolve();
      await shows(
        person,
        "You: slowly said",
        "Dormouse: Echo: slowly said",
        "You: quickly typed",
        "Dormouse: Echo: quickly typed",
      );
      await expect.poll(person.played).toBe(1);
      await person.button("Stop speaking").waitFor({ state: "detached" });
      expect(spoken("quickly")).toEqual([]);
    });

    test("any answer can be read aloud and cut off, and /voice always speaks them all", async () => {
      const person = await withMicrophone();
      voice.speechSeconds = 120;
      dormouse.model.on("count", () => ["Alpha one. Alpha two. Alpha three. Alpha four."]);
      await person.say("count");
      await person.button("Read aloud").click();
      await expect.poll(() => spoken("Alpha")).toHaveLength(2);
      await person.button("Stop speaking").click();
      voice.speechSeconds = 0.2;

      const learnt = person.page.waitForResponse(
        async (response) =>
          response.url().endsWith("/api/voice") && (await response.json()).replies === "always",
      );
      await person.say("/voice always");
      await learnt;
      await person.button("Never speak").waitFor();
      await person.say("now aloud");
      await expect.poll(() => spoken("now aloud")).toEqual(["Echo: now aloud"]);
      expect(spoken("Alpha")).toEqual(["Alpha one.", "Alpha two."]);
    });

    test("a recording can be discarded, is kept when the network fails, and says so when it is silent", async () => {
      const person = await withMicrophone({ provokes: NETWORK_FAILURE });
      const { page, button } = person;
      const before = voice.heard.length;
      await person.record("discarded");
      await button("Discard the recording").click();
      await expect.poll(person.tracks).toEqual(["ended"]);

      await page.route("**/api/voice/messages?*", (route) => route.abort(), { times: 1 });
      await person.speak("");
      await page.getByText("The recording was not sent.").waitFor();
      await button("Retry").click();
      await page.getByRole("article").getByText("I heard no words in that recording.").waitFor();
      expect(voice.heard).toHaveLength(before + 1);
    });

    test("a microphone that is not allowed says what to do", async () => {
      const person = await signedUp({ permissions: [] });
      await person.button("Record a voice message").click();
      await person.page.getByText("The browser may not use the microphone.").waitFor();
    });
  },
  voice.vars,
);

group(
  "a short limit",
  () =>
    test("sends the recording by itself", async () => {
      const person = await withMicrophone();
      voice.otherwise = "cut off";
      await person.page.clock.install();
      await person.record("cut off");
      await person.page.clock.fastForward("05:00");
      await shows(person, "You: cut off", "Dormouse: Echo: cut off");
    }),
  { ...voice.vars, STT_MAX_SECONDS: "300" },
);

group("with no provider", () =>
  test("there is no microphone, and none of its script is loaded", async () => {
    const person = await signedUp();
    await person.say("hello");
    await person.button("Copy answer").waitFor();
    const loaded = await person.page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name),
    );
    expect(loaded.filter((url) => url.includes("voice"))).toEqual([]);
    expect(await person.button("Record a voice message").count()).toBe(0);
  }),
);
