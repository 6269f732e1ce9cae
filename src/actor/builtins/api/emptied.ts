// A conversation that forgetting has emptied leaves the list until something is next said in it. Unlike a deleted
// one, it can still be read, and keeps its agent and model.

import { messagesFrom } from "../../../cortex/messages/messages.ts";
import type { Database } from "../../../platform/db/database.ts";
import {
  API_CHANNEL,
  type Conversation,
  readConversation,
  UNTITLED,
  updateConversation,
} from "../../conversations/conversations.ts";
import type { Eraser } from "../../interfaces/eraser.ts";
import { openRuns } from "../../runs/runs.ts";

/** An `activeAt` of 0 sorts last, so filtering these out shortens only the end of the list. */
const EMPTIED = { title: UNTITLED, activeAt: 0 };

export function isEmptied({ title, activeAt }: Conversation): boolean {
  return title === EMPTIED.title && activeAt === EMPTIED.activeAt;
}

export const emptiedEraser: Eraser = {
  find: ({ db }, { affected }) => affected.values().map((key) => ({ erase: () => unlistIfEmpty(db, key) })),
};

function unlistIfEmpty(db: Database, key: number): void {
  const { channel, activeAt } = readConversation(db, key);
  if (channel !== API_CHANNEL || activeAt < EMPTIED.activeAt || openRuns(db, key).length > 0) return;
  if (messagesFrom(db, key, "before", Number.MAX_SAFE_INTEGER).every(({ text }) => text === ""))
    updateConversation(db, key, EMPTIED);
}
