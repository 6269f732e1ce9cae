// The lane of unattended work. Runs wait here and not in the inbox, so that they never count against a person's messages.

import type { Job } from "../../platform/scheduler/agenda.ts";
import { readConversation } from "../conversations/conversations.ts";
import { acceptMessage } from "../inbox/inbox.ts";
import type { Actor } from "../interfaces/actor.ts";
import { isJobRunActive, listJobRuns, listJobRunsByStatus, updateJobRun } from "./history.ts";

const AT_ONCE = 2;
/**
 * Includes the runs that wait for tokens. Those do not count against `AT_ONCE`, since another run may use the user's
 * own key.
 */
const MAX_STARTED = 10;
const WORK = { lane: "unattended", job: "unattended", ref: "" };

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
