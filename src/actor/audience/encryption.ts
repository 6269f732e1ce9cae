// Whether moving a message to another chat would take it out of end-to-end encryption.

import type { ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";

/** Where that cannot be known any more, what was meant for the room is treated as if it were. */
export function mayBeEncrypted(actor: Actor, { channel, room }: Omit<ConversationAddress, "name">): boolean {
  const { isEncrypted } = actor.channels.find(({ name }) => name === channel) ?? {};
  return isEncrypted !== undefined && isEncrypted(actor, room) !== false;
}

/** Whether a message that goes from one place to another would lose its end-to-end encryption. */
export function losesEncryption(
  actor: Actor,
  from: Omit<ConversationAddress, "name">,
  to: Omit<ConversationAddress, "name">,
): boolean {
  const target = actor.channels.find(({ name }) => name === to.channel);
  // With no transport it stays in the account, which has all its conversations anyway.
  if (!target?.transport || !mayBeEncrypted(actor, from)) return false;
  return target.isEncrypted?.(actor, to.room) !== true;
}
