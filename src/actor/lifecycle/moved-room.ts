// A channel can give a room a new id, as Matrix does in an upgrade. To its people it is the same room.

import { eq } from "drizzle-orm";
import { amendMemory } from "../../cortex/memory/memories.ts";
import { OWNER_VIEW } from "../../cortex/scope.ts";
import { heads } from "../../cortex/tables.ts";
import { roomScope } from "../audience/audience.ts";
import { moveGuestStorage } from "../billing/guest-storage.ts";
import { followRoom } from "../config/rooms.ts";
import {
  type Conversation,
  type ConversationAddress,
  listRoomConversations,
} from "../conversations/conversations.ts";
import { dropShare, listShares, saveShare } from "../conversations/shares.ts";
import { conversations } from "../conversations/tables.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { RoomMove } from "../interfaces/events.ts";

/** Takes along the room's memory, what was shared with it, and the conversations that `readdress` finds a place for. */
export function moveRoom(
  actor: Actor,
  move: RoomMove,
  readdress: (conversation: Conversation) => ConversationAddress | undefined,
): void {
  const { db } = actor;
  const [from, to] = [roomScope(move.from), roomScope(move.to)];
  for (const conversation of listRoomConversations(db, move.from.channel, move.from.room)) {
    const address = readdress(conversation);
    if (address) db.update(conversations).set(address).where(eq(conversations.key, conversation.key)).run();
  }
  for (const { id } of db.select({ id: heads.id }).from(heads).where(eq(heads.scope, from)).all())
    amendMemory(db, OWNER_VIEW, id, { scope: to });
  for (const share of listShares(db, from)) {
    dropShare(db, share);
    saveShare(db, { ...share, scope: to });
  }
  moveGuestStorage(db, from, to);
  followRoom(actor, move.from.room, move.to.room);
  actor.emit("roomMoved", move);
}
