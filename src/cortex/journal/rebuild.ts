import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { journalLength, recordsAfter } from "./entries.ts";
import { dropDerived, type JournalChange, projectEntry, replayedThrough } from "./projection.ts";
import { type JournalDiagnostic, verifyEntry, verifyJournalEnd } from "./verify.ts";

const SLICE = 200;

const checkedThrough = kv<number>("checked");

/**
 * Does one slice of a rebuild, in a transaction, going on from wherever the last one got to. The whole journal is
 * checked before anything is dropped, so a damaged one leaves memory as it was.
 */
export function rebuildSlice(db: Database): "more" | "done" | JournalDiagnostic {
  return db.transaction(() => {
    const replayed = replayedThrough.read(db);
    return replayed === undefined ? checkSlice(db) : replaySlice(db, replayed);
  });
}

/** Clears the derived tables and a rebuild's progress. Call it after emptying the journal. */
export function abandonRebuild(db: Database): void {
  dropDerived(db);
  for (const progress of [checkedThrough, replayedThrough]) progress.clear(db);
}

function checkSlice(db: Database): "more" | JournalDiagnostic {
  let seq = checkedThrough.read(db) ?? 0;
  checkedThrough.clear(db);
  for (const record of recordsAfter(db, seq).take(SLICE)) {
    const problem = verifyEntry(db, record, ++seq);
    if (problem) return problem;
  }
  if (seq < journalLength(db)) {
    checkedThrough.write(db, seq);
    return "more";
  }
  const problem = verifyJournalEnd(db, seq);
  if (problem) return problem;
  dropDerived(db);
  replayedThrough.write(db, 0);
  return "more";
}

function replaySlice(db: Database, after: number): "more" | "done" {
  for (const { entry, payload } of recordsAfter(db, after).take(SLICE)) {
    if (payload)
      projectEntry(db, entry, { kind: entry.kind, content: JSON.parse(payload.body) } as JournalChange);
  }
  const done = after + SLICE >= journalLength(db);
  if (done) replayedThrough.clear(db);
  else replayedThrough.write(db, after + SLICE);
  return done ? "done" : "more";
}
