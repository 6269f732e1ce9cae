// A provider can refuse a request that fits the window as it was configured.

import { sizeOfRequest } from "../../agent/context/size.ts";
import type { TurnOutcome } from "../../agent/loop.ts";
import { ContextOverflow, type Model } from "../../agent/model.ts";
import type { ChosenModel } from "./models.ts";

/** The window is then taken to be this share of the request. */
const SHRINK = 0.75;
const MAX_OVERFLOWS = 4;

const TOO_LONG: TurnOutcome = {
  status: "failed",
  reason:
    "This does not fit the model's window, even with the conversation summarised. Please send less at a time.",
};

/** Everything in a request is sized by the window, so after an overflow `run` starts again with a smaller one. */
export async function withinRealWindow(
  choose: () => ChosenModel,
  run: (model: Model, windowTokens: number) => Promise<TurnOutcome>,
): Promise<TurnOutcome> {
  let limit = Infinity;
  /** A size that the provider did not name is remembered only once it has worked. */
  let isGuessed = false;
  for (let overflows = 0; overflows < MAX_OVERFLOWS; overflows++) {
    const chosen = choose();
    const model: Model = async (request) => {
      try {
        const answer = await chosen.model(request);
        if (isGuessed) chosen.learnWindow(limit);
        return answer;
      } catch (error) {
        if (error instanceof ContextOverflow) {
          limit = Math.min(limit, sizeOfRequest(request)) * SHRINK;
          isGuessed = error.windowTokens === undefined;
          request.onReset();
        }
        throw error;
      }
    };
    try {
      return await run(model, Math.floor(Math.min(chosen.windowTokens, limit)));
    } catch (error) {
      if (!(error instanceof ContextOverflow)) throw error;
    }
  }
  return TOO_LONG;
}
