// The homeserver pushes events only while one of our users is in the room, so a new agent fetches earlier ones.
import { type MessageEvent, type RoomEvent, readEvent } from "../events.ts";
import type { Homeserver, RoomState } from "../homeserver.ts";
import { ownerOfAgent } from "../users.ts";
import { type RoomContext, recordMember, updateRoom } from "./room-state.ts";

const LOOK_BACK_PAGES = 10;

export async function syncRoomState(room: RoomContext, reader: Homeserver): Promise<RoomState> {
  const state = await reader.state(room.id);
  room.db.transaction(() => {
    for (const member of state.members) recordMember(room, member);
    updateRoom(room, {
      encrypted: state.encrypted,
      worldReadable: state.historyVisibility === "world_readable",
    });
  });
  return state;
}

/** The events since a time, oldest first, and the cursor from which catching up can go on. */
export async function fetchRecentEvents(
  room: RoomContext,
  reader: Homeserver,
  since: number,
): Promise<{ recent: RoomEvent[]; cursor: string }> {
  const found: RoomEvent[] = [];
  const first = await reader.messages(room.id, "b", undefined);
  for (let page = first, pages = 1; ; pages++) {
    for (const event of page.chunk.map((raw) => readEvent(room.matrix, raw)))
      if (event && event.kind !== "unreadable") found.push(event);
    if (!page.end || pages === LOOK_BACK_PAGES || found.some(({ at }) => at < since)) break;
    page = await reader.messages(room.id, "b", page.end);
  }
  return { recent: found.filter(({ at }) => at >= since).reverse(), cursor: first.start };
}

/**
 * Splits the messages from before an agent joined. Those that an earlier agent saw are dropped as answered. Encrypted
 * ones from before its invitation are `sealed`, since no client shared their keys with it.
 */
export function splitBacklog(
  { matrix }: Pick<RoomContext, "matrix">,
  agent: string,
  recent: readonly RoomEvent[],
): { readable: MessageEvent[]; sealed: MessageEvent[] } {
  const members = recent.filter((event) => event.kind === "member");
  const left = members.findLast(
    ({ user, membership }) => ownerOfAgent(matrix, user) && ["leave", "ban"].includes(membership),
  );
  const own = members.filter(({ user }) => user === agent);
  const known = (own.findLast(({ membership }) => membership === "invite") ?? own.at(-1))?.at ?? 0;
  const said = recent.filter((event) => event.kind === "message").filter(({ at }) => at > (left?.at ?? 0));
  const isSealed = ({ type, at }: MessageEvent): boolean => type === "m.room.encrypted" && at < known;
  return { readable: said.filter((event) => !isSealed(event)), sealed: said.filter(isSealed) };
}
