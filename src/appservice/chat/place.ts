import { type ConversationAddress, roomScope } from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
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

/** Who may see what was said in a room. */
export function toMatrixScope(said: { room: string; private: boolean }): Scope {
  return said.private ? "owner" : roomScope({ channel: MATRIX_CHANNEL, room: said.room });
}
