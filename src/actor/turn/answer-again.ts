// Retries and edits answer a question again. The earlier answer stays until the new one exists, and tool calls that
// changed something are not repeated.

import type { ToolOutput } from "../../agent/tool.ts";
import { type Step, type ToolCall, type ToolResult, unansweredCalls } from "../../agent/transcript.ts";
import { eraseMessage, reassignMessage } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import { hash } from "../../platform/hash.ts";
import { listRunChanges, saveChange } from "../approvals/changes.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findDelegation } from "../interfaces/run-kind.ts";
import type { ToolContext } from "../interfaces/tool.ts";
import { cancelPost } from "../outbox/outbox.ts";
import { readQuestions } from "../runs/batching.ts";
import { earlierTries, findRun, hasAnswer, type Run } from "../runs/runs.ts";
import { dropSteps, readSteps } from "../runs/steps.ts";
import type { RunEnding } from "../runs/tables.ts";

const DONE_ALREADY =
  "Not run: you did this for the same message already, and it stands. Answer from the earlier result.";
const DONE_BEFORE_EDIT =
  "Not run: the user's last message is an edit of the one before, for which you used this tool already, and that stands. If the edit needs it different, change or take back what you did. Call this again only if it must be done as well.";
const CUT_OFF = "This was cut off while it waited for approval. Part of it may have been done.";

/** The id of the run that tries another's question again. */
export function retryId({ id }: Pick<Actor, "id">, run: string): string {
  return hash("retry", id, run).slice(0, 32);
}

/** The tries that followed a run, oldest first. */
export function listRetries(actor: Actor, run: string): Run[] {
  const next = findRun(actor.db, retryId(actor, run));
  return next ? [next, ...listRetries(actor, next.id)] : [];
}

export function latestTry(actor: Actor, run: Run): Run {
  return listRetries(actor, run.id).at(-1) ?? run;
}

/**
 * The steps that a new try starts with, if the last try changed something, and the calls that must not run again. If
 * the last try completed, `done` names whole tools. Otherwise it names single calls, since more may be needed.
 */
export function readCompletedWork(actor: Actor, run: Run): { steps: Step[]; done: string[] } {
  const { db, tools } = actor;
  const all = readSteps(db, run.id);
  const results = new Map(all.flatMap((step) => (step.role === "tool" ? [[step.call, step]] : [])));
  const unanswered = unansweredCalls(all);
  // A call that waits for approval has not run, though a delegate may have acted before it was held.
  const hasRun = (call: ToolCall): boolean =>
    !unanswered.includes(call) &&
    (results.get(call.id)?.outcome !== "waiting" || call.name === findDelegation(actor)?.tool);
  const calls = all.flatMap((step) => (step.role === "assistant" ? step.calls.filter(hasRun) : []));
  const changes = calls.filter(
    ({ id, name }) =>
      tools.find((tool) => tool.name === name)?.effect !== "read" && results.get(id)?.outcome !== "error",
  );
  if (changes.length === 0) return { steps: [], done: [] };

  const steps = all.flatMap((step): Step[] => {
    if (step.role === "summary") return [step];
    if (step.role === "assistant") {
      const made = step.calls.filter(hasRun);
      return made.length > 0 ? [{ ...step, text: "", opaque: undefined, calls: made }] : [];
    }
    if (!calls.some(({ id }) => id === step.call)) return [];
    return [
      step.outcome === "waiting" ? { ...step, outcome: "unknown", ask: undefined, text: CUT_OFF } : step,
    ];
  });
  const done = changes.map((call) => (run.ending === "completed" ? call.name : fingerprint(call)));
  return { steps, done: [...new Set([...(run.setup?.done ?? []), ...done])] };
}

/** What the model is told in place of running a call that an earlier try has made. */
export function blockRepeatedCall(context: ToolContext, call: ToolCall): ToolOutput | undefined {
  const { done, revises } = context.run.setup ?? {};
  if (done?.some((each) => each === call.name || each === fingerprint(call))) return DONE_ALREADY;
  return revises && holdAfterEdit(context, revises, call);
}

/**
 * After an edit, an identical call is always refused. A different call of the same tool is refused once, with an
 * explanation, and runs if the model repeats it. The earlier turns are read only now, since one may still have been
 * running when the edit came.
 */
function holdAfterEdit(
  { actor, tools, steps }: ToolContext,
  earlier: readonly string[],
  call: ToolCall,
): ToolOutput | undefined {
  if (tools.find(({ name }) => name === call.name)?.effect === "read") return undefined;
  const made = earlier
    .flatMap((run) => listToolResults(readSteps(actor.db, run), call.name))
    .filter(({ outcome, text }) => (outcome === "ok" || outcome === "unknown") && text !== DONE_BEFORE_EDIT);
  if (made.length === 0) return undefined;
  if (made.some(({ of }) => fingerprint(of) === fingerprint(call))) return DONE_ALREADY;
  const current = steps.findLastIndex(({ role }) => role === "assistant");
  const seen = listToolResults(steps.slice(0, current), call.name);
  return seen.some(({ text }) => text === DONE_BEFORE_EDIT) ? undefined : DONE_BEFORE_EDIT;
}

function listToolResults(steps: readonly Step[], tool: string): (ToolResult & { of: ToolCall })[] {
  let calls: readonly ToolCall[] = [];
  return steps.flatMap((step) => {
    if (step.role === "assistant") calls = step.calls;
    if (step.role !== "tool") return [];
    const of = calls.find(({ id, name }) => id === step.call && name === tool);
    return of ? { ...step, of } : [];
  });
}

/**
 * Called as a run ends. It replaces the earlier tries if it completed, or if they have no answer either. Returns the id
 * for its reply, which decides whether a channel edits the old reply or sends a new one.
 */
export function replaceEarlierTries(db: Database, run: Run, ending: RunEnding): string {
  const earlier = earlierTries(db, run);
  if (earlier.length === 0 || (ending !== "completed" && earlier.some((each) => hasAnswer(db, each))))
    return run.id;
  for (const each of earlier) replaceTry(db, each, run.id);
  for (const { seq } of readQuestions(db, run)) reassignMessage(db, seq, run.id);
  const slot = run.setup?.slot;
  if (slot) cancelPost(db, slot);
  return slot ?? run.id;
}

/** Erases a try's reply and steps. Its changes remain, and are listed with Undo under the next try's answer. */
export function replaceTry(db: Database, { id, reply }: Run, next: string): void {
  for (const change of listRunChanges(db, id))
    if (change.state === "listed") saveChange(db, { ...change, run: next, state: "unlisted" });
  if (reply) eraseMessage(db, reply);
  dropSteps(db, id);
}

function fingerprint({ name, arguments: json }: ToolCall): string {
  return hash("call", name, json).slice(0, 16);
}
