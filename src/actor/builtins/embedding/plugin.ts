import { z } from "zod";
import { embeddingProgress } from "../../../cortex/search/vectors/backlog.ts";
import { embeddingSettings } from "../../config/model-settings.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { createEmbedder, scheduleEmbedding } from "../../models/embedding.ts";
import { embeddingJob } from "./job.ts";

/** Gives each memory and message a vector, in the background, when MODEL_EMBEDDING is set. */
export const embedding: Plugin = {
  name: "embedding",
  jobs: [embeddingJob],
  health: { settings: [embeddingSettings] },
  on: { maintenance: scheduleEmbedding },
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
          const embedder = createEmbedder(actor);
          if (!embedder) return { model: null, pending: 0, refused: 0 };
          scheduleEmbedding(actor);
          return { model: embedder.model, ...embeddingProgress(actor.db, embedder.model) };
        },
      }),
    ],
  },
};
