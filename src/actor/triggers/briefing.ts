// What the model is told about an unattended run, and how it says that it has nothing to say.
import type { Database } from "../../platform/db/database.ts";
import { pointerTo } from "../../cortex/recall/lines.ts";
import { messagesBefore } from "../../cortex/messages/messages.ts";
import type { View } from "../../cortex/scope.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { readConversation } from "../conversations/conversations.ts";
import { readOwnWords } from "../runs/own-words.ts";
import type { Equipment, TurnContext } from "../interfaces/tool.ts";
import { triggerOf } from "../interfaces/trigger.ts";

const BRIEF = `Nobody is watching this run or can answer questions. Your final answer is sent to the user as it is.
If there is nothing that they need to hear, answer only NO_REPLY.`;

/** Models dress the word up, and checklists written for other assistants ask for the second one. */
const SILENCE = /^[^\p{L}\p{N}]*(NO_REPLY|HEARTBEAT_OK)[^\p{L}\p{N}]*$/iu;

const HOME_MESSAGES = 10;
const HOME_SHARE = 0.1;
const MOST_HOME_TOKENS = 4000;

export function briefing({
  actor,
  conversation: { setup },
  view,
  windowTokens,
}: TurnContext): Equipment | undefined {
  if (!setup?.job) return undefined;
  const { brief, seesHome } = triggerOf(actor, setup.cause);
  const tokens = Math.min(MOST_HOME_TOKENS, windowTokens * HOME_SHARE);
  const home = seesHome && setup.home ? endOf(actor.db, view, setup.home.conversation, tokens) : {};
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

function endOf(db: Database, view: View, conversation: number, tokens: number): Equipment {
  const since = readConversation(db, conversation).setup?.since ?? 0;
  const page = { conversation, before: Number.MAX_SAFE_INTEGER, limit: HOME_MESSAGES };
  const said = messagesBefore(db, view, page).lines.filter(
    ({ seq, role }) => seq > since && (role === "user" || role === "assistant"),
  );
  if (said.length === 0) return {};
  // Or one report on a page would taint every later run.
  const lines = said.map((line) => {
    const text = line.untrusted ? readOwnWords(db, line) || pointerTo(line.seq) : line.text;
    return `${line.role}: ${clipToTokens(text, tokens / said.length)}`;
  });
  return { context: ["The end of the conversation that you report to:", ...lines].join("\n") };
}
