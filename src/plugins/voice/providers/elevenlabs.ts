// ElevenLabs' speech-to-text and text-to-speech "convert" calls.
import { z } from "zod";
import { formCall, jsonCall, type VoiceOptions, type VoiceProvider } from "./provider.ts";

const FORMATS = { mp3: "mp3_44100_64", opus: "opus_48000_32" };

const Answer = z.object({ text: z.string(), audio_duration_secs: z.number().nullish() });

const headers = ({ key }: VoiceOptions): Record<string, string> => (key ? { "xi-api-key": key } : {});

export const elevenlabs: VoiceProvider = {
  listening: {
    model: "scribe_v2",
    request: (audio, terms) =>
      formCall("/v1/speech-to-text", headers(terms), audio, {
        model_id: terms.model,
        language_code: terms.language,
        tag_audio_events: "false",
      }),
    answer: Answer.transform(({ text, audio_duration_secs: seconds }) => ({ text, seconds })),
  },
  speaking: {
    request: (text, terms) =>
      jsonCall(
        `/v1/text-to-speech/${encodeURIComponent(terms.voice)}?output_format=${FORMATS[terms.format]}`,
        headers(terms),
        { text, model_id: terms.model },
      ),
  },
};
