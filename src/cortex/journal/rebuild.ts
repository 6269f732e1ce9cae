import type { Database } from "../../platform/db/database.ts";
import { mark } from "../../platform/db/kv.ts";
import { journalLength, recordsAfter } from "./entries.ts";
import { type Change, dropDerived, project, replayedThrough } from "./projection.ts";
import { type Fault, faultOfEnd, faultOfEntry } from "./verify.ts";

const SLICE = 200;

const checkedThrough = mark<number>("checked");

/**
 * Does one slice of a rebuild, in a transaction, going on from wherever the last one got to. The whole journal is
 * checked before anything is dropped, so a damaged one leaves memory as it was.
 */
export function rebuildSlice(db: Database): "more" | "done" | Fault {
  return db.transaction(() => {
    const replayed = replayedThrough.read(db);
    return replayed === undefined ? checkSlice(db) : replaySlice(db, replayed);
  });
}

/** For a journal that has been emptied. */
export function abandonRebuild(db: Database): void {
  dropDerived(db);
  for (const progress of [checkedThrough, replayedThrough]) progress.clear(db);
}

function checkSlice(db: Database): "more" | Fault {
  let seq = checkedThrough.read(db) ?? 0;
  checkedThrough.clear(db);
  for (const record of recordsAfter(db, seq).take(SLICE)) {
    const fault = faultOfEntry(db, record, ++seq);
    if (fault) return fault;
  }
  if (seq < journalLength(db)) {
    checkedThrough.write(db, seq);
    return "more";
  }
  const fault = faultOfEnd(db, seq);
  if (fault) return fault;
  dropDerived(db);
  replayedThrough.write(db, 0);
  return "more";
}

function replaySlice(db: Database, after: number): "more" | "done" {
  for (const { entry, payload } of recordsAfter(db, after).take(SLICE)) {
    if (payload) project(db, entry, { kind: entry.kind, content: JSON.parse(payload.body) } as Change);
  }
  const done = after + SLICE >= journalLength(db);
  if (done) replayedThrough.clear(db);
  else replayedThrough.write(db, after + SLICE);
  return done ? "done" : "more";
}
