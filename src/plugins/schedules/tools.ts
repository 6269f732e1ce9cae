import { z } from "zod";
import { readConversation } from "../../actor/conversations.ts";
import { parseInput, timestamp } from "../../actor/endpoint.ts";
import { askerOf, homeOf, inheritance } from "../../actor/handing-on.ts";
import { type ToolContext, tool } from "../../actor/plugin.ts";
import { timeZoneOf } from "../../actor/profile.ts";
import {
  changeSchedule,
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
  Text,
  timingFor,
} from "./schedules.ts";
import { requireSchedule, type Schedule } from "./store.ts";
import { When } from "./when.ts";
import { describe, details, overview, preview } from "./wording.ts";

const MINUTES_IN_TEN_YEARS = 10 * 366 * 24 * 60;

/** Small models fill every field, so null and "" count as left out. */
const Times = z.object({
  in_minutes: z.number().positive().max(MINUTES_IN_TEN_YEARS).nullish(),
  at: z.string().nullish().describe("The user's local time, as YYYY-MM-DDTHH:MM"),
  every: z.string().nullish().describe("To repeat, such as 2h"),
  cron: z.string().nullish().describe("To repeat by the clock, such as 0 9 * * 1-5"),
});
const Zone = z.string().nullish().describe("If not the user's");

export const setReminder = tool({
  name: "set_reminder",
  description: "Send the user a text later, in this conversation. Give one of the times.",
  parameters: z.object({ text: Text.describe("Sent word for word"), ...Times.shape }),
  effect: "write",
  surface: "action",
  shared: true,
  run: (context, { text, ...times }) => create(context, "reminder", text, whenOf(times)),
});

export const scheduleTask = tool({
  name: "schedule_task",
  description: "Do some work later or regularly, and report in this conversation. Give one of the times.",
  parameters: z.object({ text: Text.describe("What to do each time"), ...Times.shape, timezone: Zone }),
  effect: "write",
  surface: "action",
  run: (context, { text, ...times }) => create(context, "task", text, whenOf(times)),
});

export const scheduleManage = tool({
  name: "schedule_manage",
  description:
    "List reminders and scheduled tasks, preview times, or act on one by its id. To cancel, delete.",
  parameters: z.object({
    action: z.enum(["list", "preview", "history", "change", "pause", "resume", "run", "delete"]),
    id: z.string().nullish(),
    text: Text.nullish(),
    ...Times.shape,
    timezone: Zone,
  }),
  effect: "write",
  surface: "action",
  shared: true,
  run(context, { action, id, text, ...times }) {
    const { actor } = context;
    const reach = context.private ? "all" : homeOf(context).scope;
    if (action === "preview") return preview(actor, timingFor(actor, whenOf(times)));
    if (action === "list") {
      const { text, listed } = overview(actor, reach);
      return { text, untrusted: listed.some(({ untrusted }) => untrusted) };
    }
    const schedule = requireSchedule(actor.db, id ?? "", reach);
    // Why a task failed can quote whatever it read.
    if (action === "history")
      return { text: details(actor, schedule), untrusted: schedule.untrusted || schedule.kind === "task" };
    requireAttended(context);
    if (action === "change") return describe(actor, change(context, schedule, text, whenOf(times)));
    if (action === "pause") return describe(actor, pauseSchedule(actor, schedule));
    if (action === "resume") return describe(actor, resumeSchedule(actor, schedule));
    if (action === "run") return `Started. ${describe(actor, runSchedule(actor, schedule))}`;
    deleteSchedule(actor, schedule);
    return `Deleted ${schedule.id}.`;
  },
});

function create(context: ToolContext, kind: Schedule["kind"], text: string, when: When): string {
  const { actor } = context;
  if (kind === "task" || when.every || when.cron) requireAttended(context);
  const schedule = createSchedule(actor, { kind, ...written(context, text), ...homeOf(context) }, when);
  const guessed = (when.cron || when.at?.endsWith("Z") === false) && !when.timezone && !timeZoneOf(actor.db);
  return describe(actor, schedule) + (guessed ? " The user's time zone is not known, so that is UTC." : "");
}

function change(
  context: ToolContext,
  schedule: Schedule,
  text: string | null | undefined,
  when: When,
): Schedule {
  if (text && context.private && schedule.scope !== "owner")
    throw new Error("that reminder is a shared room's, so its text can be changed only from there.");
  return changeSchedule(context.actor, schedule, text ? written(context, text) : {}, when);
}

/** A task runs as the agent that wrote it, so that no agent borrows another's tools. */
function written(context: ToolContext, text: string): Pick<Schedule, "text" | "untrusted" | "setup"> {
  const { agent, model, chosen = [] } = inheritance(context, text);
  return { text, untrusted: context.tainted(), setup: { agent, model, chosen } };
}

/** Otherwise a job could multiply itself, and a helper could get round the tools that it was given. */
function requireAttended(context: ToolContext): void {
  const asker = readConversation(context.actor.db, askerOf(context).conversation);
  if (asker.setup?.job || context.conversation.setup?.tools)
    throw new Error("unattended work and helpers can only list schedules, and set a reminder for one time.");
}

function whenOf({ in_minutes: minutes, ...times }: z.infer<typeof Times>): When {
  if (minutes && times.at) throw new Error("give only one of in_minutes and at.");
  const at = minutes ? timestamp(Date.now() + Math.round(minutes * 60_000)) : times.at;
  return parseInput(When, Object.fromEntries(Object.entries({ ...times, at }).filter(([, value]) => value)));
}
