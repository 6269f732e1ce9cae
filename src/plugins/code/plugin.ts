import { exports } from "cloudflare:workers";
import { z } from "zod";
import { type Plugin, tool } from "../../actor/index.ts";
import { withinAllowance } from "./allowance.ts";
import type { Sandbox } from "./sandbox.ts";

/** Some models send the value itself where its JSON is asked for. */
const Json = z.preprocess(
  (given) => (typeof given === "string" ? given : JSON.stringify(given)),
  z.string().max(500_000).refine(isJson, "must be valid JSON"),
);

export const runCode = tool({
  name: "run_code",
  description:
    "Run JavaScript to calculate. Gives the console and the last value. No network, files, timers or imports.",
  parameters: z.object({
    code: z.string().min(1).max(100_000),
    input: Json.optional().describe("JSON, for the variable `input`"),
  }),
  effect: "read",
  surface: "terminal",
  async run({ actor, signal }, { code, input }) {
    const { output, ending, failed } = await withinAllowance(actor.db, () => {
      signal.throwIfAborted();
      return (exports as { Sandbox: Pick<Sandbox, "run"> }).Sandbox.run({ code, input });
    });
    // The ending comes first, since the model may be shown only the start of a long result.
    return {
      text: `${failed ? "Error" : "Value"}: ${ending}${output && `\nConsole:\n${output}`}`.trimEnd(),
      failed,
    };
  },
});

export const code: Plugin = {
  name: "code",
  tools: [runCode],
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text || "null");
    return true;
  } catch {
    return false;
  }
}
