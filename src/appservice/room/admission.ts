// Decides what comes of an invitation. This needs the Accounts object and an Actor, so it has a lane of its own.
import {
  type AccountId,
  callActor,
  parseLinkCode,
  redeemLinkCode,
  resolveHomeAccount,
  signupSettings,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import type { MemberEvent } from "../events.ts";
import { Homeserver, ignoreMatrixRejection } from "../homeserver.ts";
import { prepareAgent } from "../membership/prepare-agent.ts";
import { accountOfPerson, frontDoor, ISSUER, isLocal, ownerOfAgent, toAgentUserId } from "../users.ts";
import type { RoomContext } from "./room-state.ts";

/** The agent that is to come in, or why none does. */
export type InviteVerdict = { agent: string; owner: AccountId } | { declined: string };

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
    await callActor(env, code.home, redeemLinkCode, {
      code,
      channel: ISSUER,
      subject: sender,
      askedIn: null,
    });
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
async function ownerWhoAgrees(
  room: RoomContext,
  { sender, user, predecessor }: MemberEvent,
): Promise<AccountId> {
  const { env, matrix } = room;
  const owner = ownerOfAgent(matrix, user);
  const own = accountOfPerson(sender);
  const home = await callActor(env, own, resolveHomeAccount, null);
  if (owner === home && (home !== own || (await room.admissions.isAdmitted(own)))) return owner;
  const before =
    predecessor && (await new Homeserver(matrix, user).state(predecessor).catch(ignoreMatrixRejection));
  if (owner && before && before.successor === room.id) return owner;
  throw new UserError("forbidden", `Invite ${frontDoor(matrix)} to get your own assistant.`);
}
