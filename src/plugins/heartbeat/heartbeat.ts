import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { configOf, switchable } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";
import { Duration, durationMs, Interval } from "../../platform/duration.ts";
import { TimeZone, timeZoneOf } from "../../actor/account/profile.ts";
import { ActiveHours, firstActive } from "../../actor/triggers/active-hours.ts";
import { runsOf } from "../../actor/triggers/history.ts";
import { disableJob, isPaused, resetPermissions, setPaused, startJob, stopJob } from "../../actor/triggers/jobs.ts";
import type { Prompt } from "../../actor/triggers/tables.ts";
import { checkTerms, JobTerms, termsOf } from "../../actor/triggers/terms.ts";
import type { Trigger } from "../../actor/interfaces/trigger.ts";
import { CHECKLIST } from "../../actor/workspace/paths.ts";
import { findFile } from "../../actor/workspace/store.ts";
import { mark } from "../../platform/db/kv.ts";
import { lastWrittenAt } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import { readChecklist } from "./checklist.ts";

export const ID = "heartbeat";
const WORK = { lane: ID, job: ID, ref: "" };

const Settings = z.strictObject({
  enabled: z.boolean().default(false),
  every: Interval.default("30m"),
  active_hours: ActiveHours.default("08:00-22:00"),
  cooldown: Duration.default("5m").describe(
    "How long it keeps still after a message of yours, or its own report",
  ),
  timezone: TimeZone.optional().describe("For the active hours. By default the user's"),
  ...JobTerms.shape,
});
type Settings = z.infer<typeof Settings>;

/** The key of the last checklist file that held outside text. */
const taintedKey = mark<number>("heartbeat-tainted-checklist");

export const STATES = ["off", "paused", "empty", "on"] as const;

export const heartbeatSection: Section<Settings> = {
  key: ID,
  schema: switchable(Settings),
  check: (settings, read, actor) => checkTerms(ID, settings, read, actor),
  apply(actor, { enabled }) {
    if (!enabled) disableJob(actor, ID);
    restart(actor);
  },
};

export const heartbeatTrigger: Trigger = {
  cause: "heartbeat",
  title: () => "The heartbeat",
  resume: () => "/heartbeat resume",
  brief: `This is your regular check. The message is the user's checklist, from the file ${CHECKLIST}. Go through it, and report only what needs their attention now and that you have not told them already.`,
  seesHome: true,
  onEnd(actor, { paused }) {
    if (paused) actor.agenda.cancel(WORK.lane);
  },
};

export const beatJob: Job<Actor> = {
  name: WORK.job,
  run(actor) {
    const checklist = readChecklist(actor.db);
    if (!checklist || !isRunning(actor)) return;
    const now = Date.now();
    const allowed = firstAllowed(actor, now);
    if (allowed > now) return actor.agenda.schedule(WORK, allowed);
    actor.db.transaction(() => {
      beat(actor, checklist, true);
      actor.agenda.schedule(WORK, nextBeat(actor));
    });
  },
};

export function stateOf(actor: Actor): (typeof STATES)[number] {
  if (!configOf(actor, heartbeatSection).enabled) return "off";
  return isPaused(actor, ID) ? "paused" : readChecklist(actor.db) ? "on" : "empty";
}

/** A heartbeat with an empty checklist has no alarm, so writing one has to wake it. */
function wake(actor: Actor): void {
  if (isRunning(actor) && readChecklist(actor.db)) actor.agenda.ensure(WORK, nextBeat(actor));
}

/** A checklist is edited all the time, by its own runs too, so only an edit with outside text costs it its grants. */
export function onFilesChanged(actor: Actor): void {
  const file = findFile(actor.db, CHECKLIST);
  if (file?.untrusted && file.key !== taintedKey.read(actor.db)) {
    taintedKey.write(actor.db, file.key);
    resetPermissions(actor, ID);
  }
  wake(actor);
}

export function restart(actor: Actor): void {
  setPaused(actor, ID, false);
  actor.agenda.cancel(WORK.lane);
  wake(actor);
}

/** After a password reset, since an intruder could have written the checklist. */
export function pauseHeartbeat(actor: Actor): string[] {
  stopJob(actor, ID);
  if (stateOf(actor) !== "on") return [];
  setPaused(actor, ID, true);
  actor.agenda.cancel(WORK.lane);
  return [
    `The heartbeat is paused. If all of ${CHECKLIST} is yours, \`${heartbeatTrigger.resume(ID)}\` starts it again.`,
  ];
}

/** Whatever the hour, and even if it is off. */
export function beatNow(actor: Actor): void {
  const checklist = readChecklist(actor.db);
  if (!checklist)
    throw new Refusal("conflict", `There is nothing to check. Write a checklist in ${CHECKLIST}.`);
  actor.db.transaction(() => {
    if (!beat(actor, checklist, false)) throw new Refusal("conflict", "The last check is not over yet.");
  });
}

function beat(actor: Actor, checklist: Prompt, retries: boolean): boolean {
  const terms = termsOf(actor, configOf(actor, heartbeatSection), "Heartbeat");
  return startJob(actor, { ...terms, id: ID, trigger: heartbeatTrigger }, { ...checklist, retries });
}

function isRunning(actor: Actor): boolean {
  return configOf(actor, heartbeatSection).enabled && !isPaused(actor, ID);
}

function nextBeat(actor: Actor): number {
  return firstAllowed(actor, Date.now() + durationMs(configOf(actor, heartbeatSection).every));
}

function firstAllowed(actor: Actor, from: number): number {
  const { db } = actor;
  const { active_hours, cooldown, timezone } = configOf(actor, heartbeatSection);
  const reported = runsOf(db, ID).find(({ status }) => status === "completed")?.at ?? 0;
  const cooled = Math.max(reported, lastWrittenAt(db)) + durationMs(cooldown);
  return firstActive(active_hours, timezone ?? timeZoneOf(db) ?? "UTC", Math.max(from, cooled));
}
