import type { z } from "zod";

export interface Audio {
  bytes: Uint8Array;
  type: string;
  /** Some providers tell the format by its ending. */
  name: string;
  seconds: number;
}

export interface VoiceOptions {
  key: string | undefined;
  model: string;
  /** ISO 639-1. */
  language: string | undefined;
}

/** A POST. */
export interface VoiceRequest {
  /** After the base URL. */
  path: string;
  headers: Record<string, string>;
  body: BodyInit;
}

interface Transcript {
  text: string;
  /** What the provider bills for, if it says. */
  seconds?: number | null | undefined;
}

interface SpeechToText {
  model: string;
  request(audio: Audio, terms: VoiceOptions): VoiceRequest;
  answer: z.ZodType<Transcript>;
}

/** Every browser plays MP3, and chat apps want a voice message in Ogg Opus. */
export type Format = "mp3" | "opus";

interface TextToSpeech {
  /** The answer's body is the audio. `format` is a wish. */
  request(text: string, terms: VoiceOptions & { voice: string; format: Format }): VoiceRequest;
}

export interface VoiceProvider {
  listening: SpeechToText;
  speaking: TextToSpeech;
}

export function formCall(
  path: string,
  headers: VoiceRequest["headers"],
  { bytes, name, type }: Audio,
  fields: Record<string, string | undefined>,
): VoiceRequest {
  const body = new FormData();
  for (const [field, value] of Object.entries(fields)) if (value !== undefined) body.set(field, value);
  body.set("file", new File([bytes], name, { type }));
  return { path, headers, body };
}

export function jsonCall(path: string, headers: VoiceRequest["headers"], fields: object): VoiceRequest {
  return { path, headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(fields) };
}
