import { gt } from "drizzle-orm";
import { type Actor, configuredRooms } from "../../actor/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import { findJoinedRoom, listJoinedRooms, ownAgentsIn } from "../chat/joined-rooms.ts";
import { threadLog } from "../chat/tables.ts";
import { homeserverAs, MatrixRejection } from "../homeserver.ts";
import { getAgentNames, isMatrixOwner } from "../owner.ts";
import type { ExportedRoom, RoomList } from "./format.ts";

/** Whether a room is wanted, given the owner's agents that are in it and those that the configuration puts there. */
type RoomFilter = (room: { joined: string[]; configured: string[] | undefined }) => boolean;

type Names = Pick<ExportedRoom, "name" | "alias">;

const NAMES_KEPT_MS = 60_000;
const named = new WeakMap<Database, Map<string, Names & { until: number }>>();

/** Lists only rooms that hold both the owner and an agent, so that nobody can export a room that they have left. */
export function exportedRooms(actor: Actor, wanted: RoomFilter): RoomList {
  const configured = new Map(configuredRooms(actor).map((room) => [room.id, room]));
  const keyOf = (id: string): string => configured.get(id)?.key ?? id;
  const joined = listJoinedRooms(actor.db);
  const rooms = joined
    .filter(({ users }) => users.some((user) => isMatrixOwner(actor, user)))
    .filter(({ id, agents }) =>
      wanted({
        joined: getAgentNames(actor, agents),
        configured: configured.get(id)?.agents,
      }),
    )
    .map(({ id }) => ({ key: keyOf(id), id }));
  const known = [...joined.map(({ id }) => id), ...loggedRooms(actor.db)];
  const withdrawn = new Set(known.flatMap((id) => [id, keyOf(id)]));
  for (const { key } of rooms) withdrawn.delete(key);
  return { rooms, withdrawn: [...withdrawn] };
}

/** A room with its name and alias, which only the homeserver holds. */
export async function describeRoom(
  actor: Actor,
  { key, id }: RoomList["rooms"][number],
): Promise<ExportedRoom> {
  const known = named.getOrInsert(actor.db, new Map());
  let names = known.get(id);
  if (!names || names.until < Date.now()) {
    names = { ...(await readNames(actor, id)), until: Date.now() + NAMES_KEPT_MS };
    known.set(id, names);
  }
  return { key, id, name: names.name, alias: names.alias };
}

async function readNames(actor: Actor, room: string): Promise<Names> {
  const [agent = ""] = ownAgentsIn(actor, findJoinedRoom(actor.db, room));
  const homeserver = homeserverAs(actor, agent);
  return homeserver.state(room).catch((error: unknown) => {
    throw error instanceof MatrixRejection
      ? new UserError("forbidden", "The homeserver does not let the agent read this room.")
      : new UserError("unavailable", "The homeserver does not answer.");
  });
}

/** Steps from room to room in the index, since DISTINCT would read every line. */
function* loggedRooms(db: Database): Generator<string> {
  const { room } = threadLog;
  const after = (last: string): string | undefined =>
    db.select({ room }).from(threadLog).where(gt(room, last)).orderBy(room).limit(1).get()?.room;
  for (let id = after(""); id !== undefined; id = after(id)) yield id;
}
