import type { ModelRequest } from "../model.ts";
import type { ToolDescription } from "../tool.ts";
import type { Step, Summary, TranscriptEntry, UserEntry } from "../transcript.ts";
import { describeTools } from "./described-tools.ts";

/** One earlier message, with the tool calls that led to it. It is kept or summarised whole. */
export interface Exchange {
  seq: number;
  at: number;
  entries: TranscriptEntry[];
}

/** All that a turn's model is given apart from the turn's own steps. Compaction changes `summary` and `earlier`. */
export interface ContextWindow {
  readonly tokens: number;
  readonly system: string;
  /** Whether the system prompt or the context holds anything from outside. */
  readonly untrusted: boolean;
  /** The time, and what was recalled. It stands right before the question, and later turns are not shown it. */
  readonly context: UserEntry | undefined;
  readonly question: UserEntry;
  summary: Pick<Summary, "text" | "untrusted"> | undefined;
  earlier: Exchange[];
  /** The exchanges from this position on stay word for word, as far as the window allows. */
  readonly keptFrom?: number;
  /** Whether the exchanges before `keptFrom` are summarised before the turn's first request. */
  readonly due?: "if-it-saves" | "always" | undefined;
}

/** The turn's latest summary, and the steps that it does not stand in for. */
export function liveSteps(steps: readonly Step[]): {
  summary: Summary | undefined;
  from: number;
  entries: TranscriptEntry[];
} {
  const summary = steps.findLast((step) => step.role === "summary");
  const from = summary?.from ?? 0;
  return { summary, from, entries: steps.slice(from).filter((step) => step.role !== "summary") };
}

function buildPastEntries({ summary, earlier }: ContextWindow): TranscriptEntry[] {
  const entries = earlier.flatMap((exchange) => exchange.entries);
  if (!summary) return entries;
  const text = `[A summary of this conversation so far. conversation_read has its words.]\n${summary.text}`;
  return [{ ...summary, role: "user", text }, ...entries];
}

export function buildEntries(window: ContextWindow, steps: readonly Step[]): TranscriptEntry[] {
  const { context, question } = window;
  const live = liveSteps(steps);
  const asked = live.summary && {
    ...question,
    text: `${question.text}\n\n[Your notes on the work you have done for this so far. Go on from there.]\n${live.summary.text}`,
    untrusted: question.untrusted || live.summary.untrusted,
  };
  return [...buildPastEntries(window), ...(context ? [context] : []), asked ?? question, ...live.entries];
}

export function isTainted(window: ContextWindow, steps: readonly Step[]): boolean {
  return window.untrusted || buildEntries(window, steps).some(({ untrusted }) => untrusted);
}

/** Whether outside text was in the window when the model wrote its last reply, whatever its calls have brought since. */
export function isSteered(
  window: ContextWindow,
  steps: readonly Step[],
  counts?: (entry: TranscriptEntry) => boolean,
): boolean {
  const before = steps.slice(0, steps.findLastIndex(({ role }) => role === "assistant") + 1);
  if (!counts) return isTainted(window, before);
  const summaries = [window.summary, liveSteps(before).summary];
  return [...summaries, ...buildEntries(window, before).filter(counts)].some((entry) => entry?.untrusted);
}

export function buildModelRequest(
  window: ContextWindow,
  tools: readonly ToolDescription[],
  steps: readonly Step[],
  cacheKey: string | undefined,
): Pick<ModelRequest, "system" | "entries" | "tools" | "cache"> {
  const entries = buildEntries(window, steps);
  return {
    system: window.system,
    entries,
    tools: describeTools(tools, entries, window.tokens),
    cache: cacheKey === undefined ? undefined : { key: cacheKey, history: buildPastEntries(window).length },
  };
}
