// What a search and the background work share: the embedding model, and whether there is work for it.
import { TimedOut, withDeadline } from "../../platform/deadline.ts";
import { connectEmbedder, type Embedder } from "../../agent/client/embedding-client.ts";
import type { Meter } from "../../agent/model.ts";
import type { Database } from "../../platform/db/database.ts";
import { mark } from "../../platform/db/kv.ts";
import { Refusal } from "../../platform/errors.ts";
import { type Item, nextToEmbed } from "../../cortex/search/vectors/backlog.ts";
import { currentSpace } from "../../cortex/search/vectors/space.ts";
import type { Actor } from "../interfaces/actor.ts";
import { lookUpModel } from "./known-models.ts";
import { logError } from "../../platform/log.ts";
import { meterFor, tokensLeft } from "../billing/meter.ts";
import { openRuns } from "../runs/runs.ts";
import { embeddingSettings, priceSettings } from "../config/model-settings.ts";

export const EMBEDDING_WORK = { lane: "embedding", job: "embedding", ref: "" };

/** Lets a burst of writes share one call. */
const DELAY_MS = 1000;
const QUERY_MS = 2000;

/** Set while the model is too slow for a search to wait for. It is stored, because most turns wake a new object. */
export const stalled = mark<true>("embedding-stalled");

/** Undefined if there is none. Wrong settings are for /healthz to report, and must not fail a turn. */
export function embedderOf(actor: Actor): Embedder | undefined {
  try {
    const endpoint = embeddingSettings(actor.env);
    if (!endpoint) return undefined;
    const stated = priceSettings(actor.env).MODEL_PRICES?.get(endpoint.model);
    // The meter would wait for other calls to settle, and a search must not.
    const meter: Meter = async (model, wanted) => {
      if (tokensLeft(actor) < wanted.input)
        throw new Refusal("spent", "No tokens are left for embedding today.");
      return meterFor(actor, "embedding", { prices: stated ?? lookUpModel(endpoint).prices })(model, wanted);
    };
    return connectEmbedder(endpoint, meter);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Stops short of the question of a running turn, which that turn must not recall. */
export function nextBatch(db: Database, limit: number): Item[] {
  const questions = openRuns(db).flatMap(({ question }) => question ?? []);
  return nextToEmbed(db, limit, Math.min(Number.MAX_SAFE_INTEGER, ...questions));
}

export function planEmbedding(actor: Actor): void {
  const { db, agenda } = actor;
  const embedder = embedderOf(actor);
  if (!embedder) return;
  const { model = embedder.model } = currentSpace.read(db) ?? {};
  if (model !== embedder.model || stalled.read(db) || nextBatch(db, 1).length > 0)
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
    stalled.clear(db);
    return vector;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    logError("embedding.query-failed", error);
    if (error instanceof TimedOut) stalled.write(db, true);
    return undefined;
  }
}
