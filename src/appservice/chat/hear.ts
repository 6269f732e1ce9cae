// An event's way into the Actor: stored, then opened in its room's lane, which never waits for a model or a file.

import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import type { Operation } from "../../actor/interfaces/rpc.ts";
import { tellOfRestore } from "../../actor/lifecycle/restore.ts";
import { isBeforeRestore } from "../../actor/approvals/after-restore.ts";
import { ownAgentName } from "../owner.ts";
import { ENCRYPTED, type Received } from "../wire.ts";
import { isPrivateRoom, type JoinedRoom, ownAgentsIn, recordRoom } from "./joined-rooms.ts";
import { setAside, takeLate } from "./late-keys.ts";
import { addressOf } from "./place.ts";
import { findUnopened, openForAny, storeUnopened, take } from "./unopened.ts";

export interface Heard {
  room: JoinedRoom;
  /** Absent if only the room has changed. */
  event?: Received | undefined;
}

/** A key is seldom more than a moment behind its message, so the room's later events wait this long for it. */
const HOLD_MS = 3000;
/** Nor do they wait for ever behind an event that keeps failing. */
const TRIES_IN_ORDER = 4;

export const hear: Operation<Heard, void> = {
  name: "matrix.hear",
  run(actor, { room, event }) {
    actor.db.transaction(() => {
      recordRoom(actor, room);
      if (!event) return;
      // A redaction is still carried out: it can only erase again what the restore brought back.
      if (isBeforeRestore(actor.env, event.at) && event.type !== "m.room.redaction")
        return passOver(actor, room, event);
      const key = storeUnopened(actor, { room: room.id, event, private: isPrivateRoom(actor, room) });
      actor.agenda.enqueue({ lane: `matrix.open:${room.id}`, job: openJob.name, ref: String(key) });
    });
  },
};

/** It is not even logged, or a later turn would be shown a request that looks unanswered. */
function passOver(actor: Actor, room: JoinedRoom, { sender }: Received): void {
  const [agent] = ownAgentsIn(actor, room);
  if (agent && !ownAgentName(actor, sender))
    tellOfRestore(actor, addressOf({ agent, room: room.id, thread: null }));
}

export const openJob: Job<Actor> = {
  name: "matrix.open",
  async run(actor, ref, failures) {
    const item = findUnopened(actor, Number(ref));
    if (!item) return;
    if (failures >= TRIES_IN_ORDER) return setAside(actor, item);
    const opened = await openForAny(actor, item, failures === 0 ? item.heard : Date.now());
    if (opened?.status !== "waiting") {
      // Its key may open what its sender said before it, which then goes first.
      if (item.event.type === ENCRYPTED) await takeLate(actor, item.room, item.event.sender);
      return take(actor, item, opened);
    }
    if (Date.now() < item.heard + HOLD_MS) throw new RetryLater(1000);
    setAside(actor, item);
  },
};
