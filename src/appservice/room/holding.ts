// The homeserver has one queue for all users, and any answer but 2xx stops it. So a Room that fails must not.
import { eq } from "drizzle-orm";
import type { Job } from "../../platform/scheduler/agenda.ts";
import type { RoomEvent, Unreadable } from "../events.ts";
import type { Room } from "./room-state.ts";
import { held } from "./tables.ts";

/** Keeps another Room's events, and offers them to it in order until it takes them. */
export function holdEvents({ db, agenda }: Room, room: string, events: (RoomEvent | Unreadable)[]): void {
  for (const event of events) {
    const { key } = db.insert(held).values({ room, event }).returning({ key: held.key }).get();
    agenda.enqueue({ lane: `held:${room}`, job: heldJob.name, ref: String(key) });
  }
}

export const heldJob: Job<Room> = {
  name: "held",
  async run({ db, passOn }, ref) {
    const byKey = eq(held.key, Number(ref));
    const item = db.select().from(held).where(byKey).get();
    if (item) await passOn(item.room, item.event);
    db.delete(held).where(byKey).run();
  },
};
