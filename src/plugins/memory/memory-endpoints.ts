import { z } from "zod";
import { endpoint } from "../../actor/http/endpoint.ts";
import { requireStorage } from "../../actor/billing/storage.ts";
import { requireMemory } from "../../cortex/access.ts";
import { Filter, findMemories, withinBudget } from "../../cortex/recall/find.ts";
import { FORMS } from "../../cortex/memory/forms.ts";
import { edgesOf } from "../../cortex/memory/graph.ts";
import { amendMemory, createMemory, reviseMemory, versionsOf } from "../../cortex/memory/memories.ts";
import { Claim, DATA_SCHEMAS, type Draft, Head, type MemoryData, Terms } from "../../cortex/memory/memory-types.ts";
import { Refusal } from "../../platform/errors.ts";
import { OWNER } from "../../cortex/scope.ts";
import { EdgeBody } from "./graph-endpoints.ts";
import { ShownMemory, ShownVersion, showMemory, showVersion } from "./shown.ts";

const ById = z.object({ id: z.string() });
const NewHead = Head.omit({ tombstoned: true }).partial();
const Revision = Claim.extend({ terms: Terms.optional() });

/** A type's own fields with others beside them, in one flat object. */
function withData<Extra extends z.ZodRawShape>(
  extra: Extra,
): z.ZodType<MemoryData & z.infer<z.ZodObject<Extra>>> {
  const [first, ...rest] = DATA_SCHEMAS.map((schema: z.ZodObject) => schema.extend(extra));
  return z.discriminatedUnion("type", [first as z.ZodObject, ...rest]) as never;
}

function draftOf({
  confidence,
  validFrom,
  validUntil,
  terms,
  ...data
}: MemoryData & z.infer<typeof Revision>): Draft {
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
      const id = createMemory(actor.db, OWNER, draftOf(version), { scope, importance, tags, frames, pinned });
      actor.emit("maintenance");
      return { id };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/memories",
    summary: "Find memories, the most recently written first",
scope: "memory:read",
    query: Filter.extend({
      outdated: z.stringbool().optional().describe("Includes what is tombstoned or superseded"),
      pinned: z.stringbool().optional(),
      form: z.enum(FORMS).default("full").describe("Of each memory's `text`"),
      tokens: z.coerce.number().int().min(50).default(100_000).describe("A budget for those texts"),
      limit: z.coerce.number().int().min(1).max(500).default(100),
      before: z.coerce.number().int().positive().optional().describe("The `next` of the page before"),
    }),
    response: z.object({ memories: z.array(ShownMemory), next: z.int().optional() }),
    run({ db }, { query }) {
      const found = findMemories(db, OWNER, query, query.before).filter(
        ({ head }) => query.pinned === undefined || head.pinned === query.pinned,
      );
      const { page, more } = withinBudget(found, query);
      if (more && page.length === 0)
        throw new Refusal(
          "invalid",
          "tokens: the next memory alone needs more. Raise it, or ask for a shorter form.",
        );
      return {
        memories: page.map((memory) => showMemory(db, OWNER, memory, query.form)),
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
      const memory = requireMemory(db, OWNER, id);
      const versions = versionsOf(db, memory).map((version) => showVersion(db, OWNER, id, version));
      return { ...showMemory(db, OWNER, memory), versions, edges: edgesOf(db, id) };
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
      const found = versionsOf(db, requireMemory(db, OWNER, id)).find(({ number }) => number === version);
      if (!found) throw new Refusal("not_found", `The memory ${id} has no version ${version}.`);
      return showVersion(db, OWNER, id, found);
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
      reviseMemory(actor.db, OWNER, id, draftOf(body));
      actor.emit("maintenance");
      return showMemory(actor.db, OWNER, requireMemory(actor.db, OWNER, id));
    },
  }),
  endpoint({
    method: "patch",
    path: "/api/memories/{id}",
    summary: "Pin, tag, move or tombstone a memory, without a new version",
scope: "memory",
    params: ById,
    body: Head.partial(),
    response: ShownMemory,
    run({ db }, { params: { id }, body }) {
      amendMemory(db, OWNER, id, body);
      return showMemory(db, OWNER, requireMemory(db, OWNER, id));
    },
  }),
];
