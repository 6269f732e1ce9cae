import { findClosestWord } from "../../platform/did-you-mean.ts";
import type { SourcePosition, Word } from "./tree.ts";

export type Rule = `V${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12}` | "syntax" | "value" | "limit";

export interface Diagnostic extends SourcePosition {
  rule: Rule;
  message: string;
  /** What to write instead. */
  fix: string;
}

/** The fix for two entries with the same name. */
export const RENAME_ONE = "Give one of them another name.";

const MAX_DIAGNOSTICS = 100;
const MAX_QUOTE_LENGTH = 60;
const MAX_CHOICES = 12;

/** Thrown to stop reading a file, once the fault that says why is recorded. */
export class ParseAborted extends Error {}

export class Diagnostics {
  readonly all: Diagnostic[] = [];

  add({ line, column }: SourcePosition, rule: Rule, message: string, fix: string): undefined {
    this.all.push({ line, column, rule, message, fix });
    if (this.all.length === MAX_DIAGNOSTICS)
      this.giveUp({ line, column }, `Checking stops at ${MAX_DIAGNOSTICS} errors.`, "Fix these first.");
  }

  /** For a word that is not what is wanted, such as "a confidence". */
  reject(word: Word, rule: Rule, wanted: string, fix: string): undefined {
    this.add(word, rule, `${quoteSource(word.text)} is not ${wanted}.`, fix);
  }

  giveUp({ line, column }: SourcePosition, message: string, fix: string): never {
    this.all.push({ line, column, rule: "limit", message, fix });
    throw new ParseAborted();
  }
}

export function quoteSource(text: string): string {
  return JSON.stringify(
    text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH).toWellFormed()}…` : text,
  );
}

/** The known word that the typed one is a typo for. */
export function findIntendedWord(typed: string, known: readonly string[]): string | undefined {
  // A word of one or two letters is close to any other such.
  const found =
    typed.length > 2 && typed.length <= MAX_QUOTE_LENGTH ? findClosestWord(typed, known) : undefined;
  return found?.close ? found.word : undefined;
}

export function chooseFrom(typed: string, known: readonly string[]): string {
  const meant = findIntendedWord(typed, known);
  if (meant) return `Write ${meant}.`;
  const more = known.length > MAX_CHOICES ? ", …" : "";
  return `Write one of ${known.slice(0, MAX_CHOICES).join(", ")}${more}.`;
}
