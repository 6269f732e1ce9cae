// A room's events are acted on in order, in one lane. That lane waits for the homeserver, and never for an Actor.
import { eq } from "drizzle-orm";
import { isLaneEmpty, type Job, logError, param, prepared, withoutQuotations } from "../../platform/index.ts";
import type { IncomingEvent, MemberEvent, RoomEvent } from "../events.ts";
import { Homeserver, ignoreMatrixRejection, isPresent, MatrixRejection } from "../homeserver.ts";
import { personLeft, roomUpgraded } from "../membership/leaving.ts";
import { isOurs, ownerOfAgent } from "../users.ts";
import { fetchRecentEvents, syncRoomState } from "./arrival.ts";
import { deferCallToAll, fanOut, fanOutChange } from "./fan-out.ts";
import { type InviteVerdict, judgeInvitation, welcome } from "./invitations.ts";
import { occupants, type RoomContext, recordMember, updateRoom } from "./room-state.ts";
import { roomEvents } from "./tables.ts";

export const LANE = "timeline";

/** Retries last about an hour with the first limit, and about two days with the second. */
const TRIES_WHILE_OTHERS_WAIT = 20;
const TRIES = 100;
/** About two minutes. The person is waiting, and can invite again. */
const TRIES_TO_JUDGE = 7;
const OUT_OF_REACH = "Your assistant cannot be reached just now. Please invite me again later.";

const BY_ID = eq(roomEvents.id, param("id"));
const insert = prepared((db) =>
  db
    .insert(roomEvents)
    .values({ id: param("id"), event: param("event") })
    .onConflictDoNothing()
    .returning({ id: roomEvents.id }),
);
const select = prepared((db) => db.select().from(roomEvents).where(BY_ID));
const clear = prepared((db) => db.update(roomEvents).set({ event: null }).where(BY_ID));

/**
 * Queues the events that are new, and returns how many. Only their own ids tell: Synapse reuses transaction ids
 * after a restart.
 */
export function storeEvents(room: RoomContext, incoming: readonly IncomingEvent[]): number {
  return incoming.filter((event) => store(room, event)).length;
}

function store(room: RoomContext, event: IncomingEvent): boolean {
  const { db, agenda } = room;
  const { id } = event;
  // If the lane is empty, a message is passed on at once, which saves writing a job's rows.
  const goesOn = event.kind === "message" && isLaneEmpty(db, LANE);
  if (!insert(db).get({ id, event: goesOn ? null : JSON.stringify(event) })) return false;
  if (goesOn) fanOut(room, event);
  else if (event.kind === "unreadable") park(room, id, event.fault);
  else agenda.enqueue({ lane: LANE, job: eventJob.name, ref: id });
  return true;
}

const eventJob: Job<RoomContext> = {
  name: "event",
  run: (room, id, failures) =>
    handle(room, id, failures, async (event) => {
      await handleRoomEvent(room, event);
      if (!isInvitation(room, event)) return "done";
      room.agenda.enqueue({ lane: `judge:${event.sender}`, job: judgeJob.name, ref: id });
      return "pending";
    }),
};

const judgeJob: Job<RoomContext> = {
  name: "judge",
  async run(room, id, failures) {
    const invitation = select(room.db).get({ id })?.event as MemberEvent;
    const verdict =
      failures < TRIES_TO_JUDGE ? await judgeInvitation(room, invitation) : { declined: OUT_OF_REACH };
    room.agenda.enqueue({ lane: LANE, job: welcomeJob.name, ref: JSON.stringify([id, verdict]) });
  },
};

const welcomeJob: Job<RoomContext> = {
  name: "welcome",
  run(room, ref, failures) {
    const [id, verdict] = JSON.parse(ref) as [string, InviteVerdict];
    return handle(room, id, failures, async (invitation) => {
      await welcome(room, invitation as MemberEvent, verdict);
      return "done";
    });
  },
};

/** Lists a parked event for the operator. */
const parkedJob: Job<RoomContext> = {
  name: "parked",
  async run({ db, id: room, admissions }, event) {
    const fault = select(db).get({ id: event })?.fault;
    if (fault) await admissions.park({ room, event, fault: withoutQuotations(fault) });
  },
};

export const timelineJobs = [eventJob, judgeJob, welcomeJob, parkedJob];

async function handle(
  room: RoomContext,
  id: string,
  failures: number,
  work: (event: RoomEvent) => Promise<"done" | "pending">,
): Promise<void> {
  const event = select(room.db).get({ id })?.event;
  try {
    if (event && (await work(event)) === "done") clear(room.db).run({ id });
  } catch (error) {
    const tries = occupants(room).agents.length > 0 ? TRIES_WHILE_OTHERS_WAIT : TRIES;
    if (!(error instanceof MatrixRejection) && failures < tries) throw error;
    park(room, id, String(error));
  }
}

async function handleRoomEvent(room: RoomContext, event: RoomEvent): Promise<void> {
  switch (event.kind) {
    case "message":
      return fanOut(room, event);
    case "setting":
      updateRoom(room, event.change);
      return fanOutChange(room);
    case "upgrade":
      return deferCallToAll(room, roomUpgraded, {
        room: room.id,
        successor: event.successor,
        by: event.sender,
      });
    case "member":
      if (isFirstAgent(room, event)) await settleIn(room, event).catch(ignoreMatrixRejection);
      recordMember(room, event);
      fanOutChange(room, event.user);
      if (!isPresent(event) && !isOurs(room.matrix, event.user))
        deferCallToAll(room, personLeft, { room: room.id, user: event.user });
  }
}

function isInvitation({ matrix }: RoomContext, event: RoomEvent): boolean {
  return (
    event.kind === "member" &&
    event.membership === "invite" &&
    isOurs(matrix, event.user) &&
    !isOurs(matrix, event.sender)
  );
}

function isFirstAgent(room: RoomContext, { user, membership }: MemberEvent): boolean {
  return membership === "join" && !!ownerOfAgent(room.matrix, user) && occupants(room).agents.length === 0;
}

/** Loads the room for an agent that joined without an invitation from a person, as by creating the room. */
async function settleIn(room: RoomContext, { user, at }: MemberEvent): Promise<void> {
  const reader = new Homeserver(room.matrix, user);
  const { recent, cursor } = await fetchRecentEvents(room, reader, at);
  await syncRoomState(room, reader);
  storeEvents(room, recent);
  updateRoom(room, { cursor });
}

export function park(room: RoomContext, id: string, fault: string): void {
  room.db.update(roomEvents).set({ fault, event: null }).where(eq(roomEvents.id, id)).run();
  room.agenda.enqueue({ lane: "parked", job: parkedJob.name, ref: id });
  logError("matrix.parked", fault, { room: room.id, id });
}
