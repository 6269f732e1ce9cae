// An agent leaves a room with its owner, and follows a room that is upgraded.

import {
  type Actor,
  findFallbackChat,
  listRoomConversations,
  moveRoom,
  post,
  type Rpc,
} from "../../actor/index.ts";
import { inlineCode, type Job, RetryLater } from "../../platform/index.ts";
import { findJoinedRoom, ownAgentsIn } from "../chat/joined-rooms.ts";
import { MATRIX_CHANNEL, toMatrixAddress, toMatrixPlace } from "../chat/place.ts";
import { homeserverAs, ignoreMatrixRejection, isPresent, MatrixRejection } from "../homeserver.ts";
import { getFrontDoor, isMatrixOwner } from "../owner.ts";
import { getServerName } from "../users.ts";

/** Clients invite a room's members soon after they upgrade it. These tries take fifteen seconds. */
const TRIES_TO_FOLLOW = 4;

/** Agents leave with their owner. Otherwise reminders would go unread, and a kicked owner could still read along. */
export const personLeft: Rpc<{ room: string; user: string }, void> = {
  name: "matrix.person-left",
  run(actor, { room, user }) {
    if (isMatrixOwner(actor, user)) scheduleLeave(actor, room);
  },
};

/** The job checks again that the owner has left before the agents do. */
export function scheduleLeave({ agenda }: Actor, room: string): void {
  agenda.enqueue({ lane: membershipLane(room), job: leaveJob.name, ref: room });
}

export const leaveJob: Job<Actor> = {
  name: "matrix.leave",
  async run(actor, room) {
    for (const agent of ownAgentsIn(actor, findJoinedRoom(actor.db, room))) {
      const homeserver = homeserverAs(actor, agent);
      const state = await homeserver.state(room).catch(ignoreMatrixRejection);
      if (state?.members.filter(isPresent).some(({ user }) => isMatrixOwner(actor, user))) return;
      const door = getFrontDoor(actor);
      await homeserver
        .leave(room, `My owner has left, or is no longer linked. Invite ${door} to get your own assistant.`)
        .catch(ignoreMatrixRejection);
    }
  },
};

interface Upgrade {
  room: string;
  successor: string;
  /** Who upgraded the room. Their server is in the new room, so agents can join through it. */
  by: string;
}

export const roomUpgraded: Rpc<Upgrade, void> = {
  name: "matrix.room-upgraded",
  run(actor, upgrade) {
    const { room, successor } = upgrade;
    const to = { channel: MATRIX_CHANNEL, room: successor };
    // A tombstone can name any room, so memory moves only to a room that has no conversations yet.
    const isNew = listRoomConversations(actor.db, MATRIX_CHANNEL, successor).length === 0;
    actor.db.transaction(() => {
      if (isNew) {
        moveRoom(actor, { from: { channel: MATRIX_CHANNEL, room }, to }, (conversation) => {
          const place = toMatrixPlace(conversation);
          return place.thread ? undefined : toMatrixAddress({ ...place, room: successor });
        });
      }
      actor.agenda.enqueue({ lane: membershipLane(room), job: followJob.name, ref: JSON.stringify(upgrade) });
    });
  },
};

export const followJob: Job<Actor> = {
  name: "matrix.follow",
  async run(actor, ref, failures) {
    const { room, successor, by } = JSON.parse(ref) as Upgrade;
    for (const agent of ownAgentsIn(actor, findJoinedRoom(actor.db, room))) {
      const homeserver = homeserverAs(actor, agent);
      try {
        await homeserver.join(successor, getServerName(by));
      } catch (error) {
        if (!(error instanceof MatrixRejection)) throw error;
        if (failures < TRIES_TO_FOLLOW) throw new RetryLater(1000 * 2 ** failures);
        await askForInvitation(actor, agent, successor);
      }
      await homeserver.leave(room, `This room was upgraded. If I am not in the new one, invite ${agent}.`);
    }
  },
};

/** An upgrade mutes the old room, so the owner is told in another. */
async function askForInvitation(actor: Actor, agent: string, room: string): Promise<void> {
  const { key: conversation } = await findFallbackChat(actor, { channel: MATRIX_CHANNEL, room });
  const text = `A room that I was in has been upgraded to ${inlineCode(room)}, where I need an invitation. Invite ${inlineCode(agent)} there, and we can go on where we left off.`;
  const id = `upgrade.${agent}.${room}`;
  post(actor, { id, role: "notice", text, conversation, scope: "owner", run: null });
}

function membershipLane(room: string): string {
  return `matrix.membership:${room}`;
}
