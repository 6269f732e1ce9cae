import { keywords } from "../search/text/words.ts";
import { MAIN_FIELD, type MemoryVersion } from "./memory-types.ts";

const JOINS = "and|but|also|und|aber|et|mais|y|pero|e|ed|en|maar|och|og|men|ve|ama|i|ale|и|но|а";
/** It matches between clauses and takes no characters, so that the pieces make up the text again. */
const CLAUSE_BREAK = new RegExp(`(?<=[.!?,;:]\\s|[\\n。！？，；：])|(?<=\\s)(?=(?:${JOINS})\\s)`, "u");
/** The share of a text's keywords that another text must have to cover it. */
const COVERS = 0.6;

export function getGist({ data }: Pick<MemoryVersion, "data">): string {
  return String(Reflect.get(data, MAIN_FIELD[data.type]));
}

/** A text's keywords without "user", which is how memories refer to their owner. */
export function significantWords(text: string): Set<string> {
  return new Set(keywords(text)).difference(new Set(keywords("user")));
}

/** Whether a text has most of another's keywords. */
export function coversKeywords(text: string, other: string): boolean {
  const words = significantWords(other);
  return words.intersection(significantWords(text)).size >= Math.max(1, words.size * COVERS);
}

export function clausesIn(text: string): string[] {
  return text.split(CLAUSE_BREAK);
}

export function sentencesIn(text: string): string[] {
  return text.split(/(?<=[.!?؟])\s+|(?<=[。！？])|\n+/);
}

/** Whether some clause of a text has exactly a memory version's keywords, as "Yes, your bike is red" might. */
export function restates(text: string, version: Pick<MemoryVersion, "data">): boolean {
  const words = significantWords(getGist(version));
  if (words.size < 2) return false;
  const sentences = sentencesIn(text);
  return [...sentences, ...sentences.flatMap((sentence) => sentence.split(/[,;:]\s|[，；：]/))].some(
    (clause) => words.symmetricDifference(significantWords(clause)).size === 0,
  );
}
