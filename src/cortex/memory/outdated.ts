// Finds the outdated part of a message. One message often says several things, and a correction changes only one.
import type { MemoryVersion } from "./memory-types.ts";
import { clausesIn, getGist, restates, significantWords } from "./restatement.ts";

/** A version of a memory that has been corrected, and what stands in its place, if anything does. */
export interface Correction {
  was: MemoryVersion;
  is: MemoryVersion | undefined;
}

/** What is known of one message: the memories drawn from it, and the corrections that a search came across. */
export interface MessageEvidence {
  changed: readonly Correction[];
  unchanged: readonly MemoryVersion[];
  others: readonly Correction[];
}

/** Returns the outdated clauses and the text without them, or undefined if nothing is outdated. */
export function findOutdatedClauses(
  text: string,
  evidence: MessageEvidence,
): { changed: string; rest: string } | undefined {
  const restated = evidence.others.filter(
    ({ was, is }) => restates(text, was) && !(is && restates(text, is)),
  );
  const corrections = [...evidence.changed, ...restated];
  if (corrections.length === 0) return undefined;

  const wordsIn = (version: MemoryVersion): Set<string> => significantWords(getGist(version));
  const clauses = clausesIn(text);
  const changed = clauses.filter((clause) => {
    const words = significantWords(clause);
    const overlap = (other: Set<string>): number => words.intersection(other).size;
    const unchangedOverlap = Math.max(0, ...evidence.unchanged.map((version) => overlap(wordsIn(version))));
    return corrections.some(({ was, is }) => {
      const dropped = wordsIn(was).difference(is ? wordsIn(is) : new Set());
      return (
        overlap(dropped.size > 0 ? dropped : wordsIn(was)) > 0 && overlap(wordsIn(was)) > unchangedOverlap
      );
    });
  });
  // If the memory is worded differently from its message, the clause is unknown, so the whole message counts.
  if (changed.length === 0) return { changed: text, rest: "" };
  const rest = clauses.map((clause) => (changed.includes(clause) ? "… " : clause)).join("");
  return { changed: changed.join(" "), rest: rest.replace(/(… )+/g, "… ").trim() };
}
