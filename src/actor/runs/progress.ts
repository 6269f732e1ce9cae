import type { Step } from "../../agent/transcript.ts";
import type { Choice } from "../../cortex/messages/messages.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import type { RunEnding } from "./tables.ts";

export interface RunActivity {
  /** How much text came before it. */
  offset: number;
  event: "tool_call" | "tool_result" | "compaction";
  data: object;
}

/** All that a run has shown so far. Within one attempt, `text` and `activity` only grow. */
export interface RunProgress {
  attempt: number;
  text: string;
  activity: RunActivity[];
  /** `forgot` tells a client to drop its copies: the turn erased something, and its own question with it. */
  done?: { status: RunEnding; text: string; choices?: Choice[]; forgot?: boolean };
}

export interface RunEvent {
  /** Where the reader stands after this event: attempt, characters and activities seen. */
  id: string;
  event: "delta" | "reset" | "done" | RunActivity["event"];
  data: object;
}

export function buildProgress(attempt: number, steps: readonly Step[]): RunProgress {
  const progress: RunProgress = { attempt, text: "", activity: [] };
  for (const step of steps) addStep(progress, step);
  return progress;
}

export function addStep(progress: RunProgress, step: Step): void {
  const note = (event: RunActivity["event"], data: object): void => {
    progress.activity.push({ offset: progress.text.length, event, data });
  };
  if (step.role === "summary") note("compaction", { restart: step.restart === true });
  else if (step.role === "tool") note("tool_result", { id: step.call, outcome: step.outcome });
  else {
    progress.text = joinParagraphs(progress.text, step.text);
    for (const call of step.calls) note("tool_call", call);
  }
}

/**
 * The events after `lastId`. An id is a position in the run's text, not a stored row, so the same code serves live,
 * late and reconnecting readers. A reader of an earlier attempt gets a `reset`, and then everything.
 */
export function eventsAfter(lastId: string | undefined, progress: RunProgress): RunEvent[] {
  const { attempt, text, activity, done } = progress;
  let [seenAttempt, offset = 0, seen = 0] = lastId?.split("-").map(Number) ?? [attempt];
  const events: RunEvent[] = [];
  const emit = (event: RunEvent["event"], data: object): void => {
    events.push({ id: `${attempt}-${offset}-${seen}`, event, data });
  };
  const emitTextUpTo = (end: number): void => {
    const delta = text.slice(offset, end);
    offset += delta.length;
    if (delta) emit("delta", { text: delta });
  };

  if (!(seenAttempt === attempt && offset <= text.length && seen <= activity.length)) {
    offset = seen = 0;
    emit("reset", {});
  }
  for (const item of activity.slice(seen)) {
    emitTextUpTo(item.offset);
    seen += 1;
    emit(item.event, item.data);
  }
  emitTextUpTo(text.length);
  if (done) emit("done", done);
  return events;
}
