// The Actor stores each event, then decrypts it in its room's lane, which never waits for a model or a file.

import { type Actor, isBeforeRestore, type Rpc, tellOfRestore } from "../../../actor/index.ts";
import { type Job, RetryLater } from "../../../platform/index.ts";
import { ownAgentName } from "../../owner.ts";
import { ENCRYPTED, type ReceivedEvent } from "../../wire.ts";
import { isPrivateRoom, type JoinedRoom, ownAgentsIn, recordRoom } from "../joined-rooms.ts";
import { toMatrixAddress } from "../place.ts";
import { deferUntilKey, retryLateEvents } from "./late-keys.ts";
import { decryptForAnyAgent, findUndecrypted, handleDecrypted, storeUndecrypted } from "./undecrypted.ts";

export interface MatrixInboundEvent {
  room: JoinedRoom;
  /** Absent if only the room has changed. */
  event?: ReceivedEvent | undefined;
}

/** A key usually arrives just after its message, so the room's later events wait this long for it. */
const HOLD_MS = 3000;
/** After this many failures an event is set aside, so that the room's later events can go on. */
const TRIES_IN_ORDER = 4;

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
