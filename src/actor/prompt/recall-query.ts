import type { SearchQuery } from "../../cortex/search/match.ts";
import { resetEmbeddings } from "../../cortex/search/vectors/backlog.ts";
import { currentSpace } from "../../cortex/search/vectors/space.ts";
import { getTimeZone } from "../account/profile.ts";
import type { Actor } from "../interfaces/actor.ts";
import { createEmbedder, embeddingStalled, embedQuickly, scheduleEmbedding } from "../models/embedding.ts";

/** A text as the cortex searches for it. It has no vector, and so goes by keywords alone, if none can be had now. */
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
