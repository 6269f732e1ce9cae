// A job's history follows an account that is linked to another. The runs' conversations have arrived before it.
import type { Actor } from "../interfaces/actor.ts";
import type { Move, Mover } from "../interfaces/merger.ts";
import { type JobRun, runsOf } from "./history.ts";
import { jobRuns } from "./tables.ts";

const UNFINISHED: readonly JobRun["status"][] = ["queued", "running", "waiting"];

/** `runs` are newest first. A job that has run here already keeps its own history, since two cannot be put in order. */
export function unpackRuns({ db }: Actor, job: string, runs: readonly JobRun[], move: Move): void {
  if (runsOf(db, job).length > 0) return;
  for (const { key: _, status, conversation, reply, ...run } of runs.toReversed())
    db.insert(jobRuns)
      .values({
        ...run,
        job,
        // Turns and approvals stay behind, so nothing could finish it.
        status: UNFINISHED.includes(status) ? "stopped" : status,
        prompt: null,
        conversation: conversation && move.keyOf("conversation", conversation),
        reply: reply && move.keyOf("message", reply),
      })
      .run();
}

/** For jobs that have the same id in both accounts. `listJobs` names those that an account has. */
export function historyMover(
  name: string,
  listJobs: (actor: Actor) => string[],
): Mover<{ key: string; runs: JobRun[] }> {
  return {
    name,
    pack: (actor, after = "") =>
      listJobs(actor)
        .filter((job) => job > after)
        .sort()
        .map((job) => ({ key: job, runs: runsOf(actor.db, job) })),
    unpack(actor, { key: job, runs }, move) {
      if (listJobs(actor).includes(job)) unpackRuns(actor, job, runs, move);
    },
  };
}
