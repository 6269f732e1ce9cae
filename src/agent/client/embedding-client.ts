import { Buffer } from "node:buffer";
import { z } from "zod";
import { clipToTokens, estimateTokens } from "../../cortex/tokens.ts";
import type { Meter } from "../model.ts";
import { parseRetryAfter } from "./provider-error.ts";
import { CLIENT_OPTIONS } from "./providers/quirks.ts";

export interface EmbeddingEndpoint {
  baseUrl: string;
  apiKey: string | undefined;
  model: string;
}

export interface Embedder {
  model: string;
  /** One call, with no retries. The vectors are in the order of the texts, and all of one length. */
  embed(texts: readonly string[], signal: AbortSignal): Promise<Float32Array[]>;
}

/** Its message holds none of the provider's words, which can quote the text or the key. */
export class EmbeddingError extends Error {
  /** Undefined if the provider did not answer. */
  readonly status: number | undefined;
  readonly retryAfterMs: number;

  constructor(message: string, status?: number, retryAfterMs = 0) {
    super(message);
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

/** About 1,000 bytes. Small models read 512 tokens and refuse more, and a longer text blurs its vector anyway. */
export const MAX_EMBEDDED_TOKENS = 333;

const Usage = z.object({ usage: z.object({ prompt_tokens: z.int().positive() }) });

const Item = z.object({ index: z.number().nullish(), embedding: z.union([z.array(z.number()), z.base64()]) });
const Answer = z.object({ data: z.array(Item) });

/** A model behind an OpenAI-compatible embeddings endpoint. */
export function connectEmbedder(endpoint: EmbeddingEndpoint, meter: Meter): Embedder {
  const { model } = endpoint;
  return {
    model,
    async embed(texts, signal) {
      const input = texts.map((text) => clipToTokens(text.trim(), MAX_EMBEDDED_TOKENS).toWellFormed() || ".");
      const estimate = input.reduce((sum, text) => sum + estimateTokens(text), 0);
      const reservation = await meter(model, { input: estimate, output: 0 }, signal);
      let reported: number | undefined;
      try {
        const answer = await post(endpoint, input, signal).catch((error: unknown) => {
          // A provider may finish, and charge for, a request that was given up on.
          if (!signal.aborted) reported = 0;
          throw error;
        });
        reported = Usage.safeParse(answer).data?.usage.prompt_tokens;
        return parseVectors(answer, texts.length);
      } finally {
        reservation.settle({ input: reported ?? estimate, output: 0, estimated: reported === undefined });
      }
    },
  };
}

async function post(
  { baseUrl, apiKey, model }: EmbeddingEndpoint,
  input: string[],
  signal: AbortSignal,
): Promise<unknown> {
  const sdk = (await import("openai")).OpenAI;
  const client = new sdk({ baseURL: baseUrl, apiKey: apiKey ?? "none", ...CLIENT_OPTIONS });
  // `embeddings.create` always names an encoding, and providers differ in which they reject or ignore.
  return client.post("/embeddings", { body: { model, input }, signal }).catch((error: unknown) => {
    if (!(error instanceof sdk.APIError) || !error.status)
      throw new EmbeddingError("The embedding model could not be reached, or did not answer in time.");
    const message = `The embedding model's provider answered ${error.status}.`;
    throw new EmbeddingError(message, error.status, parseRetryAfter(error.headers));
  });
}

function parseVectors(answer: unknown, expected: number): Float32Array[] {
  const vectors = (Answer.safeParse(answer).data?.data ?? [])
    .sort((a, b) => (a.index ?? 0) - (b.index ?? 0))
    .map(({ embedding }) =>
      typeof embedding === "string" ? decoded(embedding) : new Float32Array(embedding),
    );
  const isSound = (vector: Float32Array): boolean =>
    vector.length > 0 && vector.length === vectors[0]?.length && vector.every(Number.isFinite);
  if (vectors.length === expected && vectors.every(isSound)) return vectors;
  throw new EmbeddingError("The embedding model's answer was not one vector for each text.", 200);
}

function decoded(base64: string): Float32Array {
  const bytes = Buffer.from(base64, "base64");
  return Float32Array.from({ length: bytes.length >> 2 }, (_, i) => bytes.readFloatLE(i * 4));
}
