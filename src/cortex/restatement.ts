import { MAIN_FIELD, type Version } from "./memory-types.ts";
import { keywords } from "./search/words.ts";

export function gistOf({ data }: Pick<Version, "data">): string {
  return String(Reflect.get(data, MAIN_FIELD[data.type]));
}

/** The keywords of a memory's text, without the way memories name their owner. */
export function tellingWords(text: string): Set<string> {
  return new Set(keywords(text)).difference(new Set(keywords("user")));
}

export function sentencesIn(text: string): string[] {
  return text.split(/(?<=[.!?؟])\s+|(?<=[。！？])|\n+/);
}

/** Whether some clause of a text has just the telling words of a version, as "Yes, your bike is red" does. */
export function restates(text: string, version: Pick<Version, "data">): boolean {
  const words = tellingWords(gistOf(version));
  if (words.size < 2) return false;
  const sentences = sentencesIn(text);
  return [...sentences, ...sentences.flatMap((sentence) => sentence.split(/[,;:]\s|[，；：]/))].some(
    (clause) => words.symmetricDifference(tellingWords(clause)).size === 0,
  );
}
