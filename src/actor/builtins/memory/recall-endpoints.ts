import { z } from "zod";
import { findStoredMemory } from "../../../cortex/journal/projection.ts";
import { attestError, findAttestation } from "../../../cortex/memory/attest.ts";
import { OUTCOMES } from "../../../cortex/memory/salience.ts";
import { currentWeights } from "../../../cortex/memory/usage.ts";
import { type RecallHit, recall } from "../../../cortex/recall/recall.ts";
import { OWNER_VIEW, PRIVATE_VIEW, Scope } from "../../../cortex/scope.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { conversationNames } from "../../conversations/conversations.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import { buildRecallQuery } from "../../models/embedding.ts";
import { requireRun } from "../../runs/runs.ts";
import { readVersionSource, ShownMemory, Source, showMemory } from "./response-schemas.ts";

const Found = z.object({
  id: z.string(),
  text: z.string(),
  score: z.number(),
  outdated: z
    .boolean()
    .describe("A memory outside its validity, or a message whose content was since corrected"),
});
const ShownHit = z.discriminatedUnion("kind", [
  Found.extend({
    kind: z.literal("memory"),
    type: z.string(),
    source: Source,
    contradictions: z.array(Found.pick({ id: true, text: true })),
  }),
  Found.extend({
    kind: z.literal("message"),
    conversation: z.string(),
    role: z.string(),
    speaker: z.string().optional(),
    at: Timestamp,
  }),
]);

const ByRun = z.object({ id: z.string() });
const Attested = z.object({ outcome: z.enum(OUTCOMES).optional(), memories: z.array(ShownMemory) });

export const recallEndpoints = [
  endpoint({
    method: "get",
    path: "/api/recall",
    summary: "Search memories and past messages, as the agent does in private",
    scope: "memory:read",
    query: z.object({
      q: z.string().max(10_000),
      limit: z.coerce.number().int().min(1).max(100).default(10),
      scope: Scope.optional().describe("Searches this scope instead"),
    }),
    response: z.object({ hits: z.array(ShownHit) }),
    async run(actor, { query: { q, limit, scope } }) {
      const query = { ...(await buildRecallQuery(actor, q)), limit };
      const hits = recall(actor.db, scope ? { reads: [scope], writes: scope } : PRIVATE_VIEW, query);
      const keys = hits.flatMap((hit) => (hit.kind === "message" ? hit.message.conversation : []));
      const names = conversationNames(actor.db, keys);
      return { hits: hits.map((hit) => showHit(actor.db, hit, names)) };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/runs/{id}/memories",
    summary: "List the memories that a run's answer drew on",
    params: ByRun,
    response: Attested,
    run: ({ db }, { params }) => showAttestation(db, params.id),
  }),
  endpoint({
    method: "post",
    path: "/api/runs/{id}/wrong",
    summary: "Report that a run's answer had a factual error, so that salience learns from it",
    params: ByRun,
    response: Attested,
    run({ db }, { params: { id } }) {
      if (!attestError(db, id))
        throw new UserError("rate_limited", "Too many attestations at once. Try again in a second.");
      return showAttestation(db, id);
    },
  }),
  endpoint({
    method: "get",
    path: "/api/salience",
    summary: "Read the weights that salience has learned",
    scope: "memory:read",
    response: z.object({ weights: z.record(z.string(), z.number()) }),
    run: ({ db }) => ({ weights: currentWeights(db) }),
  }),
];

function showHit(db: Database, hit: RecallHit, conversations: Map<number, string>): z.infer<typeof ShownHit> {
  const { score, outdated } = hit;
  if (hit.kind === "memory") {
    const { id, text, type, version } = hit.memory;
    const contradictions = hit.contradictions.map((other) => ({ id: other.id, text: other.text }));
    return {
      kind: "memory",
      id,
      text,
      score,
      outdated,
      type,
      source: readVersionSource(db, OWNER_VIEW, version),
      contradictions,
    };
  }
  const { id, text, role, speaker, at, conversation } = hit.message;
  return {
    kind: "message",
    id,
    text,
    score,
    outdated,
    conversation: conversations.get(conversation) ?? "",
    role,
    speaker: speaker ?? undefined,
    at: timestamp(at),
  };
}

function showAttestation(db: Database, run: string): z.infer<typeof Attested> {
  const { outcome, cited = [] } = findAttestation(db, requireRun(db, run).id) ?? {};
  const memories = cited.flatMap((id) => findStoredMemory(db, id) ?? []);
  return { outcome, memories: memories.map((memory) => showMemory(db, OWNER_VIEW, memory)) };
}
