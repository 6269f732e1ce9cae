// Where a request tells a provider to end a cached prefix.
import type { ModelRequest } from "../../model.ts";
import type { TranscriptEntry } from "../../transcript.ts";

/**
 * The positions of up to three entries to mark, the most useful first. They are the end of the history, which the
 * next turn repeats; the turn's last step, which the next step repeats; and where the request before this one ended
 * its prefix, since some providers look for a match only at a mark. The question is not repeated, so a turn's first
 * request does not pay to have it cached.
 */
export function positionsToMark(
  { entries, cache }: Pick<ModelRequest, "entries" | "cache">,
  canMark: (entry: TranscriptEntry) => boolean,
): number[] {
  if (!cache) return [];
  const lastReply = entries.findLastIndex(({ role }) => role === "assistant");
  const questions = [...entries.keys()].filter(
    (position) => entries[position]?.role === "user" && position < cache.history,
  );
  const ends =
    lastReply >= cache.history
      ? [entries.length, ...(entries[lastReply - 1]?.role === "tool" ? [lastReply] : [])]
      : // A turn can answer two messages at once, so the last but one may be where the last turn began.
        questions.slice(-2).reverse();
  const marked = [cache.history, ...ends].map((end) => entries.slice(0, end).findLastIndex(canMark));
  return [...new Set(marked)].filter((position) => position >= 0);
}
