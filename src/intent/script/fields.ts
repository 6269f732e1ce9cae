import { MEMORY_TYPES, VERBS, Verb } from "../../cortex/memory/vocabulary.ts";
import { chooseFrom, type Diagnostics, findIntendedWord, quoteSource, type Rule } from "./diagnostics.ts";
import type { MemoryKind } from "./skill.ts";
import { numberIn } from "./slot-values.ts";
import type { Field, Node, Word } from "./tree.ts";

/** The `key=value` lines of one node. Each getter reports a wrong value, and then acts as if there were none. */
export class Fields {
  readonly #faults: Diagnostics;
  readonly #byKey = new Map<string, Field>();

  /** With `open`, unknown keys are allowed, unless they look like a typo for a known one. */
  constructor(node: Node, known: readonly string[], faults: Diagnostics, open = false) {
    this.#faults = faults;
    for (const field of node.fields) {
      const { key } = field;
      const first = this.#byKey.get(key);
      const name = quoteSource(key);
      if (first)
        faults.add(field, "value", `${name} is set on line ${first.line} already.`, "Keep one of the two.");
      else if (known.includes(key) || (open && !findIntendedWord(key, known))) this.#byKey.set(key, field);
      else faults.add(field, "value", `There is no key ${name} here.`, chooseFrom(key, known));
    }
  }

  has(key: string): boolean {
    return this.#byKey.has(key);
  }

  words(key: string): Word[] {
    const field = this.#byKey.get(key);
    return field && !field.broken ? field.values : [];
  }

  word(key: string): Word | undefined {
    return this.words(key)[0];
  }

  text(key: string): string | undefined {
    return this.word(key)?.text;
  }

  oneOf<Choice extends string>(
    key: string,
    choices: readonly Choice[],
    rule: Rule = "value",
  ): Choice | undefined {
    const word = this.word(key);
    if (!word) return undefined;
    const chosen = choices.find((choice) => choice === word.text);
    if (chosen !== undefined) return chosen;
    const fix = chooseFrom(word.text, choices);
    return this.#faults.add(word, rule, `${key} cannot be ${quoteSource(word.text)}.`, fix);
  }

  flag(key: string): boolean | undefined {
    const text = this.oneOf(key, ["true", "false"]);
    return text && text === "true";
  }

  count(key: string, rule: Rule = "value"): number | undefined {
    const word = this.word(key);
    if (!word) return undefined;
    if (/^\d{1,15}$/.test(word.text) && Number(word.text) > 0) return Number(word.text);
    const message = `${key} must be a positive integer, and is ${quoteSource(word.text)}.`;
    return this.#faults.add(word, rule, message, `Write ${key}=1 or more.`);
  }
}

export function checkVerb(word: Word, faults: Diagnostics): string {
  if (!Verb.safeParse(word.text).success) {
    const extension = "A verb of your own is x: and up to 40 letters or digits.";
    faults.reject(word, "V2", "a core verb", `${chooseFrom(word.text, VERBS)} ${extension}`);
  }
  return word.text;
}

export function checkMemoryType(word: Word, faults: Diagnostics): MemoryKind | undefined {
  const typed = word.text.toLowerCase();
  const found = MEMORY_TYPES.find((type) => type === typed);
  return found ?? faults.reject(word, "value", "a type of memory", chooseFrom(typed, MEMORY_TYPES));
}

export function checkConfidence(word: Word, faults: Diagnostics): number | undefined {
  const value = numberIn(word.text);
  if (value !== undefined && value >= 0 && value <= 1) return value;
  return faults.reject(word, "value", "a confidence", "Write a number from 0 to 1, such as 0.75.");
}
