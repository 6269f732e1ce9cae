import { and, desc, eq, lte } from "drizzle-orm";
import { z } from "zod";
import { Timestamp, timestamp } from "../../actor/index.ts";
import { type Database, UserError } from "../../platform/index.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { parked } from "../tables.ts";

export type ParkedEvent = Pick<typeof parked.$inferSelect, "room" | "event" | "fault">;

const MAX_KEPT = 500;

const ParkedResponse = z.object({
  id: z.int(),
  room: z.string(),
  event: z.string(),
  fault: z.string(),
  at: Timestamp,
});

export const parkedRoutes: RegistryRoute[] = [
  registryRoute({
    method: "get",
    path: "/api/operator/parked",
    summary: `List the last ${MAX_KEPT} Matrix events that were given up on, and why, without their content`,
    access: "operator",
    response: z.object({ events: z.array(ParkedResponse) }),
    run({ db }) {
      const rows = db.select().from(parked).orderBy(desc(parked.id)).all();
      return { events: rows.map((row) => ({ ...row, at: timestamp(row.at) })) };
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/operator/parked/{id}",
    summary: "Take a parked event off the list",
    access: "operator",
    params: z.object({ id: z.coerce.number().int() }),
    response: z.object({}),
    run({ db }, { params: { id } }) {
      if (!db.delete(parked).where(eq(parked.id, id)).returning().get())
        throw new UserError("not_found", `There is no parked event ${id}.`);
      return {};
    },
  }),
];

export function recordParked(db: Database, { room, event, fault }: ParkedEvent): void {
  const sameEvent = and(eq(parked.room, room), eq(parked.event, event));
  if (db.select().from(parked).where(sameEvent).get()) return;
  const { id } = db.insert(parked).values({ room, event, fault, at: Date.now() }).returning().get();
  db.delete(parked)
    .where(lte(parked.id, id - MAX_KEPT))
    .run();
}
