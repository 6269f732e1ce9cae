// The tokens of a turn's model calls, for the request that waits for it. They are held only in memory.
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Model, Usage } from "../../agent/model.ts";

export interface Tally {
  input: number;
  cached: number;
  output: number;
}

export function tallied(model: Model, count: (usage: Usage) => void): Model {
  return async (request) => {
    const answer = await model(request);
    if (answer.usage) count(answer.usage);
    return answer;
  };
}

export function addUsage(tally: Tally | undefined, { input, cached = 0, output }: Usage): Tally {
  return {
    input: input + (tally?.input ?? 0),
    cached: cached + (tally?.cached ?? 0),
    output: output + (tally?.output ?? 0),
  };
}

export function announceUsage(actor: Actor, run: string, usage: Usage): void {
  actor.progress.dispatchEvent(new CustomEvent(`usage:${run}`, { detail: usage }));
}

export function onUsage(
  actor: Actor,
  run: string,
  signal: AbortSignal,
  listen: (usage: Usage) => void,
): void {
  actor.progress.addEventListener(`usage:${run}`, (event) => listen((event as CustomEvent<Usage>).detail), {
    signal,
  });
}
