// Syncs the configured rooms and their space. Only changes are applied, so the owner's manual edits stay.
import {
  type Actor,
  type ConfiguredRoom,
  configuredRooms,
  createdRooms,
  getLatestRoomId,
} from "../../actor/index.ts";
import { DEFAULT_AGENT } from "../../cortex/index.ts";
import { type Database, hash, kv, UserError } from "../../platform/index.ts";
import { findJoinedRoom } from "../chat/joined-rooms.ts";
import { type Homeserver, ignoreMatrixRejection } from "../homeserver.ts";
import { getAgentNames } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { addAgentToRoom, createMatrixRoom, setPowerLevels } from "./create-room.ts";
import { homeserverAsAgent, type SyncTask } from "./profiles.ts";

/** What has been synced for one room. */
interface SyncedRoom {
  /** The room's id, if configured. The id of a room that Dormouse made is in `createdRooms`, and follows upgrades. */
  given: string | undefined;
  /** The agents that the configuration put there. */
  agents: string[];
  /** A hash of the room's configuration. Absent until the sync has finished. */
  wanted?: string;
  /** A hash of the name and the topic. */
  sign?: string;
  invited?: string[];
}

const SPACE = { name: "Dormouse", topic: "The rooms of your agents", type: "m.space", encrypted: false };

const syncedRooms = kv<Record<string, SyncedRoom>>("matrix-arranged");
export const space = kv<{ id: string; invited: string[] }>("matrix-space");

export function roomSyncTasks(actor: Actor, owners: string[]): SyncTask[] {
  const known = new Map(Object.entries(syncedRooms.read(actor.db) ?? {}));
  // A room whose id does not start with ! belongs to another channel.
  const rooms = configuredRooms(actor).filter(({ given = "!" }) => given.startsWith("!"));
  const gone = [...known].filter(
    ([key, { given }]) => !rooms.some((room) => room.key === key && room.given === given),
  );
  const changed = rooms.filter((room) => known.get(room.key)?.wanted !== hashRoomConfig(room, owners));
  return [
    ...gone.map(([key, was]) => ({ path: `rooms.${key}`, run: () => releaseRoom(actor, key, was) })),
    ...changed.map((room) => ({ path: `rooms.${room.key}`, run: () => syncRoom(actor, room, owners) })),
  ];
}

async function syncRoom(actor: Actor, room: ConfiguredRoom, owners: string[]): Promise<void> {
  const { db } = actor;
  const { key } = room;
  const made = !room.given;
  const agents = made && room.agents.length === 0 ? [DEFAULT_AGENT] : room.agents;
  const id = room.id ?? (await make(actor, room, agents[0]));
  const was: Partial<SyncedRoom> = syncedRooms.read(db)?.[key] ?? {};
  const before = was.agents ?? [];
  const host = await resolveHostAgent(actor, id, before);

  for (const agent of agents) if (!before.includes(agent)) await addAgentToRoom(actor, id, host, agent);
  if (made) {
    await setPowerLevels(actor, id, host, { owners, agents: [host, ...agents] });
    await invite(homeserverAsAgent(actor, host), id, owners, was.invited);
  }
  const sign = hashNameAndTopic(room);
  if (was.sign !== sign) await setNameAndTopic(actor, id, host, room);
  await setChild(actor, await ensureSpace(actor, owners), id, true);
  const dropped = before.filter((agent) => !agents.includes(agent));
  await withdraw(actor, id, dropped);
  note(db, key, { given: room.given, agents, wanted: hashRoomConfig(room, owners), sign, invited: owners });
}

function make(actor: Actor, room: ConfiguredRoom, founder: string = DEFAULT_AGENT): Promise<string> {
  const { db } = actor;
  const { key, description: topic, encrypted } = room;
  return createMatrixRoom(
    actor,
    { founder, purpose: `rooms.${key}` },
    { name: getRoomName(room), topic, encrypted },
    (id) => {
      createdRooms.write(db, { ...createdRooms.read(db), [key]: id });
      note(db, key, { given: undefined, agents: [founder], sign: hashNameAndTopic(room) });
    },
  );
}

/** Removes the agents, and keeps the room and its history. No agent can then return, so its key is freed. */
async function releaseRoom(actor: Actor, key: string, { given, agents }: SyncedRoom): Promise<void> {
  const { db } = actor;
  const { [key]: made, ...others } = createdRooms.read(db) ?? {};
  const id = given ? getLatestRoomId(db, given) : made;
  if (id && !configuredRooms(actor).some((room) => room.given && room.id === id)) {
    const parent = space.read(db);
    if (parent) await setChild(actor, parent.id, id, false);
    await withdraw(actor, id, agents);
  }
  createdRooms.write(db, others);
  note(db, key, undefined);
}

/** An agent that is in the room now, to act there. */
async function resolveHostAgent(actor: Actor, id: string, placed: string[]): Promise<string> {
  const present = getAgentNames(actor, findJoinedRoom(actor.db, id)?.agents ?? []);
  for (const agent of new Set([...placed, ...present])) {
    if ((await homeserverAsAgent(actor, agent).joinedRooms()).includes(id)) return agent;
  }
  throw new UserError(
    "conflict",
    "None of your agents is in this room. Invite one, and it brings the others.",
  );
}

/** A room that Dormouse did not make keeps whatever the configuration leaves out. */
async function setNameAndTopic(actor: Actor, id: string, host: string, room: ConfiguredRoom): Promise<void> {
  const [name, topic] = room.given
    ? [room.display_name, room.description]
    : [getRoomName(room), room.description ?? ""];
  if (name !== undefined) await homeserverAsAgent(actor, host).setState(id, "m.room.name", { name });
  if (topic !== undefined) await homeserverAsAgent(actor, host).setState(id, "m.room.topic", { topic });
}

async function ensureSpace(actor: Actor, owners: string[]): Promise<string> {
  const { db } = actor;
  const known = space.read(db);
  const record = (id: string): void => space.write(db, { id, invited: [] });
  const id =
    known?.id ?? (await createMatrixRoom(actor, { founder: DEFAULT_AGENT, purpose: "space" }, SPACE, record));
  if (owners.every((owner) => known?.invited.includes(owner))) return id;
  await setPowerLevels(actor, id, DEFAULT_AGENT, { owners, agents: [DEFAULT_AGENT] }).catch(
    ignoreMatrixRejection,
  );
  await invite(homeserverAsAgent(actor, DEFAULT_AGENT), id, owners, known?.invited);
  space.write(db, { id, invited: owners });
  return id;
}

/** A refusal is ignored, since the owner may have removed the agent from the space. */
async function setChild(actor: Actor, parent: string, room: string, listed: boolean): Promise<void> {
  const content = listed ? { via: [requireMatrix(actor.env).MATRIX_SERVER_NAME] } : {};
  await homeserverAsAgent(actor, DEFAULT_AGENT)
    .setState(parent, "m.space.child", content, room)
    .catch(ignoreMatrixRejection);
}

/** Invites each owner once. The homeserver refuses for one who has already joined. */
async function invite(host: Homeserver, id: string, owners: string[], invited: string[] = []): Promise<void> {
  for (const owner of owners)
    if (!invited.includes(owner)) await host.invite(id, owner).catch(ignoreMatrixRejection);
}

async function withdraw(actor: Actor, id: string, agents: string[]): Promise<void> {
  for (const agent of agents)
    await homeserverAsAgent(actor, agent)
      .leave(id, "This room is no longer among mine.")
      .catch(ignoreMatrixRejection);
}

function note(db: Database, key: string, now: SyncedRoom | undefined): void {
  const { [key]: _, ...others } = syncedRooms.read(db) ?? {};
  syncedRooms.write(db, now ? { ...others, [key]: now } : others);
}

function getRoomName({ key, display_name }: ConfiguredRoom): string {
  return display_name ?? key;
}

function hashNameAndTopic({ display_name = "", description = "" }: ConfiguredRoom): string {
  return hash("sign", display_name, description);
}

function hashRoomConfig(room: ConfiguredRoom, owners: string[]): string {
  return hash("room", room.given ?? "", hashNameAndTopic(room), ...room.agents, ...owners);
}
