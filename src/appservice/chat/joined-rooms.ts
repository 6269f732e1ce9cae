import { eq } from "drizzle-orm";
import type { Actor } from "../../actor/index.ts";
import { type Database, kv, param, prepared } from "../../platform/index.ts";
import { areOwnersUsers, ownAgentName } from "../owner.ts";
import { scheduleDeviceSetup } from "../wire.ts";
import { warnOfNewcomers } from "./newcomers.ts";
import { MATRIX_CHANNEL } from "./place.ts";
import { joinedRooms } from "./tables.ts";

export type JoinedRoom = typeof joinedRooms.$inferSelect;

const MAX_LEFT_ROOMS = 200;

/** The latest rooms that the agents have left and that were not encrypted. */
const leftUnencrypted = kv<string[]>("matrix-left-unencrypted");

const byId = prepared((db) =>
  db
    .select()
    .from(joinedRooms)
    .where(eq(joinedRooms.id, param("id"))),
);

export function findJoinedRoom(db: Database, id: string): JoinedRoom | undefined {
  return byId(db).get({ id });
}

export function listJoinedRooms(db: Database): JoinedRoom[] {
  return db.select().from(joinedRooms).all();
}

/** Keeps a room's description for as long as one of the owner's agents is in it. */
export function recordRoom(actor: Actor, room: JoinedRoom): void {
  const { db } = actor;
  const known = findJoinedRoom(db, room.id);
  const joined = ownAgentsIn(actor, room).length > 0;
  if (JSON.stringify(known) === JSON.stringify(joined ? room : undefined)) return;
  db.delete(joinedRooms).where(eq(joinedRooms.id, room.id)).run();
  if (room.encrypted && leftUnencrypted.read(db)?.includes(room.id))
    leftUnencrypted.write(db, leftUnencrypted.read(db)?.filter((id) => id !== room.id) ?? []);
  if (joined) db.insert(joinedRooms).values(room).run();
  else if (!room.encrypted)
    leftUnencrypted.write(db, [...(leftUnencrypted.read(db) ?? []), room.id].slice(-MAX_LEFT_ROOMS));
  const [speaker] = ownAgentsIn(actor, room);
  if (speaker && known && isPrivateRoom(actor, known)) warnOfNewcomers(actor, room, speaker);
  if (room.encrypted) for (const agent of ownAgentsIn(actor, room)) scheduleDeviceSetup(actor, agent);
  actor.emit("roomChanged", { channel: MATRIX_CHANNEL, room: room.id });
}

export function isEncrypted({ db }: Actor, room: string): boolean | undefined {
  return (
    findJoinedRoom(db, room)?.encrypted ?? (leftUnencrypted.read(db)?.includes(room) ? false : undefined)
  );
}

/** The Matrix user ids of the owner's agents in a room. */
export function ownAgentsIn(actor: Actor, room: JoinedRoom | undefined): string[] {
  return room?.agents.filter((user) => ownAgentName(actor, user)) ?? [];
}

export function isPrivateRoom(actor: Actor, { users, worldReadable }: JoinedRoom): boolean {
  return !worldReadable && areOwnersUsers(actor, users);
}
