import type { InternalRun, UsageCategory } from "../conversations/options.ts";
import { RUN_ENDINGS } from "../runs/tables.ts";
import type { Actor } from "./actor.ts";

/** A kind of thing that starts work with nobody watching. */
export interface Trigger {
  /** What its tokens are counted under. */
  cause: UsageCategory;
  /** How one of its jobs is named to the user, at the start of a sentence. It must hold nobody's words. */
  title(job: string): string;
  /** The command that resumes a paused job. */
  resume(job: string): string;
  /** For the system prompt of its runs. */
  brief: string;
  /** Its runs are shown the last few messages of the conversation that they report to. */
  seesHome?: boolean;
  /**
   * A standing grant may let one of its jobs post where others can read. Set it only if a job's text is the owner's
   * own, and the job loses its grants when that text changes.
   */
  mayPublishUnderGrant?: boolean;
  /** Called in the transaction that ends a run. `paused` is true if this run's failure paused the job. */
  onEnd?(
    actor: Actor,
    ended: { job: string; status: (typeof JOB_RUN_STATUSES)[number]; paused: boolean },
  ): void;
}

/** One schedule, webhook or other job. Without a `home` it reports to where the owner last wrote in private. */
export interface UnattendedJob
  extends Pick<InternalRun, "agent" | "model" | "tools" | "effects" | "chosen" | "home"> {
  /**
   * Unique in the account. The job's history and grants are stored under it, and the model sees it beside the job's
   * posts.
   */
  id: string;
  trigger: Trigger;
}

export function getTrigger({ triggers }: Actor, cause: UsageCategory | undefined): Trigger {
  const trigger = triggers.find((candidate) => candidate.cause === cause);
  if (!trigger) throw new Error(`No trigger has the cause "${cause}".`);
  return trigger;
}

/** `quiet` completed with nothing to say. `skipped` fell due while an earlier run was not over, or storage was full. */
export const JOB_RUN_STATUSES = ["queued", "running", "quiet", "skipped", ...RUN_ENDINGS] as const;
