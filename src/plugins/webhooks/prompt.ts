import { valueAt } from "../../actor/index.ts";
import { clipToTokens, estimateTokens } from "../../cortex/index.ts";

const SLOT = /\{\{\s*(event|payload(?:\.[^\s.{}]+)*)\s*\}\}/g;
const ANY_SLOT = /\{\{(?!\s*secret:)[^{}]*\}\}/g;
/** Needs no quotes, so that a template can build an address from it. */
const SINGLE_WORD = /^[\w.:/@-]{1,200}$/;
/** For all that the sender contributes. */
const MAX_TOKENS = 6000;

export function unknownSlots(template: string): string[] {
  return template.replace(SLOT, "").match(ANY_SLOT) ?? [];
}

/** Filled in one pass, so a slot inside the payload stays text. Short values stay whole and long ones share the rest. */
export function fillPrompt(template: string, sent: { event: string; payload: unknown }): string {
  const whole = /\{\{\s*payload/.test(template) ? template : `${template}\n\nThe payload: {{payload}}`;
  const shown = new Map<string, string>();
  const values = [...whole.matchAll(SLOT)].map(([, path = ""]) =>
    shown.getOrInsertComputed(path, () => show(valueAt(sent, path.split(".")))),
  );
  const limit = fairShare(values.map(estimateTokens), MAX_TOKENS);
  return whole.replace(SLOT, (_slot, path: string) => clipToTokens(shown.get(path) ?? "", limit));
}

function show(value: unknown): string {
  if (value === undefined) return "(not sent)";
  return typeof value === "string" && SINGLE_WORD.test(value) ? value : JSON.stringify(value);
}

/** The most that any one may have, if all are to fit. */
function fairShare(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [done, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - done));
    if (size > share) return share;
    left -= size;
  }
  return budget;
}
