import { leaveSpace } from "../../cortex/search/vectors/backlog.ts";
import type { Query } from "../../cortex/search/match.ts";
import { currentSpace } from "../../cortex/search/vectors/space.ts";
import type { Actor } from "../interfaces/actor.ts";
import { embedderOf, embedQuickly, planEmbedding, stalled } from "../models/embedding.ts";
import { timeZoneOf } from "../account/profile.ts";

/** A text as the cortex searches for it. It has no vector, and so goes by keywords alone, if none can be had now. */
export async function queryFor(actor: Actor, text: string, mayEmbed = true): Promise<Omit<Query, "limit">> {
  const vector = mayEmbed ? await vectorOf(actor, text) : undefined;
  return { text, vector, now: Date.now(), timeZone: timeZoneOf(actor.db) };
}

async function vectorOf(actor: Actor, text: string): Promise<Float32Array | undefined> {
  const { db } = actor;
  const embedder = embedderOf(actor);
  if (!embedder) return undefined;
  const usable = text.trim() !== "" && currentSpace.read(db)?.model === embedder.model && !stalled.read(db);
  const vector = usable ? await embedQuickly(db, embedder, text) : undefined;
  const space = vector && currentSpace.read(db);
  if (space && space.centre.length !== vector.length) leaveSpace(db);
  // For an account that only reads, this is the one sign that the model has changed or is back.
  planEmbedding(actor);
  return vector;
}
