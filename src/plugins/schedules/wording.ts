// Schedules in words, for the user and for the model.
import { type Actor, describeJobHistory, getTimeZone, localTime } from "../../actor/index.ts";
import { clipToTokens } from "../../cortex/index.ts";
import { bulletList, inlineCode } from "../../platform/index.ts";
import { fetchPlaces } from "./reporting.ts";
import { getScheduleState, listSchedules, type Schedule, type ScheduleScope } from "./store.ts";
import { describeRhythm, type Timing, upcoming } from "./when.ts";

const LISTED = 50;
const PREVIEWED = 5;
const LISTED_TOKENS = 40;

/** States the next time on the user's clock, and on the schedule's own if that is another. */
export function describeSchedule(actor: Actor, schedule: Schedule): string {
  const { id, kind, cron, every, next, timezone } = schedule;
  const name = `${kind === "task" ? "Task" : "Reminder"} ${id}`;
  const rhythm = describeRhythm(schedule);
  if (next === null) return `${name} has fired, and will not again.`;
  if (getScheduleState(actor, schedule) === "paused") return `${name} (${rhythm}) is paused.`;
  const time = onBothClocks(actor, next, timezone);
  return cron || every ? `${name} (${rhythm}) is next due on ${time}.` : `${name} is set for ${time}.`;
}

export async function overview(
  actor: Actor,
  reach: ScheduleScope,
): Promise<{ text: string; listed: Schedule[] }> {
  const all = listSchedules(actor.db, reach).filter(({ next }) => next !== null);
  const listed = all.slice(0, LISTED);
  const headline = await headlines(actor, listed, reach);
  const lines = listed.map(
    (each) => `${headline(each)} ${inlineCode(clipToTokens(each.text, LISTED_TOKENS))}`,
  );
  if (all.length > LISTED) lines.push(`And ${all.length - LISTED} that are due later.`);
  return { text: bulletList(lines) || "Nothing is scheduled.", listed };
}

export async function details(actor: Actor, schedule: Schedule, reach: ScheduleScope): Promise<string> {
  const runs = bulletList(describeJobHistory(actor, schedule.id)) || "It has not run yet.";
  const headline = await headlines(actor, [schedule], reach);
  return [headline(schedule), inlineCode(schedule.text), runs].join("\n\n");
}

export function preview(actor: Actor, timing: Timing): string {
  return bulletList(upcoming(timing, PREVIEWED).map((time) => onBothClocks(actor, time, timing.timezone)));
}

function onBothClocks({ db }: Actor, time: number, zone: string): string {
  const [users, own] = [localTime(time, getTimeZone(db) ?? zone), localTime(time, zone)];
  return users === own ? users : `${users}, which is ${own}`;
}

/** A shared room sees only its own reminders, which all go there. */
async function headlines(
  actor: Actor,
  schedules: readonly Schedule[],
  reach: ScheduleScope,
): Promise<(schedule: Schedule) => string> {
  if (reach !== "all") return (schedule) => describeSchedule(actor, schedule);
  const place = await fetchPlaces(actor, schedules);
  return (schedule) => `${describeSchedule(actor, schedule)} It goes to ${place(schedule)}.`;
}
