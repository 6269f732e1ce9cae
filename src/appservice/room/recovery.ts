// After a restore, a Room may have missed changes of its members, or not know that an agent is in it at all.

import { restoredAt } from "../../actor/index.ts";
import type { Job } from "../../platform/index.ts";
import { Homeserver, ignoreMatrixRejection } from "../homeserver.ts";
import { accountOfPerson, frontDoor, ownerOfAgent, toAgentUserId } from "../users.ts";
import { fetchRecentEvents, syncRoomState } from "./arrival.ts";
import { fanOutChange } from "./fan-out.ts";
import { occupants, type RoomContext, readRoom, updateRoom } from "./room-state.ts";
import { roomEvents } from "./tables.ts";
import { LANE, storeEvents } from "./timeline.ts";

/** About two minutes, for which the room's events wait. */
const TRIES = 7;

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

export const recoveryJob: Job<RoomContext> = {
  name: "recovery",
  async run(room, sender, failures) {
    if (failures >= TRIES) return;
    for (const agent of await listCandidates(room, sender)) {
      const reader = new Homeserver(room.matrix, agent);
      const state = await syncRoomState(room, reader).catch(ignoreMatrixRejection);
      const member = state?.members.find(({ user, membership }) => user === agent && membership === "join");
      if (!member) continue;
      fanOutChange(room);
      if (readRoom(room.db).cursor) return;
      const { recent, cursor } = await fetchRecentEvents(room, reader, member.at);
      room.db.transaction(() => {
        storeEvents(
          room,
          recent.filter(({ kind }) => kind === "message"),
        );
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
