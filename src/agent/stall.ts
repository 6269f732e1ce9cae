import type { Reply, Step } from "./transcript.ts";

/** Model calls for one agent. The supervisor may then start another. */
const STEP_BUDGET = 50;
const SAME_IN_A_ROW = 3;
/** This many replies in a row with only two distinct sets of calls count as a stall too. */
const CYCLE = 8;

/** The steps of the present agent: all since the last restart. */
function sinceRestart(steps: readonly Step[]): readonly Step[] {
  return steps.slice(steps.findLastIndex((step) => step.role === "summary" && step.restart) + 1);
}

/** The reason to stop the current agent, or undefined if it may go on. */
export function reasonToHalt(steps: readonly Step[]): string | undefined {
  const replies = sinceRestart(steps).filter((step) => step.role === "assistant");
  if (replies.length >= STEP_BUDGET) return "I ran out of steps before finishing.";
  const recent = replies.slice(-CYCLE).map(signature);
  const few = (count: number, kinds: number): boolean =>
    recent.length >= count && new Set(recent.slice(-count)).size <= kinds;
  return few(SAME_IN_A_ROW, 1) || few(CYCLE, 2)
    ? "I kept repeating myself, so I stopped before finishing."
    : undefined;
}

/** Whether the current agent made several successful calls that no earlier agent had made. */
export function madeProgress(steps: readonly Step[]): boolean {
  const present = sinceRestart(steps);
  return worked(present).difference(worked(steps.slice(0, steps.length - present.length))).size > 2;
}

function worked(steps: readonly Step[]): Set<string> {
  const replies = steps.filter((step, position): step is Reply => {
    const next = steps[position + 1];
    return step.role === "assistant" && next?.role === "tool" && next.outcome === "ok";
  });
  return new Set(replies.map(signature));
}

function signature({ calls }: Reply): string {
  return calls.map((call) => `${call.name} ${call.arguments}`).join("\n");
}
