import type { Actor } from "../../actor/interfaces/actor.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import { type Address, openConversation } from "../../actor/conversations/conversations.ts";
import { post } from "../../actor/outbox/outbox.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Scope } from "../../cortex/scope.ts";
import type { Seat } from "../wire.ts";

export const CHANNEL = "matrix";

/** Where a conversation takes place: a room's main timeline, or one of its threads. */
export interface Place extends Seat {
  thread: string | null;
}

export function addressOf({ agent, room, thread }: Place): Address {
  return { channel: CHANNEL, name: JSON.stringify([agent, room, thread]), room };
}

export function placeOf({ name }: Address): Place {
  const [agent, room, thread] = JSON.parse(name) as [string, string, string | null];
  return { agent, room, thread };
}

/** Says something of Dormouse's own that anyone in the room may read. Sent twice with one id, it shows once. */
export function notify(actor: Actor, place: Place, id: string, text: string): void {
  const conversation = openConversation(actor.db, addressOf(place), text);
  const scope = roomScope(conversation);
  post(actor, { id, role: "notice", text, conversation: conversation.key, scope, run: null });
}

/** Does something that a person asked for, or tells them why it was refused. */
export function unlessRefused<Result>(
  actor: Actor,
  place: Place,
  event: string,
  act: () => Result,
): Result | undefined {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notify(actor, place, `refused-${event}`, error.message);
    return undefined;
  }
}

/** Who may see what was said in a room. */
export function scopeOf(said: { room: string; private: boolean }): Scope {
  return said.private ? "owner" : roomScope({ channel: CHANNEL, room: said.room });
}
