// An agent leaves a room with its owner, and follows a room that is upgraded.

import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { literal } from "../../platform/markdown.ts";
import { conversationsIn } from "../../actor/conversations/conversations.ts";
import { moveRoom } from "../../actor/lifecycle/moved-room.ts";
import type { Operation } from "../../actor/interfaces/rpc.ts";
import { post } from "../../actor/outbox/outbox.ts";
import { placeInsteadOf } from "../../actor/audience/places.ts";
import { findJoinedRoom, ownAgentsIn } from "../chat/joined-rooms.ts";
import { addressOf, CHANNEL, placeOf } from "../chat/place.ts";
import { homeserverAs, ignoreRejection, isPresent, Rejected } from "../homeserver.ts";
import { isOwner } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { frontDoor, serverOf } from "../users.ts";

/** Clients invite a room's members soon after they upgrade it. These tries take fifteen seconds. */
const TRIES_TO_FOLLOW = 4;

/** Otherwise reminders would go to a room that nobody reads, and someone who was kicked could read on through it. */
export const personLeft: Operation<{ room: string; user: string }, void> = {
  name: "matrix.person-left",
  run(actor, { room, user }) {
    if (isOwner(actor, user)) planToLeave(actor, room);
  },
};

/** The agents leave unless the owner is there after all. */
export function planToLeave({ agenda }: Actor, room: string): void {
  agenda.enqueue({ lane: laneOf(room), job: leaveJob.name, ref: room });
}

export const leaveJob: Job<Actor> = {
  name: "matrix.leave",
  async run(actor, room) {
    for (const agent of ownAgentsIn(actor, findJoinedRoom(actor.db, room))) {
      const homeserver = homeserverAs(actor, agent);
      const state = await homeserver.state(room).catch(ignoreRejection);
      if (state?.members.filter(isPresent).some(({ user }) => isOwner(actor, user))) return;
      const door = frontDoor(requireMatrix(actor.env));
      await homeserver
        .leave(room, `My owner has left, or is no longer linked. Invite ${door} to get your own assistant.`)
        .catch(ignoreRejection);
    }
  },
};

interface Upgrade {
  room: string;
  successor: string;
  /** Their server is in the new room, and so a way into it. */
  by: string;
}

export const roomUpgraded: Operation<Upgrade, void> = {
  name: "matrix.room-upgraded",
  run(actor, upgrade) {
    const { room, successor } = upgrade;
    const to = { channel: CHANNEL, room: successor };
    // A tombstone can name any room, and must not pour this one's memory into one that has its own.
    const isNew = conversationsIn(actor.db, CHANNEL, successor).length === 0;
    actor.db.transaction(() => {
      if (isNew) {
        moveRoom(actor, { from: { channel: CHANNEL, room }, to }, (conversation) => {
          const place = placeOf(conversation);
          return place.thread ? undefined : addressOf({ ...place, room: successor });
        });
      }
      actor.agenda.enqueue({ lane: laneOf(room), job: followJob.name, ref: JSON.stringify(upgrade) });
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
        await homeserver.join(successor, serverOf(by));
      } catch (error) {
        if (!(error instanceof Rejected)) throw error;
        if (failures < TRIES_TO_FOLLOW) throw new RetryLater(1000 * 2 ** failures);
        await askForInvitation(actor, agent, successor);
      }
      await homeserver.leave(room, `This room was upgraded. If I am not in the new one, invite ${agent}.`);
    }
  },
};

/** An upgrade mutes the old room, so the owner is told in another. */
async function askForInvitation(actor: Actor, agent: string, room: string): Promise<void> {
  const { key: conversation } = await placeInsteadOf(actor, { channel: CHANNEL, room });
  const text = `A room that I was in has been upgraded to ${literal(room)}, where I need an invitation. Invite ${literal(agent)} there, and we can go on where we left off.`;
  post(actor, {
    id: `upgrade.${agent}.${room}`,
    role: "notice",
    text,
    conversation,
    scope: "owner",
    run: null,
  });
}

function laneOf(room: string): string {
  return `matrix.membership:${room}`;
}
