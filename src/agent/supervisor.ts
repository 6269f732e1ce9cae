import { compactForRestart } from "./context/compaction.ts";
import { summariseWithoutModel } from "./context/summarise.ts";
import { liveSteps } from "./context/window.ts";
import { type Agent, runAgent, type TurnOutcome } from "./loop.ts";
import { askOnce, ContextOverflow, ModelError } from "./model.ts";
import { madeProgress } from "./stall.ts";
import type { Step } from "./transcript.ts";

const MAX_RESTARTS = 5;

export const STOPPED_OUTCOME = {
  status: "stopped",
  reason: "Stopped before the answer was finished.",
} as const;

const REPORT = `An assistant had to stop before it finished a request. From its notes, tell the user in a few lines, in their language, what is done and what is left.
Claim nothing that the notes do not show.`;

/**
 * Runs an agent, and when it halts a fresh one over the same stored steps, for as long as that gets somewhere. It
 * throws a ContextOverflow, since only the caller can make a smaller window.
 */
export async function supervise<Context>(agent: Agent<Context>): Promise<TurnOutcome> {
  const { steps } = agent.checkpoints;
  try {
    for (;;) {
      const outcome = await runAgent(agent);
      if (!outcome.halted) return outcome;
      const restarts = steps.filter((step) => step.role === "summary" && step.restart).length;
      if (restarts >= MAX_RESTARTS || !madeProgress(steps)) {
        const reason = `${outcome.reason} ${countSuccessfulCalls(steps)}\n\n${await report(agent)}`;
        return { status: "incomplete", reason: reason.trim() };
      }
      await compactForRestart(agent.compactor);
    }
  } catch (error) {
    if (agent.signal.aborted) return STOPPED_OUTCOME;
    if (error instanceof ContextOverflow) throw error;
    if (error instanceof ModelError) return { status: "failed", reason: error.message };
    throw error;
  }
}

/** Asks the cheap model what is done and what is left. Empty if it cannot answer. */
async function report<Context>({ compactor, signal }: Agent<Context>): Promise<string> {
  const { model, window, steps } = compactor;
  const { summary, entries } = liveSteps(steps);
  const notes = summariseWithoutModel(window.tokens, summary?.text ?? "", entries);
  const text = `Request:\n${window.question.text.slice(0, 4000)}\n\nNotes:\n${notes}`;
  return askOnce(model, { system: REPORT, text, signal }).then(
    (answer) => answer.trim().slice(0, 4000),
    () => "",
  );
}

function countSuccessfulCalls(steps: readonly Step[]): string {
  const calls = steps.flatMap((step) => (step.role === "assistant" ? step.calls : []));
  const results = steps.filter((step) => step.role === "tool");
  const done = Map.groupBy(
    calls.filter((_, position) => results[position]?.outcome === "ok"),
    ({ name }) => name,
  );
  const list = [...done].map(([name, { length }]) => `${name} (${length})`).join(", ");
  return list ? `Calls that worked: ${list}.` : "None of my calls worked.";
}
