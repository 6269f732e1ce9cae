// The calls to the operator's providers, metered. Loaded with the first of them.

import { type Actor, createMeter, getConfig, guestBudget } from "../../actor/index.ts";
import type { TokenCounts } from "../../agent/index.ts";
import { logError, TimedOut, UserError, withDeadline } from "../../platform/index.ts";
import { readAudio } from "./audio.ts";
import { cartesia } from "./providers/cartesia.ts";
import { deepgram } from "./providers/deepgram.ts";
import { BASE_URLS, type ProviderName } from "./providers/defaults.ts";
import { elevenlabs } from "./providers/elevenlabs.ts";
import { openai } from "./providers/openai.ts";
import type { Audio, Format, VoiceProvider, VoiceRequest } from "./providers/provider.ts";
import { checkLimits, requireListening, requireSpeaking, voiceSection } from "./settings.ts";

const PROVIDERS: Record<ProviderName, VoiceProvider> = { openai, deepgram, elevenlabs, cartesia };

const PATIENCE_MS = 60_000;
/** A slow provider gets as long again as the recording lasts, up to this. */
const MAX_EXTRA_MS = 240_000;
/** In seconds. Providers refuse less. */
const SHORTEST = 0.1;
/** Such as [BLANK_AUDIO] or (wind blowing). */
const NOISES = /\[[^\]]*\]|\([^)]*\)/g;

const SILENT = "I heard no words in that recording. Check the microphone, and try again.";
const UNREADABLE =
  "That recording cannot be read. It is damaged, or not Ogg, WebM, MP3, M4A, AAC, WAV or FLAC audio.";

/** For whom a call is made. A guest's is paid from the guests' allowance, and may be in any language. */
interface VoiceCaller {
  actor: Actor;
  guest?: string | undefined;
  signal?: AbortSignal;
}

interface Service {
  name: string;
  /** How its settings begin. */
  prefix: "STT" | "TTS";
  baseUrl: string;
  model: string;
  ms: number;
}

/** Returns the recording if it can be transcribed, and otherwise throws an error that says why not. */
export async function checkRecording(env: object, bytes: Uint8Array): Promise<Audio> {
  const audio = await readAudio(bytes, "recording");
  if (!audio) throw new UserError("unsupported_media_type", UNREADABLE);
  if (audio.seconds < SHORTEST) throw new UserError("invalid", SILENT);
  checkLimits(env, { seconds: audio.seconds, bytes: bytes.length });
  return audio;
}

/** An error with the code `unavailable` is temporary, and worth a retry. */
export async function transcribe(asker: VoiceCaller, bytes: Uint8Array): Promise<string> {
  const set = requireListening(asker.actor.env);
  const audio = await checkRecording(asker.actor.env, bytes);
  const provider = PROVIDERS[set.STT_PROVIDER].listening;
  const service: Service = {
    name: "The transcription service",
    prefix: "STT",
    baseUrl: set.STT_BASE_URL ?? BASE_URLS[set.STT_PROVIDER],
    model: set.STT_MODEL ?? provider.model,
    ms: PATIENCE_MS + Math.min(MAX_EXTRA_MS, Math.round(audio.seconds) * 1000),
  };
  const costOf = (seconds: number): TokenCounts => ({
    input: Math.ceil(Math.ceil(seconds) * set.STT_TOKENS_PER_SECOND),
    output: 0,
  });
  const terms = { key: set.STT_API_KEY, model: service.model, language: getLanguage(asker) };
  const call = provider.request(audio, terms);
  const text = await callProvider(asker, service, call, costOf(audio.seconds), async (body) => {
    const { text, seconds } = provider.answer.parse(await body.json());
    // Some servers give a length of 0 for one that they have not measured.
    return [text, costOf(seconds && seconds > 0 ? seconds : audio.seconds)];
  });
  if (!/[\p{L}\p{N}]/u.test(text.replace(NOISES, ""))) throw new UserError("invalid", SILENT);
  return text.replaceAll("[BLANK_AUDIO]", "").replace(/\s+/g, " ").trim().toWellFormed();
}

export function synthesise(asker: VoiceCaller, text: string, format: Format): Promise<Audio> {
  const set = requireSpeaking(asker.actor.env);
  const provider = PROVIDERS[set.TTS_PROVIDER].speaking;
  const service: Service = {
    name: "The speech service",
    prefix: "TTS",
    baseUrl: set.TTS_BASE_URL,
    model: set.TTS_MODEL,
    ms: PATIENCE_MS,
  };
  const call = provider.request(text, {
    key: set.TTS_API_KEY,
    model: service.model,
    voice: set.TTS_VOICE,
    language: getLanguage(asker),
    format,
  });
  const cost = { input: Math.ceil(text.length * set.TTS_TOKENS_PER_CHARACTER), output: 0 };
  return callProvider(asker, service, call, cost, async (body) => {
    const audio = await readAudio(await body.bytes(), "reply");
    if (!audio) throw new Error("The answer is not audio.");
    return [audio, cost];
  });
}

function getLanguage({ actor, guest }: VoiceCaller): string | undefined {
  return guest !== undefined ? undefined : getConfig(actor, voiceSection).language;
}

/** A call that was refused, or reached nobody, costs nothing. One that was broken off may have been billed. */
async function callProvider<Result>(
  { actor, guest, signal = new AbortController().signal }: VoiceCaller,
  service: Service,
  { path, headers, body }: VoiceRequest,
  expected: TokenCounts,
  read: (response: Response) => Promise<[Result, TokenCounts]>,
): Promise<Result> {
  const reservation = await createMeter(actor, guest === undefined ? "voice" : "guest", {
    budget: guestBudget(actor, guest),
  })(service.model, expected, signal);
  let cost: TokenCounts | undefined;
  try {
    return await withDeadline(service.ms, async (deadline) => {
      const either = AbortSignal.any([signal, deadline]);
      const url = service.baseUrl.replace(/\/+$/, "") + path;
      // A redirect would take a key that is not in Authorization along.
      const init = { method: "POST", headers, body, redirect: "manual", signal: either } as const;
      const response = await fetch(url, init).catch((error: unknown) => {
        if (either.aborted) throw error;
        logError("voice.unreachable", error);
        return undefined;
      });
      if (!response?.ok) {
        cost = { input: 0, output: 0 };
        await response?.body?.cancel();
        throw toVoiceError(service, response?.status);
      }
      const [result, used] = await read(response);
      cost = used;
      return result;
    });
  } catch (error) {
    if (signal.aborted) throw error;
    logError("voice.failed", error);
    if (error instanceof UserError) throw error;
    // Not `unavailable`: later messages have waited long enough.
    if (error instanceof TimedOut)
      throw new UserError("expired", `${service.name} did not answer within ${service.ms / 1000} seconds.`);
    throw new UserError("unavailable", `${service.name} gave an answer that cannot be read.`);
  } finally {
    reservation.settle({ ...(cost ?? expected), estimated: cost === undefined });
  }
}

/** The provider's own words are left out, since they can quote the operator's key or account. */
function toVoiceError({ name, prefix }: Service, status: number | undefined): UserError {
  if (status === undefined) return new UserError("unavailable", `${name} cannot be reached.`);
  if (status === 408 || status === 429 || status >= 500)
    return new UserError("unavailable", `${name} is busy or down (${status}). Try again later.`);
  if (status === 402)
    return new UserError(
      "bad_setting",
      `${name} needs credit or a paid plan on the operator's account (402).`,
    );
  if (status === 401 || status === 403)
    return new UserError("bad_setting", `${name} refused the operator's ${prefix}_API_KEY (${status}).`);
  const cause =
    prefix === "STT" && status >= 400 && status !== 404 ? "It cannot read that recording, or the" : "The";
  return new UserError(
    "bad_setting",
    `${name} refused the request (${status}). ${cause} operator's ${prefix}_ settings are wrong.`,
  );
}
