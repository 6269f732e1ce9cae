// Every reply that is written beside outside text is marked, and would mark the next. A new sitting ends that chain.

import type { HistoryMessage } from "../../cortex/messages/messages.ts";
import { pointerTo } from "../../cortex/recall/lines.ts";
import type { Database } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { readOwnWords } from "../runs/own-words.ts";
import { findRun } from "../runs/runs.ts";
import { readSteps } from "../runs/steps.ts";

/**
 * Puts pointers in place of the marked lines of earlier sittings, so that their summary is clean. Those from
 * `keptFrom` on stay whole if one of them brought outside text in itself, since the user may be about to ask about it.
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

/** A turn that still waits counts too: the next one goes on from its work. */
function isSource(db: Database, { role, run, job, steps, attachments, untrusted }: HistoryMessage): boolean {
  if (attachments) return true;
  if (!untrusted) return false;
  if (role === "user" || job || !run) return true;
  if (steps === 0) return false;
  return findRun(db, run)?.ending === "waiting" || readSteps(db, run).some((step) => step.untrusted);
}
