import { DEFAULT_DISPLAY_NAME, operatorsEndpoint, systemPromptOpening } from "../../actor/index.ts";
import { connectModel, describeTools, type ToolDescription } from "../../agent/index.ts";
import { unmetered } from "./model-checks.ts";

/** Has the model read the start that requests share, which takes a small one on a CPU many seconds. */
export async function warmUp(
  env: object,
  tools: readonly ToolDescription[],
  signal: AbortSignal,
): Promise<boolean> {
  const endpoint = { ...operatorsEndpoint({ env }, {}), outputTokens: 1 };
  const { windowTokens } = endpoint;
  return connectModel(
    endpoint,
    unmetered,
  )({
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
