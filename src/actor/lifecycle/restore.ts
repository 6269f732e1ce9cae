// A restored account has no record of what it did after its backup, and must not do that again.

import { latestMessages } from "../../cortex/messages/messages.ts";
import { kv } from "../../platform/db/kv.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { expireKeysMadeBefore, listKeys } from "../account/keys.ts";
import { localTime } from "../account/profile.ts";
import { updateAccountStatus } from "../account/status.ts";
import { onceAfterRestore, restoredAt } from "../approvals/after-restore.ts";
import { withdrawApprovalsAskedBefore } from "../approvals/approvals.ts";
import { listGrants, revokeGrant } from "../approvals/grants.ts";
import { roomScope } from "../audience/audience.ts";
import { findDefaultChat } from "../audience/places.ts";
import { currentConfig } from "../config/config.ts";
import {
  API_CHANNEL,
  apiAddress,
  type ConversationAddress,
  openConversation,
} from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { post } from "../outbox/outbox.ts";

/** The rooms that have been told of the restore at a time. */
const told = kv<{ at: number; rooms: string[] }>("restore-told");

const ACCESS_ENDED =
  "I cannot know what you revoked since, so I ended all sign-ins, API keys and standing grants, and gave webhooks new URLs. Set up again those that you need. Your password, passkeys, sign-in providers, linked chat apps and what you shared with rooms are as they were in the backup: repeat any change that you made to them.";

/** The backup cannot know which of its credentials were revoked later, so none of them holds. */
export function endRestoredAccess(actor: Actor): void {
  const { db, env } = actor;
  onceAfterRestore(db, env, (at) => {
    updateAccountStatus(db, { restoredAt: at });
    expireKeysMadeBefore(db, at);
    for (const { id } of listGrants(db)) revokeGrant(db, id);
    actor.emit("restored");
  });
}

/** Tells an account that was in the backup, on the web and in the chat app that its owner last used. */
export function announceRestore(actor: Actor): void {
  const { db, env } = actor;
  const at = restoredAt(env);
  if (at === undefined || told.read(db)?.at === at) return;
  db.transaction(() => {
    told.write(db, { at, rooms: [] });
    if (!wasInUse(actor)) return;
    // They may have been answered, and their calls made, since the backup.
    withdrawApprovalsAskedBefore(actor, at);
    const usual = findDefaultChat(actor);
    if (usual.channel !== API_CHANNEL) tellOfRestore(actor, usual, ACCESS_ENDED);
    tellOfRestore(actor, apiAddress("restored"), ACCESS_ENDED);
  });
}

function wasInUse(actor: Actor): boolean {
  const { db } = actor;
  return latestMessages(db, 1).length > 0 || listKeys(db).length > 0 || currentConfig(actor).version > 0;
}

/** Once in each room. It holds nothing private. */
export function tellOfRestore(actor: Actor, address: ConversationAddress, more = ""): void {
  const { db, env } = actor;
  const [at, scope] = [restoredAt(env), roomScope(address)];
  const known = told.read(db);
  if (at === undefined || known?.at !== at || known.rooms.includes(scope)) return;
  told.write(db, { at, rooms: [...known.rooms, scope] });
  const news = `I was restored from a backup on ${localTime(at)}, and know nothing of what happened after that backup was made. I am not acting on messages from that time, since I may have done so already. Check what was done, and ask again for what is missing. Whatever you had me forget in that time is back.`;
  const text = joinParagraphs(news, more);
  const { key: conversation } = openConversation(db, address, "Restored from a backup");
  post(actor, { id: `restored.${at}.${conversation}`, role: "notice", text, conversation, scope, run: null });
}
