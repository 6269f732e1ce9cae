// What the Worker asks of the account that serves a chat.
import type { Operation } from "../../actor/interfaces/rpc.ts";
import type { ChatEvent, Heard } from "./events.ts";

export const hear: Operation<ChatEvent, Heard> = {
  name: "telegram.hear",
  run: async (actor, event) => (await import("./hear.ts")).hear(actor, event),
};

export const adopt: Operation<ChatEvent, boolean> = {
  name: "telegram.adopt",
  run: async (actor, event) => (await import("./hear.ts")).adopt(actor, event),
};

/** It takes the ids of chats. */
export const withdraw: Operation<number[], void> = {
  name: "telegram.withdraw",
  forPointer: true,
  run: async (actor, chats) => (await import("./withdraw.ts")).withdraw(actor, chats),
};
