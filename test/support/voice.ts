import { BufferTarget, EncodedAudioPacketSource, EncodedPacket, OggOutputFormat, Output } from "mediabunny";
import { serve } from "./serve.ts";

export const VOICE_KEY = "the-voice-key";
const RATE = 8000;

/** A WAV whose samples begin with the words that the stand-in will hear in it. */
export function recording(words, seconds = 2) {
  const wav = Buffer.alloc(44 + Math.round(RATE * seconds), 0x80);
  wav.write("RIFF....WAVEfmt ");
  wav.writeUInt32LE(wav.length - 8, 4);
  // 16 bytes of format: PCM, one channel, of one byte a sample.
  Buffer.from(Uint32Array.of(16, 0x10001, RATE, RATE, 0x80001).buffer).copy(wav, 16);
  wav.write("data", 36);
  wav.writeUInt32LE(wav.length - 44, 40);
  wav.write(`<words>${words}</words>`, 44);
  return wav;
}

/**
 * A stand-in for each provider's two calls, which refuses what their documentation does. `vars` has the Worker use it.
 * A script gets the call, and may wait, or return a Response in the stand-in's place.
 */
export async function startVoice(provider = "openai") {
  const scripts = new Map();
  const script = (call) => [...scripts].find(([marker]) => call.text.includes(marker))?.[1](call);
  const voice = {
    /** The calls to transcribe, and to speak, with their `text` and parameters. */
    heard: [],
    calls: [],
    get spoken() {
      return voice.calls.map(({ text }) => text);
    },
    /** What it hears in audio that `recording` did not make. */
    otherwise: "",
    speechSeconds: 0.2,
    onHearing: (marker, run) => scripts.set(marker, (call) => call.audio && run(call)),
    onSpeaking: (marker, run) => scripts.set(marker, (call) => !call.audio && run(call)),
  };

  const server = await serve(async (request) => {
    const url = new URL(request.url);
    const [, name, ...path] = url.pathname.split("/");
    const { isAllowed, routes } = PROVIDERS[name];
    const route = routes[`/${path.join("/").replace(/(?<=text-to-speech\/).+/, "{voice}")}`];
    if (!route || request.method !== "POST") return new Response(null, { status: 404 });
    if (!isAllowed(request.headers)) return new Response(`Bad key: ${VOICE_KEY}`, { status: 401 });
    const call = await route(request, Object.fromEntries(url.searchParams), path.at(-1));
    if (!call?.model) return new Response(null, { status: 400 });
    if (call.audio) call.text = /<words>(.*)<\/words>/s.exec(call.audio)?.[1] ?? voice.otherwise;
    (call.audio ? voice.heard : voice.calls).push(call);
    const scripted = await script(call);
    if (scripted instanceof Response) return scripted;
    if (call.audio) return Response.json(call.answer(call.text));
    if (!call.format || !call.voice || call.text.length > 2000) return new Response(null, { status: 400 });
    return new Response(await (call.format === "opus" ? opus : mp3)(voice.speechSeconds));
  });

  const varsFor = (name) => ({
    TTS_MODEL: "",
    TTS_VOICE: "",
    ...PROVIDERS[name].required,
    ...Object.fromEntries(
      ["STT", "TTS"].flatMap((kind) => [
        [`${kind}_PROVIDER`, name],
        [`${kind}_BASE_URL`, `${server.url}/${name}`],
        [`${kind}_API_KEY`, VOICE_KEY],
      ]),
    ),
  });
  return Object.assign(voice, { vars: varsFor(provider), varsFor, stop: server.stop });
}

async function form(request) {
  const { file, ...fields } = Object.fromEntries(await request.formData());
  return { ...fields, name: file.name, audio: Buffer.from(await file.bytes()) };
}

const PROVIDERS = {
  openai: {
    required: { TTS_MODEL: "kokoro", TTS_VOICE: "af_bella" },
    isAllowed: (headers) => headers.get("Authorization") === `Bearer ${VOICE_KEY}`,
    routes: {
      async "/audio/transcriptions"(request) {
        const call = await form(request);
        const isWhisper = call.model.includes("whisper");
        if (!isWhisper && (call.response_format !== "json" || call.language)) return undefined;
        if (!/\.(flac|mp3|mp4|m4a|ogg|wav|webm)$/.test(call.name)) return undefined;
        return { ...call, language: call.language ?? call["languages[]"], answer: (text) => ({ text }) };
      },
      async "/audio/speech"(request) {
        const { input, response_format, ...rest } = await request.json();
        return { ...rest, text: input, format: response_format };
      },
    },
  },
  deepgram: {
    isAllowed: (headers) => headers.get("Authorization") === `Token ${VOICE_KEY}`,
    routes: {
      "/v1/listen": async (request, query) =>
        request.headers.get("Content-Type").startsWith("audio/") && {
          ...query,
          audio: Buffer.from(await request.bytes()),
          answer: (transcript) => ({
            metadata: { duration: 2 },
            results: { channels: [{ alternatives: [{ transcript, confidence: 0.9 }] }] },
          }),
        },
      "/v1/speak": async (request, query) =>
        query.container === { opus: "ogg" }[query.encoding] && {
          ...query,
          ...(await request.json()),
          voice: /^aura-2-(\w+-\w\w)$/.exec(query.model)?.[1],
          format: query.encoding,
        },
    },
  },
  elevenlabs: {
    required: { TTS_VOICE: "a-voice-of-the-account" },
    isAllowed: (headers) => headers.get("xi-api-key") === VOICE_KEY,
    routes: {
      async "/v1/speech-to-text"(request) {
        const call = await form(request);
        const events = call.tag_audio_events === "false" ? "" : "(cough) ";
        const answer = (text) => ({ text: events + text, language_code: "eng", words: [] });
        return { ...call, model: call.model_id, language: call.language_code, answer };
      },
      async "/v1/text-to-speech/{voice}"(request, { output_format }, voice) {
        const { text, model_id } = await request.json();
        const format =
          /^(mp3_44100|opus_48000)_(32|64|96|128)$/.test(output_format) && output_format.split("_")[0];
        return { text, voice, format, model: model_id };
      },
    },
  },
  cartesia: {
    isAllowed: (headers) =>
      headers.get("Authorization") === `Bearer ${VOICE_KEY}` &&
      /^\d{4}-\d\d-\d\d$/.test(headers.get("Cartesia-Version")),
    routes: {
      "/stt": async (request) => ({
        ...(await form(request)),
        answer: (text) => ({ type: "transcript", text, duration: 2 }),
      }),
      async "/tts/bytes"(request) {
        const { model_id, transcript, voice, output_format: wish } = await request.json();
        const format = wish.container === "mp3" && wish.sample_rate && wish.bit_rate && "mp3";
        return { model: model_id, text: transcript, voice: voice.id, format };
      },
    },
  },
};

/** Silent frames, of 1152 samples at 44.1 kHz. */
function mp3(seconds) {
  const frame = Buffer.concat([Buffer.of(0xff, 0xfb, 0x10, 0xc4), Buffer.alloc(100)]);
  return Buffer.concat(Array(Math.ceil((seconds * 44_100) / 1152)).fill(frame));
}

/** Silent packets, of 20 ms. */
async function opus(seconds) {
  const output = new Output({ format: new OggOutputFormat(), target: new BufferTarget() });
  const source = new EncodedAudioPacketSource("opus");
  output.addAudioTrack(source);
  await output.start();
  const description = Buffer.from("OpusHead\x01\x01\0\0\x80\xbb\0\0\0\0\0", "latin1");
  const decoderConfig = { codec: "opus", numberOfChannels: 1, sampleRate: 48_000, description };
  for (let n = 0; n < seconds * 50; n++)
    await source.add(new EncodedPacket(Uint8Array.of(0xf8, 0xff, 0xfe), "key", n / 50, 0.02), {
      decoderConfig,
    });
  await output.finalize();
  return output.target.buffer;
}

/** Sends a recording over HTTP. */
export async function sendRecording(dormouse, user, audio, query = {}) {
  const response = await fetch(`${dormouse.url}/api/voice/messages?${new URLSearchParams(query)}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${user.token}`, Connection: "close" },
    body: audio,
  });
  return { status: response.status, ...(await response.json()) };
}
