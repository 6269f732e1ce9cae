import type { Phrases } from "../../cortex/erase/phrase.ts";

/** It has no letters or digits, so it is not itself a phrase to forget. */
export const REDACTED = "[---]";

export interface Redacted {
  text: string;
  cuts: number;
}

/** Cuts some phrases out of a text, and keeps every other character. What `skipped` matches can stand inside one. */
export function redactPhrases(text: string, phrases: Phrases, skipped?: RegExp): Redacted {
  const spans = phrases.spansIn(text, skipped);
  const kept = [...spans, [text.length]].map(([start], n) => text.slice(spans[n - 1]?.[1] ?? 0, start));
  return { text: kept.join(REDACTED), cuts: spans.length };
}
