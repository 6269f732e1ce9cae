import { and, eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { agentsOpenTo } from "../../actor/inbox/responder.ts";
import { isOwner, ownAgentName } from "../owner.ts";
import { requireMatrix } from "../settings.ts";
import { isOurs } from "../users.ts";
import { findJoinedRoom, ownAgentsIn } from "./joined-rooms.ts";
import { threadOf } from "./meaning.ts";
import { notify } from "./place.ts";
import { unreadableNotices as notices } from "./tables.ts";
import type { Unopened } from "./unopened.ts";

/** Whom an encrypted message is for cannot be known, and a guest may well be talking to someone else. */
const GUEST_QUIET_MS = 24 * 60 * 60_000;

/** Tells the sender, if it is someone whom an agent here would answer. One notice covers all they sent before it. */
export function reportUnreadable(actor: Actor, { room, event, heard }: Unopened, reason: string): void {
  const { db } = actor;
  const { id, sender } = event;
  const guest = isOwner(actor, sender) ? undefined : sender;
  if (isOurs(requireMatrix(actor.env), sender)) return;
  const open = agentsOpenTo(actor, room, guest).map(({ name }) => name);
  const agent = ownAgentsIn(actor, findJoinedRoom(db, room)).find(
    (user) => !guest || open.includes(ownAgentName(actor, user) ?? ""),
  );

  const same = and(eq(notices.room, room), eq(notices.sender, sender), eq(notices.reason, reason));
  const last = db.select().from(notices).where(same).get();
  const quiet = guest ? GUEST_QUIET_MS : 0;
  if (!agent || (last && heard <= last.at + quiet)) return;
  db.transaction(() => {
    db.delete(notices).where(same).run();
    db.insert(notices).values({ room, sender, reason, at: Date.now() }).run();
    const text = `I cannot read ${guest ? `a message from ${guest}` : "your message"}. ${reason}`;
    notify(actor, { agent, room, thread: threadOf(event.content) }, `unreadable-${id}`, text);
  });
}
