// Schedules in words, for the user and for the model.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { bullets, literal } from "../../platform/markdown.ts";
import { localTime, timeZoneOf } from "../../actor/account/profile.ts";
import { historyLines } from "../../actor/triggers/history.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { fetchPlaces } from "./reporting.ts";
import { listSchedules, type Reach, type Schedule, stateOf } from "./store.ts";
import { describeRhythm, type Timing, upcoming } from "./when.ts";

const LISTED = 50;
const PREVIEWED = 5;
const LISTED_TOKENS = 40;

/** States the next time on the user's clock, and on the schedule's own if that is another. */
export function describe(actor: Actor, schedule: Schedule): string {
  const { id, kind, cron, every, next, timezone } = schedule;
  const name = `${kind === "task" ? "Task" : "Reminder"} ${id}`;
  const rhythm = describeRhythm(schedule);
  if (next === null) return `${name} has fired, and will not again.`;
  if (stateOf(actor, schedule) === "paused") return `${name} (${rhythm}) is paused.`;
  const time = onBothClocks(actor, next, timezone);
  return cron || every ? `${name} (${rhythm}) is next due on ${time}.` : `${name} is set for ${time}.`;
}

export async function overview(actor: Actor, reach: Reach): Promise<{ text: string; listed: Schedule[] }> {
  const all = listSchedules(actor.db, reach).filter(({ next }) => next !== null);
  const listed = all.slice(0, LISTED);
  const headline = await headlines(actor, listed, reach);
  const lines = listed.map((each) => `${headline(each)} ${literal(clipToTokens(each.text, LISTED_TOKENS))}`);
  if (all.length > LISTED) lines.push(`And ${all.length - LISTED} that are due later.`);
  return { text: bullets(lines) || "Nothing is scheduled.", listed };
}

export async function details(actor: Actor, schedule: Schedule, reach: Reach): Promise<string> {
  const runs = bullets(historyLines(actor.db, schedule.id)) || "It has not run yet.";
  const headline = await headlines(actor, [schedule], reach);
  return [headline(schedule), literal(schedule.text), runs].join("\n\n");
}

export function preview(actor: Actor, timing: Timing): string {
  return bullets(upcoming(timing, PREVIEWED).map((time) => onBothClocks(actor, time, timing.timezone)));
}

function onBothClocks({ db }: Actor, time: number, zone: string): string {
  const [users, own] = [localTime(time, timeZoneOf(db) ?? zone), localTime(time, zone)];
  return users === own ? users : `${users}, which is ${own}`;
}

/** A shared room sees only its own reminders, which all go there. */
async function headlines(
  actor: Actor,
  schedules: readonly Schedule[],
  reach: Reach,
): Promise<(schedule: Schedule) => string> {
  if (reach !== "all") return (schedule) => describe(actor, schedule);
  const place = await fetchPlaces(actor, schedules);
  return (schedule) => `${describe(actor, schedule)} It goes to ${place(schedule)}.`;
}
