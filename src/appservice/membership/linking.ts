// Matrix's part in linking. An agent's id holds its account, so the web account's agents take the old ones' seats.

import { gt } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { findAgent } from "../../actor/config/agents.ts";
import type { Linker, Mover } from "../../actor/interfaces/merger.ts";
import { Refusal } from "../../platform/errors.ts";
import { findJoinedRoom, listJoinedRooms } from "../chat/joined-rooms.ts";
import { addressOf, CHANNEL, placeOf } from "../chat/place.ts";
import { threadLog } from "../chat/tables.ts";
import type { Line } from "../chat/thread-log.ts";
import { devices, lookups, records } from "../crypto/tables.ts";
import { homeserverAs, ignoreRejection, Rejected } from "../homeserver.ts";
import { isOwner } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { agentBehind, agentOf, frontDoor } from "../users.ts";
import { agentsOf } from "./farewell.ts";
import { planToLeave } from "./leaving.ts";
import { prepareAgent } from "./seats.ts";

const LINES_AT_ONCE = 20;
const ROOMS_AT_ONCE = 10;

export const linker: Linker = {
  channel: CHANNEL,
  keeps: [devices, records, lookups],
  subject(actor, { room }) {
    const owner = findJoinedRoom(actor.db, room)?.users.find((user) => isOwner(actor, user));
    if (!owner) throw new Refusal("conflict", "You have left this room. Send the code in another.");
    return owner;
  },
  rehome(actor, address) {
    const place = placeOf(address);
    return addressOf({ ...place, agent: successorOf(actor, place.agent) });
  },
  release(actor, { subject }) {
    for (const { id, users } of listJoinedRooms(actor.db))
      if (users.includes(subject)) planToLeave(actor, id);
  },
};

/** With the log, edits, redactions and replies go on working for what was said before. */
export const threadLogMover: Mover<Line & { key: number }> = {
  name: "matrix.log",
  pack: ({ db }, after = 0) =>
    db
      .select()
      .from(threadLog)
      .where(gt(threadLog.seq, after))
      .orderBy(threadLog.seq)
      .limit(LINES_AT_ONCE)
      .all()
      .map((line) => ({ ...line, key: line.seq })),
  unpack({ db }, { key: _key, seq: _seq, ...line }, move) {
    const conversation = line.conversation && move.keyOf("conversation", line.conversation);
    db.insert(threadLog)
      .values({ ...line, conversation, pendingSince: null })
      .onConflictDoNothing()
      .run();
  },
};

export const seatMover: Mover<{ key: string; room: string; agent: string }> = {
  name: "matrix.seats",
  // The homeserver is asked, since an account that is being linked no longer hears of new rooms.
  async pack(actor, after = "") {
    const seats = [];
    for (const agent of agentsOf(actor)) {
      const rooms = (await homeserverAs(actor, agent).joinedRooms().catch(ignoreRejection)) ?? [];
      seats.push(...rooms.map((room) => ({ key: `${room} ${agent}`, room, agent })));
    }
    return seats
      .filter(({ key }) => key > after)
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .slice(0, ROOMS_AT_ONCE);
  },
  async arrange(actor, { room, agent }) {
    const successor = successorOf(actor, agent);
    const old = homeserverAs(actor, agent);
    let farewell = `${successor} takes over from me.`;
    try {
      await prepareAgent.run(actor, { agent: successor, encrypted: (await old.state(room)).encrypted });
      await old.invite(room, successor).catch(ignoreRejection);
      await homeserverAs(actor, successor).join(room);
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      farewell = `I may not bring in the assistant that replaces me. Invite ${frontDoor(requireMatrix(actor.env))} for it.`;
    }
    await old.leave(room, farewell).catch(ignoreRejection);
  },
};

/** This account's agent of the same name, or else its default one. */
function successorOf(actor: Actor, agent: string): string {
  const matrix = requireMatrix(actor.env);
  return agentOf(matrix, actor.account, findAgent(actor, agentBehind(matrix, agent)?.name ?? "")?.name);
}
