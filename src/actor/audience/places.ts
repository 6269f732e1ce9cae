// Where to post a message that has no conversation of its own, or whose conversation is gone.
import { messagesBefore } from "../../cortex/messages/messages.ts";
import type { MemoryView } from "../../cortex/scope.ts";
import {
  apiAddress,
  type Conversation,
  listConversations,
  openConversation,
} from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import type { RoomName } from "../interfaces/events.ts";
import { isAudiencePrivate } from "./audience.ts";

const CONVERSATIONS_EACH = 20;
const MESSAGES_EACH = 10;
const IN_PRIVATE: MemoryView = { reads: ["owner"], writes: "owner" };

/** Where the owner last wrote in private. The outbox finds out if it no longer is. */
export function findDefaultChat(actor: Actor): Conversation {
  return listPrivateChats(actor)[0] ?? openMainChat(actor);
}

/** A conversation in another room that is private now. A channel that is down is passed over. */
export async function findFallbackChat(
  actor: Actor,
  lost: RoomName,
  isFit: (place: Conversation) => boolean = () => true,
): Promise<Conversation> {
  for (const place of listPrivateChats(actor).filter(isFit)) {
    if (place.channel === lost.channel && place.room === lost.room) continue;
    if (await isAudiencePrivate(actor, place).catch(() => false)) return place;
  }
  return openMainChat(actor);
}

/** The web app's main chat. It needs no delivery, so posting there cannot fail. */
export function openMainChat({ db }: Actor): Conversation {
  return openConversation(db, apiAddress(), "Main");
}

function listPrivateChats({ db, channels }: Actor): Conversation[] {
  return channels
    .flatMap(({ name }) => listConversations(db, name, undefined, CONVERSATIONS_EACH))
    .flatMap((place) => {
      const page = { conversation: place.key, before: Number.MAX_SAFE_INTEGER, limit: MESSAGES_EACH };
      const { lines } = messagesBefore(db, IN_PRIVATE, page);
      const wrote = lines.findLast(({ role }) => role === "user")?.at ?? 0;
      return lines.length > 0 ? [{ place, wrote }] : [];
    })
    .sort((a, b) => b.wrote - a.wrote)
    .map(({ place }) => place);
}

/** A room that its channel no longer knows counts as encrypted. */
export function mayBeEncrypted(actor: Actor, { channel, room }: RoomName): boolean {
  const { isEncrypted } = findChannel(actor, { channel }) ?? {};
  return isEncrypted !== undefined && isEncrypted(actor, room) !== false;
}

/** Whether a message that goes from one place to another would lose its end-to-end encryption. */
export function losesEncryption(actor: Actor, from: RoomName, to: RoomName): boolean {
  const target = findChannel(actor, to);
  // With no transport it stays in the account, which has all its conversations anyway.
  if (!target?.transport || !mayBeEncrypted(actor, from)) return false;
  return target.isEncrypted?.(actor, to.room) !== true;
}
