import { z } from "zod";
import {
  type Actor,
  apiAddress,
  ConversationName,
  DestinationName,
  describeDestination,
  destinationAt,
  type Endpoint,
  endpoint,
  fetchDestinations,
  findDestination,
  getTimeZone,
  JobRunResponse,
  openConversation,
  readConversation,
  readJobHistory,
  runningTurns,
  Timestamp,
  timestamp,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { fetchPlaces, reportingTo } from "./reporting.ts";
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
import { getScheduleState, listSchedules, requireSchedule, type Schedule } from "./store.ts";
import { KINDS } from "./tables.ts";
import { parseMoment, Time, upcoming, When } from "./when.ts";

const ById = z.object({ id: z.string() });

const Shown = ById.extend({
  kind: z.enum(KINDS),
  text: z.string(),
  state: z.enum(["active", "paused", "finished"]),
  next: Timestamp.nullable().describe("Null unless it is active"),
  due: Timestamp.nullable().describe("The time that it is set for, also while it is paused"),
  cron: z.string().nullable(),
  every: z.string().nullable(),
  timezone: z.string(),
  conversation: z.string().nullable().describe("Null for wherever the user last wrote in private"),
  to: z.string().nullable().describe("The id of the chat that it reports to. Null likewise"),
  place: z.string().describe("Where it reports, in words"),
});

const To = DestinationName.optional().describe("telegram, matrix, web, or a private chat's name or id");
const quoted = (name: string): string => `“${name}”`;

export const scheduleEndpoints = [
  endpoint({
    method: "post",
    path: "/api/schedules",
    summary: "Schedule a reminder or a task: once, at an interval or by cron",
    body: When.extend({
      kind: z.enum(KINDS),
      text: ScheduleText,
      to: To,
      conversation: ConversationName.optional().describe("In place of `to`: a web chat, made if it is new"),
    }),
    status: 201,
    response: Shown,
    async run(actor, { body: { kind, text, to, conversation, ...when } }) {
      if (to && conversation) throw new UserError("invalid", "Give only one of to and conversation.");
      const address = to ? (await findDestination(actor, to)).address : apiAddress(conversation);
      const schedule = actor.db.transaction(() => {
        const { key, setup } = openConversation(actor.db, address, text);
        const { agent, model } = setup ?? {};
        const place = { conversation: key, scope: "owner", setup: { agent, model } } as const;
        return createSchedule(actor, { kind, text, untrusted: false, ...place }, when);
      });
      return show(actor, schedule);
    },
  }),
  endpoint({
    method: "get",
    path: "/api/destinations",
    summary: "List the private chats that a schedule can report to",
    response: z.object({
      destinations: z.array(
        z.object({ id: z.string().describe("For a schedule's `to`"), place: z.string() }),
      ),
    }),
    async run(actor) {
      const all = (await fetchDestinations(actor)).map((destination) => ({
        id: destination.id,
        place: describeDestination(actor, destination, quoted),
      }));
      const alike = Map.groupBy(all, ({ place }) => place);
      return {
        destinations: all.map(({ id, place }) => ({
          id,
          place: alike.get(place)?.length === 1 ? place : `${place} (${id})`,
        })),
      };
    },
  }),
  endpoint({
    method: "post",
    path: "/api/schedules/preview",
    summary: "List the times at which a schedule would fire",
    body: When.extend({
      from: Time.optional().describe("Times after this one. By default now"),
      count: z.int().min(1).max(1000).default(5),
    }),
    response: z.object({ times: z.array(Timestamp) }),
    run(actor, { body: { from, count, ...when } }) {
      const now = Date.now();
      const zone = when.timezone ?? getTimeZone(actor.db) ?? "UTC";
      const start = from ? parseMoment("from", from, zone, now) : now;
      return { times: upcoming(timingFor(actor, when, start), count).map(timestamp) };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/schedules",
    summary: "List what is scheduled, soonest first",
    query: z.object({
      finished: z.stringbool().optional().describe("Also the latest that fired their one time"),
    }),
    response: z.object({
      schedules: z.array(Shown),
      running: z.array(z.string()).describe("The runs of unattended work, to follow their events"),
    }),
    async run(actor, { query }) {
      const listed = listSchedules(actor.db).filter(({ next }) => query.finished || next !== null);
      const running = runningTurns(actor.db).map(({ id }) => id);
      const place = await fetchPlaces(actor, listed, quoted);
      const schedules = listed.map((each) => ({ ...shownFields(actor, each), place: place(each) }));
      schedules.sort((a, b) => Number(a.next === null) - Number(b.next === null));
      return { schedules, running };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/schedules/{id}",
    summary: "Read a schedule, with its latest runs",
    params: ById,
    response: Shown.extend({ runs: z.array(JobRunResponse).describe("Newest first") }),
    async run(actor, { params }) {
      const schedule = requireSchedule(actor.db, params.id);
      return { runs: readJobHistory(actor, schedule.id), ...(await show(actor, schedule)) };
    },
  }),
  endpoint({
    method: "patch",
    path: "/api/schedules/{id}",
    summary: "Change a schedule's text, time or zone, or where it reports",
    params: ById,
    body: When.extend({ text: ScheduleText.optional(), to: To }),
    response: Shown,
    async run(actor, { params, body: { text, to, ...when } }) {
      const { agent } = requireSchedule(actor.db, params.id).setup;
      const destination = to ? await findDestination(actor, to, agent) : undefined;
      const changed = actor.db.transaction(() => {
        const schedule = requireSchedule(actor.db, params.id);
        const changes = {
          ...(text && { text, untrusted: false }),
          ...reportingTo(actor, destination, schedule),
        };
        return changeSchedule(actor, schedule, changes, when);
      });
      return show(actor, changed);
    },
  }),
  action("pause", "Pause a schedule", pauseSchedule),
  action("resume", "Resume a schedule from its next time", resumeSchedule),
  action("run", "Run a schedule now, besides its times", runSchedule),
  endpoint({
    method: "delete",
    path: "/api/schedules/{id}",
    summary: "Delete a schedule, and stop its run",
    params: ById,
    response: ById,
    run(actor, { params: { id } }) {
      deleteSchedule(actor, requireSchedule(actor.db, id));
      return { id };
    },
  }),
];

function action(name: string, summary: string, act: typeof pauseSchedule): Endpoint {
  return endpoint({
    method: "post",
    path: `/api/schedules/{id}/${name}`,
    summary,
    params: ById,
    response: Shown,
    run: (actor, { params }) => show(actor, act(actor, requireSchedule(actor.db, params.id))),
  });
}

async function show(actor: Actor, schedule: Schedule): Promise<z.infer<typeof Shown>> {
  return { ...shownFields(actor, schedule), place: (await fetchPlaces(actor, [schedule], quoted))(schedule) };
}

function shownFields(actor: Actor, schedule: Schedule): Omit<z.infer<typeof Shown>, "place"> {
  const { id, kind, text, next, cron, every, timezone, conversation } = schedule;
  const state = getScheduleState(actor, schedule);
  const home = conversation === null ? null : readConversation(actor.db, conversation);
  return {
    id,
    kind,
    text,
    state,
    next: next && state === "active" ? timestamp(next) : null,
    due: next === null ? null : timestamp(next),
    cron,
    every,
    timezone,
    conversation: home?.name ?? null,
    to: home && destinationAt(actor, home).id,
  };
}
