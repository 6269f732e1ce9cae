import { or } from "drizzle-orm";
import { cachedQuery } from "../../platform/db/cache.ts";
import { type Database, eqParam } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { inView, requireMemory } from "../access.ts";
import {
  commitChange,
  type Edge,
  findStoredMemory,
  type Memory,
  memoryCache,
} from "../journal/projection.ts";
import { edgeSubject } from "../journal/proofs.ts";
import type { MemoryView } from "../scope.ts";
import { edges } from "../tables.ts";

export const MAX_HOPS = 6;
export const MAX_REACHED = 200;

export interface GraphRoute {
  direction: "out" | "in" | "both";
  types?: readonly Edge["type"][] | undefined;
  hops: number;
}

const touching = cachedQuery(memoryCache, (db) =>
  db
    .select()
    .from(edges)
    .where(or(eqParam(edges.from, "id"), eqParam(edges.to, "id"))),
);

/** Linking twice changes nothing. Both ends must be changeable, since an edge can put either out of use. */
export function addEdge(db: Database, view: MemoryView, edge: Edge): void {
  for (const id of [edge.from, edge.to]) requireMemory(db, view, id, "change");
  if (edge.from === edge.to) throw new UserError("invalid", "A memory cannot be linked to itself.");
  if (exists(db, edge)) return;
  if (edge.type === "supersedes" && reachedBy(db, "supersedes", [edge.from]).has(edge.to)) {
    const reason = `${edge.to} already supersedes ${edge.from}, so neither would be current.`;
    throw new UserError("conflict", reason);
  }
  commitChange(db, edgeSubject(edge), { kind: "link", content: edge });
}

export function removeEdge(db: Database, view: MemoryView, edge: Edge): void {
  for (const id of [edge.from, edge.to]) requireMemory(db, view, id, "change");
  if (!exists(db, edge))
    throw new UserError("not_found", `There is no edge "${edge.from} ${edge.type} ${edge.to}".`);
  commitChange(db, edgeSubject(edge), { kind: "unlink", content: edge });
}

/** The memories within some hops of one or several, nearest first, and the edges on the way. It never leaves the view. */
export function walkGraph(
  db: Database,
  view: MemoryView,
  from: string | string[],
  route: GraphRoute,
): { memories: Memory[]; edges: Edge[] } {
  const reached = new Map([from].flat().map((id) => [id, { memory: requireMemory(db, view, id), hops: 0 }]));
  const crossed = new Map<string, Edge>();
  for (const [here, { hops }] of reached) {
    if (hops === route.hops) break;
    for (const edge of listEdges(db, here)) {
      const outward = edge.from === here;
      if (route.direction === (outward ? "in" : "out") || route.types?.includes(edge.type) === false)
        continue;
      const memory = findStoredMemory(db, outward ? edge.to : edge.from);
      if (!memory || !inView(view, memory) || (reached.size >= MAX_REACHED && !reached.has(memory.id)))
        continue;
      reached.getOrInsert(memory.id, { memory, hops: hops + 1 });
      crossed.set(`${edge.from} ${edge.type} ${edge.to}`, edge);
    }
  }
  return { memories: [...reached.values()].map(({ memory }) => memory), edges: [...crossed.values()] };
}

export function listEdges(db: Database, id: string): Edge[] {
  return touching(db).all({ id });
}

/** The memories that have an edge of a type to this one. */
export function listEdgeSources(db: Database, type: Edge["type"], id: string): Memory[] {
  return listEdges(db, id)
    .filter((edge) => edge.type === type && edge.to === id)
    .flatMap(({ from }) => findStoredMemory(db, from) ?? []);
}

/** These memories, and all that lead to them along edges of one type; or, going `out`, all that they lead to. */
export function reachedBy(
  db: Database,
  type: Edge["type"],
  ids: Iterable<string>,
  direction: "in" | "out" = "in",
): Set<string> {
  const reached = new Set(ids);
  const [near, far] = direction === "in" ? (["to", "from"] as const) : (["from", "to"] as const);
  for (const id of reached) {
    for (const edge of listEdges(db, id)) if (edge.type === type && edge[near] === id) reached.add(edge[far]);
  }
  return reached;
}

function exists(db: Database, { from, type, to }: Edge): boolean {
  return listEdges(db, to).some((edge) => edge.from === from && edge.type === type);
}
