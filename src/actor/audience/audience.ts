import type { Scope } from "../../cortex/scope.ts";
import type { Conversation, ConversationAddress } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { type Audience, findChannel, Undeliverable } from "../interfaces/channel.ts";
import { findRunKind } from "../interfaces/run-kind.ts";

/** A question this recent is as good as a new one, whose answer would take as long to come. */
const FRESH_MS = 15;

const lastAudience = new WeakMap<Actor, { conversation: number; at: number; answer: Promise<Audience> }>();

export function fetchAudience(actor: Actor, conversation: Conversation): Promise<Audience> {
  const last = lastAudience.get(actor);
  if (last?.conversation === conversation.key && Date.now() - last.at < FRESH_MS) return last.answer;
  const channel = findChannel(actor, conversation);
  const kind = findRunKind(actor, conversation);
  if (kind) return Promise.resolve({ private: kind.private });
  if (!channel) throw new Error(`No channel is named "${conversation.channel}".`);
  const answer = channel.audience(actor, conversation);
  lastAudience.set(actor, { conversation: conversation.key, at: Date.now(), answer });
  return answer;
}

/** An audience that the channel will not name is shared. While the channel is merely down, this throws. */
export async function isAudiencePrivate(actor: Actor, conversation: Conversation): Promise<boolean> {
  try {
    return (await fetchAudience(actor, conversation)).private;
  } catch (error) {
    if (error instanceof Undeliverable) return false;
    throw error;
  }
}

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

export function roomScope({ channel, room }: Omit<ConversationAddress, "name">): Scope {
  return `room:${channel}:${room}`;
}
