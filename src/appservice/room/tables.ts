import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AccountId } from "../../actor/account/identity.ts";
import type { MatrixInboundEvent } from "../chat/inbound/ingest.ts";
import type { IncomingEvent, RoomEvent } from "../events.ts";

/** One row, for this object's room. */
export const rooms = sqliteTable("rooms", {
  id: text().primaryKey(),
  encrypted: integer({ mode: "boolean" }).notNull().default(false),
  worldReadable: integer("world_readable", { mode: "boolean" }).notNull().default(false),
  /** How far the timeline has been read back from the homeserver. Pushes never move it. */
  cursor: text(),
});

export const roomMembers = sqliteTable("members", {
  user: text().primaryKey(),
  membership: text().notNull(),
  at: integer().notNull(),
});

/** Every event seen. `event` is cleared once it is handed on; one with a `fault` is parked. */
export const roomEvents = sqliteTable("events", {
  id: text().primaryKey(),
  event: text({ mode: "json" }).$type<RoomEvent>(),
  fault: text(),
});

/** Events that their own Room could not take. Only the object that belongs to no room has any. */
export const retryBuffer = sqliteTable("held", {
  key: integer().primaryKey(),
  room: text().notNull(),
  event: text({ mode: "json" }).$type<IncomingEvent>().notNull(),
});

/** What an owner's Actor has not taken yet. */
export const fanOutQueue = sqliteTable("handovers", {
  key: integer().primaryKey(),
  owner: text().$type<AccountId>().notNull(),
  inbound: text("heard", { mode: "json" }).$type<MatrixInboundEvent>().notNull(),
});
