// Cartesia's batch /stt and /tts/bytes.
import { z } from "zod";
import { formCall, jsonCall, type VoiceOptions, type VoiceProvider } from "./provider.ts";

/** It has no Opus. */
const MP3 = { container: "mp3", sample_rate: 44_100, bit_rate: 64_000 };

const Answer = z.object({ text: z.string(), duration: z.number().nullish() });

const headers = ({ key }: VoiceOptions): Record<string, string> => ({
  "Cartesia-Version": "2026-08-14",
  ...(key && { Authorization: `Bearer ${key}` }),
});

export const cartesia: VoiceProvider = {
  listening: {
    model: "ink-whisper",
    request: (audio, terms) =>
      formCall("/stt", headers(terms), audio, { model: terms.model, language: terms.language }),
    answer: Answer.transform(({ text, duration: seconds }) => ({ text, seconds })),
  },
  speaking: {
    request: (transcript, terms) =>
      jsonCall("/tts/bytes", headers(terms), {
        model_id: terms.model,
        transcript,
        voice: { id: terms.voice },
        language: terms.language,
        output_format: MP3,
      }),
  },
};
