import { kv } from "../../../platform/db/kv.ts";
import { dot, toUnitVector } from "./quantize.ts";

/** What the stored vectors have in common. Those of another model or length cannot be compared with them. */
export interface EmbeddingSpace {
  model: string;
  /** The mean embedding of the LANDMARKS. */
  centre: number[];
}

export const currentSpace = kv<EmbeddingSpace>("vector-space");

/**
 * Texts about nothing in particular, which show what a model makes of unrelated ones: a cosine of 0.05 for some
 * models, and 0.75 for others. The user's own texts would show it too, but would leave a trace once forgotten.
 */
export const LANDMARKS = [
  "That sounds good, thanks for letting me know.",
  "I was thinking about it again and I am still not sure.",
  "Could you explain how this works?",
  "Here are a few things to consider before going further.",
  "Granite forms when magma cools slowly underground.",
  "The committee postponed its vote on the harbour tariff.",
  "She left the umbrella beside the ticket machine.",
  "Tighten the valve until the gauge stops moving.",
  "Our side scored twice just after the interval.",
  "The second stanza repeats the opening rhyme.",
] as const;

export function buildEmbeddingSpace(model: string, landmarks: readonly Float32Array[]): EmbeddingSpace {
  const units = landmarks.map(toUnitVector);
  const mean = (i: number): number => units.reduce((sum, each) => sum + (each[i] ?? 0), 0) / units.length;
  return { model, centre: Array.from(units[0] ?? [], (_, i) => Number(mean(i).toFixed(5))) };
}

/** Rescales a query's cosines so that, whatever the model, an unrelated text is near 0 and the same text is 1. */
export function calibration({ centre }: EmbeddingSpace, unitQuery: Float32Array): (cosine: number) => number {
  const unrelated = dot(unitQuery, centre);
  return (cosine) => (unrelated > 0.99 ? 0 : (cosine - unrelated) / (1 - unrelated));
}
