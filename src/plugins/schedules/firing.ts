import {
  type Actor,
  addJobRun,
  chargeGuestStorage,
  type Firing,
  hasGuestStorage,
  hasSharedStorage,
  hasStorage,
  isJobRunOpen,
  listJobRuns,
  postForJob,
  startJob,
  type Trigger,
} from "../../actor/index.ts";
import type { Job } from "../../platform/index.ts";
import {
  arm,
  FIRE_JOB,
  findSchedule,
  finishedIds,
  removeSchedule,
  type Schedule,
  saveSchedule,
} from "./store.ts";
import { isLate, nextAfter } from "./when.ts";

/** A failure is worth a message of its own unless the next try comes within this time. */
const SOON_MS = 60 * 60_000;
const KEPT_FINISHED = 20;
const DROPPED_AT_ONCE = 5;

export const scheduleTrigger: Trigger = {
  cause: "schedule",
  title: (id) => `The scheduled task ${id}`,
  resume: (id) => `/cron resume ${id}`,
  brief:
    "The message is a task that the user scheduled, and its time has come. Do it now. Do not schedule it again.",
  seesHome: true,
  mayPublishUnderGrant: true,
  onEnd(actor, { job, paused }) {
    if (paused) arm(actor, { id: job, next: null });
  },
};

export const fireJob: Job<Actor> = {
  name: FIRE_JOB,
  run(actor, id) {
    const { db } = actor;
    const now = Date.now();
    const schedule = findSchedule(db, id);
    const due = schedule?.next;
    if (!schedule || !due) return;
    const timing = { ...schedule, next: due };
    const next = nextAfter(timing, now) ?? null;
    // The token cap limits a task, but only this stops a repeating reminder from filling the storage.
    const full = next !== null && schedule.kind === "reminder" ? fullNote(actor, schedule) : undefined;
    const late = isLate(timing, now);
    db.transaction(() => {
      if (full && schedule.held) addJobRun(actor, { job: id, status: "skipped", due, late });
      else
        fire(actor, full ? { ...schedule, text: `${schedule.text}\n\n${full}` } : schedule, {
          due,
          late,
          retries: next !== null && next - now <= SOON_MS,
          // The last firing has no later one to make up for it, so it waits behind an unfinished run instead of being
          // skipped.
          backlog: next === null ? 1 : 0,
        });
      saveSchedule(actor, { ...schedule, next, held: full !== undefined });
      if (next === null) dropOldFinished(actor);
    });
  },
};

/** Whether it ran: a task does not while its last run is going on. */
export function fire(
  actor: Actor,
  schedule: Schedule,
  timing: Pick<Firing, "due" | "late" | "retries" | "backlog"> = {},
): boolean {
  const { id, kind, text, untrusted, conversation, scope, setup } = schedule;
  const job = {
    ...setup,
    id,
    trigger: scheduleTrigger,
    ...(conversation && { home: { conversation, scope } }),
  };
  const firing = { ...timing, text, untrusted };
  if (kind === "task") return startJob(actor, job, firing);
  postForJob(actor, job, firing);
  if (setup.guest !== undefined) chargeGuestStorage(actor.db, setup.guest, scope, text);
  return true;
}

/** What a repeating reminder says the last time that it is delivered. Undefined while there is room for it. */
function fullNote(actor: Actor, { scope, setup: { guest } }: Schedule): string | undefined {
  if (scope === "owner" ? !hasStorage(actor) : !hasSharedStorage(actor))
    return "(The plan's storage is full, so I will skip this reminder until there is room again.)";
  if (guest !== undefined && !hasGuestStorage(actor, guest))
    return "(The guest who set this reminder has used up their storage, so I will skip it until my owner makes room.)";
  return undefined;
}

/** The last few stay for their history. So does one whose run is not over, which removing would stop. */
function dropOldFinished(actor: Actor): void {
  const { db } = actor;
  for (const id of finishedIds(db, { skip: KEPT_FINISHED, limit: DROPPED_AT_ONCE })) {
    if (!listJobRuns(db, id).some((run) => isJobRunOpen(db, run))) removeSchedule(actor, id);
  }
}
