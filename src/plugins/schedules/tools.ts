import { z } from "zod";
import {
  type Destination,
  DestinationName,
  getDelegator,
  getReplyTarget,
  getTimeZone,
  inheritTurnOptions,
  listGrants,
  parseInput,
  readConversation,
  type ToolContext,
  timestamp,
  tool,
  trackChange,
  trackCreation,
} from "../../actor/index.ts";
import { chooseDestination, confirmDestination, reasonToConfirm, reportingTo } from "./reporting.ts";
import {
  changeSchedule,
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
  ScheduleText,
  timingFor,
} from "./schedules.ts";
import { findSchedule, requireSchedule, type Schedule, type ScheduleScope } from "./store.ts";
import { undoableSchedule } from "./undo.ts";
import { When } from "./when.ts";
import { describeSchedule, details, overview, preview } from "./wording.ts";

const MINUTES_IN_TEN_YEARS = 10 * 366 * 24 * 60;

/** These schemas are sent with every request, so their limits are checked but left out of the description. */
const Words = z.string().pipe(ScheduleText);
const Fields = z
  .object({
    in_minutes: z.number().pipe(z.number().positive().max(MINUTES_IN_TEN_YEARS)),
    at: z.string(),
    every: z.string(),
    cron: z.string(),
    timezone: z.string(),
    to: z.string().pipe(DestinationName),
  })
  .partial();
type Fields = z.infer<typeof Fields>;

export const setReminder = tool({
  name: "set_reminder",
  description:
    "Send the user this text later. Give in_minutes, at (local YYYY-MM-DDTHH:MM), every (2h) or cron. to, if not here: telegram, matrix, web or a chat's name.",
  simple: { description: "Remind the user later.", parameters: { text: "string", in_minutes: "number" } },
  parameters: lenient(z.object({ text: Words, ...Fields.omit({ timezone: true }).shape })),
  effect: "write",
  visible: () => true,
  surface: "action",
  shared: true,
  exposureReason: publishesNew,
  ungrantable: true,
  run: (context, { text, ...fields }) => create(context, "reminder", text, fields),
});

export const scheduleTask = tool({
  name: "schedule_task",
  description: "Do what text says later or regularly, and report. Time and to as in set_reminder.",
  parameters: lenient(z.object({ text: Words, ...Fields.shape })),
  effect: "write",
  visible: () => true,
  surface: "action",
  exposureReason: publishesNew,
  ungrantable: true,
  run: (context, { text, ...fields }) => create(context, "task", text, fields),
});

export const scheduleManage = tool({
  name: "schedule_manage",
  description: "List, change or move reminders and scheduled tasks.",
  parameters: lenient(
    z.object({
      action: z.enum(["list", "preview", "history", "change", "pause", "resume", "run", "delete"]),
      id: z.string().optional(),
      text: Words.optional(),
      ...Fields.shape,
    }),
  ),
  effect: "write",
  surface: "action",
  shared: true,
  exposureReason(context, { action, id = "", ...changes }) {
    const old = action === "change" ? findSchedule(context.actor.db, id) : undefined;
    if (!old) return undefined;
    const asker = { home: getReplyTarget(context), agent: old.setup.agent };
    return reasonToConfirm(context.actor, asker, changes, old);
  },
  ungrantable: true,
  visible(context, { action, id = "" }) {
    if (["list", "preview", "history"].includes(action)) return true;
    const { kind, scope } = requireSchedule(context.actor.db, id, getScheduleScope(context));
    // From a private turn, the time of a room's reminder could leak something to that room's members.
    if (context.private && scope !== "owner") return false;
    // Undo can neither take back a task's run nor bring back its history.
    if (kind === "reminder" || action === "pause") return true;
    // Moving a task to now runs it too, with whatever it has been granted.
    return (
      action !== "run" && action !== "delete" && !listGrants(context.actor.db).some(({ job }) => job === id)
    );
  },
  async run(context, { action, id = "", text, ...fields }) {
    const { actor } = context;
    const reach = getScheduleScope(context);
    if (action === "preview") return preview(actor, timingFor(actor, toWhen(fields)));
    if (action === "list") {
      const { text, listed } = await overview(actor, reach);
      return { text, untrusted: listed.some(({ untrusted }) => untrusted) };
    }
    const schedule = requireSchedule(actor.db, id, reach);
    if (action === "history") {
      // Why a task failed can quote whatever it read.
      const untrusted = schedule.untrusted || schedule.kind === "task";
      return { text: await details(actor, schedule, reach), untrusted };
    }
    requireAttended(context);
    if (action === "change") return change(context, schedule, text, fields);
    if (action === "run" && context.conversation.setup?.guest !== undefined)
      throw new Error("only the owner can run a reminder outside its times.");
    if (action === "run") return `Started. ${describeSchedule(actor, runSchedule(actor, schedule))}`;
    return trackChange(context, undoableSchedule, schedule.id, () => {
      if (action === "pause") return describeSchedule(actor, pauseSchedule(actor, schedule));
      if (action === "resume") return describeSchedule(actor, resumeSchedule(actor, schedule));
      deleteSchedule(actor, schedule);
      return `Deleted ${schedule.id}.`;
    });
  },
});

function publishesNew(context: ToolContext, input: Fields & { text: string }): string | undefined {
  return reasonToConfirm(context.actor, { home: getReplyTarget(context), agent: context.agent.name }, input);
}

function getScheduleScope(context: ToolContext): ScheduleScope {
  return context.private ? "all" : getReplyTarget(context).scope;
}

async function create(
  context: ToolContext,
  kind: Schedule["kind"],
  text: string,
  fields: Fields,
): Promise<string> {
  const { actor, agent } = context;
  const when = toWhen(fields);
  if (kind === "task" || when.every || when.cron) requireAttended(context);
  const destination = await destinationFor(context, fields, agent.name);
  const draft = { kind, ...written(context, text), ...getReplyTarget(context) };
  const schedule = actor.db.transaction(() =>
    trackCreation(context, undoableSchedule, () =>
      createSchedule(actor, { ...draft, ...reportingTo(actor, destination, draft) }, when),
    ),
  );
  const guessed = (when.cron || when.at?.endsWith("Z") === false) && !when.timezone && !getTimeZone(actor.db);
  return (
    describeSchedule(actor, schedule) +
    (guessed ? " The user's time zone is not known, so that is UTC." : "") +
    confirmDestination(actor, destination)
  );
}

async function change(
  context: ToolContext,
  { id, scope, setup }: Schedule,
  text: string | undefined,
  fields: Fields,
): Promise<string> {
  const { actor } = context;
  if (text && context.private && scope !== "owner")
    throw new Error("that reminder is a shared room's, so its text can be changed only from there.");
  const destination = await destinationFor(context, fields, setup.agent);
  const changed = actor.db.transaction(() => {
    // It may have fired while the chat was looked for.
    const schedule = requireSchedule(actor.db, id);
    // Otherwise a guest could make someone else's reminder repeat every minute at that person's cost.
    const guest = context.conversation.setup?.guest ?? schedule.setup.guest;
    const changes = {
      setup: { ...schedule.setup, guest },
      ...(text && written(context, text)),
      ...reportingTo(actor, destination, schedule),
    };
    return trackChange(context, undoableSchedule, id, () =>
      changeSchedule(actor, schedule, changes, toWhen(fields)),
    );
  });
  return describeSchedule(actor, changed) + confirmDestination(actor, destination);
}

async function destinationFor(
  context: ToolContext,
  { to }: Fields,
  agent: string | undefined,
): Promise<Destination | undefined> {
  if (!to) return undefined;
  const asker = { home: getReplyTarget(context), private: context.private, agent };
  const destination = await chooseDestination(context.actor, asker, to);
  context.signal.throwIfAborted();
  return destination;
}

/** A task runs as the agent that wrote it, so that no agent borrows another's tools. */
function written(context: ToolContext, text: string): Pick<Schedule, "text" | "untrusted" | "setup"> {
  const { agent, model, guest, origin, chosen = [] } = inheritTurnOptions(context, text);
  return { text, untrusted: context.tainted(), setup: { agent, model, guest, origin, chosen } };
}

/** Otherwise a job could multiply itself, and a helper could get round the tools that it was given. */
function requireAttended(context: ToolContext): void {
  const asker = readConversation(context.actor.db, getDelegator(context).conversation);
  if (asker.setup?.job || context.conversation.setup?.tools)
    throw new Error("unattended work and helpers can only list schedules, and set a reminder for one time.");
}

function toWhen({ in_minutes: minutes, at, every, cron, timezone }: Fields): When {
  if (minutes && at) throw new Error("give only one of in_minutes and at.");
  const time = minutes ? timestamp(Date.now() + Math.round(minutes * 60_000)) : at;
  return parseInput(When, { at: time, every, cron, timezone });
}

/** Small models fill every field, so null and "" count as left out. */
function lenient<Input>(schema: z.ZodType<Input>): z.ZodType<Input> {
  const isGiven = ([, value]: [string, unknown]): boolean => value !== null && value !== "";
  return z.preprocess((given) => Object.fromEntries(Object.entries(Object(given)).filter(isGiven)), schema);
}
