import { findFile, type JobPrompt, readFileText } from "../../actor/index.ts";
import { clipToTokens } from "../../cortex/index.ts";
import type { Database } from "../../platform/index.ts";

export const HEARTBEAT_FILE = "HEARTBEAT.md";
const MAX_TOKENS = 2000;
/** A heading, a rule, an item with no words, or one that is ticked off. */
const NOTHING_TO_DO = /^(#+(\s.*)?|([-*+]|\d+[.)])\s*\[x\].*|(\d+[.)])?[^\p{L}\p{N}]*)$/iu;

/** Undefined if there is nothing on it. */
export function readChecklist(db: Database): JobPrompt | undefined {
  const file = findFile(db, HEARTBEAT_FILE);
  if (!file || file.fault) return undefined;
  const whole = readFileText(db, file)
    .replace(/<!--.*?(-->|$)/gs, "")
    .trim();
  if (whole.split(/[\r\n]+/).every((line) => NOTHING_TO_DO.test(line.trim()))) return undefined;
  const start = clipToTokens(whole, MAX_TOKENS);
  const text =
    start === whole ? whole : `${start}\n[The checklist goes on. Read the rest in ${HEARTBEAT_FILE}.]`;
  return { text, untrusted: file.untrusted };
}
