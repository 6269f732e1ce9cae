import { z } from "zod";
import {
  ActiveHours,
  type Actor,
  type ConfigSection,
  capLiftsAt,
  checkJobOptions,
  type Eraser,
  getAccountPlan,
  getConfig,
  getTimeZone,
  isJobBusy,
  isJobPaused,
  JobOptions,
  type JobRun,
  listJobRuns,
  mayBeEncrypted,
  nextActiveTime,
  readConversation,
  resolveJobOptions,
  setJobPaused,
  startJob,
  stopJob,
  switchable,
  TimeZone,
  type Trigger,
  tokensLeft,
} from "../../actor/index.ts";
import { findMessage, messagesFrom } from "../../cortex/index.ts";
import { durationMs, Interval, type Job, kv, logError, UserError } from "../../platform/index.ts";
import {
  dropOpportunities,
  isOpen,
  isStale,
  listByStatus,
  listOpportunities,
  openQueue,
  setStatus,
} from "./queue.ts";
import { readScanInput, scan } from "./scan.ts";
import type { Opportunity } from "./tables.ts";

export const AUTOMATRIX_ID = "automatrix";
const WORK = { lane: AUTOMATRIX_ID, job: AUTOMATRIX_ID, ref: "" };
const ASKED = "asked";

/** The share of the day's tokens that is left for what the user asks for. */
const RESERVE = 0.5;
export const AUTOMATRIX_STATES = ["off", "paused", "on"] as const;

const Settings = z.strictObject({
  enabled: z.boolean().default(false),
  every: Interval.default("4h").describe("How often it looks for something to do"),
  runs_per_day: z.int().min(1).max(24).default(2),
  active_hours: ActiveHours.default("08:00-22:00"),
  timezone: TimeZone.optional().describe("For the active hours. By default the user's"),
  ...JobOptions.shape,
});

/** How many runs have started on the day that ends at `until`. */
const started = kv<{ until: number; runs: number }>("automatrix-started");

export const automatrixSection: ConfigSection<z.infer<typeof Settings>> = {
  key: AUTOMATRIX_ID,
  schema: switchable(Settings),
  check: (settings, read, actor) => checkJobOptions(AUTOMATRIX_ID, settings, read, actor),
  apply(actor, { enabled }) {
    if (!enabled) {
      for (const running of listByStatus(actor.db, "running")) setStatus(actor.db, running, "queued");
      stopJob(actor, AUTOMATRIX_ID);
    }
    restartAutomatrix(actor);
  },
};

export const automatrixTrigger: Trigger = {
  cause: AUTOMATRIX_ID,
  title: () => "Automatrix",
  resume: () => "/automatrix resume",
  brief:
    "You are working unasked on a chance to help that was noted earlier. You can only read, search and think. Begin your report by saying what you took up and why, then give the result itself. Leave every action to the user.",
  onEnd(actor, { status, paused }) {
    if (paused) actor.agenda.cancel(WORK.lane);
    // If a run has not reported yet, the one that ended is an earlier run whose approval was answered meanwhile.
    if (listJobRuns(actor.db, AUTOMATRIX_ID).some(isUnreported)) return;
    const outcome = status === "completed" || status === "quiet" || status === "waiting" ? "done" : "failed";
    for (const running of listByStatus(actor.db, "running")) setStatus(actor.db, running, outcome);
  },
};

/** One look: scan what is new, then start the best of the queue. With nothing left to do, it sets no alarm. */
export const lookJob: Job<Actor> = {
  name: WORK.job,
  async run(actor, ref) {
    const { db, agenda } = actor;
    if (getAutomatrixState(actor) !== "on") return;
    const now = Date.now();
    const allowed = ref === ASKED ? now : firstAllowed(actor, now);
    if (allowed > now) return agenda.schedule(WORK, allowed);

    const news = readScanInput(db);
    // A provider that is down must not keep the account awake: what was missed waits for the next thing said.
    const scanned = await (news ? scan(actor, news) : Promise.resolve()).then(
      () => true,
      (error: unknown) => logError("automatrix.scan_failed", error),
    );
    if (getAutomatrixState(actor) !== "on") return;
    db.transaction(() => {
      startBest(actor);
      if (listByStatus(db, "queued").length > 0 || (scanned && readScanInput(db)))
        agenda.schedule(WORK, nextLook(actor));
    });
  },
};

export const opportunityEraser: Eraser = {
  find: (actor, { touches, memories, histories, messages }) =>
    listOpportunities(actor.db)
      .filter(
        ({ task, goal, message }) =>
          touches(task) ||
          memories.has(goal ?? "") ||
          histories.has(goal ?? "") ||
          messages.has(message ?? 0),
      )
      .map((found) => ({
        item: { kind: "opportunity", id: found.id, text: found.task, untrusted: found.untrusted },
        erase() {
          halt(actor, found, "dismissed");
          stopJob(actor, AUTOMATRIX_ID, (run) => isOpportunityRun(actor, run, found));
          dropOpportunities(actor.db, [found]);
        },
      })),
};

export function getAutomatrixState(actor: Actor): (typeof AUTOMATRIX_STATES)[number] {
  if (!getConfig(actor, automatrixSection).enabled) return "off";
  return isJobPaused(actor, AUTOMATRIX_ID) ? "paused" : "on";
}

export function runsLeft(actor: Actor): number {
  return Math.max(0, getConfig(actor, automatrixSection).runs_per_day - runsToday(actor));
}

/** Why nothing more starts today, or undefined. */
function reasonToRest(actor: Actor): string | undefined {
  if (runsLeft(actor) <= 0) return "Today's runs are used up.";
  const reserved = getAccountPlan(actor).limits.dailyTokens * RESERVE;
  return tokensLeft(actor) < reserved
    ? "The rest of today's tokens are kept for your own messages."
    : undefined;
}

/** For when there may be something new to look at. */
export function wakeAutomatrix(actor: Actor): void {
  if (getAutomatrixState(actor) === "on") actor.agenda.ensure(WORK, nextLook(actor));
}

export function restartAutomatrix(actor: Actor): void {
  setJobPaused(actor, AUTOMATRIX_ID, false);
  actor.agenda.cancel(WORK.lane);
  wakeAutomatrix(actor);
}

/** Starts now, even outside the active hours, if the allowance permits. */
export function lookNow(actor: Actor): void {
  const state = getAutomatrixState(actor);
  const fault = state === "on" ? reasonToRest(actor) : `Automatrix is ${state}.`;
  if (fault || isJobBusy(actor, AUTOMATRIX_ID))
    throw new UserError("conflict", fault ?? "The last run is not over yet.");
  actor.agenda.schedule({ ...WORK, ref: ASKED }, Date.now());
}

export function dismiss(actor: Actor, id: string): void {
  const found = listOpportunities(actor.db).find((each) => each.id === id);
  if (!found) throw new UserError("not_found", `There is no opportunity "${id}".`);
  if (isOpen(found)) halt(actor, found, "dismissed");
}

export function dismissAll(actor: Actor): void {
  for (const open of listOpportunities(actor.db).filter(isOpen)) halt(actor, open, "dismissed");
}

/** The status comes first, so that the run's ending does not count it as failed. */
function halt(actor: Actor, opportunity: Opportunity, status: Opportunity["status"]): void {
  setStatus(actor.db, opportunity, status);
  if (opportunity.status === "running") stopJob(actor, AUTOMATRIX_ID, isUnreported);
}

/** The run of the opportunity that is running. Earlier ones have reported, though they may still wait for approval. */
function isUnreported({ status }: JobRun): boolean {
  return status === "queued" || status === "running";
}

function isOpportunityRun({ db }: Actor, { conversation }: JobRun, { task }: Opportunity): boolean {
  return conversation !== null && messagesFrom(db, conversation, "after", 0).next().value?.text === task;
}

function startBest(actor: Actor): void {
  const { db } = actor;
  for (const queued of listByStatus(db, "queued"))
    if (isStale(queued, Date.now())) setStatus(db, queued, "expired");
  if (isJobBusy(actor, AUTOMATRIX_ID) || reasonToRest(actor)) return;
  // A run that forgetting stopped in the queue ends without a word.
  for (const left of listByStatus(db, "running")) setStatus(db, left, "failed");
  const [best] = openQueue(db);
  if (!best) return;
  const options = resolveJobOptions(actor, getConfig(actor, automatrixSection), "Automatrix");
  const source = best.message ? findMessage(db, best.message)?.conversation : undefined;
  // What came of an encrypted room goes back there, unless the owner has named a place.
  if (source && mayBeEncrypted(actor, readConversation(db, source)))
    options.home ??= { conversation: source, scope: "owner" };
  startJob(
    actor,
    { ...options, id: AUTOMATRIX_ID, trigger: automatrixTrigger, effects: ["read"] },
    { text: best.task, untrusted: best.untrusted },
  );
  setStatus(db, best, "running");
  started.write(db, { until: capLiftsAt(), runs: runsToday(actor) + 1 });
}

function runsToday({ db }: Actor): number {
  const { until = 0, runs = 0 } = started.read(db) ?? {};
  return until > Date.now() ? runs : 0;
}

function nextLook(actor: Actor): number {
  return firstAllowed(actor, Date.now() + durationMs(getConfig(actor, automatrixSection).every));
}

function firstAllowed(actor: Actor, from: number): number {
  const { active_hours, timezone } = getConfig(actor, automatrixSection);
  const earliest = reasonToRest(actor) ? Math.max(from, capLiftsAt()) : from;
  return nextActiveTime(active_hours, timezone ?? getTimeZone(actor.db) ?? "UTC", earliest);
}
