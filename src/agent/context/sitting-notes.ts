// Compaction at the start of a sitting. The provider's cache is cold then, so changing the history costs nothing.

import { clipToTokens, estimateTokens, firstKept } from "../../cortex/tokens.ts";
import { TimedOut, unlessAborted, withDeadline } from "../../platform/deadline.ts";
import { UserError } from "../../platform/errors.ts";
import { ModelError } from "../model.ts";
import type { TranscriptEntry } from "../transcript.ts";
import type { Compactor } from "./compaction.ts";
import { sizeOfEntries } from "./size.ts";
import { type Summariser, summarise, summariseWithoutModel, summaryTokens } from "./summarise.ts";

/** All in tokens. Less than this is cheaper to carry through a few more sittings than to summarise. */
const MIN_FOLDED = 1500;
/** The notes on a sitting are added to the earlier ones, since writing those again costs five times reading them. */
const NOTES = { added: 200, maxAdded: 400, perTokenRead: 1 / 25, max: 800, rewritten: 400 };
/** The summariser needs only the gist of each entry: recall and conversation_read have the words. */
const READ = { user: 300, assistant: 80, tool: 50, total: 12_000 };
/** Short, since the user is waiting and the turn can run without the summary. */
const TIMEOUT_MS = 20_000;

/** Summarises what need not stay word for word, if that is due. `formatDay` gives the user's date at a time. */
export async function compactOlderSittings(
  { window, model, signal, save }: Pick<Compactor, "window" | "model" | "signal" | "save">,
  formatDay: (at: number) => string,
): Promise<void> {
  const { due, keptFrom = 0, tokens, summary } = window;
  const folded = due ? window.earlier.filter(({ seq }) => seq < keptFrom) : [];
  const [first, last] = [folded[0], folded.at(-1)];
  const entries = folded.flatMap((exchange) => exchange.entries);
  if (!first || !last || (due === "if-it-saves" && sizeOfEntries(entries) < MIN_FOLDED)) return;

  const gists = entries.map(clipEntry);
  const read = gists.slice(firstKept(gists, READ.total, (entry) => sizeOfEntries([entry])));
  const days = [...new Set([formatDay(first.at), formatDay(last.at)])].join(" to ");
  const earlier = summary?.text ?? "";
  const written = await withDeadline(TIMEOUT_MS, (deadline) => {
    const either = AbortSignal.any([signal, deadline]);
    return unlessAborted(either, extendNotes({ model, tokens, signal: either }, earlier, read, days));
  }).catch((error: unknown) => {
    // The meter may refuse the operator's model, while the turn runs on the user's own.
    if (signal.aborted || [ModelError, TimedOut, UserError].some((kind) => error instanceof kind))
      return undefined;
    throw error;
  });
  const text = written ?? (due === "always" ? summariseWithoutModel(tokens, earlier, read) : undefined);
  if (text === undefined || signal.aborted) return;
  window.summary = { text, untrusted: summary?.untrusted || entries.some(({ untrusted }) => untrusted) };
  window.earlier = window.earlier.slice(folded.length);
  save(window.summary, last.seq);
}

async function extendNotes(
  summariser: Summariser,
  earlier: string,
  read: TranscriptEntry[],
  days: string,
): Promise<string> {
  const added = Math.min(NOTES.maxAdded, Math.max(NOTES.added, sizeOfEntries(read) * NOTES.perTokenRead));
  const max = Math.min(NOTES.max, summaryTokens(summariser.tokens));
  if (estimateTokens(earlier) + added <= max)
    return `${earlier}\n${days}: ${await summarise(summariser, "", read, added)}`.trim();
  const dated: TranscriptEntry = { role: "user", text: `[This part is from ${days}]` };
  return summarise(summariser, earlier, [dated, ...read], Math.min(NOTES.rewritten, max));
}

function clipEntry(entry: TranscriptEntry): TranscriptEntry {
  const text = clipToTokens(entry.text, READ[entry.role]);
  if (entry.role !== "assistant") return { ...entry, text };
  const calls = entry.calls.map((call) => ({ ...call, arguments: clipToTokens(call.arguments, READ.tool) }));
  return { role: "assistant", text, calls };
}
