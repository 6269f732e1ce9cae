import { and, desc, eq, lte } from "drizzle-orm";
import { z } from "zod";
import { Timestamp, timestamp } from "../../actor/http/endpoint.ts";
import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import { type RegistryRoute, route } from "../registry.ts";
import { parked } from "../tables.ts";

export type Parked = Pick<typeof parked.$inferSelect, "room" | "event" | "fault">;

const MOST_KEPT = 500;

const Shown = z.object({
  id: z.int(),
  room: z.string(),
  event: z.string(),
  fault: z.string(),
  at: Timestamp,
});

export const parkedRoutes: RegistryRoute[] = [
  route({
    method: "get",
    path: "/api/operator/parked",
    summary: `List the last ${MOST_KEPT} Matrix events that were given up on, and why, without their content`,
    access: "operator",
    response: z.object({ events: z.array(Shown) }),
    run: ({ db }) => ({
      events: db
        .select()
        .from(parked)
        .orderBy(desc(parked.id))
        .all()
        .map((row) => ({ ...row, at: timestamp(row.at) })),
    }),
  }),
  route({
    method: "delete",
    path: "/api/operator/parked/{id}",
    summary: "Take a parked event off the list",
    access: "operator",
    params: z.object({ id: z.coerce.number().int() }),
    response: z.object({}),
    run({ db }, { params: { id } }) {
      if (!db.delete(parked).where(eq(parked.id, id)).returning().get())
        throw new Refusal("not_found", `There is no parked event ${id}.`);
      return {};
    },
  }),
];

export function recordParked(db: Database, { room, event, fault }: Parked): void {
  if (
    db
      .select()
      .from(parked)
      .where(and(eq(parked.room, room), eq(parked.event, event)))
      .get()
  )
    return;
  const { id } = db.insert(parked).values({ room, event, fault, at: Date.now() }).returning().get();
  db.delete(parked)
    .where(lte(parked.id, id - MOST_KEPT))
    .run();
}
