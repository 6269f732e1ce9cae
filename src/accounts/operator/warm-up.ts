import { DEFAULT_NAME } from "../../actor/config/agents.ts";
import { opening } from "../../actor/prompt/instructions.ts";
import { operatorsEndpoint } from "../../actor/models/models.ts";
import { describeTools } from "../../agent/context/described-tools.ts";
import { connectModel } from "../../agent/client/model-client.ts";
import type { ToolDescription } from "../../agent/tool.ts";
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
    system: opening(DEFAULT_NAME, windowTokens),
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
