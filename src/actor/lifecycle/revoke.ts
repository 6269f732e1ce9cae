import { bulletList } from "../../platform/markdown.ts";
import { revokeKeys } from "../account/keys.ts";
import { getAccountPointer } from "../account/pointer.ts";
import { getAccountStatus, updateAccountStatus } from "../account/status.ts";
import { listGrants, revokeGrant } from "../approvals/grants.ts";
import { apiAddress, openConversation } from "../conversations/conversations.ts";
import { disconnectRevoked } from "../http/revocations.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Rpc } from "../interfaces/rpc.ts";
import { post } from "../outbox/outbox.ts";

/** Does nothing, so that a route that needs no Actor can still have its caller checked. */
export const verifyCaller: Rpc<void, void> = { name: "credentials.vouch", run: () => {} };

/** Ends every token issued so far, every API key, and whatever else an intruder could come back through. */
export const revokeAllAccess: Rpc<void, void> = {
  name: "credentials.revokeAll",
  allowWhenInactive: true,
  async run(actor) {
    const { db } = actor;
    const revokedAt = Date.now();
    revokeKeys(db);
    updateAccountStatus(db, { revokedAt, endedSessions: {} });
    disconnectRevoked(actor);
    if (!getAccountPointer(db)) db.transaction(() => revokeOtherAccess(actor));
    await waitForNextSecond(revokedAt);
  },
};

function revokeOtherAccess(actor: Actor): void {
  const { db } = actor;
  const grants = listGrants(db);
  for (const { id } of grants) revokeGrant(db, id);
  const ended = [
    ...actor.emit("revokeAccess").flat(),
    ...(grants.length > 0 ? ["Standing grants were taken back."] : []),
  ];
  if (ended.length === 0) return;
  const text = [
    "Your password was reset, so I ended or paused what someone else could have set up:",
    bulletList(ended),
    "If someone did get in, also look through your configuration, and your reminders, which go on.",
  ].join("\n\n");
  const { key: conversation } = openConversation(db, apiAddress(), "Password reset");
  post(actor, { id: crypto.randomUUID(), role: "notice", text, conversation, scope: "owner", run: null });
}

/** `iat` is in whole seconds, and a token issued after this returns must not look older than the revocation. */
export function waitForNextSecond(revokedAt: number): Promise<void> {
  return scheduler.wait(Math.max(0, revokedAt + 1000 - (revokedAt % 1000) - Date.now()));
}

/** Ends the tokens of some sessions. `until` is when the last of those tokens expires anyway. */
export const revokeSessions: Rpc<{ sessions: string[]; until: number }, void> = {
  name: "credentials.revokeSessions",
  allowWhenInactive: true,
  run(actor, { sessions, until }) {
    const { db } = actor;
    const earlier = Object.entries(getAccountStatus(db).endedSessions ?? {}).filter(
      ([, end]) => end > Date.now(),
    );
    const endedSessions = Object.fromEntries([...earlier, ...sessions.map((session) => [session, until])]);
    updateAccountStatus(db, { endedSessions });
    disconnectRevoked(actor);
  },
};

/** A suspended account answers no call from outside and calls no model. It loses nothing. */
export const setSuspended: Rpc<boolean, void> = {
  name: "credentials.setSuspended",
  allowWhenInactive: true,
  run(actor, suspended) {
    updateAccountStatus(actor.db, { suspended });
    disconnectRevoked(actor);
  },
};

export const credentialRpcs: readonly Rpc[] = [verifyCaller, revokeAllAccess, revokeSessions, setSuspended];
