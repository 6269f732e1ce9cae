// After a restore, a Room may have missed changes of its members, or not know that an agent is in it at all.
import type { Job } from "../../platform/scheduler/agenda.ts";
import { restoredAt } from "../../actor/approvals/after-restore.ts";
import { Homeserver, ignoreRejection } from "../homeserver.ts";
import { accountOfPerson, agentOf, frontDoor, ownerOfAgent } from "../users.ts";
import { learnState, readBack } from "./arrival.ts";
import { handOnChange } from "./hand-on.ts";
import { occupants, type Room, readRoom, updateRoom } from "./room-state.ts";
import { events } from "./tables.ts";
import { LANE, storeEvents } from "./timeline.ts";

/** About two minutes, for which the room's events wait. */
const TRIES = 7;

/** Call it before storing events, so that they wait for it. It acts once after each restore. */
export function planRecovery({ env, db, agenda }: Room, sender: string): void {
  const at = restoredAt(env);
  if (at === undefined) return;
  const isFirst = db
    .insert(events)
    .values({ id: `restored ${at}` })
    .onConflictDoNothing()
    .returning()
    .get();
  if (isFirst) agenda.enqueue({ lane: LANE, job: recoveryJob.name, ref: sender });
}

export const recoveryJob: Job<Room> = {
  name: "recovery",
  async run(room, sender, failures) {
    if (failures >= TRIES) return;
    for (const agent of await listCandidates(room, sender)) {
      const reader = new Homeserver(room.matrix, agent);
      const state = await learnState(room, reader).catch(ignoreRejection);
      const seat = state?.members.find(({ user, membership }) => user === agent && membership === "join");
      if (!seat) continue;
      handOnChange(room);
      if (readRoom(room.db).cursor) return;
      const { recent, cursor } = await readBack(room, reader, seat.at);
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
async function listCandidates(room: Room, sender: string): Promise<Set<string>> {
  const { matrix, id } = room;
  const joined = await new Homeserver(matrix, frontDoor(matrix)).joinedMembers(id).catch(ignoreRejection);
  const users = joined ?? [...occupants(room).agents, sender, agentOf(matrix, accountOfPerson(sender))];
  return new Set(users.filter((user) => ownerOfAgent(matrix, user)));
}
