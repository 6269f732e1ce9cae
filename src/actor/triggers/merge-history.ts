// A job's history follows an account that is linked to another. The runs' conversations have arrived before it.
import type { Actor } from "../interfaces/actor.ts";
import type { MergeContext, Merger } from "../interfaces/merger.ts";
import { type JobRun, listJobRuns } from "./history.ts";
import { jobRuns } from "./tables.ts";

const UNFINISHED: readonly JobRun["status"][] = ["queued", "running", "waiting"];

/** `runs` are newest first. A job that has run here already keeps its own history, since two cannot be put in order. */
export function importJobRuns({ db }: Actor, job: string, runs: readonly JobRun[], move: MergeContext): void {
  if (listJobRuns(db, job).length > 0) return;
  for (const { key: _, status, conversation, reply, ...run } of runs.toReversed())
    db.insert(jobRuns)
      .values({
        ...run,
        job,
        // Turns and approvals stay behind, so nothing could finish it.
        status: UNFINISHED.includes(status) ? "stopped" : status,
        prompt: null,
        conversation: conversation && move.findNewKey("conversation", conversation),
        reply: reply && move.findNewKey("message", reply),
      })
      .run();
}

/** For jobs that have the same id in both accounts. `listJobs` names those that an account has. */
export function historyMerger(
  name: string,
  listJobs: (actor: Actor) => string[],
): Merger<{ key: string; runs: JobRun[] }> {
  return {
    name,
    export: (actor, after = "") =>
      listJobs(actor)
        .filter((job) => job > after)
        .sort()
        .map((job) => ({ key: job, runs: listJobRuns(actor.db, job) })),
    import(actor, { key: job, runs }, move) {
      if (listJobs(actor).includes(job)) importJobRuns(actor, job, runs, move);
    },
  };
}
