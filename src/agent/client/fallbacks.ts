import { sizeOfRequest } from "../context/size.ts";
import { ContextOverflow, type Model, ModelError } from "../model.ts";
import { withNotes } from "./model-client.ts";

export interface ModelCandidate {
  name: string;
  windowTokens: number;
  model: Model;
}

/**
 * Asks each model in turn until one answers. That one is asked first at the turn's later steps, so that they do not
 * each wait for the same failure. An error from the meter ends the attempt at once. So does an
 * overflow of the chosen model, which the caller can fix by compacting. A fallback's overflow is one more failure.
 */
export function withFallbacks(chosen: ModelCandidate, fallbacks: readonly ModelCandidate[]): Model {
  if (fallbacks.length === 0) return chosen.model;
  const failures = new Map<ModelCandidate, string>();
  let first = chosen;
  return async (request) => {
    for (const candidate of new Set([first, chosen, ...fallbacks])) {
      // A server may cut a request down to its window without saying so.
      if (candidate.windowTokens < chosen.windowTokens && sizeOfRequest(request) > candidate.windowTokens) {
        failures.set(candidate, "Its window is too small for this conversation.");
        continue;
      }
      if (candidate !== first) request.onReset();
      try {
        const answer = await candidate.model(request);
        first = candidate;
        if (candidate === chosen) return answer;
        return withNotes(answer, [
          `"${candidate.name}" answered in place of "${chosen.name}". ${failures.get(chosen)}`,
        ]);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error instanceof ContextOverflow && candidate === chosen) throw error;
        failures.set(candidate, error.message);
      }
    }
    const reasons = [...failures].map(([{ name }, reason]) => `- ${name}: ${reason}`);
    throw new ModelError(["No model could answer.", ...reasons].join("\n"));
  };
}
