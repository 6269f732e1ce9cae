import { z } from "zod";
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigSection } from "../interfaces/config-section.ts";
import { agentsSection, allAgents, teamsSection } from "./agents.ts";
import { ConfigName, getConfig, orEmpty } from "./config.ts";
import { checkGuests, checkRoomId, Guests } from "./guests.ts";

const MAX_ROOMS = 50;

const RoomConfig = z.strictObject({
  id: z.string().optional().describe("For a room that exists already"),
  display_name: z.string().trim().min(1).max(100).optional(),
  description: z.string().max(1000).optional().describe("Its topic"),
  encrypted: z.boolean().default(true).describe("Whether it is made with encryption on"),
  guests: Guests.optional().describe("Who besides you may address your agents here"),
  joins_in: ConfigName.optional().describe("An agent that speaks unasked when it has something to add"),
});

export type RoomConfig = z.infer<typeof RoomConfig>;

export const roomsSection: ConfigSection<Record<string, RoomConfig>> = {
  key: "rooms",
  schema: orEmpty(z.record(ConfigName, orEmpty(RoomConfig))),
  *check(rooms, read, actor) {
    const sections = { agents: read(agentsSection), teams: read(teamsSection), rooms };
    for (const [section, entries] of Object.entries(sections)) {
      for (const [key, { guests }] of Object.entries(entries))
        yield* checkGuests(actor, [section, key], guests);
    }
    const agents = { ...sections.agents, ...sections.teams };
    const named = Object.values(agents).flatMap((agent) => agent.rooms ?? []);
    const keys = new Set([...Object.keys(rooms), ...named]);
    if (keys.size > MAX_ROOMS) yield `rooms: there can be at most ${MAX_ROOMS}, with those that agents name`;
    const ids = Object.values(rooms).map(({ id }) => id);
    for (const [position, [key, { id, joins_in }]] of Object.entries(rooms).entries()) {
      if (joins_in && !Object.hasOwn(agents, joins_in))
        yield `rooms.${key}.joins_in: there is no agent or team "${joins_in}"`;
      if (id !== undefined) yield* checkRoomId(actor, ["rooms", key], id);
      if (id && ids.indexOf(id) < position) yield `rooms.${key}.id: another room has this id`;
    }
  },
};

export interface ConfiguredRoom extends RoomConfig {
  key: string;
  /** The id in the configuration, which stays the same when the room is upgraded. Without one, Dormouse makes the room. */
  given: string | undefined;
  /** The agents and teams that belong in it. */
  agents: string[];
}

/** The ids of the rooms that were made for the configuration, by key. */
export const createdRooms = kv<Record<string, string>>("made-rooms");

/** The ids that upgraded rooms have now, by those that the configuration gives. */
const successors = kv<Record<string, string>>("room-successors");

/** The rooms under `rooms` and those that only an agent names. One that has yet to be made has no `id`. */
export function configuredRooms(actor: Actor): ConfiguredRoom[] {
  const described = new Map(Object.entries(getConfig(actor, roomsSection)));
  const agents = allAgents(actor);
  const keys = new Set([...described.keys(), ...agents.flatMap(({ rooms = [] }) => rooms)]);
  const made = new Map(Object.entries((keys.size > 0 && createdRooms.read(actor.db)) || {}));
  return [...keys].map((key) => {
    const room = described.get(key) ?? RoomConfig.parse({});
    const members = agents.filter(({ name, rooms }) => rooms?.includes(key) || name === room.joins_in);
    return {
      ...room,
      key,
      given: room.id,
      id: room.id ? getLatestRoomId(actor.db, room.id) : made.get(key),
      agents: members.map(({ name }) => name),
    };
  });
}

export function getLatestRoomId(db: Database, given: string): string {
  return successors.read(db)?.[given] ?? given;
}

/** A room keeps its place in the configuration, and so its guests, when it gets a new id. */
export function followRoom(actor: Actor, from: string, to: string): void {
  const { db } = actor;
  const room = configuredRooms(actor).find(({ id }) => id === from);
  if (room?.given) successors.write(db, { ...successors.read(db), [room.given]: to });
  else if (room) createdRooms.write(db, { ...createdRooms.read(db), [room.key]: to });
}
