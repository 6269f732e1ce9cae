import type { Scope } from "../../../cortex/scope.ts";
import { UserError } from "../../../platform/errors.ts";
import { roomScope } from "../../audience/audience.ts";
import { roomsWithGuestStorage } from "../../billing/guest-storage.ts";
import { configuredRooms } from "../../config/rooms.ts";
import { listShares } from "../../conversations/shares.ts";
import type { Actor } from "../../interfaces/actor.ts";

export interface SharedRoom {
  channel: string;
  id: string;
  scope: Scope;
  /** What the user may call it, the best first. Anyone with power in the room can change all but its key. */
  names: string[];
}

/** The rooms that the agents are in, and those they have left in which something is still shared, or guests have used storage. */
export async function listRooms(actor: Actor): Promise<SharedRoom[]> {
  const configured = configuredRooms(actor);
  const rooms = new Map<Scope, SharedRoom>();
  const note = (channel: string, id: string, names: string[]): void => {
    const scope = roomScope({ channel, room: id });
    const keys = configured.filter((room) => room.id === id).map(({ key }) => key);
    rooms.getOrInsert(scope, { channel, id, scope, names: [...keys, ...names] });
  };
  for (const channel of actor.channels) {
    for (const { id, names } of (await channel.rooms?.(actor)) ?? []) note(channel.name, id, names);
  }
  for (const { scope } of [...listShares(actor.db), ...roomsWithGuestStorage(actor.db)]) {
    const [, channel = "", ...id] = scope.split(":");
    note(channel, id.join(":"), []);
  }
  return [...rooms.values()];
}

/** A name must fit one room alone, since a stranger can give another room the same. */
export async function requireRoom(actor: Actor, given: string): Promise<SharedRoom> {
  const rooms = await listRooms(actor);
  const exact = configuredRooms(actor).find(({ key }) => key === given)?.id ?? given;
  const byId = rooms.find(({ id }) => id === exact);
  const [room, ...others] = byId
    ? [byId]
    : rooms.filter(({ names }) => names.map(plain).includes(plain(given)));
  if (!room)
    throw new UserError("not_found", `Your agents are in no room called "${given}". /share lists the rooms.`);
  if (others.length > 0) {
    const ids = [room, ...others].map(({ id }) => id).join(", ");
    throw new UserError("conflict", `Several rooms are called "${given}". Give the id of one: ${ids}`);
  }
  return room;
}

export function getRoomLabel({ id, names }: SharedRoom): string {
  return names[0] ?? id;
}

function plain(name: string): string {
  return name
    .normalize("NFKC")
    .replace(/^["“'#\s]+|["”'\s]+$/g, "")
    .toLowerCase();
}
