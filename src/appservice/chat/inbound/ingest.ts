// The Actor stores each event, then decrypts it in its room's lane, which never waits for a model or a file.

import { and, eq } from "drizzle-orm";
import { type Actor, isBeforeRestore, type Rpc, tellOfRestore } from "../../../actor/index.ts";
import { type Job, logError, RetryLater } from "../../../platform/index.ts";
import { ownAgentName } from "../../owner.ts";
import { ENCRYPTED, type ReceivedEvent } from "../../wire.ts";
import { isPrivateRoom, type JoinedRoom, ownAgentsIn, recordRoom } from "../joined-rooms.ts";
import { toMatrixAddress } from "../place.ts";
import { undecrypted } from "../tables.ts";
import {
  decryptForAnyAgent,
  dropUndecrypted,
  findUndecrypted,
  handleDecrypted,
  reportUnreadable,
  storeUndecrypted,
  type Undecrypted,
} from "./undecrypted.ts";

export interface MatrixInboundEvent {
  room: JoinedRoom;
  /** Absent if only the room has changed. */
  event?: ReceivedEvent | undefined;
}

/** A key usually arrives just after its message, so the room's later events wait this long for it. */
const HOLD_MS = 3000;
/** After this many failures an event is set aside, so that the room's later events can go on. */
const TRIES_IN_ORDER = 4;

const SILENCE_MS = 10_000;
const PATIENCE_MS = 60 * 60_000;
const SHORTEST_WAIT_MS = 1000;
const NO_KEY =
  "Its key has not reached me. Send it again, or wait: I will read it if the key comes within the hour.";

export const ingestMatrixEvent: Rpc<MatrixInboundEvent, void> = {
  name: "matrix.hear",
  run(actor, { room, event }) {
    actor.db.transaction(() => {
      recordRoom(actor, room);
      if (!event) return;
      // A redaction is still carried out: it can only erase again what the restore brought back.
      if (isBeforeRestore(actor.env, event.at) && event.type !== "m.room.redaction")
        return ignoreEvent(actor, room, event);
      const key = storeUndecrypted(actor, { room: room.id, event, private: isPrivateRoom(actor, room) });
      actor.agenda.enqueue({ lane: `matrix.open:${room.id}`, job: decryptJob.name, ref: String(key) });
    });
  },
};

/** An event from before a restore is not logged, or a later turn would see a request that looks unanswered. */
function ignoreEvent(actor: Actor, room: JoinedRoom, { sender }: ReceivedEvent): void {
  const [agent] = ownAgentsIn(actor, room);
  if (agent && !ownAgentName(actor, sender))
    tellOfRestore(actor, toMatrixAddress({ agent, room: room.id, thread: null }));
}

export const decryptJob: Job<Actor> = {
  name: "matrix.open",
  async run(actor, ref, failures) {
    const item = findUndecrypted(actor, Number(ref));
    if (!item) return;
    if (failures >= TRIES_IN_ORDER) return deferUntilKey(actor, item);
    const opened = await decryptForAnyAgent(actor, item, failures === 0 ? item.receivedAt : Date.now());
    if (opened?.status !== "waiting") {
      // The same key may decrypt this sender's earlier events, which must be handled first.
      if (item.event.type === ENCRYPTED) await retryLateEvents(actor, item.room, item.event.sender);
      return handleDecrypted(actor, item, opened);
    }
    if (Date.now() < item.receivedAt + HOLD_MS) throw new RetryLater(1000);
    deferUntilKey(actor, item);
  },
};

/** Events whose keys are late are retried in a separate lane, so that the rest of the room need not wait. */
export const lateKeysJob: Job<Actor> = {
  name: "matrix.late",
  async run(actor, room) {
    await retryLateEvents(actor, room);
    const newest = listLateEvents(actor, room).at(-1);
    if (newest) scheduleKeyRetry(actor, newest);
  },
};

function deferUntilKey(actor: Actor, item: Undecrypted): void {
  actor.db.update(undecrypted).set({ late: true }).where(eq(undecrypted.key, item.key)).run();
  scheduleKeyRetry(actor, item);
}

/** Retries a room's late events, or those of one sender. An event that throws is kept for the next try. */
async function retryLateEvents(actor: Actor, room: string, sender?: string): Promise<void> {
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
