// A client's own request is answered by the cheap model, with no memory and none of the agent's tools. Nothing is stored.
import { type Actor, countMessage, resolveModel } from "../../actor/index.ts";
import { ModelError, type TranscriptEntry } from "../../agent/index.ts";
import { BYTES_PER_TOKEN, clipToTokens, estimateTokens, firstKept } from "../../cortex/index.ts";
import { shortId } from "../../platform/index.ts";
import { nameForClient, toActorTools } from "./client-tools.ts";
import { defuseImages } from "./images.ts";
import type { ClientReply } from "./reply.ts";
import type { ParsedRequest } from "./request.ts";
import { unfencedJson, withRules } from "./rules.ts";
import { addToTally, type Tally, tallied } from "./usage.ts";

/** For each of the instructions, the history and the prompt. */
const PART = { windowShare: 0.25, maxTokens: 6000 };

export async function answerTask(
  actor: Actor,
  { instructions, history, question, rules }: ParsedRequest,
): Promise<ClientReply> {
  countMessage(actor, "clientTasks");
  const { model, windowTokens } = resolveModel(actor, { cheap: true, cause: "client_task" });
  const room = Math.min(PART.maxTokens, windowTokens * PART.windowShare);
  const lines = history.map(({ role, text }) => ({ role, text: clipMiddle(text, room / 4) }));
  const recent = lines.slice(firstKept(lines, room, ({ text }) => estimateTokens(text)));
  const start = recent.findIndex(({ role }) => role === "user");
  const entries = recent
    .slice(Math.max(0, start))
    .map(({ role, text }): TranscriptEntry => (role === "user" ? { role, text } : { role, text, calls: [] }));

  let usage: Tally | undefined;
  const counting = tallied(model, (used) => {
    usage = addToTally(usage, used);
  });
  try {
    const ask = withRules(counting, rules, toActorTools(rules));
    const { reply, cutOff } = await ask({
      system: clipMiddle(instructions, room) || "Give only what is asked for.",
      entries: [...entries, { role: "user", text: clipMiddle(question, room) }],
      tools: [],
      signal: new AbortController().signal,
      onText() {},
      onReset() {},
    });
    const calls = rules.mustCall ? reply.calls.slice(0, rules.parallel ? undefined : 1) : [];
    return {
      // The quoted chat may contain untrusted text.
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
