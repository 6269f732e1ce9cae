import { estimateTokens } from "../../cortex/tokens.ts";
import type { ModelRequest } from "../model.ts";
import { toWireTool } from "../schema/wire-tools.ts";
import type { ToolDescription } from "../tool.ts";
import type { TranscriptEntry } from "../transcript.ts";

const TOKENS_PER_ENTRY = 4;
/** Providers scale an image to between about 300 and 1,600 tokens. */
const TOKENS_PER_MEDIUM = 1600;

const known = new WeakMap<object, number>();

export function sizeOfEntries(entries: readonly TranscriptEntry[]): number {
  return entries.reduce((sum, entry) => sum + known.getOrInsertComputed(entry, () => sizeOfEntry(entry)), 0);
}

export function sizeOfTool(tool: ToolDescription): number {
  return known.getOrInsertComputed(tool, () => {
    const { name, description, parameters } = toWireTool(tool, "full");
    return estimateTokens(name + description + JSON.stringify(parameters));
  });
}

export function sizeOfRequest(request: Pick<ModelRequest, "system" | "entries" | "tools">): number {
  const { system, entries, tools } = request;
  return tools.reduce((sum, tool) => sum + sizeOfTool(tool), estimateTokens(system) + sizeOfEntries(entries));
}

function sizeOfEntry(entry: TranscriptEntry): number {
  const calls = entry.role === "assistant" ? entry.calls : [];
  const media = entry.role === "user" ? (entry.media?.length ?? 0) : 0;
  const opaque = entry.role === "assistant" && entry.opaque ? JSON.stringify(entry.opaque.data) : "";
  const sizeOfText = (text: string): number => TOKENS_PER_ENTRY + estimateTokens(text);
  const own = sizeOfText(entry.text + opaque) + media * TOKENS_PER_MEDIUM;
  return calls.reduce((sum, call) => sum + sizeOfText(call.name + call.arguments), own);
}
