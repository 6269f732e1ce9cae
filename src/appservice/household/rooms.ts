// Brings the configured rooms and their space into line. Only changes are acted on, so what the owner does by hand stays.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { type ConfiguredRoom, configuredRooms, latestIdOf, madeRooms } from "../../actor/config/rooms.ts";
import type { Database } from "../../platform/db/database.ts";
import { hash } from "../../platform/hash.ts";
import { mark } from "../../platform/db/kv.ts";
import { Refusal } from "../../platform/errors.ts";
import { DEFAULT_AGENT } from "../../cortex/scope.ts";
import { findJoinedRoom, ownAgentsIn } from "../chat/joined-rooms.ts";
import { ignoreRejection } from "../homeserver.ts";
import { ownAgentName } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { bringIn, empower, found } from "./founding.ts";
import { type Chore, speakAs } from "./profiles.ts";

/** What has been brought about in one room. */
interface Arranged {
  /** If the configuration gave it. That of a room which Dormouse made is in `madeRooms`, and follows upgrades. */
  given: string | undefined;
  /** Those that the configuration put there. */
  agents: string[];
  /** A hash of all that was wanted. Absent until all is done. */
  wanted?: string;
  /** A hash of the name and the topic. */
  sign?: string;
  invited?: string[];
}

const SPACE = { name: "Dormouse", topic: "The rooms of your agents", type: "m.space", encrypted: false };

const arranged = mark<Record<string, Arranged>>("matrix-arranged");
export const space = mark<{ id: string; invited: string[] }>("matrix-space");

export function roomChores(actor: Actor, owners: string[]): Chore[] {
  const known = new Map(Object.entries(arranged.read(actor.db) ?? {}));
  // The others are another channel's.
  const rooms = configuredRooms(actor).filter(({ given = "!" }) => given.startsWith("!"));
  const gone = [...known].filter(
    ([key, { given }]) => !rooms.some((room) => room.key === key && room.given === given),
  );
  const changed = rooms.filter((room) => known.get(room.key)?.wanted !== hashOf(room, owners));
  return [
    ...gone.map(([key, was]) => ({ path: `rooms.${key}`, run: () => giveUp(actor, key, was) })),
    ...changed.map((room) => ({ path: `rooms.${room.key}`, run: () => arrange(actor, room, owners) })),
  ];
}

async function arrange(actor: Actor, room: ConfiguredRoom, owners: string[]): Promise<void> {
  const { db } = actor;
  const { key } = room;
  const made = !room.given;
  const agents = made && room.agents.length === 0 ? [DEFAULT_AGENT] : room.agents;
  const id = room.id ?? (await make(actor, room, agents[0]));
  const was: Partial<Arranged> = arranged.read(db)?.[key] ?? {};
  const before = was.agents ?? [];
  const host = await hostOf(actor, id, before);

  for (const agent of agents) if (!before.includes(agent)) await bringIn(actor, id, host, agent);
  if (made) {
    await empower(actor, id, host, { owners, agents: [host, ...agents] });
    await invite(actor, id, host, owners, was.invited);
  }
  if (was.sign !== signOf(room)) await putUpSign(actor, id, host, room);
  await setChild(actor, await spaceOf(actor, owners), id, true);
  await withdraw(
    actor,
    id,
    before.filter((agent) => !agents.includes(agent)),
  );
  note(db, key, {
    given: room.given,
    agents,
    wanted: hashOf(room, owners),
    sign: signOf(room),
    invited: owners,
  });
}

function make(actor: Actor, room: ConfiguredRoom, founder: string = DEFAULT_AGENT): Promise<string> {
  const { db } = actor;
  const { key, description: topic, encrypted } = room;
  return found(
    actor,
    { founder, purpose: `rooms.${key}` },
    { name: nameOf(room), topic, encrypted },
    (id) => {
      madeRooms.write(db, { ...madeRooms.read(db), [key]: id });
      note(db, key, { given: undefined, agents: [founder], sign: signOf(room) });
    },
  );
}

/** The room stays, with its people and its history. Without an agent in it none can return, so its key is free again. */
async function giveUp(actor: Actor, key: string, { given, agents }: Arranged): Promise<void> {
  const { db } = actor;
  const { [key]: made, ...others } = madeRooms.read(db) ?? {};
  const id = given ? latestIdOf(db, given) : made;
  if (id && !configuredRooms(actor).some((room) => room.given && room.id === id)) {
    const parent = space.read(db);
    if (parent) await setChild(actor, parent.id, id, false);
    await withdraw(actor, id, agents);
  }
  madeRooms.write(db, others);
  note(db, key, undefined);
}

/** An agent that is in the room now, to act there. */
async function hostOf(actor: Actor, id: string, placed: string[]): Promise<string> {
  const present = ownAgentsIn(actor, findJoinedRoom(actor.db, id)).flatMap(
    (user) => ownAgentName(actor, user) ?? [],
  );
  for (const agent of new Set([...placed, ...present])) {
    if ((await speakAs(actor, agent).joinedRooms()).includes(id)) return agent;
  }
  throw new Refusal("conflict", "None of your agents is in this room. Invite one, and it brings the others.");
}

/** A room that Dormouse did not make keeps whatever the configuration leaves out. */
async function putUpSign(actor: Actor, id: string, host: string, room: ConfiguredRoom): Promise<void> {
  const [name, topic] = room.given
    ? [room.display_name, room.description]
    : [nameOf(room), room.description ?? ""];
  if (name !== undefined) await speakAs(actor, host).setState(id, "m.room.name", { name });
  if (topic !== undefined) await speakAs(actor, host).setState(id, "m.room.topic", { topic });
}

async function spaceOf(actor: Actor, owners: string[]): Promise<string> {
  const { db } = actor;
  const known = space.read(db);
  const record = (id: string): void => space.write(db, { id, invited: [] });
  const id = known?.id ?? (await found(actor, { founder: DEFAULT_AGENT, purpose: "space" }, SPACE, record));
  if (owners.every((owner) => known?.invited.includes(owner))) return id;
  await empower(actor, id, DEFAULT_AGENT, { owners, agents: [DEFAULT_AGENT] }).catch(ignoreRejection);
  await invite(actor, id, DEFAULT_AGENT, owners, known?.invited);
  space.write(db, { id, invited: owners });
  return id;
}

/** An owner who has sent the assistant out of the space does without it. */
async function setChild(actor: Actor, parent: string, room: string, listed: boolean): Promise<void> {
  const content = listed ? { via: [requireMatrix(actor.env).MATRIX_SERVER_NAME] } : {};
  await speakAs(actor, DEFAULT_AGENT).setState(parent, "m.space.child", content, room).catch(ignoreRejection);
}

/** Each is invited once. One who has joined already is refused. */
async function invite(
  actor: Actor,
  id: string,
  host: string,
  owners: string[],
  invited: string[] = [],
): Promise<void> {
  for (const owner of owners) {
    if (!invited.includes(owner)) await speakAs(actor, host).invite(id, owner).catch(ignoreRejection);
  }
}

async function withdraw(actor: Actor, id: string, agents: string[]): Promise<void> {
  for (const agent of agents)
    await speakAs(actor, agent).leave(id, "This room is no longer among mine.").catch(ignoreRejection);
}

function note(db: Database, key: string, now: Arranged | undefined): void {
  const { [key]: _, ...others } = arranged.read(db) ?? {};
  arranged.write(db, now ? { ...others, [key]: now } : others);
}

function nameOf({ key, display_name }: ConfiguredRoom): string {
  return display_name ?? key;
}

function signOf({ display_name = "", description = "" }: ConfiguredRoom): string {
  return hash("sign", display_name, description);
}

function hashOf(room: ConfiguredRoom, owners: string[]): string {
  return hash("room", room.given ?? "", signOf(room), ...room.agents, ...owners);
}
