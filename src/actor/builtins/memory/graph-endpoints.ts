import { z } from "zod";
import { MAX_HOPS, MAX_REACHED, removeEdge, walkGraph } from "../../../cortex/memory/graph.ts";
import { linkMemories } from "../../../cortex/memory/memories.ts";
import { findMemories } from "../../../cortex/recall/find.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { EDGE_TYPES } from "../../../cortex/tables.ts";
import type { Database } from "../../../platform/db/database.ts";
import { endpoint } from "../../http/endpoint.ts";
import { ShownMemory, showMemory } from "./response-schemas.ts";

export const EdgeBody = z.strictObject({ from: z.string(), type: z.enum(EDGE_TYPES), to: z.string() });

const Graph = z.object({ memories: z.array(ShownMemory), edges: z.array(EdgeBody) });

export const graphEndpoints = [
  endpoint({
    method: "get",
    path: "/api/edges",
    summary: `Read the latest memories, their edges and the memories at the far ends, ${MAX_REACHED} at most`,
    scope: "memory:read",
    query: z.object({ memories: z.coerce.number().int().min(1).max(MAX_REACHED).default(50) }),
    response: Graph,
    run({ db }, { query }) {
      const latest = findMemories(db, OWNER_VIEW, {}).take(query.memories);
      const ids = latest.map(({ id }) => id).toArray();
      return showGraph(db, walkGraph(db, OWNER_VIEW, ids, { hops: 1, direction: "both" }));
    },
  }),
  endpoint({
    method: "post",
    path: "/api/edges",
    summary: "Link two memories",
    scope: "memory",
    body: EdgeBody,
    status: 201,
    response: EdgeBody,
    run({ db }, { body }) {
      linkMemories(db, OWNER_VIEW, body);
      return body;
    },
  }),
  endpoint({
    method: "delete",
    path: "/api/edges/{from}/{type}/{to}",
    summary: "Remove a link",
    scope: "memory",
    params: EdgeBody,
    response: EdgeBody,
    run({ db }, { params }) {
      removeEdge(db, OWNER_VIEW, params);
      return params;
    },
  }),
  endpoint({
    method: "get",
    path: "/api/memories/{id}/graph",
    summary: `Walk the edges from a memory, to the nearest ${MAX_REACHED} at most`,
    scope: "memory:read",
    params: z.object({ id: z.string() }),
    query: z.object({
      hops: z.coerce.number().int().min(1).max(MAX_HOPS).default(1),
      direction: z.enum(["out", "in", "both"]).default("both"),
      type: z.union([EdgeBody.shape.type, z.array(EdgeBody.shape.type)], "is not a type of edge").optional(),
    }),
    response: Graph,
    run({ db }, { params: { id }, query: { hops, direction, type } }) {
      return showGraph(db, walkGraph(db, OWNER_VIEW, id, { hops, direction, types: type && [type].flat() }));
    },
  }),
];

function showGraph(db: Database, { memories, edges }: ReturnType<typeof walkGraph>): z.infer<typeof Graph> {
  return { memories: memories.map((memory) => showMemory(db, OWNER_VIEW, memory, "medium")), edges };
}
