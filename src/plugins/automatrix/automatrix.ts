import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { mayBeEncrypted } from "../../actor/audience/audience.ts";
import { configOf, switchable } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";
import { readConversation } from "../../actor/conversations/conversations.ts";
import { durationMs, Interval } from "../../platform/duration.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import { logError } from "../../platform/log.ts";
import { capLiftsAt, tokensLeft } from "../../actor/billing/meter.ts";
import { planOf } from "../../actor/billing/limits.ts";
import { TimeZone, timeZoneOf } from "../../actor/account/profile.ts";
import { ActiveHours, firstActive } from "../../actor/triggers/active-hours.ts";
import { type JobRun, runsOf } from "../../actor/triggers/history.ts";
import { isBusy, isPaused, setPaused, startJob, stopJob } from "../../actor/triggers/jobs.ts";
import { checkTerms, JobTerms, termsOf } from "../../actor/triggers/terms.ts";
import type { Trigger } from "../../actor/interfaces/trigger.ts";
import { mark } from "../../platform/db/kv.ts";
import { findMessage, messagesFrom } from "../../cortex/messages/messages.ts";
import { Refusal } from "../../platform/errors.ts";
import { type Budget, isStale, ranked, reasonToRest } from "./governor.ts";
import { dropOpportunities, isOpen, listOpportunities, setStatus, thoseThatAre } from "./queue.ts";
import { newsOf, scan } from "./scan.ts";
import type { Opportunity } from "./tables.ts";

export const ID = "automatrix";
const WORK = { lane: ID, job: ID, ref: "" };
const ASKED = "asked";

export const STATES = ["off", "paused", "on"] as const;

const Settings = z.strictObject({
  enabled: z.boolean().default(false),
  every: Interval.default("4h").describe("How often it looks for something to do"),
  runs_per_day: z.int().min(1).max(24).default(2),
  active_hours: ActiveHours.default("08:00-22:00"),
  timezone: TimeZone.optional().describe("For the active hours. By default the user's"),
  ...JobTerms.shape,
});

/** How many runs have started on the day that ends at `until`. */
const started = mark<{ until: number; runs: number }>("automatrix-started");

export const automatrixSection: Section<z.infer<typeof Settings>> = {
  key: ID,
  schema: switchable(Settings),
  check: (settings, read, actor) => checkTerms(ID, settings, read, actor),
  apply(actor, { enabled }) {
    if (!enabled) {
      for (const running of thoseThatAre(actor.db, "running")) setStatus(actor.db, running, "queued");
      stopJob(actor, ID);
    }
    restart(actor);
  },
};

export const automatrixTrigger: Trigger = {
  cause: ID,
  title: () => "Automatrix",
  resume: () => "/automatrix resume",
  brief:
    "You are working unasked on a chance to help that was noted earlier. You can only read, search and think. Begin your report by saying what you took up and why, then give the result itself. Leave every action to the user.",
  onEnd(actor, { status, paused }) {
    if (paused) actor.agenda.cancel(WORK.lane);
    // Then this is the end of an earlier run, whose approval was answered meanwhile.
    if (runsOf(actor.db, ID).some(isUnreported)) return;
    const outcome = status === "completed" || status === "quiet" || status === "waiting" ? "done" : "failed";
    for (const running of thoseThatAre(actor.db, "running")) setStatus(actor.db, running, outcome);
  },
};

/** One look: scan what is new, then start the best of the queue. With nothing left to do, it sets no alarm. */
export const lookJob: Job<Actor> = {
  name: WORK.job,
  async run(actor, ref) {
    const { db, agenda } = actor;
    if (stateOf(actor) !== "on") return;
    const now = Date.now();
    const allowed = ref === ASKED ? now : firstAllowed(actor, now);
    if (allowed > now) return agenda.schedule(WORK, allowed);

    const news = newsOf(db);
    // A provider that is down must not keep the account awake: what was missed waits for the next thing said.
    const scanned = await (news ? scan(actor, news) : Promise.resolve()).then(
      () => true,
      (error: unknown) => logError("automatrix.scan_failed", error),
    );
    if (stateOf(actor) !== "on") return;
    db.transaction(() => {
      startBest(actor);
      if (thoseThatAre(db, "queued").length > 0 || (scanned && newsOf(db)))
        agenda.schedule(WORK, nextLook(actor));
    });
  },
};

export const opportunityForgetter: Forgetter = {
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
          stopJob(actor, ID, (run) => isRunOf(actor, run, found));
          dropOpportunities(actor.db, [found]);
        },
      })),
};

export function stateOf(actor: Actor): (typeof STATES)[number] {
  if (!configOf(actor, automatrixSection).enabled) return "off";
  return isPaused(actor, ID) ? "paused" : "on";
}

export function budgetOf(actor: Actor): Budget {
  return {
    runsLeft: Math.max(0, configOf(actor, automatrixSection).runs_per_day - runsToday(actor)),
    tokensLeft: tokensLeft(actor),
    dailyTokens: planOf(actor).limits.dailyTokens,
  };
}

/** For when there may be something new to look at. */
export function wake(actor: Actor): void {
  if (stateOf(actor) === "on") actor.agenda.ensure(WORK, nextLook(actor));
}

export function restart(actor: Actor): void {
  setPaused(actor, ID, false);
  actor.agenda.cancel(WORK.lane);
  wake(actor);
}

/** Whatever the hour, but within the allowance. */
export function lookNow(actor: Actor): void {
  const state = stateOf(actor);
  const fault = state === "on" ? reasonToRest(budgetOf(actor)) : `Automatrix is ${state}.`;
  if (fault || isBusy(actor, ID)) throw new Refusal("conflict", fault ?? "The last run is not over yet.");
  actor.agenda.schedule({ ...WORK, ref: ASKED }, Date.now());
}

export function dismiss(actor: Actor, id: string): void {
  const found = listOpportunities(actor.db).find((each) => each.id === id);
  if (!found) throw new Refusal("not_found", `There is no opportunity "${id}".`);
  if (isOpen(found)) halt(actor, found, "dismissed");
}

export function dismissAll(actor: Actor): void {
  for (const open of listOpportunities(actor.db).filter(isOpen)) halt(actor, open, "dismissed");
}

/** The status comes first, so that the run's ending does not count it as failed. */
function halt(actor: Actor, opportunity: Opportunity, status: Opportunity["status"]): void {
  setStatus(actor.db, opportunity, status);
  if (opportunity.status === "running") stopJob(actor, ID, isUnreported);
}

/** The run of the opportunity that is running. Earlier ones have reported, though they may still wait for approval. */
function isUnreported({ status }: JobRun): boolean {
  return status === "queued" || status === "running";
}

function isRunOf({ db }: Actor, { conversation }: JobRun, { task }: Opportunity): boolean {
  return conversation !== null && messagesFrom(db, conversation, "after", 0).next().value?.text === task;
}

function startBest(actor: Actor): void {
  const { db } = actor;
  for (const queued of thoseThatAre(db, "queued"))
    if (isStale(queued, Date.now())) setStatus(db, queued, "expired");
  if (isBusy(actor, ID) || reasonToRest(budgetOf(actor))) return;
  // A run that forgetting stopped in the queue ends without a word.
  for (const left of thoseThatAre(db, "running")) setStatus(db, left, "failed");
  const [best] = ranked(thoseThatAre(db, "queued"));
  if (!best) return;
  const terms = termsOf(actor, configOf(actor, automatrixSection), "Automatrix");
  const source = best.message ? findMessage(db, best.message)?.conversation : undefined;
  // What came of an encrypted room goes back there, unless the owner has named a place.
  if (source && mayBeEncrypted(actor, readConversation(db, source)))
    terms.home ??= { conversation: source, scope: "owner" };
  startJob(
    actor,
    { ...terms, id: ID, trigger: automatrixTrigger, effects: ["read"] },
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
  return firstAllowed(actor, Date.now() + durationMs(configOf(actor, automatrixSection).every));
}

function firstAllowed(actor: Actor, from: number): number {
  const { active_hours, timezone } = configOf(actor, automatrixSection);
  const earliest = reasonToRest(budgetOf(actor)) ? Math.max(from, capLiftsAt()) : from;
  return firstActive(active_hours, timezone ?? timeZoneOf(actor.db) ?? "UTC", earliest);
}
