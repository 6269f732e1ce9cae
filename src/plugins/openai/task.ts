// A client's own request is answered by the cheap model, with no memory and none of the agent's tools. Nothing is stored.
import type { Actor } from "../../actor/interfaces/actor.ts";
import { modelOf } from "../../actor/models/models.ts";
import { countMessage } from "../../actor/billing/limits.ts";
import { ModelError } from "../../agent/model.ts";
import type { Entry } from "../../agent/transcript.ts";
import { shortId } from "../../platform/hash.ts";
import { BYTES_PER_TOKEN, clipToTokens, estimateTokens, firstKept } from "../../cortex/tokens.ts";
import { nameForClient, toActorTools } from "./client-tools.ts";
import { defuseImages } from "./images.ts";
import { unfencedJson } from "./json.ts";
import type { Reply } from "./reply.ts";
import type { Asked } from "./request.ts";
import { withRules } from "./rules.ts";
import { addUsage, type Tally, tallied } from "./usage.ts";

/** For each of the instructions, the history and the prompt. */
const PART = { windowShare: 0.25, maxTokens: 6000 };

export async function answerTask(
  actor: Actor,
  { instructions, history, question, rules }: Asked,
): Promise<Reply> {
  countMessage(actor, "clientTasks");
  const { model, windowTokens } = modelOf(actor, { cheap: true, cause: "client_task" });
  const room = Math.min(PART.maxTokens, windowTokens * PART.windowShare);
  const lines = history.map(({ role, text }) => ({ role, text: clipMiddle(text, room / 4) }));
  const recent = lines.slice(firstKept(lines, room, ({ text }) => estimateTokens(text)));
  const entries = recent
    .slice(
      Math.max(
        0,
        recent.findIndex(({ role }) => role === "user"),
      ),
    )
    .map(({ role, text }): Entry => (role === "user" ? { role, text } : { role, text, calls: [] }));

  let usage: Tally | undefined;
  const counting = tallied(model, (used) => {
    usage = addUsage(usage, used);
  });
  try {
    const { reply, cutOff } = await withRules(
      counting,
      rules,
      toActorTools(rules),
    )({
      system: clipMiddle(instructions, room) || "Give only what is asked for.",
      entries: [...entries, { role: "user", text: clipMiddle(question, room) }],
      tools: [],
      signal: new AbortController().signal,
      onText() {},
      onReset() {},
    });
    const calls = rules.mustCall ? reply.calls.slice(0, rules.parallel ? undefined : 1) : [];
    return {
      // Nothing says what the chat that it quotes had read.
      text: defuseImages(unfencedJson(reply.text) ?? reply.text.trim()),
      status: cutOff ? "incomplete" : "completed",
      calls: calls.map((call) => ({ ...call, id: shortId("call"), name: nameForClient(call.name) })),
      usage,
    };
  } catch (error) {
    if (error instanceof ModelError) return { text: error.message, status: "failed" };
    throw error;
  }
}

/** Prompts put their instructions before or after the chat that they quote. */
function clipMiddle(text: string, tokens: number): string {
  if (estimateTokens(text) <= tokens) return text;
  const end = text.slice(-Math.floor(tokens / BYTES_PER_TOKEN));
  return `${clipToTokens(text, tokens - estimateTokens(end))}\n${end}`;
}
