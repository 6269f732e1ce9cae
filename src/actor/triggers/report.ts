// Reports the end of an unattended run to the user, and pauses a job that keeps failing.

import { lastExchange } from "../../agent/transcript.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { getTimeZone, localTime } from "../account/profile.ts";
import { withdrawApprovals } from "../approvals/approvals.ts";
import { withChanges } from "../approvals/changes.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { EndedTurn, RunKind } from "../interfaces/run-kind.ts";
import { getTrigger } from "../interfaces/trigger.ts";
import { post } from "../outbox/outbox.ts";
import { findRun } from "../runs/runs.ts";
import { finalAnswer, readSteps } from "../runs/steps.ts";
import { isSilence, withoutSilence } from "./briefing.ts";
import {
  awaitingApproval,
  findJobRun,
  hasFailed,
  type JobRun,
  listJobRuns,
  readJobState,
  saveJobState,
  updateJobRun,
} from "./history.ts";
import { advanceQueue, postponeRun } from "./queue.ts";

const FAILURES_TO_PAUSE = 3;
/** Runs that wait for approval are never pruned from the history, so their number needs its own limit. */
const MAX_UNANSWERED = 50;

/** A run talks only to its job's home, whose own channel decides who may see the report. */
export const unattendedRuns: RunKind = {
  name: "unattended",
  approves: true,
  private: true,
  turnPolicy: ({ db }, { key, setup }) => ({ askedAt: findJobRun(db, setup?.job ?? "", key)?.due }),
  postpone: postponeRun,
  onDenied(actor, { key }, run) {
    // A job that continued past the denied calls has reported already. One that stopped to ask needs a turn to finish.
    const hasStopped = lastExchange(readSteps(actor.db, run)).results.some(({ ask }) => ask);
    if (!hasStopped) closeWaitingRun(actor, key);
    return hasStopped;
  },
  onEnd(actor, ended) {
    advanceQueue(actor);
    const { key, setup } = ended.conversation;
    const run = setup?.job && findJobRun(actor.db, setup.job, key);
    if (run) conclude(actor, run, ended);
  },
};

export function lateNote({ db }: Actor, { late, due }: Pick<JobRun, "late" | "due">): string {
  return late ? `(This is late: it was due on ${localTime(due, getTimeZone(db))}.)` : "";
}

/** Ends a job's run that has reported what it had, once none of the calls that it waited for is going to be made. */
export function closeWaitingRun(actor: Actor, conversation: number): void {
  const { db } = actor;
  const { job, cause } = readConversation(db, conversation).setup ?? {};
  const run = job ? findJobRun(db, job, conversation) : undefined;
  if (run?.status !== "waiting") return;
  updateJobRun(db, run.key, { status: "completed" });
  getTrigger(actor, cause).onEnd?.(actor, { job: run.job, status: "completed", paused: false });
}

/** Withdraws the requests that are past a job's limit, and returns what to tell the user of that. */
function withdrawOldest(actor: Actor, job: string): string {
  const { db } = actor;
  const surplus = awaitingApproval(db, listJobRuns(db, job)).slice(MAX_UNANSWERED);
  for (const { key, conversation } of surplus) {
    withdrawApprovals(actor, (approval) => approval.conversation === conversation);
    updateJobRun(db, key, { status: "stopped" });
  }
  const times = surplus.map(({ at }) => localTime(at, getTimeZone(db))).join(" and ");
  return (
    times && `(Only ${MAX_UNANSWERED} of its runs can wait for you, so I withdrew the request of ${times}.)`
  );
}

function conclude(actor: Actor, run: JobRun, { conversation, status: ending, reply }: EndedTurn): void {
  const { db } = actor;
  const { job } = run;
  const { home, cause } = conversation.setup ?? {};
  const trigger = getTrigger(actor, cause);
  const answer = finalAnswer(db, reply);
  // Without what Dormouse has added below it.
  const written = reply.text.slice(0, findRun(db, reply.id)?.streamed);
  const status = ending === "completed" && isSilence(written) ? "quiet" : ending;
  updateJobRun(db, run.key, { status, reply: reply.seq });

  const before = readJobState(db, job);
  const failed = hasFailed({ status });
  const failures = failed ? before.failures + 1 : ending === "completed" ? 0 : before.failures;
  const paused = !before.paused && failures >= FAILURES_TO_PAUSE;
  if (failures !== before.failures) saveJobState(db, { job, failures, paused: paused || before.paused });

  const tell = (text: string, choices = reply.choices): void => {
    if (!home) return;
    const { run, untrusted, drewOn } = reply;
    post(actor, {
      ...home,
      id: `job-${reply.id}`,
      role: "assistant",
      ...withChanges(db, reply.id, { text, choices: choices ?? [] }),
      job,
      run,
      untrusted,
      drewOn,
    });
  };
  const title = trigger.title(job);
  if (paused) {
    const command = trigger.resume(job);
    const text = `${title} failed ${failures} times in a row, so I have paused it. \`${command}\` starts it again.`;
    tell(joinParagraphs(text, answer), [{ label: "Resume", command }]);
    for (const { key } of listJobRuns(db, job).filter(({ prompt }) => prompt))
      updateJobRun(db, key, { status: "skipped", prompt: null });
  } else if (status === "completed") tell(joinParagraphs(answer, lateNote(actor, run)));
  else if (status === "waiting") {
    const late = lateNote(actor, run);
    tell(joinParagraphs(`${title} needs you.`, withoutSilence(answer), late, withdrawOldest(actor, job)));
  } else if (failed && !run.retries)
    tell(`${title} ${status === "failed" ? "failed" : "did not finish"}.\n\n${answer}`);
  trigger.onEnd?.(actor, { job, status, paused });
}
