// Which tools a request describes in full. The others are named, and the model loads them when it needs them.
import { firstKept } from "../cortex/tokens.ts";
import { sizeOfTool } from "./size.ts";
import type { ToolDescription } from "./tool.ts";
import type { Entry } from "./transcript.ts";

export const TOOL_SEARCH = "tool_search";

const WINDOW_SHARE = 0.12;
const MAX_TOKENS = 6000;
const MAX_TOOLS = 40;
/** In characters, for the names of the tools that are not described. */
const NAMES = { windowShare: 0.06, max: 1500 };

/** The everyday tools that fit their share of the window, and those that the model has loaded or used within it. */
export function describeTools(
  all: readonly ToolDescription[],
  entries: readonly Entry[],
  windowTokens: number,
): ToolDescription[] {
  const search = all.find(({ name }) => name === TOOL_SEARCH);
  const tools = all.filter((tool) => tool !== search);
  // With a short list, as an agent may be given, loading a tool would cost more than describing it.
  const everyday = tools.length > MAX_TOOLS / 4 && search ? tools.filter(({ onDemand }) => !onDemand) : tools;
  const first = firstThatFit(
    everyday.slice(0, MAX_TOOLS),
    Math.min(MAX_TOKENS, windowTokens * WINDOW_SHARE),
    sizeOfTool,
  );
  const met = entries.flatMap((entry) => {
    if (entry.role === "assistant") return entry.calls.map(({ name }) => name);
    return entry.role === "tool" ? (entry.reveals ?? []) : [];
  });
  const wanted = new Set([
    ...everyday.slice(0, Math.max(2, first.length)).map(({ name }) => name),
    ...[...new Set(met.reverse())].slice(0, MAX_TOOLS / 2),
  ]);
  const described = tools.filter(({ name }) => wanted.has(name));
  const others = tools.filter(({ name }) => !wanted.has(name));
  return search && others.length > 0 ? [...described, naming(search, others, windowTokens)] : described;
}

function naming(search: ToolDescription, others: ToolDescription[], windowTokens: number): ToolDescription {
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
