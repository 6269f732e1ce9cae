import type { Prompt } from "../../actor/triggers/tables.ts";
import { CHECKLIST } from "../../actor/workspace/paths.ts";
import { findFile, textOf } from "../../actor/workspace/store.ts";
import type { Database } from "../../platform/db/database.ts";
import { clipToTokens } from "../../cortex/tokens.ts";

const MOST_TOKENS = 2000;
/** A heading, a rule, an item with no words, or one that is ticked off. */
const NOTHING_TO_DO = /^(#+(\s.*)?|([-*+]|\d+[.)])\s*\[x\].*|(\d+[.)])?[^\p{L}\p{N}]*)$/iu;

/** Undefined if there is nothing on it. */
export function readChecklist(db: Database): Prompt | undefined {
  const file = findFile(db, CHECKLIST);
  if (!file || file.fault) return undefined;
  const whole = textOf(db, file)
    .replace(/<!--.*?(-->|$)/gs, "")
    .trim();
  if (whole.split(/[\r\n]+/).every((line) => NOTHING_TO_DO.test(line.trim()))) return undefined;
  const start = clipToTokens(whole, MOST_TOKENS);
  const text = start === whole ? whole : `${start}\n[The checklist goes on. Read the rest in ${CHECKLIST}.]`;
  return { text, untrusted: file.untrusted };
}
