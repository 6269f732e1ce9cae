// The part of a plan that a model writes. The nodes are a flat list, since few providers can decode to a recursive schema.
import { z } from "zod";
import { MemoryType } from "../../../cortex/index.ts";

const MAX_NODES = 150;
export const MAX_PLAN_DEPTH = 8;

const NodeId = z
  .string()
  .regex(/^[a-z][a-z0-9_-]{0,39}$/, "must be a short name in lower case, such as find_sources");

const Title = z.string().trim().min(1).max(120).describe("For the user, in their language");
const Words = z.string().trim().min(1).max(8000);

const node = <Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, shape: Shape) =>
  z.object({ id: NodeId, kind: z.literal(kind), ...shape });

const children = z.array(NodeId).min(1).max(MAX_NODES);

export const PlanNode = z.discriminatedUnion("kind", [
  node("sequential", { children }),
  node("parallel", { children }),
  node("step", { title: Title, prompt: Words }),
  node("tool_call", { title: Title, tool: z.string(), arguments: z.record(z.string(), z.unknown()) }),
  node("sub_dispatch", {
    title: Title,
    task: Words,
    tools: z.array(z.string()).max(20).default([]),
    scope: z.array(MemoryType).max(10).default([]).describe("The types of memory that it may read"),
    skill: z.string().nullish().describe("A sub-skill for it to follow"),
  }),
  node("gate", {
    title: Title,
    question: Words,
    expects: z.enum(["confirmation", "text"]).default("confirmation"),
    options: z.array(z.string().trim().min(1).max(80)).max(6).default([]).describe("Suggested texts"),
  }),
]);
export type PlanNode = z.infer<typeof PlanNode>;
export type Branch = Extract<PlanNode, { children: string[] }>;
export type PlanLeaf = Exclude<PlanNode, Branch>;
export type LeafOfKind<Kind extends PlanLeaf["kind"]> = Extract<PlanLeaf, { kind: Kind }>;

export const Outline = z.object({
  title: Title,
  root: NodeId,
  nodes: z.array(PlanNode).min(1).max(MAX_NODES),
  result: NodeId.nullish().describe("The node whose output the user is given. By default the last"),
});
export type Outline = z.infer<typeof Outline>;

export interface Placed {
  leaf: PlanLeaf;
  /** The leaves that must be done before it starts. */
  after: ReadonlySet<string>;
}

export function isLeaf(node: PlanNode): node is PlanLeaf {
  return !("children" in node);
}

export function nodesById({ nodes }: Pick<Outline, "nodes">): Map<string, PlanNode> {
  return new Map(nodes.map((node) => [node.id, node]));
}

/** In reading order. The nodes must be known to form a tree. */
export function getLeaves(outline: Pick<Outline, "root" | "nodes">): Placed[] {
  const nodes = nodesById(outline);
  const place = (id: string, after: ReadonlySet<string>): Placed[] => {
    const node = nodes.get(id) as PlanNode;
    if (isLeaf(node)) return [{ leaf: node, after }];
    const placed: Placed[] = [];
    for (const child of node.children) {
      const earlier = node.kind === "sequential" ? placed.map(({ leaf }) => leaf.id) : [];
      placed.push(...place(child, after.union(new Set(earlier))));
    }
    return placed;
  };
  return place(outline.root, new Set());
}

export function getNodeTools(node: PlanNode): string[] {
  if (node.kind === "tool_call") return [node.tool];
  return node.kind === "sub_dispatch" ? node.tools : [];
}

export function getResultNodeId(outline: Outline): string {
  return outline.result ?? getLeaves(outline).at(-1)?.leaf.id ?? outline.root;
}
