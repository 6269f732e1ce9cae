import { DEFAULT_DISPLAY_NAME, operatorsEndpoint, systemPromptOpening } from "../../actor/index.ts";
import { connectModel, describeTools, type ToolDescription } from "../../agent/index.ts";
import { unmetered } from "./model-checks.ts";

/** Fills the model's cache with the prompt prefix that all requests share, which is slow for a model on a CPU. */
export async function warmUp(
  env: object,
  tools: readonly ToolDescription[],
  signal: AbortSignal,
): Promise<boolean> {
  const endpoint = { ...operatorsEndpoint({ env }, {}), outputTokens: 1 };
  const { windowTokens } = endpoint;
  const model = connectModel(endpoint, unmetered);
  return model({
    system: systemPromptOpening(DEFAULT_DISPLAY_NAME, windowTokens),
    tools: describeTools(tools, [], windowTokens),
    entries: [{ role: "user", text: "Hello" }],
    signal,
    onText() {},
    onReset() {},
  }).then(
    () => true,
    () => false,
  );
}
