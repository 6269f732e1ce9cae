// Each write adds a segment to the keyword index. Merging segments can take a hundred rows, so it is done in the
// background.

import { spanOfWrites } from "../../../cortex/memory/consolidate.ts";
import { mergeMemoryIndex } from "../../../cortex/search/keyword-index.ts";
import type { Database } from "../../../platform/db/database.ts";
import { kv } from "../../../platform/db/kv.ts";
import type { Job } from "../../../platform/scheduler/agenda.ts";
import type { Actor } from "../../interfaces/actor.ts";

const WORK = { lane: "merge-index", job: "merge-index", ref: "" };
/** How many journal entries lie between two merges. Not every entry writes to the index. */
const ENTRIES_BETWEEN = 16;
const DELAY_MS = 100;

const mergedThrough = kv<number>("index-merged");

export const indexMergeJob: Job<Actor> = {
  name: WORK.job,
  run({ db }) {
    mergeMemoryIndex(db);
    mergedThrough.write(db, latestWrite(db));
  },
};

export function scheduleIndexMerge({ db, agenda }: Actor): void {
  if (latestWrite(db) - (mergedThrough.read(db) ?? 0) >= ENTRIES_BETWEEN)
    agenda.ensure(WORK, Date.now() + DELAY_MS);
}

function latestWrite(db: Database): number {
  return spanOfWrites(db)?.latest ?? 0;
}
