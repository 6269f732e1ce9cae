// While a turn runs, its channel shows a typing indicator and drafts of the answer. Drafts are not stored.

import { isTainted } from "../../agent/context/window.ts";
import type { ToolCall } from "../../agent/transcript.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { logError } from "../../platform/log.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { RetryLater } from "../../platform/scheduler/agenda.ts";
import { isLaneEmpty } from "../../platform/scheduler/queue.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel } from "../interfaces/channel.ts";
import { type LiveTurn, nextProgress } from "../runs/live-turn.ts";
import type { RunProgress } from "../runs/progress.ts";
import { earlierTries, hasAnswer, type StartedRun } from "../runs/runs.ts";
import { type Delivery, deliverContent } from "./deliver.ts";
import { sendLane } from "./outbox.ts";

/** A turn that ends within this time sends its answer and nothing else. */
const QUICK_MS = 200;
const FIRST_PAUSE_MS = 500;
const LAST_PAUSE_MS = 5000;
const SLOWING_MS = 15_000;
const TYPING_MS = 30_000;
const CALLS_SHOWN = 5;

/** Goes on until the turn ends or is interrupted. */
export function streamDrafts(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): void {
  const { signal } = turn.abort;
  const timer = setTimeout(() => {
    void keepTyping(actor, conversation, signal);
    // A draft would overwrite the old answer before there is a new one.
    if (!earlierTries(actor.db, run).some((each) => hasAnswer(actor.db, each)))
      void keepDrafting(actor, conversation, run, turn);
  }, QUICK_MS);
  signal.addEventListener("abort", () => clearTimeout(timer));
}

/** The wait after an edit. Every edit is an event that a room keeps for good, so they slow down as an answer runs on. */
export function computeEditPause(elapsedMs: number): number {
  return FIRST_PAUSE_MS + (LAST_PAUSE_MS - FIRST_PAUSE_MS) * Math.min(1, elapsedMs / SLOWING_MS);
}

/** The text so far, then the latest tool calls. Their arguments and results are not shown. */
function formatDraft({ text, activity }: RunProgress): string {
  const calls = activity.filter(({ event }) => event === "tool_call").map(({ data }) => data as ToolCall);
  const finished = activity.filter(({ event }) => event === "tool_result").length;
  const lines = calls.map(({ name }, position) => `🔧 ${name} ${position < finished ? "✓" : "…"}`);
  return joinParagraphs(text.trim() && text, lines.slice(-CALLS_SHOWN).join("\n"));
}

async function keepDrafting(
  actor: Actor,
  conversation: Conversation,
  run: StartedRun,
  turn: LiveTurn,
): Promise<void> {
  const { db } = actor;
  const { signal } = turn.abort;
  const delivery: Delivery = {
    actor,
    conversation,
    scope: run.scope,
    slot: run.setup?.slot ?? run.id,
    kind: "draft",
    message: null,
    question: readMessage(db, run.question + run.gathered - 1).id,
    // An earlier message that is still on its way comes first.
    isWanted: () => !signal.aborted && isLaneEmpty(db, sendLane(conversation.key)),
  };
  const choices = [{ label: "Stop", command: `/stop ${run.id}` }];
  let previous = "";
  let began: number | undefined;
  while (!signal.aborted) {
    const text = formatDraft(turn.progress);
    if (text === "" || text === previous) {
      await nextProgress(actor, run.id);
      continue;
    }
    began ??= Date.now();
    let retryAfterMs = 0;
    try {
      const defused = turn.window !== undefined && isTainted(turn.window, turn.steps);
      const result = await deliverContent({ ...delivery, defused }, { text, choices, files: [], previous });
      if (result === "shown") previous = text;
    } catch (error) {
      if (error instanceof RetryLater) retryAfterMs = error.afterMs;
      else logError("draft.failed", error, { run: run.id });
    }
    await pause(Math.max(retryAfterMs, computeEditPause(Date.now() - began)), signal);
  }
}

async function keepTyping(actor: Actor, conversation: Conversation, signal: AbortSignal): Promise<void> {
  const transport = findChannel(actor, conversation)?.transport;
  const typeFor = async (ms: number): Promise<void> =>
    transport?.typing?.(actor, conversation, ms).catch((error: unknown) => logError("typing.failed", error));
  const lasts = transport?.typingMs ?? TYPING_MS;
  while (!signal.aborted) {
    await typeFor(lasts);
    await pause(lasts * 0.8, signal);
  }
  await typeFor(0);
}

async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await scheduler.wait(ms, { signal }).catch(() => {});
}
