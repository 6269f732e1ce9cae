// The user's messages that write-back has not read yet.
import { findRun, ownWords } from "../../actor/index.ts";
import { clipToTokens, estimateTokens, type Message, userMessagesAfter } from "../../cortex/index.ts";
import { type Database, kv } from "../../platform/index.ts";

/** What one call reads. */
export const BATCH = { messages: 20, tokens: 2000 };
const MESSAGE_TOKENS = 1500;

export const minedThrough = kv<number>("write-back");

/** How often something was forgotten, and the unread messages that a forgotten memory came from. */
export const forgotten = kv<{ times: number; sources: number[] }>("write-back-forgotten");

export interface Unread {
  message: Message;
  /** The owner's own words in it. Empty if nothing is to be drawn from it. */
  words: string;
}

/** The next messages to read. One waits for its turn to end, since the agent may yet store something for it. */
export function readUnminedBatch(db: Database): { batch: Unread[]; full: boolean } {
  const batch: Unread[] = [];
  let tokens = 0;
  for (const message of userMessagesAfter(db, minedThrough.read(db) ?? 0, BATCH.messages)) {
    if (findRun(db, message.run ?? "")?.ending === null) break;
    batch.push(toUnread(db, message));
    tokens += estimateTokens(batch.at(-1)?.words ?? "");
    if (tokens >= BATCH.tokens) break;
  }
  return { batch, full: batch.length === BATCH.messages || tokens >= BATCH.tokens };
}

export function toUnread(db: Database, message: Message): Unread {
  const run = findRun(db, message.run ?? "");
  const isWithdrawn = run?.ending === "stopped" || forgotten.read(db)?.sources.includes(message.seq);
  return { message, words: isWithdrawn ? "" : clipToTokens(ownWords(message, run), MESSAGE_TOKENS) };
}
