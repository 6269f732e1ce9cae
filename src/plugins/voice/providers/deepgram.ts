// https://developers.deepgram.com/docs/pre-recorded-audio and /reference/text-to-speech/speak-request
import { z } from "zod";
import { jsonCall, type VoiceOptions, type VoiceProvider } from "./provider.ts";

/** Otherwise Deepgram may keep what users say, to train on. */
const PRIVATE = { mip_opt_out: "true" };
const FORMATS = { mp3: { encoding: "mp3" }, opus: { encoding: "opus", container: "ogg" } };

const Answer = z.object({
  metadata: z.object({ duration: z.number().optional() }),
  results: z.object({
    channels: z.array(z.object({ alternatives: z.array(z.object({ transcript: z.string() })) })),
  }),
});

const headers = ({ key }: VoiceOptions): Record<string, string> =>
  key ? { Authorization: `Token ${key}` } : {};

export const deepgram: VoiceProvider = {
  listening: {
    model: "nova-3",
    request({ bytes, type }, terms) {
      const { model, language } = terms;
      const spoken: Record<string, string> = language ? { language } : { detect_language: "true" };
      return {
        path: `/v1/listen?${new URLSearchParams({ model, smart_format: "true", ...spoken, ...PRIVATE })}`,
        headers: { ...headers(terms), "Content-Type": type },
        body: bytes,
      };
    },
    answer: Answer.transform(({ metadata, results }) => ({
      text: results.channels[0]?.alternatives[0]?.transcript ?? "",
      seconds: metadata.duration,
    })),
  },
  speaking: {
    request(text, terms) {
      // Each voice is a model of its own, which an operator may also name whole.
      const { voice } = terms;
      const whole = [voice, terms.model].find((name) => /^aura-.+-[a-z]{2}$/.test(name));
      const query = { model: whole ?? `${terms.model}-${voice}`, ...FORMATS[terms.format], ...PRIVATE };
      return jsonCall(`/v1/speak?${new URLSearchParams(query)}`, headers(terms), { text });
    },
  },
};
