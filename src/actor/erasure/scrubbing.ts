// A keyword index keeps the words of a removed entry until it is rewritten, which takes longer as it grows.
import { INDEXES, isSmallIndex, scrubIndex, scrubInSlices } from "../../cortex/search/keyword-index.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import type { Actor } from "../interfaces/actor.ts";

/** Deletions that come within this time share one rewrite. */
const DELAY_MS = 60_000;
/** Between slices, for other users. */
const PAUSE_MS = 2;

export const scrubJob: Job<Actor> = { name: "scrub", run: scrub };

/** Rewrites a small index now, and a large one soon. */
export function scheduleScrubbing({ db, agenda }: Actor): void {
  for (const index of Object.values(INDEXES)) {
    if (isSmallIndex(db, index)) scrubIndex(db, index);
    else {
      // A lane for each period, so that a rewrite which is under way is not taken to cover this removal.
      const due = (Math.floor(Date.now() / DELAY_MS) + 1) * DELAY_MS;
      agenda.ensure({ lane: `scrub:${index}:${due}`, job: scrubJob.name, ref: index }, due);
    }
  }
}

/** Resolves once no index holds a removed word. */
export async function scrubNow(actor: Actor): Promise<void> {
  for (const index of Object.values(INDEXES)) await scrub(actor, index);
}

async function scrub({ db }: Actor, index: string): Promise<void> {
  for (const _ of scrubInSlices(db, index)) await scheduler.wait(PAUSE_MS);
}
