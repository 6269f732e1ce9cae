// The tokens of a turn's model calls, for the request that waits for it. They are held only in memory.
import type { Actor } from "../../actor/index.ts";
import type { Model, TokenUsage } from "../../agent/index.ts";

export interface Tally {
  input: number;
  cached: number;
  output: number;
}

export function tallied(model: Model, count: (usage: TokenUsage) => void): Model {
  return async (request) => {
    const answer = await model(request);
    if (answer.usage) count(answer.usage);
    return answer;
  };
}

export function addToTally(tally: Tally | undefined, { input, cached = 0, output }: TokenUsage): Tally {
  return {
    input: input + (tally?.input ?? 0),
    cached: cached + (tally?.cached ?? 0),
    output: output + (tally?.output ?? 0),
  };
}

export function announceUsage(actor: Actor, run: string, usage: TokenUsage): void {
  actor.progress.dispatchEvent(new CustomEvent(`usage:${run}`, { detail: usage }));
}

export function onUsage(
  actor: Actor,
  run: string,
  signal: AbortSignal,
  listen: (usage: TokenUsage) => void,
): void {
  const listener = (event: Event): void => listen((event as CustomEvent<TokenUsage>).detail);
  actor.progress.addEventListener(`usage:${run}`, listener, { signal });
}
