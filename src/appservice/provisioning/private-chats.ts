import type { PrivateChats } from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { isPrivateRoom, listJoinedRooms, ownAgentsIn } from "../chat/joined-rooms.ts";
import { toMatrixAddress, toMatrixPlace } from "../chat/place.ts";
import { homeserverAs } from "../homeserver.ts";
import { areOwnersUsers, isMatrixOwner } from "../owner.ts";
import { matrixSettings } from "../settings.ts";
import { frontDoor, toAgentUserId } from "../users.ts";
import { space } from "./rooms.ts";

export const privateChats: PrivateChats = {
  label: "Matrix",
  list(actor, name) {
    const matrix = validSettings(matrixSettings, actor.env);
    if (!matrix) return [];
    const wanted = toAgentUserId(matrix, actor.account, name);
    const own = space.read(actor.db)?.id;
    return listJoinedRooms(actor.db)
      .filter((room) => room.id !== own && isPrivateRoom(actor, room))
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
