// What the model is told about an unattended run, and how it says that it has nothing to say.

import { messagesBefore } from "../../cortex/messages/messages.ts";
import { pointerTo } from "../../cortex/recall/lines.ts";
import type { MemoryView } from "../../cortex/scope.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import type { Database } from "../../platform/db/database.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { TurnContext, TurnExtras } from "../interfaces/tool.ts";
import { getTrigger } from "../interfaces/trigger.ts";
import { readOwnWords } from "../runs/own-words.ts";

const BRIEF = `Nobody is watching this run or can answer questions. Your final answer is sent to the user as it is.
If there is nothing that they need to hear, answer only NO_REPLY.`;

/** Models add punctuation and Markdown around the word. Checklists written for other assistants ask for HEARTBEAT_OK. */
const SILENCE = /^[^\p{L}\p{N}]*(NO_REPLY|HEARTBEAT_OK)[^\p{L}\p{N}]*$/iu;

const HOME_MESSAGES = 10;
const HOME_SHARE = 0.1;
const MAX_HOME_TOKENS = 4000;

export function prepareJobTurn(context: TurnContext): TurnExtras | undefined {
  const { actor, view, windowTokens } = context;
  const { setup } = context.conversation;
  if (!setup?.job) return undefined;
  const { brief, seesHome } = getTrigger(actor, setup.cause);
  const tokens = Math.min(MAX_HOME_TOKENS, windowTokens * HOME_SHARE);
  const home =
    seesHome && setup.home ? readHomeMessages(actor.db, view, setup.home.conversation, tokens) : {};
  return { ...home, instructions: `${brief}\n${BRIEF}` };
}

/** The word must be the last line: in the middle of a report it is only being talked about. */
export function isSilence(answer: string): boolean {
  return SILENCE.test(answer.trimEnd().split("\n").at(-1) ?? "");
}

/** For a run that has to report, though its model had nothing to say. */
export function withoutSilence(answer: string): string {
  return answer
    .split("\n")
    .filter((line) => !SILENCE.test(line))
    .join("\n")
    .trim();
}

function readHomeMessages(db: Database, view: MemoryView, conversation: number, tokens: number): TurnExtras {
  const since = readConversation(db, conversation).setup?.since ?? 0;
  const page = { conversation, before: Number.MAX_SAFE_INTEGER, limit: HOME_MESSAGES };
  const said = messagesBefore(db, view, page).lines.filter(
    ({ seq, role }) => seq > since && (role === "user" || role === "assistant"),
  );
  if (said.length === 0) return {};
  // Untrusted messages are replaced by pointers. Otherwise one report on a web page would taint every later run.
  const lines = said.map((line) => {
    const text = line.untrusted ? readOwnWords(db, line) || pointerTo(line.seq) : line.text;
    return `${line.role}: ${clipToTokens(text, tokens / said.length)}`;
  });
  return { context: ["The end of the conversation that you report to:", ...lines].join("\n") };
}
