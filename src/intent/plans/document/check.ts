// What makes an outline unfit to run. The faults go back to the model, and in the end to the user.
import { isDeepStrictEqual } from "node:util";
import { getToolSchema, type ToolDescription } from "../../../agent/index.ts";
import {
  getLeaves,
  getNodeTools,
  isLeaf,
  type LeafOfKind,
  MAX_PLAN_DEPTH,
  nodesById,
  type Outline,
  type Placed,
  type PlanLeaf,
} from "./outline.ts";
import { getLeafSources, sourcesIn } from "./references.ts";

export const EXECUTE = "core_execute";

export interface Bounds {
  /** Those that the skill pins. */
  tools: readonly ToolDescription[];
  /** The types of memory that it reads. */
  reads: readonly string[];
  subSkills: readonly string[];
  /** Of a plan that is being corrected: what has run or is running. */
  started: readonly PlanLeaf[];
}

/** The work that these start would be outside the plan's tools and budget. */
export const ESCAPES = ["spawn_subagents", "task_start", "delegate", EXECUTE];
const MAX_NESTING = 16;
/** In characters of JSON. */
const MAX_SIZE = 200_000;

export function checkOutline(outline: Outline, bounds: Bounds): string[] {
  const misshapen = checkOutlineShape(outline);
  if (misshapen.length > 0) return misshapen;
  const placed = getLeaves(outline);
  const leaves = new Map(placed.map(({ leaf }) => [leaf.id, leaf]));
  const { result } = outline;
  return [
    ...placed.flatMap((each) =>
      [...checkInputs(each, leaves), ...checkBounds(each.leaf, bounds)].map(
        (fault) => `"${each.leaf.id}" ${fault}.`,
      ),
    ),
    ...(result && !leaves.has(result) ? [`The result "${result}" is not a node that has an output.`] : []),
    ...bounds.started
      .filter((leaf) => !isAlike(leaf, leaves.get(leaf.id)))
      .map(({ id }) => `"${id}" has already started, so it must stay as it is.`),
  ];
}

/** Whether two nodes do the same. A title is only for reading. */
export function isAlike(a: PlanLeaf, b: PlanLeaf | undefined): boolean {
  return isDeepStrictEqual({ ...a, title: "" }, { ...b, title: "" });
}

function checkOutlineShape(outline: Outline): string[] {
  if (nestsDeeperThan(outline, MAX_NESTING)) return [`Its arguments nest over ${MAX_NESTING} levels deep.`];
  if (JSON.stringify(outline).length > MAX_SIZE) return [`It is longer than ${MAX_SIZE} characters.`];
  const nodes = nodesById(outline);
  const faults = outline.nodes
    .filter((node) => nodes.get(node.id) !== node)
    .map(({ id }) => `Two nodes have the id "${id}".`);
  const seen = new Set<string>();
  const visit = (id: string, path: readonly string[]): void => {
    const node = nodes.get(id);
    if (!node) faults.push(`There is no node "${id}".`);
    else if (path.includes(id)) faults.push(`It has a cycle: ${[...path, id].join(" > ")}.`);
    else if (seen.has(id)) faults.push(`"${id}" is in the plan twice.`);
    else {
      seen.add(id);
      if (path.length === MAX_PLAN_DEPTH)
        faults.push(`"${id}" is nested over ${MAX_PLAN_DEPTH} levels deep.`);
      if (!isLeaf(node)) for (const child of node.children) visit(child, [...path, id]);
    }
  };
  visit(outline.root, []);
  const strays = [...nodes.keys()].filter((id) => !seen.has(id));
  return [...faults, ...strays.map((id) => `"${id}" cannot be reached from the root.`)];
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => nestsDeeperThan(part, levels - 1));
}

function checkInputs({ leaf, after }: Placed, leaves: ReadonlyMap<string, PlanLeaf>): string[] {
  return getLeafSources(leaf)
    .filter((source) => !after.has(source))
    .map((source) =>
      leaves.has(source)
        ? `needs the output of "${source}", which does not finish before it`
        : `needs the output of "${source}", and no node gives that`,
    );
}

function checkBounds(leaf: PlanLeaf, { tools, reads, subSkills }: Bounds): string[] {
  const faults = getNodeTools(leaf).flatMap((name) => {
    const tool = tools.find((each) => each.name === name);
    if (!tool) return `uses the tool "${name}", which the skill does not pin`;
    if (ESCAPES.includes(name)) return `uses "${name}", and a plan hands on work only with sub_dispatch`;
    return leaf.kind === "tool_call" ? checkArguments(leaf, tool) : [];
  });
  if (leaf.kind !== "sub_dispatch") return faults;
  const unread = leaf.scope.filter((type) => !reads.includes(type));
  return [
    ...faults,
    ...unread.map((type) => `would read memories of the type ${type}, which the skill does not`),
    ...(leaf.skill && !subSkills.includes(leaf.skill)
      ? [`follows the sub-skill "${leaf.skill}", which the skill does not pin`]
      : []),
  ];
}

/** An argument that takes an output is checked when the call is made. */
function checkArguments({ arguments: given }: LeafOfKind<"tool_call">, tool: ToolDescription): string[] {
  const { required } = getToolSchema(tool) as { required?: unknown };
  const missing = (Array.isArray(required) ? required : []).filter((key) => !Object.hasOwn(given, key));
  if (missing.length > 0) return missing.map((key) => `is missing the argument "${key}" of ${tool.name}`);
  return (tool.parameters.safeParse(given).error?.issues ?? [])
    .filter(({ path: [key] }) => sourcesIn(key === undefined ? given : given[String(key)]).length === 0)
    .map(({ path, message }) => `has a wrong argument for ${tool.name}: ${[...path, message].join(": ")}`);
}
