import { z } from "zod";
import { requireMemory } from "../../../cortex/access.ts";
import { findStoredMemory, requireNotRebuilding } from "../../../cortex/journal/projection.ts";
import { attestError, findAttestation } from "../../../cortex/memory/attest.ts";
import { OUTCOMES } from "../../../cortex/memory/salience.ts";
import { currentWeights } from "../../../cortex/memory/usage.ts";
import { type RecallHit, recall } from "../../../cortex/recall/recall.ts";
import { selectProfile } from "../../../cortex/recall/standing-profile.ts";
import { OWNER_VIEW, PRIVATE_VIEW, Scope } from "../../../cortex/scope.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { findSettingProblems } from "../../../platform/settings.ts";
import { MODEL_DEFAULTS, modelSettings } from "../../config/model-settings.ts";
import { resolveAnswerer } from "../../config/teams.ts";
import { conversationNames } from "../../conversations/conversations.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { buildRecallQuery } from "../../models/embedding.ts";
import { resolveModel } from "../../models/models.ts";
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

export const profileEndpoint = endpoint({
  method: "get",
  path: "/api/memories/profile",
  summary: "Read the standing profile: the memories that every private prompt holds",
  scope: "memory:read",
  response: z.object({
    memories: z.array(ShownMemory),
    whole: z.boolean().describe("False if less important memories were left out, and are found by recall"),
  }),
  run(actor) {
    const { db } = actor;
    requireNotRebuilding(db);
    const { entries, whole } = selectProfile(db, PRIVATE_VIEW, Date.now(), usualWindow(actor));
    const memories = entries.map(({ id }) => showMemory(db, requireMemory(db, OWNER_VIEW, id), "medium"));
    return { memories, whole };
  },
});

/** The window of the default agent's model. It has a default, since memory can be read even where no model is set up. */
function usualWindow(actor: Actor): number {
  if (findSettingProblems(modelSettings, actor.env).length > 0) return MODEL_DEFAULTS.windowTokens;
  return resolveModel(actor, { name: resolveAnswerer(actor, undefined, null).model, cause: "chat" })
    .windowTokens;
}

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
    const source = readVersionSource(db, OWNER_VIEW, version);
    return { kind: "memory", id, text, score, outdated, type, source, contradictions };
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
  return { outcome, memories: memories.map((memory) => showMemory(db, memory)) };
}
