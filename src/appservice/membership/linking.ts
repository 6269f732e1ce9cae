// Linking on Matrix. An agent's id contains its account, so the web account's agents replace the old ones.

import { gt } from "drizzle-orm";
import { type Actor, findAgent, type Linker, type Merger } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { findJoinedRoom, listJoinedRooms } from "../chat/joined-rooms.ts";
import { MATRIX_CHANNEL, toMatrixAddress, toMatrixPlace } from "../chat/place.ts";
import { threadLog } from "../chat/tables.ts";
import type { LogEntry } from "../chat/threads/thread-log.ts";
import { devices, lookups, records } from "../crypto/tables.ts";
import { homeserverAs, ignoreMatrixRejection, MatrixRejection } from "../homeserver.ts";
import { getAgentUserId, getFrontDoor, isMatrixOwner } from "../owner.ts";
import { matrixSettings, requireMatrix } from "../settings.ts";
import { parseAgentUserId } from "../users.ts";
import { listAgentUserIds, prepareAgent } from "./agents.ts";
import { scheduleLeave } from "./leaving.ts";

const LINES_AT_ONCE = 20;
const ROOMS_AT_ONCE = 10;

export const matrixLinker: Linker = {
  channel: MATRIX_CHANNEL,
  keptTables: [devices, records, lookups],
  subject(actor, { room }) {
    const owner = findJoinedRoom(actor.db, room)?.users.find((user) => isMatrixOwner(actor, user));
    if (!owner) throw new UserError("conflict", "You have left this room. Send the code in another.");
    return owner;
  },
  remapAddress(actor, address) {
    const place = toMatrixPlace(address);
    return toMatrixAddress({ ...place, agent: getSuccessorAgent(actor, place.agent) });
  },
  release(actor, { subject }) {
    for (const { id, users } of listJoinedRooms(actor.db))
      if (users.includes(subject)) scheduleLeave(actor, id);
  },
};

/** Moves the log, so that edits, redactions and replies still work for messages from before the link. */
export const threadLogMerger: Merger<LogEntry & { key: number }> = {
  name: "matrix.log",
  export: ({ db }, after = 0) =>
    db
      .select()
      .from(threadLog)
      .where(gt(threadLog.seq, after))
      .orderBy(threadLog.seq)
      .limit(LINES_AT_ONCE)
      .all()
      .map((line) => ({ ...line, key: line.seq })),
  import({ db }, { key: _key, seq: _seq, ...line }, move) {
    const conversation = line.conversation && move.findNewKey("conversation", line.conversation);
    db.insert(threadLog)
      .values({ ...line, conversation, pendingSince: null })
      .onConflictDoNothing()
      .run();
  },
};

export const agentRoomMerger: Merger<{ key: string; room: string; agent: string }> = {
  name: "matrix.seats",
  // Asks the homeserver, since an account that is being linked is no longer told of new rooms.
  async export(actor, after = "") {
    const seats = [];
    if (!matrixSettings(actor.env)) return [];
    for (const agent of listAgentUserIds(actor)) {
      const rooms = (await homeserverAs(actor, agent).joinedRooms().catch(ignoreMatrixRejection)) ?? [];
      seats.push(...rooms.map((room) => ({ key: `${room} ${agent}`, room, agent })));
    }
    return seats
      .filter(({ key }) => key > after)
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .slice(0, ROOMS_AT_ONCE);
  },
  async prepare(actor, { room, agent }) {
    const successor = getSuccessorAgent(actor, agent);
    const old = homeserverAs(actor, agent);
    let farewell = `${successor} takes over from me.`;
    try {
      await prepareAgent.run(actor, { agent: successor, encrypted: (await old.state(room)).encrypted });
      await old.invite(room, successor).catch(ignoreMatrixRejection);
      await homeserverAs(actor, successor).join(room);
    } catch (error) {
      if (!(error instanceof MatrixRejection)) throw error;
      farewell = `I may not bring in the assistant that replaces me. Invite ${getFrontDoor(actor)} for it.`;
    }
    await old.leave(room, farewell).catch(ignoreMatrixRejection);
  },
};

/** This account's agent of the same name, or else its default one. */
function getSuccessorAgent(actor: Actor, agent: string): string {
  const name = parseAgentUserId(requireMatrix(actor.env), agent)?.name ?? "";
  return getAgentUserId(actor, findAgent(actor, name)?.name);
}
