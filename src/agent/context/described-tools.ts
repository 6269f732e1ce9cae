// Which tools a request describes in full. The others are named, and the model loads them when it needs them.
import { firstKept } from "../../cortex/tokens.ts";
import type { ToolDescription } from "../tool.ts";
import type { TranscriptEntry } from "../transcript.ts";
import { sizeOfTool } from "./size.ts";
import { isSmallModel } from "./small-model.ts";

export const TOOL_SEARCH = "tool_search";

const WINDOW_SHARE = 0.12;
const MAX_TOKENS = 6000;
const MAX_TOOLS = 40;
/** In characters, for the names of the tools that are not described. */
const NAMES = { windowShare: 0.06, max: 1500 };

/** The everyday tools that fit their share of the window, and those that the model has loaded or used within it. */
export function describeTools(
  all: readonly ToolDescription[],
  entries: readonly TranscriptEntry[],
  windowTokens: number,
): ToolDescription[] {
  const search = all.find(({ name }) => name === TOOL_SEARCH);
  const tools = all.filter((tool) => tool !== search);
  // With a short list, as an agent may be given, loading a tool would cost more than describing it.
  const isLong = tools.length > MAX_TOOLS / 4;
  const used = entries.flatMap((entry) => {
    if (entry.role === "assistant") return entry.calls.map(({ name }) => name);
    return entry.role === "tool" ? (entry.reveals ?? []) : [];
  });
  const loaded = new Set([...new Set(used.reverse())].slice(0, MAX_TOOLS / 2));
  const isNeeded = ({ name, essential }: ToolDescription): boolean => essential === true || loaded.has(name);
  if (isLong && isSmallModel(windowTokens) && tools.some(({ simple }) => simple))
    return tools.filter((tool) => tool.simple || isNeeded(tool)).map(simplified);

  const everyday = isLong && search ? tools.filter(({ onDemand }) => !onDemand) : tools;
  const room = Math.min(MAX_TOKENS, windowTokens * WINDOW_SHARE);
  const fitting = firstThatFit(everyday.slice(0, MAX_TOOLS), room, sizeOfTool).length;
  const first = new Set(everyday.slice(0, Math.max(2, fitting)));
  const described = tools.filter((tool) => first.has(tool) || isNeeded(tool));
  const others = tools.filter((tool) => !described.includes(tool));
  return search && others.length > 0
    ? [...described, withToolNames(search, others, windowTokens)]
    : described;
}

function simplified(tool: ToolDescription): ToolDescription {
  if (!tool.simple) return tool;
  const { description, parameters } = tool.simple;
  const properties = Object.fromEntries(Object.entries(parameters).map(([name, type]) => [name, { type }]));
  const jsonSchema = { type: "object", properties, required: Object.keys(parameters) };
  return { ...tool, description, jsonSchema };
}

function withToolNames(
  search: ToolDescription,
  others: ToolDescription[],
  windowTokens: number,
): ToolDescription {
  const names = others.map(({ name, onDemand }) =>
    typeof onDemand === "string" ? `${name} (${onDemand})` : name,
  );
  const room = Math.min(NAMES.max, windowTokens * NAMES.windowShare);
  const shown = firstThatFit(names, room, ({ length }) => length + 2);
  const more = names.length > shown.length ? [`${names.length - shown.length} more`] : [];
  return { ...search, description: `${search.description} ${[...shown, ...more].join(", ")}.` };
}

function firstThatFit<Item>(items: readonly Item[], room: number, sizeOf: (item: Item) => number): Item[] {
  return items.slice(0, items.length - firstKept(items.toReversed(), room, sizeOf));
}
