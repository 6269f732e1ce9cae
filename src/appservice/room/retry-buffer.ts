// The homeserver has one queue for all users, and any answer but 2xx stops it. So a Room that fails must not.
import { eq } from "drizzle-orm";
import type { Job } from "../../platform/index.ts";
import type { IncomingEvent } from "../events.ts";
import type { RoomContext } from "./room-state.ts";
import { retryBuffer } from "./tables.ts";

/** Keeps another Room's events, and offers them to it in order until it takes them. */
export function bufferEvents({ db, agenda }: RoomContext, room: string, events: IncomingEvent[]): void {
  for (const event of events) {
    const { key } = db.insert(retryBuffer).values({ room, event }).returning({ key: retryBuffer.key }).get();
    agenda.enqueue({ lane: `held:${room}`, job: retryBufferJob.name, ref: String(key) });
  }
}

export const retryBufferJob: Job<RoomContext> = {
  name: "held",
  async run({ db, env }, ref) {
    const byKey = eq(retryBuffer.key, Number(ref));
    const item = db.select().from(retryBuffer).where(byKey).get();
    if (item) await env.ROOM.getByName(item.room).receive(item.room, [item.event]);
    db.delete(retryBuffer).where(byKey).run();
  },
};
