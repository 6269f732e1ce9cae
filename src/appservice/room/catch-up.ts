// Fetches what a Room has missed, through a lost push or a restore from a backup.

import { restoredAt } from "../../actor/index.ts";
import { type Job, logError } from "../../platform/index.ts";
import { readEvent } from "../events.ts";
import { Homeserver, ignoreMatrixRejection, MatrixRejection } from "../homeserver.ts";
import { accountOfPerson, frontDoor, ownerOfAgent, toAgentUserId } from "../users.ts";
import { fetchRecentEvents, syncRoomState } from "./arrival.ts";
import { fanOutChange } from "./fan-out.ts";
import { occupants, type RoomContext, readRoom, recordMember, updateRoom } from "./room-state.ts";
import { roomEvents } from "./tables.ts";
import { LANE, storeEvents } from "./timeline.ts";

/** The waits between checks after a room's last push. After the last, the room sleeps until the next push. */
const WAITS_MS = [1_000, 20_000, 5 * 60_000];

/** While the homeserver is down, the last check is retried for about two days. */
const CATCH_UP_TRIES = 100;

/** About two minutes, for which the room's events wait. */
const RECOVERY_TRIES = 7;

export const catchUpJob: Job<RoomContext> = { name: "catch-up", run: catchUp };

/** Synapse can lose what it had queued for us when it restarts, so pushes are checked against the timeline. */
export function scheduleCatchUp(room: RoomContext, round = 0): void {
  const wait = WAITS_MS[round];
  if (wait)
    room.agenda.schedule({ lane: "catch-up", job: catchUpJob.name, ref: String(round) }, Date.now() + wait);
}

async function catchUp(room: RoomContext, round: string, failures: number): Promise<void> {
  const { agents } = occupants(room);
  if (failures >= CATCH_UP_TRIES || agents.length === 0) return;
  // Planned before the wait for the homeserver, so that a push in that time starts the rounds again.
  scheduleCatchUp(room, Number(round) + 1);
  for (const agent of agents) {
    const reader = new Homeserver(room.matrix, agent);
    try {
      const missed = await readOn(room, reader);
      // After a failed push Synapse holds back everyone's events for minutes. In the first round they may just be slow.
      if (missed > 0 && round !== "0")
        await reader.ping().catch((error: unknown) => logError("matrix.ping", error));
      return;
    } catch (error) {
      if (!(error instanceof MatrixRejection)) throw error;
      if (error.errcode === "M_FORBIDDEN") noteRemoval(room, agent);
    }
  }
}

/** Returns how many events were new. */
async function readOn(room: RoomContext, reader: Homeserver): Promise<number> {
  let missed = 0;
  for (let from = readRoom(room.db).cursor; from; ) {
    const { chunk, end } = await reader.messages(room.id, "f", from);
    room.db.transaction(() => {
      const events = chunk.flatMap((raw) => readEvent(room.matrix, raw) ?? []);
      missed += storeEvents(room, events);
      if (end) updateRoom(room, { cursor: end });
    });
    from = end && end !== from ? end : null;
  }
  return missed;
}

/** An agent that is banned, or whose room was purged, cannot even read the event that says so. */
function noteRemoval(room: RoomContext, agent: string): void {
  recordMember(room, { user: agent, membership: "leave", at: Date.now() });
  fanOutChange(room, agent);
}

/** Call it before storing events, so that they wait for it. It acts once after each restore. */
export function scheduleRecovery({ env, db, agenda }: RoomContext, sender: string): void {
  const at = restoredAt(env);
  if (at === undefined) return;
  const isFirst = db
    .insert(roomEvents)
    .values({ id: `restored ${at}` })
    .onConflictDoNothing()
    .returning()
    .get();
  if (isFirst) agenda.enqueue({ lane: LANE, job: recoveryJob.name, ref: sender });
}

/** After a restore, a Room may have missed changes of its members, or not know that an agent is in it at all. */
export const recoveryJob: Job<RoomContext> = {
  name: "recovery",
  async run(room, sender, failures) {
    if (failures >= RECOVERY_TRIES) return;
    for (const agent of await listCandidates(room, sender)) {
      const reader = new Homeserver(room.matrix, agent);
      const state = await syncRoomState(room, reader).catch(ignoreMatrixRejection);
      const member = state?.members.find(({ user, membership }) => user === agent && membership === "join");
      if (!member) continue;
      fanOutChange(room);
      if (readRoom(room.db).cursor) return;
      const { recent, cursor } = await fetchRecentEvents(room, reader, member.at);
      room.db.transaction(() => {
        const messages = recent.filter(({ kind }) => kind === "message");
        storeEvents(room, messages);
        updateRoom(room, { cursor });
      });
      return;
    }
  },
};

/** The agents that may be in the room. Where the homeserver will not say, the sender's own is the best guess. */
async function listCandidates(room: RoomContext, sender: string): Promise<Set<string>> {
  const { matrix, id } = room;
  const joined = await new Homeserver(matrix, frontDoor(matrix))
    .joinedMembers(id)
    .catch(ignoreMatrixRejection);
  const users = joined ?? [...occupants(room).agents, sender, toAgentUserId(matrix, accountOfPerson(sender))];
  return new Set(users.filter((user) => ownerOfAgent(matrix, user)));
}
