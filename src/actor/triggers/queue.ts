// The lane of unattended work. Runs wait here and not in the inbox, so that they never count against a person's messages.

import { kv } from "../../platform/db/kv.ts";
import type { UserError } from "../../platform/errors.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { capLiftsAt, today } from "../billing/meter.ts";
import { type Conversation, readConversation, updateTurnOptions } from "../conversations/conversations.ts";
import { acceptMessage } from "../inbox/inbox.ts";
import type { Actor } from "../interfaces/actor.ts";
import { getTrigger } from "../interfaces/trigger.ts";
import { post } from "../outbox/outbox.ts";
import { findJobRun, isJobRunActive, listJobRuns, listJobRunsByStatus, updateJobRun } from "./history.ts";

const AT_ONCE = 2;
/**
 * Includes the runs that wait for tokens. Those do not count against `AT_ONCE`, since another run may use the user's
 * own key.
 */
const MAX_STARTED = 10;
const WORK = { lane: "unattended", job: "unattended", ref: "" };
/** The operator may raise the cap before midnight. */
const RECHECK_MS = 15 * 60_000;

const toldOn = kv<string>("postponement-told");

/** Schedules the queue instead of running it, since the caller may be about to erase a queued run's prompt. */
export function advanceQueue({ agenda }: Actor): void {
  agenda.enqueue(WORK);
}

export const queueJob: Job<Actor> = {
  name: WORK.job,
  run(actor) {
    const { db } = actor;
    const started = [...listJobRunsByStatus(db, "running")];
    const working = started.filter(({ postponed }) => !postponed);
    let free = Math.min(AT_ONCE - working.length, MAX_STARTED - started.length);
    if (free <= 0) return;
    for (const { key, job, conversation, prompt } of listJobRunsByStatus(db, "queued")) {
      if (!prompt || !conversation) continue;
      if (listJobRuns(db, job).some((other) => other.status !== "queued" && isJobRunActive(db, other)))
        continue;
      db.transaction(() => {
        const place = readConversation(db, conversation);
        acceptMessage(actor, place, { ...prompt, id: place.name, role: "trigger", scope: "owner" });
        updateJobRun(db, key, { status: "running", prompt: null, at: Date.now() });
      });
      if (--free === 0) return;
    }
  },
};

/**
 * A run that finds the day's tokens used up has not failed. It keeps its steps, and goes on when there are more.
 * Returns how long it waits, or undefined if it has to fail. The user is told once a day.
 */
export function postponeRun(
  actor: Actor,
  { key, setup }: Conversation,
  error: UserError,
): number | undefined {
  const { db } = actor;
  const { job, home, cause } = setup ?? {};
  const run = job && findJobRun(db, job, key);
  if (!run) return undefined;
  db.transaction(() => {
    if (run.postponed) return;
    updateJobRun(db, run.key, { postponed: true, late: true });
    advanceQueue(actor);
    if (!home || toldOn.read(db) === today()) return;
    toldOn.write(db, today());
    const text = formatNotice(getTrigger(actor, cause).title(job), error);
    post(actor, { ...home, id: `postponed-${key}-${today()}`, role: "notice", text, job, run: null });
  });
  return nextCheckMs();
}

/** The same for work that the user started, such as a task. `job` is its id, and they are told of each. */
export function postponeWork(
  actor: Actor,
  { key, setup }: Conversation,
  error: UserError,
  { job, title }: { job: string; title: string },
): number {
  const { db } = actor;
  const { home, postponedOn } = setup ?? {};
  if (home && postponedOn !== today()) {
    db.transaction(() => {
      updateTurnOptions(db, key, { postponedOn: today() });
      const text = formatNotice(title, error);
      post(actor, { ...home, id: `postponed-${key}-${today()}`, role: "notice", text, job, run: null });
    });
  }
  return nextCheckMs();
}

function formatNotice(title: string, { message }: UserError): string {
  return `${title} is waiting, and will run by itself when it can. ${message}`;
}

function nextCheckMs(): number {
  return Math.min(RECHECK_MS, capLiftsAt() - Date.now());
}
