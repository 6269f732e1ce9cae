import type { Actor } from "../../actor/index.ts";
import { listJoinedRooms, ownAgentsIn } from "../chat/joined-rooms.ts";
import { homeserverAs, ignoreMatrixRejection } from "../homeserver.ts";
import { space } from "./rooms.ts";

/** The rooms that the owner's agents are in, each with its name and its address if it has them. */
export function roomDirectory(actor: Actor): Promise<{ id: string; names: string[] }[]> {
  const own = space.read(actor.db)?.id;
  const rooms = listJoinedRooms(actor.db).filter(({ id }) => id !== own);
  return Promise.all(
    rooms.map(async (room) => {
      const [agent = ""] = ownAgentsIn(actor, room);
      const homeserver = homeserverAs(actor, agent);
      const field = async (type: string, key: string): Promise<unknown> =>
        (await homeserver.stateEvent(room.id, type).catch(ignoreMatrixRejection))?.content[key];
      const names = [await field("m.room.name", "name"), await field("m.room.canonical_alias", "alias")];
      return {
        id: room.id,
        names: names.flatMap((name) => (typeof name === "string" && name.slice(0, 255)) || []),
      };
    }),
  );
}
