import { z } from "zod";
import {
  type Eraser,
  endpoint,
  getTimeZone,
  type Plugin,
  type TurnContext,
  type TurnExtras,
} from "../../actor/index.ts";
import {
  canRead,
  clipToTokens,
  estimateTokens,
  findStoredMemory,
  firstKept,
  latestUserMessages,
  messageLine,
} from "../../cortex/index.ts";
import { BATCH, forgotten, minedThrough, readUnminedBatch, toUnread } from "./backlog.ts";
import { languages, mayTellSomething } from "./extract.ts";
import { extractionJob, extractionSettings, extractNow, scheduleExtraction } from "./job.ts";

const WINDOW_SHARE = 0.125;
/** Past this much, recent messages are not worth showing in one turn after another. */
const MESSAGE_TOKENS = 500;

const extractionEraser: Eraser = {
  stage: "last",
  *find({ db }, { memories }, found) {
    if (found.length === 0) return;
    const { times = 0, sources = [] } = forgotten.read(db) ?? {};
    const origins = [...memories].flatMap((id) => findStoredMemory(db, id)?.origin ?? []);
    const unmined = [...sources, ...origins].filter((seq) => seq > (minedThrough.read(db) ?? 0));
    yield { erase: () => forgotten.write(db, { times: times + 1, sources: unmined }) };
  },
};

/** Draws lasting memories from what the user said, several messages at a time. */
export const writeBack: Plugin = {
  name: "memory-extraction",
  jobs: [extractionJob],
  data: { kv: [minedThrough, forgotten, languages], erasers: [extractionEraser] },
  health: { settings: [extractionSettings] },
  on: { maintenance: scheduleExtraction, prepareTurn: recentMessagesContext },
  http: {
    endpoints: [
      endpoint({
        method: "post",
        path: "/api/memories/write-back",
        summary: "Draw memories from the latest messages now, without waiting for a silence",
        scope: "memory",
        status: 202,
        response: z.object({ waiting: z.int().describe("How many messages it has yet to read, up to 20") }),
        run(actor) {
          const waiting = readUnminedBatch(actor.db).batch.length;
          if (waiting > 0) extractNow(actor);
          return { waiting };
        },
      }),
    ],
  },
};

/** What the user has just said in other chats is shown word for word, until write-back has made memories of it. */
function recentMessagesContext(context: TurnContext): TurnExtras | undefined {
  const { actor, conversation, view, windowTokens } = context;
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
  const room = Math.min(BATCH.tokens * 1.25, windowTokens * WINDOW_SHARE);
  return { recentUserLines: lines.slice(firstKept(lines, room, estimateTokens)) };
}
