import type { Actor } from "../interfaces/actor.ts";
import { bullets } from "../../platform/markdown.ts";
import { apiAddress, openConversation } from "../conversations/conversations.ts";
import { listGrants, revokeGrant } from "../approvals/grants.ts";
import { pointerOf } from "../account/pointer.ts";
import type { Operation } from "../interfaces/rpc.ts";
import { post } from "../outbox/outbox.ts";
import { revokeKeys } from "../account/keys.ts";
import { cutOffRefused } from "../http/revocations.ts";
import { changeStanding, standingOf } from "../account/status.ts";

/** Does nothing, so that a route that needs no Actor can still have its caller checked. */
export const vouch: Operation<void, void> = { name: "credentials.vouch", run: () => {} };

/** Ends every token issued so far, every API key, and whatever else an intruder could come back through. */
export const revokeAll: Operation<void, void> = {
  name: "credentials.revokeAll",
  forPointer: true,
  async run(actor) {
    const { db } = actor;
    const revokedAt = Date.now();
    revokeKeys(db);
    changeStanding(db, { revokedAt, endedSessions: {} });
    cutOffRefused(actor);
    if (!pointerOf(db)) db.transaction(() => revokeOtherAccess(actor));
    await outlastSecond(revokedAt);
  },
};

function revokeOtherAccess(actor: Actor): void {
  const { db } = actor;
  const grants = listGrants(db);
  for (const { id } of grants) revokeGrant(db, id);
  const ended = [...actor.emit("revokeAccess").flat(), ...(grants.length > 0 ? ["Standing grants were taken back."] : [])];
  if (ended.length === 0) return;
  const text = [
    "Your password was reset, so I ended or paused what someone else could have set up:",
    bullets(ended),
    "If someone did get in, also look through your configuration, and your reminders, which go on.",
  ].join("\n\n");
  const { key: conversation } = openConversation(db, apiAddress(), "Password reset");
  post(actor, { id: crypto.randomUUID(), role: "notice", text, conversation, scope: "owner", run: null });
}

/** `iat` is in whole seconds, and a token issued after this returns must not look older than the revocation. */
export function outlastSecond(revokedAt: number): Promise<void> {
  return scheduler.wait(Math.max(0, revokedAt + 1000 - (revokedAt % 1000) - Date.now()));
}

/** Ends the tokens of some sessions. `until` is when the last of those tokens expires anyway. */
export const revokeSessions: Operation<{ sessions: string[]; until: number }, void> = {
  name: "credentials.revokeSessions",
  forPointer: true,
  run(actor, { sessions, until }) {
    const { db } = actor;
    const earlier = Object.entries(standingOf(db).endedSessions ?? {}).filter(([, end]) => end > Date.now());
    const endedSessions = Object.fromEntries([...earlier, ...sessions.map((session) => [session, until])]);
    changeStanding(db, { endedSessions });
    cutOffRefused(actor);
  },
};

/** A suspended account answers no call from outside and calls no model. It loses nothing. */
export const setSuspended: Operation<boolean, void> = {
  name: "credentials.setSuspended",
  forPointer: true,
  run(actor, suspended) {
    changeStanding(actor.db, { suspended });
    cutOffRefused(actor);
  },
};

export const credentialOperations: readonly Operation[] = [vouch, revokeAll, revokeSessions, setSuspended];
