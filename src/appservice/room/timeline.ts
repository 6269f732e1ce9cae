// A room's events are acted on in order, in one lane. That lane waits for the homeserver, and never for an Actor.
import { eq } from "drizzle-orm";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { isLaneEmpty } from "../../platform/scheduler/queue.ts";
import { logError, withoutQuotations } from "../../platform/log.ts";
import { given, prepared } from "../../platform/db/database.ts";
import type { MemberEvent, RoomEvent, Unreadable } from "../events.ts";
import { Homeserver, ignoreRejection, isPresent, Rejected } from "../homeserver.ts";
import { personLeft, roomUpgraded } from "../membership/leaving.ts";
import { isOurs, ownerOfAgent } from "../users.ts";
import { judge, type Verdict } from "./admission.ts";
import { learnState, readBack } from "./arrival.ts";
import { handOn, handOnChange, sendErrandToAll } from "./hand-on.ts";
import { occupants, type Room, recordMember, updateRoom } from "./room-state.ts";
import { events } from "./tables.ts";
import { welcome } from "./welcome.ts";

export const LANE = "timeline";

/** The agenda's waits add up to about an hour after the first, and to two days after the second. */
const TRIES_WHILE_OTHERS_WAIT = 20;
const TRIES = 100;
/** About two minutes. The person is waiting, and can invite again. */
const TRIES_TO_JUDGE = 7;
const OUT_OF_REACH = "Your assistant cannot be reached just now. Please invite me again later.";

const BY_ID = eq(events.id, given("id"));
const insert = prepared((db) =>
  db
    .insert(events)
    .values({ id: given("id"), event: given("event") })
    .onConflictDoNothing()
    .returning({ id: events.id })
    .prepare(),
);
const select = prepared((db) => db.select().from(events).where(BY_ID).prepare());
const clear = prepared((db) => db.update(events).set({ event: null }).where(BY_ID).prepare());

/**
 * Queues the events that are new, and returns how many. Only their own ids tell: Synapse reuses transaction ids
 * after a restart.
 */
export function storeEvents(room: Room, incoming: readonly (RoomEvent | Unreadable)[]): number {
  return incoming.filter((event) => store(room, event)).length;
}

function store(room: Room, event: RoomEvent | Unreadable): boolean {
  const { db, agenda } = room;
  const { id } = event;
  // Most messages have nothing to wait behind, and are spared the rows of a turn in the lane.
  const goesOn = event.kind === "message" && isLaneEmpty(db, LANE);
  if (!insert(db).get({ id, event: goesOn ? null : JSON.stringify(event) })) return false;
  if (goesOn) handOn(room, event);
  else if (event.kind === "unreadable") park(room, id, event.fault);
  else agenda.enqueue({ lane: LANE, job: eventJob.name, ref: id });
  return true;
}

const eventJob: Job<Room> = {
  name: "event",
  run: (room, id, failures) =>
    handle(room, id, failures, async (event) => {
      await act(room, event);
      if (!isInvitation(room, event)) return "done";
      room.agenda.enqueue({ lane: `judge:${event.sender}`, job: judgeJob.name, ref: id });
      return "pending";
    }),
};

const judgeJob: Job<Room> = {
  name: "judge",
  async run(room, id, failures) {
    const invitation = select(room.db).get({ id })?.event as MemberEvent;
    const verdict = failures < TRIES_TO_JUDGE ? await judge(room, invitation) : { declined: OUT_OF_REACH };
    room.agenda.enqueue({ lane: LANE, job: welcomeJob.name, ref: JSON.stringify([id, verdict]) });
  },
};

const welcomeJob: Job<Room> = {
  name: "welcome",
  run(room, ref, failures) {
    const [id, verdict] = JSON.parse(ref) as [string, Verdict];
    return handle(room, id, failures, async (invitation) => {
      await welcome(room, invitation as MemberEvent, verdict);
      return "done";
    });
  },
};

/** Lists a parked event for the operator. */
const parkedJob: Job<Room> = {
  name: "parked",
  async run({ db, id: room, admissions }, event) {
    const fault = select(db).get({ id: event })?.fault;
    if (fault) await admissions.park({ room, event, fault: withoutQuotations(fault) });
  },
};

export const timelineJobs = [eventJob, judgeJob, welcomeJob, parkedJob];

async function handle(
  room: Room,
  id: string,
  failures: number,
  work: (event: RoomEvent) => Promise<"done" | "pending">,
): Promise<void> {
  const event = select(room.db).get({ id })?.event;
  try {
    if (event && (await work(event)) === "done") clear(room.db).run({ id });
  } catch (error) {
    const tries = occupants(room).agents.length > 0 ? TRIES_WHILE_OTHERS_WAIT : TRIES;
    if (!(error instanceof Rejected) && failures < tries) throw error;
    park(room, id, String(error));
  }
}

async function act(room: Room, event: RoomEvent): Promise<void> {
  switch (event.kind) {
    case "message":
      return handOn(room, event);
    case "setting":
      updateRoom(room, event.change);
      return handOnChange(room);
    case "upgrade":
      return sendErrandToAll(room, roomUpgraded, {
        room: room.id,
        successor: event.successor,
        by: event.sender,
      });
    case "member":
      if (isFirstAgent(room, event)) await settleIn(room, event).catch(ignoreRejection);
      recordMember(room, event);
      handOnChange(room, event.user);
      if (!isPresent(event) && !isOurs(room.matrix, event.user))
        sendErrandToAll(room, personLeft, { room: room.id, user: event.user });
  }
}

function isInvitation({ matrix }: Room, event: RoomEvent): boolean {
  return (
    event.kind === "member" &&
    event.membership === "invite" &&
    isOurs(matrix, event.user) &&
    !isOurs(matrix, event.sender)
  );
}

function isFirstAgent(room: Room, { user, membership }: MemberEvent): boolean {
  return membership === "join" && !!ownerOfAgent(room.matrix, user) && occupants(room).agents.length === 0;
}

/** For an agent that came with no welcome, as when it made the room or followed an upgrade. */
async function settleIn(room: Room, { user, at }: MemberEvent): Promise<void> {
  const reader = new Homeserver(room.matrix, user);
  const { recent, cursor } = await readBack(room, reader, at);
  await learnState(room, reader);
  storeEvents(room, recent);
  updateRoom(room, { cursor });
}

export function park(room: Room, id: string, fault: string): void {
  room.db.update(events).set({ fault, event: null }).where(eq(events.id, id)).run();
  room.agenda.enqueue({ lane: "parked", job: parkedJob.name, ref: id });
  logError("matrix.parked", fault, { room: room.id, id });
}
