// Events whose keys have not come wait here, out of their room's way and in their own order.
import { and, eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { logError } from "../../platform/log.ts";
import { unopened } from "./tables.ts";
import { dropUnopened, openForAny, take, type Unopened } from "./unopened.ts";
import { reportUnreadable } from "./unreadable.ts";

const SILENCE_MS = 10_000;
const PATIENCE_MS = 60 * 60_000;
const SHORTEST_WAIT_MS = 1000;
const NO_KEY =
  "Its key has not reached me. Send it again, or wait: I will read it if the key comes within the hour.";

export const lateJob: Job<Actor> = {
  name: "matrix.late",
  async run(actor, room) {
    await takeLate(actor, room);
    const newest = lateIn(actor, room).at(-1);
    if (newest) lookAgain(actor, newest);
  },
};

export function setAside(actor: Actor, item: Unopened): void {
  actor.db.update(unopened).set({ late: true }).where(eq(unopened.key, item.key)).run();
  lookAgain(actor, item);
}

/** Tries a room's waiting events again, or those of one sender. One that fails stays, however long that takes. */
export async function takeLate(actor: Actor, room: string, sender?: string): Promise<void> {
  const start = Date.now();
  for (const item of lateIn(actor, room)) {
    if (sender && item.event.sender !== sender) continue;
    await retry(actor, item, start).catch((error: unknown) =>
      logError("matrix.unopened", error, { room, id: item.event.id }),
    );
  }
}

async function retry(actor: Actor, item: Unopened, now: number): Promise<void> {
  const opened = await openForAny(actor, item, now);
  if (opened?.status !== "waiting") return take(actor, item, opened);
  if (now >= item.heard + SILENCE_MS) reportUnreadable(actor, item, NO_KEY);
  if (now >= item.heard + PATIENCE_MS) dropUnopened(actor, item);
}

/** The longer a key has been missing, the less often it is looked for. */
function lookAgain({ agenda }: Actor, { room, heard }: Unopened): void {
  const now = Date.now();
  const work = { lane: `${lateJob.name}:${room}`, job: lateJob.name, ref: room };
  agenda.schedule(work, now + Math.max(SHORTEST_WAIT_MS, Math.round((now - heard) / 4)));
}

function lateIn({ db }: Actor, room: string): Unopened[] {
  return db
    .select()
    .from(unopened)
    .where(and(eq(unopened.room, room), eq(unopened.late, true)))
    .orderBy(unopened.key)
    .all();
}
