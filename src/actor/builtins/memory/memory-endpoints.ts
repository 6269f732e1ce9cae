import { z } from "zod";
import { requireMemory } from "../../../cortex/access.ts";
import { MEMORY_FORMS } from "../../../cortex/memory/forms.ts";
import { listEdges, MAX_HOPS, MAX_REACHED, removeEdge, walkGraph } from "../../../cortex/memory/graph.ts";
import {
  amendMemory,
  createMemory,
  linkMemories,
  listMemoryVersions,
  reviseMemory,
} from "../../../cortex/memory/memories.ts";
import {
  Claim,
  DATA_SCHEMAS,
  type MemoryData,
  type MemoryDraft,
  MemoryHead,
  SearchTerms,
} from "../../../cortex/memory/memory-types.ts";
import { findMemories, MemoryFilter, withinBudget } from "../../../cortex/recall/find.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { EDGE_TYPES } from "../../../cortex/tables.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { requireStorage } from "../../billing/storage.ts";
import { endpoint } from "../../http/endpoint.ts";
import { ShownMemory, ShownVersion, showMemory, showVersion } from "./response-schemas.ts";

const ById = z.object({ id: z.string() });
const NewHead = MemoryHead.omit({ tombstoned: true }).partial();
const Revision = Claim.extend({ terms: SearchTerms.optional() });
const EdgeBody = z.strictObject({ from: z.string(), type: z.enum(EDGE_TYPES), to: z.string() });
const Graph = z.object({ memories: z.array(ShownMemory), edges: z.array(EdgeBody) });

/** A type's own fields with others beside them, in one flat object. */
function withData<Extra extends z.ZodRawShape>(
  extra: Extra,
): z.ZodType<MemoryData & z.infer<z.ZodObject<Extra>>> {
  const [first, ...rest] = DATA_SCHEMAS.map((schema: z.ZodObject) => schema.extend(extra));
  return z.discriminatedUnion("type", [first as z.ZodObject, ...rest]) as never;
}

function toDraft(revision: MemoryData & z.infer<typeof Revision>): MemoryDraft {
  const { confidence, validFrom, validUntil, terms, ...data } = revision;
  return { data, author: "user", confidence, validFrom, validUntil, terms };
}

export const memoryEndpoints = [
  endpoint({
    method: "post",
    path: "/api/memories",
    summary: "Store a memory",
    scope: "memory",
    body: withData({ ...Revision.shape, ...NewHead.shape }),
    status: 201,
    response: ById,
    run(actor, { body: { scope, importance, tags, frames, pinned, ...version } }) {
      requireStorage(actor);
      const head = { scope, importance, tags, frames, pinned };
      const id = createMemory(actor.db, OWNER_VIEW, toDraft(version), head);
      actor.emit("maintenance");
      return { id };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/memories",
    summary: "Find memories, the most recently written first",
    scope: "memory:read",
    query: MemoryFilter.extend({
      outdated: z.stringbool().optional().describe("Includes what is tombstoned or superseded"),
      pinned: z.stringbool().optional(),
      form: z.enum(MEMORY_FORMS).default("full").describe("Of each memory's `text`"),
      tokens: z.coerce.number().int().min(50).default(100_000).describe("A budget for those texts"),
      limit: z.coerce.number().int().min(1).max(500).default(100),
      before: z.coerce.number().int().positive().optional().describe("The `next` of the page before"),
    }),
    response: z.object({ memories: z.array(ShownMemory), next: z.int().optional() }),
    run({ db }, { query }) {
      const found = findMemories(db, OWNER_VIEW, query, query.before).filter(
        ({ head }) => query.pinned === undefined || head.pinned === query.pinned,
      );
      const { page, more } = withinBudget(found, query);
      if (more && page.length === 0)
        throw new UserError(
          "invalid",
          "tokens: the next memory alone needs more. Raise it, or ask for a shorter form.",
        );
      return {
        memories: page.map((memory) => showMemory(db, memory, query.form)),
        next: more ? page.at(-1)?.key : undefined,
      };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/memories/{id}",
    summary: "Read a memory, with its versions and edges",
    scope: "memory:read",
    params: ById,
    response: z.intersection(
      ShownMemory,
      z.object({ versions: z.array(ShownVersion), edges: z.array(EdgeBody) }),
    ),
    run({ db }, { params: { id } }) {
      const memory = requireMemory(db, OWNER_VIEW, id);
      const versions = listMemoryVersions(db, memory).map((version) => showVersion(db, id, version));
      return { ...showMemory(db, memory), versions, edges: listEdges(db, id) };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/memories/{id}/versions/{version}",
    summary: "Read the version that a memory's URI names",
    scope: "memory:read",
    params: ById.extend({ version: z.coerce.number().int() }),
    response: ShownVersion,
    run({ db }, { params: { id, version } }) {
      const versions = listMemoryVersions(db, requireMemory(db, OWNER_VIEW, id));
      const found = versions.find(({ number }) => number === version);
      if (!found) throw new UserError("not_found", `The memory ${id} has no version ${version}.`);
      return showVersion(db, id, found);
    },
  }),
  endpoint({
    method: "put",
    path: "/api/memories/{id}",
    summary: "Correct a memory with a new version",
    scope: "memory",
    params: ById,
    body: withData(Revision.shape),
    response: ShownMemory,
    run(actor, { params: { id }, body }) {
      requireStorage(actor);
      reviseMemory(actor.db, OWNER_VIEW, id, toDraft(body));
      actor.emit("maintenance");
      return showMemory(actor.db, requireMemory(actor.db, OWNER_VIEW, id));
    },
  }),
  endpoint({
    method: "patch",
    path: "/api/memories/{id}",
    summary: "Pin, tag, move or tombstone a memory, without a new version",
    scope: "memory",
    params: ById,
    body: MemoryHead.partial(),
    response: ShownMemory,
    run({ db }, { params: { id }, body }) {
      amendMemory(db, OWNER_VIEW, id, body);
      return showMemory(db, requireMemory(db, OWNER_VIEW, id));
    },
  }),
];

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
  return { memories: memories.map((memory) => showMemory(db, memory, "medium")), edges };
}
