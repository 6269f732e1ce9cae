import { z } from "zod";
import { type ConfigSection, orEmpty, type Recording } from "../../actor/index.ts";
import { Amount, HttpUrl, optionalSettings, UserError } from "../../platform/index.ts";
import { BASE_URLS, type ProviderName, SPEAKERS, type Speaker } from "./providers/defaults.ts";

const PROVIDERS = Object.keys(BASE_URLS) as ProviderName[];

/** It has no default, so that a key never goes to a provider that it is not for. */
const Named = z.enum(PROVIDERS, `must be one of ${PROVIDERS.join(", ")}`);

export const MAX_AUDIO_BYTES = 10 * 2 ** 20;

export const listeningSettings = optionalSettings({
  STT_PROVIDER: Named.describe("Who transcribes [voice messages](../guides/voice.md)"),
  STT_BASE_URL: HttpUrl.optional().describe("Its address, by default the provider's own"),
  STT_API_KEY: z.string().optional().describe("Its key"),
  STT_MODEL: z.string().optional().describe("Its model, by default the provider's usual one"),
  STT_MAX_SECONDS: Amount.min(1, "must be at least 1")
    .max(1800, "must be at most 1800")
    .default(600)
    .describe("The longest recording. At most 1800"),
  STT_TOKENS_PER_SECOND: Amount.default(50).describe(
    "[What listening costs](../guides/voice.md#what-it-costs) a user",
  ),
});

const givenForSpeaking = optionalSettings({
  TTS_PROVIDER: Named.describe("Who speaks replies"),
  TTS_BASE_URL: HttpUrl.optional().describe(
    "Its address. Most providers have [a default](../guides/voice.md#setting-it-up)",
  ),
  TTS_API_KEY: z.string().optional().describe("Its key"),
  TTS_MODEL: z.string().optional().describe("Its model, likewise"),
  TTS_VOICE: z.string().optional().describe("Its voice, likewise"),
  TTS_TOKENS_PER_CHARACTER: Amount.default(10).describe("What speaking costs a user"),
});

type Speaking = NonNullable<ReturnType<typeof givenForSpeaking>> & Speaker;

export function speakingSettings(env: object): Speaking | undefined {
  const given = givenForSpeaking(env);
  if (!given) return undefined;
  const set = { ...SPEAKERS[given.TTS_PROVIDER], ...given };
  const missing = (["TTS_BASE_URL", "TTS_MODEL", "TTS_VOICE"] as const).filter((name) => !set[name]);
  if (missing.length === 0) return set as Speaking;
  throw new UserError(
    "bad_setting",
    `The operator has not set ${missing.join(" or ")}, for which ${set.TTS_PROVIDER} has no default.`,
  );
}

/** Throws nothing and parses nothing, so every turn can ask. */
export function isSet(env: object, name: "STT_PROVIDER" | "TTS_PROVIDER"): boolean {
  return String(Reflect.get(env, name) ?? "").trim() !== "";
}

export function requireListening(env: object): NonNullable<ReturnType<typeof listeningSettings>> {
  return (
    listeningSettings(env) ?? refuse("I cannot listen to voice messages", "STT_PROVIDER", " Please type it.")
  );
}

export function requireSpeaking(env: object): Speaking {
  return speakingSettings(env) ?? refuse("I cannot speak", "TTS_PROVIDER");
}

function refuse(what: string, setting: string, advice = ""): never {
  throw new UserError("conflict", `${what}, because the operator has not set ${setting}.${advice}`);
}

export function checkLimits(env: object, { seconds = 0, bytes = 0 }: Omit<Recording, "source">): void {
  const most = requireListening(env).STT_MAX_SECONDS;
  if (Math.round(seconds) > most)
    throw tooLong(`it lasts ${clock(seconds)}, and the limit is ${clock(most)}`);
  if (bytes > MAX_AUDIO_BYTES) throw tooLong(`it is over the limit of ${MAX_AUDIO_BYTES / 2 ** 20} MB`);
}

function tooLong(why: string): UserError {
  return new UserError("too_large", `That recording is too long: ${why}. Send it in parts.`);
}

function clock(seconds: number): string {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const REPLIES = ["auto", "always", "never"] as const;

const Preferences = z.strictObject({
  replies: z
    .enum(REPLIES)
    .default("auto")
    .describe("When replies are spoken. `auto` speaks those to a voice message"),
  language: z
    .string()
    .regex(/^[a-z]{2}$/, "must be a two-letter code, such as en")
    .optional()
    .describe("The language that you speak. Without it, most providers detect it"),
});

export const voiceSection: ConfigSection<z.infer<typeof Preferences>> = {
  key: "voice",
  schema: orEmpty(Preferences),
};
