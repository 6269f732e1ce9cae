// What a search and the background work share: the embedding model, and whether there is work for it.

import { connectEmbedder, type Embedder } from "../../agent/client/embedding-client.ts";
import type { Meter } from "../../agent/model.ts";
import type { SearchQuery } from "../../cortex/search/match.ts";
import { type EmbeddingItem, nextToEmbed, resetEmbeddings } from "../../cortex/search/vectors/backlog.ts";
import { currentSpace } from "../../cortex/search/vectors/space.ts";
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { TimedOut, withDeadline } from "../../platform/deadline.ts";
import { UserError } from "../../platform/errors.ts";
import { logError } from "../../platform/log.ts";
import { getTimeZone } from "../account/profile.ts";
import { createMeter, tokensLeft } from "../billing/meter.ts";
import { embeddingSettings, priceSettings } from "../config/model-settings.ts";
import type { Actor } from "../interfaces/actor.ts";
import { openRuns } from "../runs/runs.ts";
import { lookUpModel } from "./known-models.ts";

export const EMBEDDING_WORK = { lane: "embedding", job: "embedding", ref: "" };

/** Lets a burst of writes share one call. */
const DELAY_MS = 1000;
const QUERY_MS = 2000;

/** Set while the model is too slow for a search to wait for. It is stored, because most turns wake a new object. */
export const embeddingStalled = kv<true>("embedding-stalled");

/** Undefined if there is none. Wrong settings are for /healthz to report, and must not fail a turn. */
export function createEmbedder(actor: Actor): Embedder | undefined {
  try {
    const endpoint = embeddingSettings(actor.env);
    if (!endpoint) return undefined;
    const stated = priceSettings(actor.env).MODEL_PRICES?.get(endpoint.model);
    // The meter would wait for other calls to settle, and a search must not.
    const meter: Meter = async (model, wanted) => {
      if (tokensLeft(actor) < wanted.input)
        throw new UserError("spent", "No tokens are left for embedding today.");
      const prices = stated ?? lookUpModel(endpoint).prices;
      return createMeter(actor, "embedding", { prices })(model, wanted);
    };
    return connectEmbedder(endpoint, meter);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Leaves out the question of a running turn, so that the turn does not recall its own question. */
export function nextEmbeddingBatch(db: Database, limit: number): EmbeddingItem[] {
  const questions = openRuns(db).flatMap(({ question }) => question ?? []);
  return nextToEmbed(db, limit, Math.min(Number.MAX_SAFE_INTEGER, ...questions));
}

export function scheduleEmbedding(actor: Actor): void {
  const { db, agenda } = actor;
  const embedder = createEmbedder(actor);
  if (!embedder) return;
  const { model = embedder.model } = currentSpace.read(db) ?? {};
  if (model !== embedder.model || embeddingStalled.read(db) || nextEmbeddingBatch(db, 1).length > 0)
    agenda.ensure(EMBEDDING_WORK, Date.now() + DELAY_MS);
}

/** A text's vector, if it comes soon enough for a search. Notes whether the model is that quick. */
export async function embedQuickly(
  db: Database,
  embedder: Embedder,
  text: string,
): Promise<Float32Array | undefined> {
  try {
    const [vector] = await withDeadline(QUERY_MS, (signal) => embedder.embed([text], signal));
    embeddingStalled.clear(db);
    return vector;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    logError("embedding.query-failed", error);
    if (error instanceof TimedOut) embeddingStalled.write(db, true);
    return undefined;
  }
}

/** The search query for a text. If no embedding can be had quickly, it has no vector and uses keywords alone. */
export async function buildRecallQuery(
  actor: Actor,
  text: string,
  mayEmbed = true,
): Promise<Omit<SearchQuery, "limit">> {
  const vector = mayEmbed ? await fetchQueryVector(actor, text) : undefined;
  return { text, vector, now: Date.now(), timeZone: getTimeZone(actor.db) };
}

async function fetchQueryVector(actor: Actor, text: string): Promise<Float32Array | undefined> {
  const { db } = actor;
  const embedder = createEmbedder(actor);
  if (!embedder) return undefined;
  const usable =
    text.trim() !== "" && currentSpace.read(db)?.model === embedder.model && !embeddingStalled.read(db);
  const vector = usable ? await embedQuickly(db, embedder, text) : undefined;
  const space = vector && currentSpace.read(db);
  if (space && space.centre.length !== vector.length) resetEmbeddings(db);
  // For an account that only reads, this is the one sign that the model has changed or is back.
  scheduleEmbedding(actor);
  return vector;
}
