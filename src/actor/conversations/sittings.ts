// A sitting is a stretch of conversation with no gap longer than an hour. A provider's prompt cache has expired by the
// next one.
import type { HistoryMessage } from "../../cortex/messages/messages.ts";

export const SITTING_GAP_MS = 60 * 60_000;
/** What stays word for word of the sittings before the present one. Reminders and reports count as lines too. */
const KEPT = { exchanges: 3, lines: 16 };

/** The positions of the messages that begin a sitting. What a job posts calls no model here, and so breaks no silence. */
export function findSittings(
  lines: readonly Pick<HistoryMessage, "seq" | "at" | "role" | "job">[],
): number[] {
  const talk = lines.filter(({ role, job }) => !job && role !== "command" && role !== "notice");
  return talk
    .filter(
      ({ role, at }, n) =>
        role !== "assistant" && at - ((talk[n - 1] ?? lines[0])?.at ?? at) > SITTING_GAP_MS,
    )
    .map(({ seq }) => seq);
}

/** The first message that must stay word for word, given where the present sitting begins. */
export function firstKeptWhole(lines: readonly HistoryMessage[], sitting: number): number {
  const last = lines.filter(({ seq }) => seq < sitting).slice(-KEPT.lines);
  const questions = last.filter(({ role }) => role === "user");
  return (questions.at(-KEPT.exchanges) ?? last[0])?.seq ?? sitting;
}
