import { type Job, logError } from "../../platform/index.ts";
import { readEvent } from "../events.ts";
import { Homeserver, MatrixRejection } from "../homeserver.ts";
import { fanOutChange } from "./fan-out.ts";
import { occupants, type RoomContext, readRoom, recordMember, updateRoom } from "./room-state.ts";
import { storeEvents } from "./timeline.ts";

/** The waits between checks after a room's last push. After the last, the room sleeps until the next push. */
const WAITS_MS = [1_000, 20_000, 5 * 60_000];

/** While the homeserver is down, the last check is retried for about two days. */
const TRIES = 100;

export const catchUpJob: Job<RoomContext> = { name: "catch-up", run: catchUp };

/** Synapse can lose what it had queued for us when it restarts, so pushes are checked against the timeline. */
export function scheduleCatchUp(room: RoomContext, round = 0): void {
  const wait = WAITS_MS[round];
  if (wait)
    room.agenda.schedule({ lane: "catch-up", job: catchUpJob.name, ref: String(round) }, Date.now() + wait);
}

async function catchUp(room: RoomContext, round: string, failures: number): Promise<void> {
  const { agents } = occupants(room);
  if (failures >= TRIES || agents.length === 0) return;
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
      missed += storeEvents(
        room,
        chunk.flatMap((raw) => readEvent(room.matrix, raw) ?? []),
      );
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
