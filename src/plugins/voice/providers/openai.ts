// https://developers.openai.com/api/reference/resources/audio, which Groq, vLLM, whisper.cpp and Kokoro also speak.
import { z } from "zod";
import { formCall, jsonCall, type VoiceOptions, type VoiceProvider } from "./provider.ts";

/** Whisper makes words up for silence, and then gives them at least this chance of being no speech. */
const NO_SPEECH = 0.8;

const Answer = z.object({
  text: z.string(),
  duration: z.coerce.number().optional().catch(undefined),
  usage: z.object({ seconds: z.number().optional() }).nullish(),
  segments: z.array(z.object({ no_speech_prob: z.number().nullish() })).nullish(),
});

const headers = ({ key }: VoiceOptions): Record<string, string> =>
  key ? { Authorization: `Bearer ${key}` } : {};

export const openai: VoiceProvider = {
  listening: {
    model: "gpt-transcribe",
    request: (audio, terms) =>
      formCall("/audio/transcriptions", headers(terms), audio, {
        model: terms.model,
        response_format: /whisper/i.test(terms.model) ? "verbose_json" : "json",
        [terms.model.startsWith("gpt-transcribe") ? "languages[]" : "language"]: terms.language,
      }),
    answer: Answer.transform(({ text, duration, usage, segments }) => {
      const silent = segments?.length && segments.every((each) => (each.no_speech_prob ?? 0) > NO_SPEECH);
      return { text: silent ? "" : text, seconds: usage?.seconds ?? duration };
    }),
  },
  speaking: {
    request: (input, terms) =>
      jsonCall("/audio/speech", headers(terms), {
        model: terms.model,
        voice: terms.voice,
        input,
        response_format: terms.format,
      }),
  },
};
