import type { Said } from "../api.ts";

const WORDS = 5;

/** Tells whether a prompt quotes a message: it holds five words in a row that no other message of the account has. */
export function quotationTest(turns: readonly Said[]): (prompt: string, ids: readonly string[]) => number {
  const phrases = new Map(turns.map(({ id, text }) => [id, phrasesIn(text)]));
  const counts = new Map<string, number>();
  for (const own of phrases.values())
    for (const phrase of own) counts.set(phrase, (counts.get(phrase) ?? 0) + 1);
  return (prompt, ids) => {
    const shown = phrasesIn(prompt);
    const isQuoted = (id: string): boolean =>
      [...(phrases.get(id) ?? [])].some((phrase) => counts.get(phrase) === 1 && shown.has(phrase));
    return ids.filter(isQuoted).length / ids.length;
  };
}

function phrasesIn(text: string): Set<string> {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.slice(WORDS - 1).map((_, start) => words.slice(start, start + WORDS).join(" ")));
}
