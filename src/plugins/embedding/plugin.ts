import { z } from "zod";
import { embedderOf, planEmbedding } from "../../actor/models/embedding.ts";
import { endpoint } from "../../actor/http/endpoint.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { embeddingSettings } from "../../actor/config/model-settings.ts";
import { embeddingProgress } from "../../cortex/search/vectors/backlog.ts";
import { embeddingJob } from "./job.ts";

/** Gives each memory and message a vector, in the background, when MODEL_EMBEDDING is set. */
export const embedding: Plugin = {
name: "embedding",
jobs: [embeddingJob],
health: { settings: [embeddingSettings] },
on: { maintenance: planEmbedding },
http: {
endpoints: [
    endpoint({
      method: "get",
      path: "/api/embeddings",
      summary: "See how far embedding has got, and resume it if it has paused",
      response: z.object({
        model: z.string().nullable().describe("Null if recall goes by keywords alone"),
        pending: z.int().describe("Memories and messages that have yet to be embedded"),
        refused: z.int().describe("Those that the model would not take. Keywords still find them"),
      }),
      run(actor) {
        const embedder = embedderOf(actor);
        if (!embedder) return { model: null, pending: 0, refused: 0 };
        planEmbedding(actor);
        return { model: embedder.model, ...embeddingProgress(actor.db, embedder.model) };
      },
    }),
  ] },
};
