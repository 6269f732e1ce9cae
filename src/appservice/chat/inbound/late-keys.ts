// Events whose keys are late are retried in a separate lane.
import { and, eq } from "drizzle-orm";
import type { Actor } from "../../../actor/index.ts";
import { type Job, logError } from "../../../platform/index.ts";
import { undecrypted } from "../tables.ts";
import { decryptForAnyAgent, dropUndecrypted, handleDecrypted, type Undecrypted } from "./undecrypted.ts";
import { reportUnreadable } from "./unreadable.ts";

const SILENCE_MS = 10_000;
const PATIENCE_MS = 60 * 60_000;
const SHORTEST_WAIT_MS = 1000;
const NO_KEY =
  "Its key has not reached me. Send it again, or wait: I will read it if the key comes within the hour.";

export const lateKeysJob: Job<Actor> = {
  name: "matrix.late",
  async run(actor, room) {
    await retryLateEvents(actor, room);
    const newest = listLateEvents(actor, room).at(-1);
    if (newest) scheduleKeyRetry(actor, newest);
  },
};

export function deferUntilKey(actor: Actor, item: Undecrypted): void {
  actor.db.update(undecrypted).set({ late: true }).where(eq(undecrypted.key, item.key)).run();
  scheduleKeyRetry(actor, item);
}

/** Retries a room's late events, or those of one sender. An event that throws is kept for the next try. */
export async function retryLateEvents(actor: Actor, room: string, sender?: string): Promise<void> {
  const start = Date.now();
  for (const item of listLateEvents(actor, room)) {
    if (sender && item.event.sender !== sender) continue;
    await retry(actor, item, start).catch((error: unknown) =>
      logError("matrix.unopened", error, { room, id: item.event.id }),
    );
  }
}

async function retry(actor: Actor, item: Undecrypted, now: number): Promise<void> {
  const opened = await decryptForAnyAgent(actor, item, now);
  if (opened?.status !== "waiting") return handleDecrypted(actor, item, opened);
  if (now >= item.receivedAt + SILENCE_MS) reportUnreadable(actor, item, NO_KEY);
  if (now >= item.receivedAt + PATIENCE_MS) dropUndecrypted(actor, item);
}

/** The longer a key has been missing, the less often it is looked for. */
function scheduleKeyRetry({ agenda }: Actor, { room, receivedAt }: Undecrypted): void {
  const now = Date.now();
  const work = { lane: `${lateKeysJob.name}:${room}`, job: lateKeysJob.name, ref: room };
  agenda.schedule(work, now + Math.max(SHORTEST_WAIT_MS, Math.round((now - receivedAt) / 4)));
}

function listLateEvents({ db }: Actor, room: string): Undecrypted[] {
  return db
    .select()
    .from(undecrypted)
    .where(and(eq(undecrypted.room, room), eq(undecrypted.late, true)))
    .orderBy(undecrypted.key)
    .all();
}
