// What the user has just said in other chats is shown word for word, until write-back has made memories of it.
import { getTimeZone, type TurnContext, type TurnExtras } from "../../actor/index.ts";
import {
  canRead,
  clipToTokens,
  estimateTokens,
  firstKept,
  latestUserMessages,
  messageLine,
} from "../../cortex/index.ts";
import { BATCH, minedThrough, toUnread } from "./backlog.ts";
import { mayTellSomething } from "./extract.ts";
import { extractNow } from "./job.ts";

const WINDOW_SHARE = 0.125;
/** Past this much, they are not worth showing in one turn after another. */
const MESSAGE_TOKENS = 500;

export function recentMessagesContext({
  actor,
  conversation,
  view,
  windowTokens,
}: TurnContext): TurnExtras | undefined {
  // A sub-agent gets only its task, and none of the user's other messages.
  if (conversation.setup?.parent) return undefined;
  const { db } = actor;
  const inHistory = { conversation: conversation.key, from: conversation.setup?.since ?? 0 };
  const lines = latestUserMessages(db, minedThrough.read(db) ?? 0, BATCH.messages, inHistory)
    .filter(({ scope }) => canRead(view, scope))
    .map((message) => toUnread(db, message))
    .filter(({ words }) => mayTellSomething(words))
    .map(({ message, words }) =>
      messageLine({ ...message, text: clipToTokens(words, MESSAGE_TOKENS) }, getTimeZone(db)),
    );
  if (estimateTokens(lines.join("\n")) > MESSAGE_TOKENS) extractNow(actor);
  const shown = lines.slice(
    firstKept(lines, Math.min(BATCH.tokens * 1.25, windowTokens * WINDOW_SHARE), estimateTokens),
  );
  return { recentUserLines: shown };
}
