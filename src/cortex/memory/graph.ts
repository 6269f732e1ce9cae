import { eq, or } from "drizzle-orm";
import { inView, requireMemory } from "../access.ts";
import { type Database, given, steady } from "../../platform/db/database.ts";
import { commit, type Edge, type Memory, storedMemory } from "../journal/projection.ts";
import { edgeSubject } from "../journal/proofs.ts";
import { Refusal } from "../../platform/errors.ts";
import type { View } from "../scope.ts";
import { edges } from "../tables.ts";

export const MAX_HOPS = 6;
export const MAX_REACHED = 200;

export interface Route {
  direction: "out" | "in" | "both";
  types?: readonly Edge["type"][] | undefined;
  hops: number;
}

const touching = steady((db) =>
  db
    .select()
    .from(edges)
    .where(or(eq(edges.from, given("id")), eq(edges.to, given("id"))))
    .prepare(),
);

/** Linking twice changes nothing. Both ends must be changeable, since an edge can put either out of use. */
export function link(db: Database, view: View, edge: Edge): void {
  for (const id of [edge.from, edge.to]) requireMemory(db, view, id, "change");
  if (edge.from === edge.to) throw new Refusal("invalid", "A memory cannot be linked to itself.");
  if (exists(db, edge)) return;
  if (edge.type === "supersedes" && reachedBy(db, "supersedes", [edge.from]).has(edge.to)) {
    throw new Refusal("conflict", `${edge.to} already supersedes ${edge.from}, so neither would be current.`);
  }
  commit(db, edgeSubject(edge), { kind: "link", content: edge });
}

export function unlink(db: Database, view: View, edge: Edge): void {
  for (const id of [edge.from, edge.to]) requireMemory(db, view, id, "change");
  if (!exists(db, edge))
    throw new Refusal("not_found", `There is no edge "${edge.from} ${edge.type} ${edge.to}".`);
  commit(db, edgeSubject(edge), { kind: "unlink", content: edge });
}

/** The memories within some hops of one or several, nearest first, and the edges on the way. It never leaves the view. */
export function walk(
  db: Database,
  view: View,
  from: string | string[],
  route: Route,
): { memories: Memory[]; edges: Edge[] } {
  const reached = new Map([from].flat().map((id) => [id, { memory: requireMemory(db, view, id), hops: 0 }]));
  const crossed = new Map<string, Edge>();
  for (const [here, { hops }] of reached) {
    if (hops === route.hops) break;
    for (const edge of edgesOf(db, here)) {
      const outward = edge.from === here;
      if (route.direction === (outward ? "in" : "out") || route.types?.includes(edge.type) === false)
        continue;
      const memory = storedMemory(db, outward ? edge.to : edge.from);
      if (!memory || !inView(view, memory) || (reached.size >= MAX_REACHED && !reached.has(memory.id)))
        continue;
      reached.getOrInsert(memory.id, { memory, hops: hops + 1 });
      crossed.set(`${edge.from} ${edge.type} ${edge.to}`, edge);
    }
  }
  return { memories: [...reached.values()].map(({ memory }) => memory), edges: [...crossed.values()] };
}

export function edgesOf(db: Database, id: string): Edge[] {
  return touching(db).all({ id });
}

/** The memories that have an edge of a type to this one. */
export function sourcesOf(db: Database, type: Edge["type"], id: string): Memory[] {
  return edgesOf(db, id)
    .filter((edge) => edge.type === type && edge.to === id)
    .flatMap(({ from }) => storedMemory(db, from) ?? []);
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
    for (const edge of edgesOf(db, id)) if (edge.type === type && edge[near] === id) reached.add(edge[far]);
  }
  return reached;
}

function exists(db: Database, { from, type, to }: Edge): boolean {
  return edgesOf(db, to).some((edge) => edge.from === from && edge.type === type);
}
