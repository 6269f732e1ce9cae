// A restored account has no record of what it did after its backup, and must not do that again.
import { mark } from "../cortex/marks.ts";
import { latestMessages } from "../cortex/messages.ts";
import type { Actor } from "./actor.ts";
import { VALID_MS, withdrawApprovals } from "./approvals.ts";
import { roomScope } from "./channel.ts";
import { type Address, API_CHANNEL, apiAddress, openConversation } from "./conversations.ts";
import { post } from "./outbox.ts";
import { localTime } from "./profile.ts";
import { restoredAt } from "./restore-time.ts";
import { usualPlace } from "./unattended/places.ts";

/** The rooms that have been told of the restore at a time. */
const told = mark<{ at: number; rooms: string[] }>("restore-told");

/** Tells an account that was in the backup, on the web and in the chat app that its owner last used. */
export function announceRestore(actor: Actor): void {
  const { db, env } = actor;
  const at = restoredAt(env);
  if (at === undefined || told.read(db)?.at === at) return;
  db.transaction(() => {
    told.write(db, { at, rooms: [] });
    if (latestMessages(db, 1).length === 0) return;
    // They may have been answered, and their calls made, since the backup.
    withdrawApprovals(actor, ({ expiresAt }) => expiresAt - VALID_MS < at);
    const usual = usualPlace(actor);
    if (usual.channel !== API_CHANNEL) tellOfRestore(actor, usual);
    tellOfRestore(actor, apiAddress("restored"));
  });
}

/** Once in each room. It holds nothing private. */
export function tellOfRestore(actor: Actor, address: Address): void {
  const { db, env } = actor;
  const [at, scope] = [restoredAt(env), roomScope(address)];
  const known = told.read(db);
  if (at === undefined || known?.at !== at || known.rooms.includes(scope)) return;
  told.write(db, { at, rooms: [...known.rooms, scope] });
  const text = `I was restored from a backup on ${localTime(at)}, and know nothing of what happened after that backup was made. I am not acting on messages from that time, since I may have done so already. Check what was done, and ask again for what is missing. Whatever you had me forget or revoke in that time is back.`;
  const { key: conversation } = openConversation(db, address, "Restored from a backup");
  post(actor, { id: `restored.${at}.${conversation}`, role: "notice", text, conversation, scope, run: null });
}
