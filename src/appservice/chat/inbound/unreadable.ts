import { and, eq } from "drizzle-orm";
import { type Actor, agentsOpenTo } from "../../../actor/index.ts";
import { postNotice } from "../../../channels/kit/index.ts";
import { isMatrixOwner, ownAgentName } from "../../owner.ts";
import { requireMatrix } from "../../settings.ts";
import { isOurs } from "../../users.ts";
import { findJoinedRoom, ownAgentsIn } from "../joined-rooms.ts";
import { toMatrixAddress } from "../place.ts";
import { unreadableNotices as notices } from "../tables.ts";
import { parseThreadId } from "./parse-event.ts";
import type { Undecrypted } from "./undecrypted.ts";

/** A guest is told at most once in this time, since their unreadable message may be meant for someone else. */
const GUEST_QUIET_MS = 24 * 60 * 60_000;

/** Tells the sender, if an agent here would answer them. One notice covers all their earlier messages. */
export function reportUnreadable(
  actor: Actor,
  { room, event, receivedAt }: Undecrypted,
  reason: string,
): void {
  const { db } = actor;
  const { id, sender } = event;
  const guest = isMatrixOwner(actor, sender) ? undefined : sender;
  if (isOurs(requireMatrix(actor.env), sender)) return;
  const open = agentsOpenTo(actor, room, guest).map(({ name }) => name);
  const agent = ownAgentsIn(actor, findJoinedRoom(db, room)).find(
    (user) => !guest || open.includes(ownAgentName(actor, user) ?? ""),
  );

  const same = and(eq(notices.room, room), eq(notices.sender, sender), eq(notices.reason, reason));
  const last = db.select().from(notices).where(same).get();
  const quiet = guest ? GUEST_QUIET_MS : 0;
  if (!agent || (last && receivedAt <= last.at + quiet)) return;
  db.transaction(() => {
    db.delete(notices).where(same).run();
    db.insert(notices).values({ room, sender, reason, at: Date.now() }).run();
    const text = `I cannot read ${guest ? `a message from ${guest}` : "your message"}. ${reason}`;
    const address = toMatrixAddress({ agent, room, thread: parseThreadId(event.content) });
    postNotice(actor, address, { id: `unreadable-${id}`, text });
  });
}
