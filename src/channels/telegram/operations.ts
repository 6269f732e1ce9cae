// What the Worker asks of the account that serves a chat.
import type { Rpc } from "../../actor/index.ts";
import type { ChatEvent, IngestResult } from "./events.ts";

export const ingestRpc: Rpc<ChatEvent, IngestResult> = {
  name: "telegram.hear",
  run: async (actor, event) => (await import("./hear.ts")).ingestChatEvent(actor, event),
};

export const adoptRpc: Rpc<ChatEvent, boolean> = {
  name: "telegram.adopt",
  run: async (actor, event) => (await import("./hear.ts")).adoptGroup(actor, event),
};

/** It takes the ids of chats. */
export const withdrawRpc: Rpc<number[], void> = {
  name: "telegram.withdraw",
  allowWhenInactive: true,
  run: async (actor, chats) => (await import("./withdraw.ts")).withdrawFromChats(actor, chats),
};
