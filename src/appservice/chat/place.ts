import {
  type Actor,
  type ConversationAddress,
  openConversation,
  post,
  roomScope,
} from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
import { UserError } from "../../platform/index.ts";
import type { AgentInRoom } from "../wire.ts";

export const MATRIX_CHANNEL = "matrix";

/** Where a conversation takes place: a room's main timeline, or one of its threads. */
export interface MatrixPlace extends AgentInRoom {
  thread: string | null;
}

export function toMatrixAddress({ agent, room, thread }: MatrixPlace): ConversationAddress {
  return { channel: MATRIX_CHANNEL, name: JSON.stringify([agent, room, thread]), room };
}

export function toMatrixPlace({ name }: ConversationAddress): MatrixPlace {
  const [agent, room, thread] = JSON.parse(name) as [string, string, string | null];
  return { agent, room, thread };
}

/** Says something of Dormouse's own that anyone in the room may read. Sent twice with one id, it shows once. */
export function notify(actor: Actor, place: MatrixPlace, id: string, text: string): void {
  const conversation = openConversation(actor.db, toMatrixAddress(place), text);
  const scope = roomScope(conversation);
  post(actor, { id, role: "notice", text, conversation: conversation.key, scope, run: null });
}

/** Does something that a person asked for, or tells them why it was refused. */
export function unlessRefused<Result>(
  actor: Actor,
  place: MatrixPlace,
  event: string,
  act: () => Result,
): Result | undefined {
  try {
    return act();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    notify(actor, place, `refused-${event}`, error.message);
    return undefined;
  }
}

/** Who may see what was said in a room. */
export function toMatrixScope(said: { room: string; private: boolean }): Scope {
  return said.private ? "owner" : roomScope({ channel: MATRIX_CHANNEL, room: said.room });
}
