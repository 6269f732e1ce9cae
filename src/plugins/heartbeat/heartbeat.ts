import { z } from "zod";
import {
  ActiveHours,
  type Actor,
  type ConfigSection,
  checkJobOptions,
  disableJob,
  findFile,
  getConfig,
  getTimeZone,
  isJobPaused,
  JobOptions,
  type JobPrompt,
  listJobRuns,
  nextActiveTime,
  readFileText,
  resetPermissions,
  resolveJobOptions,
  setJobPaused,
  startJob,
  stopJob,
  switchable,
  TimeZone,
  type Trigger,
} from "../../actor/index.ts";
import { clipToTokens, lastWrittenAt } from "../../cortex/index.ts";
import {
  type Database,
  Duration,
  durationMs,
  Interval,
  type Job,
  kv,
  UserError,
} from "../../platform/index.ts";

export const HEARTBEAT_ID = "heartbeat";
export const HEARTBEAT_FILE = "HEARTBEAT.md";
const MAX_TOKENS = 2000;
/** A heading, a rule, an item with no words, or one that is ticked off. */
const NOTHING_TO_DO = /^(#+(\s.*)?|([-*+]|\d+[.)])\s*\[x\].*|(\d+[.)])?[^\p{L}\p{N}]*)$/iu;
const WORK = { lane: HEARTBEAT_ID, job: HEARTBEAT_ID, ref: "" };

const Settings = z.strictObject({
  enabled: z.boolean().default(false),
  every: Interval.default("30m"),
  active_hours: ActiveHours.default("08:00-22:00"),
  cooldown: Duration.default("5m").describe(
    "How long it keeps still after a message of yours, or its own report",
  ),
  timezone: TimeZone.optional().describe("For the active hours. By default the user's"),
  ...JobOptions.shape,
});
type Settings = z.infer<typeof Settings>;

/** The key of the last checklist file that held outside text. */
const taintedKey = kv<number>("heartbeat-tainted-checklist");

export const HEARTBEAT_STATES = ["off", "paused", "empty", "on"] as const;

export const heartbeatSection: ConfigSection<Settings> = {
  key: HEARTBEAT_ID,
  schema: switchable(Settings),
  check: (settings, read, actor) => checkJobOptions(HEARTBEAT_ID, settings, read, actor),
  apply(actor, { enabled }) {
    if (!enabled) disableJob(actor, HEARTBEAT_ID);
    restartHeartbeat(actor);
  },
};

export const heartbeatTrigger: Trigger = {
  cause: "heartbeat",
  title: () => "The heartbeat",
  resume: () => "/heartbeat resume",
  brief: `This is your regular check. The message is the user's checklist, from the file ${HEARTBEAT_FILE}. Go through it, and report only what needs their attention now and that you have not told them already.`,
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

export function getHeartbeatState(actor: Actor): (typeof HEARTBEAT_STATES)[number] {
  if (!getConfig(actor, heartbeatSection).enabled) return "off";
  return isJobPaused(actor, HEARTBEAT_ID) ? "paused" : readChecklist(actor.db) ? "on" : "empty";
}

/** A heartbeat with an empty checklist has no alarm, so writing one has to wake it. */
function wakeHeartbeat(actor: Actor): void {
  if (isRunning(actor) && readChecklist(actor.db)) actor.agenda.ensure(WORK, nextBeat(actor));
}

/** A checklist is edited all the time, by its own runs too, so only an edit with outside text costs it its grants. */
export function onFilesChanged(actor: Actor): void {
  const file = findFile(actor.db, HEARTBEAT_FILE);
  if (file?.untrusted && file.key !== taintedKey.read(actor.db)) {
    taintedKey.write(actor.db, file.key);
    resetPermissions(actor, HEARTBEAT_ID);
  }
  wakeHeartbeat(actor);
}

export function restartHeartbeat(actor: Actor): void {
  setJobPaused(actor, HEARTBEAT_ID, false);
  actor.agenda.cancel(WORK.lane);
  wakeHeartbeat(actor);
}

/** After a password reset, since an intruder could have written the checklist. */
export function pauseHeartbeat(actor: Actor): string[] {
  stopJob(actor, HEARTBEAT_ID);
  if (getHeartbeatState(actor) !== "on") return [];
  setJobPaused(actor, HEARTBEAT_ID, true);
  actor.agenda.cancel(WORK.lane);
  return [
    `The heartbeat is paused. If all of ${HEARTBEAT_FILE} is yours, \`${heartbeatTrigger.resume(HEARTBEAT_ID)}\` starts it again.`,
  ];
}

/** Starts a check now, even outside the active hours or if the heartbeat is off. */
export function beatNow(actor: Actor): void {
  const checklist = readChecklist(actor.db);
  if (!checklist)
    throw new UserError("conflict", `There is nothing to check. Write a checklist in ${HEARTBEAT_FILE}.`);
  actor.db.transaction(() => {
    if (!beat(actor, checklist, false)) throw new UserError("conflict", "The last check is not over yet.");
  });
}

/** Undefined if there is nothing on it. */
function readChecklist(db: Database): JobPrompt | undefined {
  const file = findFile(db, HEARTBEAT_FILE);
  if (!file || file.fault) return undefined;
  const whole = readFileText(db, file)
    .replace(/<!--.*?(-->|$)/gs, "")
    .trim();
  if (whole.split(/[\r\n]+/).every((line) => NOTHING_TO_DO.test(line.trim()))) return undefined;
  const start = clipToTokens(whole, MAX_TOKENS);
  const text =
    start === whole ? whole : `${start}\n[The checklist goes on. Read the rest in ${HEARTBEAT_FILE}.]`;
  return { text, untrusted: file.untrusted };
}

function beat(actor: Actor, checklist: JobPrompt, retries: boolean): boolean {
  const options = resolveJobOptions(actor, getConfig(actor, heartbeatSection), "Heartbeat");
  const job = { ...options, id: HEARTBEAT_ID, trigger: heartbeatTrigger };
  return startJob(actor, job, { ...checklist, retries });
}

function isRunning(actor: Actor): boolean {
  return getConfig(actor, heartbeatSection).enabled && !isJobPaused(actor, HEARTBEAT_ID);
}

function nextBeat(actor: Actor): number {
  return firstAllowed(actor, Date.now() + durationMs(getConfig(actor, heartbeatSection).every));
}

function firstAllowed(actor: Actor, from: number): number {
  const { db } = actor;
  const { active_hours, cooldown, timezone } = getConfig(actor, heartbeatSection);
  const reported = listJobRuns(db, HEARTBEAT_ID).find(({ status }) => status === "completed")?.at ?? 0;
  const cooled = Math.max(reported, lastWrittenAt(db)) + durationMs(cooldown);
  return nextActiveTime(active_hours, timezone ?? getTimeZone(db) ?? "UTC", Math.max(from, cooled));
}
