import { z } from "zod";
import { lastExchange, parseArguments, type Step, type ToolCall, type ToolResult } from "./transcript.ts";

export interface ToolDescription {
  name: string;
  description: string;
  parameters: z.ZodType;
  /** Shown to the model in place of `parameters`, for a tool that another program describes. */
  jsonSchema?: object;
  /** It is seldom needed, so a request only names it until the model loads it. A few words can explain the name. */
  onDemand?: boolean | string;
  /**
   * A simpler description for small models, with the type of each required argument. Tools without one are hidden
   * from them.
   */
  simple?: { description: string; parameters: Record<string, "string" | "number"> };
  /** The turn exists to call it, so it is always described. */
  essential?: boolean;
}

/** A text is what the model is told. A result with `ask` ends the turn as `waiting`. */
export type ToolOutput =
  | string
  | (Pick<ToolResult, "text" | "untrusted" | "links" | "notes" | "reveals" | "ask" | "held" | "deferred"> & {
      failed?: boolean;
    });

export type ToolEffect = "read" | "write" | "external" | "destructive";

export interface Tool<Context, Input = unknown> extends ToolDescription {
  parameters: z.ZodType<Input>;
  /** Undeclared counts as `external`. Reads run side by side, and again after a crash. */
  effect?: ToolEffect;
  /** Running it again after a crash does no harm, though it is not a read. */
  repeatable?: boolean;
  surface?: ToolCall["surface"];
  /** The reason for holding a call, or an error about its arguments, may quote untrusted text. */
  quotesOutside?: boolean;
  /** The model is also told the message of anything thrown. */
  run(context: Context, input: Input): ToolOutput | Promise<ToolOutput>;
}

/** The tools of one turn, and what the host does around each call. */
export interface Toolbox<Context, Kind extends Tool<Context> = Tool<Context>> {
  tools: readonly Kind[];
  context: Context;
  /** What to answer in place of running a call, if it may not run now. */
  hold(tool: Kind, input: unknown, call: ToolCall): ToolOutput | undefined;
  /** Makes a result fit to store and to show to the model. */
  finish(result: ToolResult, call: ToolCall): ToolResult;
}

const OUTCOME_UNKNOWN =
  "This call was interrupted, and whether it took effect is unknown. Do not repeat it unless the user asks.";

/** Of one reply. The next is answered with an error, and the rest are dropped. */
export const MAX_CALLS = 32;
/** A Worker has only six connections open at a time, and the time limit of a request that waits is running. */
const MAX_CALLS_AT_ONCE = 6;

export function isRead(tools: readonly Tool<never>[], call: ToolCall): boolean {
  return tools.find(({ name }) => name === call.name)?.effect === "read";
}

/** The calls to run next: one call, or several consecutive reads. */
export function nextCallBatch(tools: readonly Tool<never>[], calls: readonly ToolCall[]): ToolCall[] {
  const firstOther = calls.findIndex((call) => !isRead(tools, call));
  return calls.slice(0, Math.min(MAX_CALLS_AT_ONCE, firstOther < 0 ? calls.length : Math.max(1, firstOther)));
}

/**
 * Runs one call. A call with side effects first stores "unknown" as its result through `writeAhead`,
 * which is what a resumed turn finds in place of a call to run again. With `mayRun` off, it can only be held.
 */
export async function callTool<Context>(
  toolbox: Toolbox<Context>,
  call: ToolCall,
  writeAhead: (result: ToolResult) => void,
  mayRun = true,
): Promise<ToolResult> {
  const tool = toolbox.tools.find(({ name }) => name === call.name);
  if (!tool) return toolError(call, `there is no tool named "${call.name}".`);
  const given = parseArguments(call);
  if (!given) return toolError(call, "the arguments were not a complete JSON object, so nothing was run.");
  const input = tool.parameters.safeParse(given);
  const taint = tool.quotesOutside && { untrusted: true };
  if (!input.success)
    return { ...toolError(call, `wrong arguments.\n${z.prettifyError(input.error)}`), ...taint };

  try {
    const held = toolbox.hold(tool, input.data, call);
    if (held) return { ...toToolResult(call, held), ...taint };
    if (!mayRun) return skippedResult(call);
    if (tool.effect !== "read" && !tool.repeatable)
      writeAhead({ ...toToolResult(call, OUTCOME_UNKNOWN), outcome: "unknown" });
    return toolbox.finish(toToolResult(call, await tool.run(toolbox.context, input.data)), call);
  } catch (error) {
    const result = toolError(call, error instanceof Error ? error.message : String(error));
    if (!(error instanceof OutcomeUnknown)) return toolbox.finish(result, call);
    return toolbox.finish({ ...result, text: `${result.text} ${OUTCOME_UNKNOWN}`, outcome: "unknown" }, call);
  }
}

/** The error result for a call past `MAX_CALLS` in its reply. Undefined for other calls. */
export function refuseSurplus(steps: readonly Step[], call: ToolCall): ToolResult | undefined {
  return (lastExchange(steps).reply?.calls.indexOf(call) ?? 0) < MAX_CALLS
    ? undefined
    : toolError(call, `one reply can make ${MAX_CALLS} calls. This one and any after it were not run.`);
}

/** Thrown by a tool whose request went out and got no answer. */
export class OutcomeUnknown extends Error {}

function toolError(call: ToolCall, reason: string): ToolResult {
  return toToolResult(call, { text: `Error: ${reason}`, failed: true });
}

export function skippedResult(call: ToolCall): ToolResult {
  return toolError(call, "not run, because an earlier call is waiting for the user.");
}

const schemas = new WeakMap<z.ZodType, object>();

export function getToolSchema({ parameters, jsonSchema }: ToolDescription): object {
  if (jsonSchema) return jsonSchema;
  return schemas.getOrInsertComputed(parameters, () => {
    const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
    return schema;
  });
}

function toToolResult(call: ToolCall, output: ToolOutput): ToolResult {
  const { failed, ...rest } = typeof output === "string" ? { text: output, failed: false } : output;
  const waits = ("ask" in rest && rest.ask) || "held" in rest;
  return { role: "tool", call: call.id, outcome: failed ? "error" : waits ? "waiting" : "ok", ...rest };
}
