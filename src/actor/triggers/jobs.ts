// What a trigger does with its jobs. Call these in the transaction that records the firing, and each happens once.
import { shortId } from "../../platform/hash.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { withdrawApprovals } from "../approvals/approvals.ts";
import { revokeJobGrants } from "../approvals/grants.ts";
import { findDefaultChat } from "../audience/places.ts";
import {
  openConversation,
  readConversation,
  updateConversation,
  updateTurnOptions,
} from "../conversations/conversations.ts";
import type { InternalRun } from "../conversations/options.ts";
import { checkMessageLength } from "../inbox/inbox.ts";
import type { Actor } from "../interfaces/actor.ts";
import { getTrigger, type UnattendedJob } from "../interfaces/trigger.ts";
import { post } from "../outbox/outbox.ts";
import { openRuns } from "../runs/runs.ts";
import { stopTurn } from "../turn/end-turn.ts";
import {
  addJobRun,
  busyJobs,
  dropJobRun,
  isJobRunActive,
  isJobRunOpen,
  type JobRun,
  listJobRuns,
  readJobState,
  saveJobState,
  updateJobRun,
} from "./history.ts";
import { advanceQueue } from "./queue.ts";
import { closeWaitingRun, lateNote, unattendedRuns } from "./report.ts";
import type { JobPrompt } from "./tables.ts";

export interface Firing extends JobPrompt {
  /** By default now. */
  due?: number;
  late?: boolean;
  /** How many runs may wait behind one of this job that is not over. By default none. */
  backlog?: number;
  /** The job tries again soon, so the user hears of a failure only if it pauses. */
  retries?: boolean;
}

/** Queues a turn, and says whether it did: past the job's backlog the run is skipped. Pausing is the caller's to check. */
export function startJob(actor: Actor, job: UnattendedJob, firing: Firing): boolean {
  const { db } = actor;
  const { id, trigger, ...options } = job;
  const { text, untrusted, due = Date.now(), late = false, backlog = 0, retries = false } = firing;
  checkMessageLength(text);
  return db.transaction(() => {
    advanceQueue(actor);
    if (listJobRuns(db, id).filter((run) => isJobRunActive(db, run)).length > backlog) {
      addJobRun(actor, { job: id, status: "skipped", due, late });
      return false;
    }
    const name = shortId(`${id}/run`);
    const { key } = openConversation(db, { channel: unattendedRuns.name, name, room: id }, trigger.title(id));
    updateConversation(db, key, {
      setup: { ...options, home: resolveJobHome(actor, job), cause: trigger.cause, job: id },
    });
    const prompt = { text, untrusted };
    addJobRun(actor, { job: id, status: "queued", due, late, retries, conversation: key, prompt });
    return true;
  });
}

/** A run that delivers its text as it is, with no model call and no wait. */
export function postForJob(actor: Actor, job: UnattendedJob, firing: Firing): void {
  const { db } = actor;
  const { untrusted, due = Date.now(), late = false } = firing;
  const text = joinParagraphs(firing.text, lateNote(actor, { due, late }));
  const id = shortId(job.id);
  db.transaction(() => {
    const home = resolveJobHome(actor, job);
    post(actor, { ...home, id, role: "assistant", text, untrusted, job: job.id, run: null });
    addJobRun(actor, { job: job.id, status: "completed", due, late });
  });
}

export function isJobPaused({ db }: Actor, job: string): boolean {
  return readJobState(db, job).paused;
}

/** Pausing and resuming both reset the count of failures. */
export function setJobPaused({ db }: Actor, job: string, paused: boolean): void {
  saveJobState(db, { job, failures: 0, paused });
}

/** A run that has reported, and only waits for approval, does not count. */
export function isJobBusy({ db }: Actor, job: string): boolean {
  return listJobRuns(db, job).some((run) => isJobRunActive(db, run));
}

/** Stops a job's unfinished runs without a report, and returns how many there were. */
export function stopJob(actor: Actor, job: string, isMeant = (_run: JobRun) => true): number {
  const { db } = actor;
  const open = listJobRuns(db, job).filter((run) => isJobRunOpen(db, run) && isMeant(run));
  for (const { key, conversation } of open) {
    updateJobRun(db, key, { status: "stopped", prompt: null });
    if (!conversation) continue;
    withdrawApprovals(actor, (approval) => approval.conversation === conversation);
    const turns = openRuns(db, conversation);
    for (const { id } of turns) stopTurn(actor, id);
    // With no turn to end, nothing else would tell its trigger.
    if (turns.length === 0) {
      const trigger = getTrigger(actor, readConversation(db, conversation).setup?.cause);
      trigger.onEnd?.(actor, { job, status: "stopped", paused: false });
    }
  }
  return open.length;
}

export function stopEveryJob(actor: Actor): number {
  return busyJobs(actor.db).reduce((sum, job) => sum + stopJob(actor, job), 0);
}

/** For a job whose text has changed: what was allowed or asked for the old text must not come to cover the new one. */
export function resetPermissions(actor: Actor, job: string): void {
  const { db } = actor;
  revokeJobGrants(db, job);
  for (const run of listJobRuns(db, job)) {
    const { conversation } = run;
    if (!conversation || !isJobRunOpen(db, run)) continue;
    withdrawApprovals(actor, (approval) => approval.conversation === conversation);
    if (isJobRunActive(db, run)) updateTurnOptions(db, conversation, { outdated: true });
    else closeWaitingRun(actor, conversation);
  }
}

/** Stops the job and takes away its grants. Its history stays. */
export function disableJob(actor: Actor, job: string): void {
  stopJob(actor, job);
  revokeJobGrants(actor.db, job);
  setJobPaused(actor, job, false);
}

/** Disables the job and deletes its history. */
export function dropJob(actor: Actor, job: string): void {
  disableJob(actor, job);
  for (const run of listJobRuns(actor.db, job)) dropJobRun(actor, run);
}

function resolveJobHome(actor: Actor, { home }: UnattendedJob): NonNullable<InternalRun["home"]> {
  return home ?? { conversation: findDefaultChat(actor).key, scope: "owner" };
}
