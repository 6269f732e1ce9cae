// Decides on an invitation to one of our users, and then joins the room or declines.

import { isNotNull } from "drizzle-orm";
import {
  type AccountId,
  callActor,
  parseLinkCode,
  redeemLinkCode,
  resolveHomeAccount,
  signupSettings,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { askToRepeat } from "../channel.ts";
import type { MemberEvent } from "../events.ts";
import { Homeserver, ignoreMatrixRejection, MatrixRejection } from "../homeserver.ts";
import { prepareAgent } from "../membership/agents.ts";
import { accountOfPerson, frontDoor, ISSUER, isLocal, ownerOfAgent, toAgentUserId } from "../users.ts";
import { fetchRecentEvents, splitBacklog, syncRoomState } from "./arrival.ts";
import { deferCall, fanOut, fanOutChange } from "./fan-out.ts";
import { occupants, type RoomContext, updateRoom } from "./room-state.ts";
import { roomEvents } from "./tables.ts";

export const DISPLAY_NAME = "Dormouse";

/** Messages up to this long before an invitation were probably meant for the invited user. */
const LOOK_BACK_MS = 5 * 60_000;

/** The agent that is to come in, or why none does. */
export type InviteVerdict = { agent: string; owner: AccountId } | { declined: string };

/** This calls the Accounts object and an Actor, so it runs in a lane of its own. */
export async function judgeInvitation(room: RoomContext, invitation: MemberEvent): Promise<InviteVerdict> {
  const { env, matrix } = room;
  const viaDoor = invitation.user === frontDoor(matrix);
  try {
    const owner = viaDoor ? await accountOfInviter(room, invitation) : await ownerWhoAgrees(room, invitation);
    const agent = viaDoor ? toAgentUserId(matrix, owner) : invitation.user;
    await callActor(env, owner, prepareAgent, { agent, encrypted: invitation.encrypted });
    return { agent, owner };
  } catch (error) {
    if (error instanceof UserError && error.code !== "unavailable") return { declined: error.message };
    throw error;
  }
}

/** Someone who may not sign up can still link to a web account, by giving its code as the invitation's reason. */
async function accountOfInviter(room: RoomContext, { sender, reason = "" }: MemberEvent): Promise<AccountId> {
  const { env, matrix, admissions } = room;
  const own = accountOfPerson(sender);
  const code = parseLinkCode(env, reason);
  const admitted = await admissions.isAdmitted(own);
  const home = await callActor(env, own, resolveHomeAccount, null);
  if (home !== own) return home;
  if (code && admitted)
    throw new UserError(
      "conflict",
      "You have an assistant here already. Invite me with no code, and send it !link.",
    );
  if (code) {
    const link = { code, channel: ISSUER, subject: sender, askedIn: null };
    await callActor(env, code.home, redeemLinkCode, link);
    return code.home;
  }
  if (admitted) return own;
  if (signupSettings(env).SIGNUP !== "open" || !isLocal(matrix, sender)) {
    throw new UserError(
      "forbidden",
      "Signing up here needs an invitation from the operator. If you have a web account, send /link in the web chat, and invite me again with its code as the reason.",
    );
  }
  await admissions.admit(ISSUER, sender);
  return own;
}

/** Only its owner may invite an agent, except to the successor of an upgraded room that it was in. */
async function ownerWhoAgrees(room: RoomContext, invitation: MemberEvent): Promise<AccountId> {
  const { env, matrix } = room;
  const { sender, user, predecessor } = invitation;
  const owner = ownerOfAgent(matrix, user);
  const own = accountOfPerson(sender);
  const home = await callActor(env, own, resolveHomeAccount, null);
  if (owner === home && (home !== own || (await room.admissions.isAdmitted(own)))) return owner;
  const before =
    predecessor && (await new Homeserver(matrix, user).state(predecessor).catch(ignoreMatrixRejection));
  if (owner && before && before.successor === room.id) return owner;
  throw new UserError("forbidden", `Invite ${frontDoor(matrix)} to get your own assistant.`);
}

/** Answers a person's invitation to one of our users. Every step can be repeated, and leaving comes last. */
export async function welcome(
  room: RoomContext,
  invitation: MemberEvent,
  verdict: InviteVerdict,
): Promise<void> {
  const guest = new Homeserver(room.matrix, invitation.user);
  if (invitation.user === frontDoor(room.matrix)) await guest.register(DISPLAY_NAME);
  const farewell = "declined" in verdict ? verdict.declined : await bringIn(room, invitation, verdict);
  const stays = occupants(room).agents.includes(invitation.user) || hasOtherInvitation(room, invitation);
  if (!stays) await guest.leave(room.id, farewell);
}

/** Returns what the invited user says if it leaves. */
async function bringIn(
  room: RoomContext,
  invitation: MemberEvent,
  { agent, owner }: Exclude<InviteVerdict, { declined: string }>,
): Promise<string> {
  const { matrix, id } = room;
  const guest = new Homeserver(matrix, invitation.user);
  const asAgent = new Homeserver(matrix, agent);
  if (invitation.user !== agent) {
    await guest.join(id);
    // Refused if the agent is there already, or in a room where it can walk in but not be invited.
    await guest.invite(id, agent).catch(ignoreMatrixRejection);
  }
  try {
    await asAgent.join(id);
  } catch (error) {
    if (!(error instanceof MatrixRejection)) throw error;
    return `I may not bring your assistant in here. Invite it yourself: ${agent}`;
  }

  const { historyVisibility } = await syncRoomState(room, asAgent);
  // The invited user reads the history, since it may see more of it than the agent, who was invited later.
  const { recent, cursor } = await fetchRecentEvents(room, guest, invitation.at - LOOK_BACK_MS);
  const { readable, sealed } = splitBacklog(room, agent, recent);
  room.db.transaction(() => {
    // If another agent is here, its cursor stays, since it may not have caught up yet.
    if (occupants(room).agents.length === 1) updateRoom(room, { cursor });
    fanOutChange(room);
    if (historyVisibility === "joined" || sealed.some(({ sender }) => sender === invitation.sender))
      deferCall(room, owner, askToRepeat, { agent, room: id, id: invitation.id });
    for (const message of readable) fanOut(room, message, agent);
    if (occupants(room).agents.length === 1) markSeen(room, sealed);
  });
  return "Your own assistant is here now. Say hello!";
}

/** Some were pushed while the front door was in the room and are still queued, so their events are cleared. */
function markSeen({ db }: RoomContext, messages: readonly { id: string }[]): void {
  for (const { id } of messages)
    db.insert(roomEvents)
      .values({ id })
      .onConflictDoUpdate({ target: roomEvents.id, set: { event: null } })
      .run();
}

/** Whether the user has another invitation waiting, which leaving would also decline. */
function hasOtherInvitation({ db }: RoomContext, { id, user }: MemberEvent): boolean {
  const queued = db.select().from(roomEvents).where(isNotNull(roomEvents.event)).all();
  return queued.some(
    ({ event }) =>
      event?.kind === "member" && event.id !== id && event.user === user && event.membership === "invite",
  );
}
