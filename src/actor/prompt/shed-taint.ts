// A reply written with untrusted text in the window is untrusted itself, and would taint every later turn. A new
// sitting ends that chain.

import type { HistoryMessage } from "../../cortex/messages/messages.ts";
import { pointerTo } from "../../cortex/recall/lines.ts";
import type { Database } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { readOwnWords } from "../runs/own-words.ts";
import { findRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";

/**
 * Replaces the untrusted messages of earlier sittings by pointers to them, so that their summary is trusted. Those from
 * `keptFrom` on are kept if one of them is itself a source of outside text, since the user may be about to ask about
 * it.
 */
export function shedTaint(
  db: Database,
  lines: readonly HistoryMessage[],
  { sitting, keptFrom }: { sitting: number; keptFrom: number },
): HistoryMessage[] {
  const isNeeded = lines.some((line) => line.seq >= keptFrom && line.seq < sitting && isSource(db, line));
  const end = isNeeded ? keptFrom : sitting;
  return lines.map((line) => {
    if (line.seq >= end || !(line.untrusted || line.attachments)) return line;
    const text = joinParagraphs(readOwnWords(db, line), pointerTo(line.seq));
    return { ...line, text, steps: 0, attachments: null, untrusted: false };
  });
}

/** Whether a message brought in outside text itself. A waiting turn counts, since the next turn continues its work. */
function isSource(db: Database, { role, run, job, steps, attachments, untrusted }: HistoryMessage): boolean {
  if (attachments) return true;
  if (!untrusted) return false;
  if (role === "user" || job || !run) return true;
  if (steps === 0) return false;
  return findRun(db, run)?.ending === "waiting" || readSteps(db, run).some((step) => step.untrusted);
}
