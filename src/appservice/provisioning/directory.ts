import type { Actor, PrivateChats } from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { isPrivateRoom, type JoinedRoom, listJoinedRooms, ownAgentsIn } from "../chat/joined-rooms.ts";
import { toMatrixAddress, toMatrixPlace } from "../chat/place.ts";
import { homeserverAs, ignoreMatrixRejection } from "../homeserver.ts";
import { areOwnersUsers, isMatrixOwner } from "../owner.ts";
import { matrixSettings } from "../settings.ts";
import { frontDoor, toAgentUserId } from "../users.ts";
import { space } from "./rooms.ts";

/** The rooms that the owner's agents are in, each with its name and its address if it has them. */
export function roomDirectory(actor: Actor): Promise<{ id: string; names: string[] }[]> {
  return Promise.all(
    listChatRooms(actor).map(async (room) => {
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

export const privateChats: PrivateChats = {
  label: "Matrix",
  list(actor, name) {
    const matrix = validSettings(matrixSettings, actor.env);
    if (!matrix) return [];
    const wanted = toAgentUserId(matrix, actor.account, name);
    return listChatRooms(actor)
      .filter((room) => isPrivateRoom(actor, room))
      .filter(({ users }) => users.some((user) => isMatrixOwner(actor, user)))
      .map((room) => {
        const agents = ownAgentsIn(actor, room);
        const agent = agents.includes(wanted) ? wanted : (agents[0] ?? wanted);
        return toMatrixAddress({ agent, room: room.id, thread: null });
      });
  },
  async fetchName(actor, address) {
    const { agent, room } = toMatrixPlace(address);
    const event = await homeserverAs(actor, agent).stateEvent(room, "m.room.name");
    const name = event && areOwnersUsers(actor, [event.sender]) && event.content.name;
    return typeof name === "string" ? name : undefined;
  },
  howToLink(env) {
    const matrix = validSettings(matrixSettings, env);
    return (
      matrix &&
      `Invite ${frontDoor(matrix)} to a Matrix room of your own. Then send /link in the web chat, and send the line that it gives in that room.`
    );
  },
};

/** The joined rooms, without the agents' space. */
function listChatRooms({ db }: Actor): JoinedRoom[] {
  const own = space.read(db)?.id;
  return listJoinedRooms(db).filter(({ id }) => id !== own);
}
