import { closestMatch } from "leven";

/** The known word that was most likely meant, and whether it is close enough to be a typo. */
export function findClosestWord(
  typed: string,
  known: readonly string[],
): { word: string; close: boolean } | undefined {
  const letters = (word: string): string => [...word].sort().join("");
  const typo =
    known.find((word) => letters(word) === letters(typed)) ??
    closestMatch(typed, known, { maxDistance: Math.ceil(typed.length / 4) });
  const word = typo ?? closestMatch(typed, known);
  return word === undefined ? undefined : { word, close: typo !== undefined };
}
