import { nearest } from "../../platform/did-you-mean.ts";
import type { Place } from "./tree.ts";

export type Rule = `V${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12}` | "syntax" | "value" | "limit";

export interface Fault extends Place {
  rule: Rule;
  message: string;
  /** What to write instead. */
  fix: string;
}

const MOST_FAULTS = 100;
const LONGEST_QUOTE = 60;
const MOST_CHOICES = 12;

/** Thrown to stop reading a file, once the fault that says why is recorded. */
export class GivenUp extends Error {}

export class Faults {
  readonly all: Fault[] = [];

  add({ line, column }: Place, rule: Rule, message: string, fix: string): undefined {
    this.all.push({ line, column, rule, message, fix });
    if (this.all.length === MOST_FAULTS)
      this.giveUp({ line, column }, `Checking stops at ${MOST_FAULTS} errors.`, "Fix these first.");
  }

  giveUp({ line, column }: Place, message: string, fix: string): never {
    this.all.push({ line, column, rule: "limit", message, fix });
    throw new GivenUp();
  }
}

export function quote(text: string): string {
  return JSON.stringify(
    text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE).toWellFormed()}…` : text,
  );
}

/** The known word of which the typed one is a slip. */
export function slipOf(typed: string, known: readonly string[]): string | undefined {
  // A word of one or two letters is close to any other such.
  const found = typed.length > 2 && typed.length <= LONGEST_QUOTE ? nearest(typed, known) : undefined;
  return found?.close ? found.word : undefined;
}

export function chooseFrom(typed: string, known: readonly string[]): string {
  const meant = slipOf(typed, known);
  if (meant) return `Write ${meant}.`;
  const more = known.length > MOST_CHOICES ? ", …" : "";
  return `Write one of ${known.slice(0, MOST_CHOICES).join(", ")}${more}.`;
}
