import type { Settings } from "../worker/dev-vars.ts";
import { DEFAULT_EMBEDDERS, parseEmbedderSource, type Source } from "./catalogue.ts";
import { firstToStart, serveModel } from "./serve.ts";

/** An encoder reads a text in one batch, which must be as long as the longest text. */
const SERVER_ARGS = [
  ["--embeddings"],
  ["--parallel", "2"],
  ["--ctx-size", "2048"],
  ["--batch-size", "1024"],
  ["--ubatch-size", "1024"],
  ["--cache-ram", "0"],
].flat();

const NO_EMBEDDER =
  "Dormouse starts without an embedding model, so recall goes by keywords alone. See docs/hosting/embeddings.md.";

/** It starts along with the local chat model. With another chat model, it starts only if LOCAL_EMBEDDING is set. */
export function wantsLocalEmbedder(settings: Settings): boolean {
  const isSet = (name: string): boolean => Boolean(settings[name]?.trim());
  if (isSet("MODEL_EMBEDDING_BASE_URL") || (isSet("MODEL_EMBEDDING") && isSet("MODEL_BASE_URL")))
    return false;
  return isSet("LOCAL_EMBEDDING") || !(isSet("MODEL_BASE_URL") || settings.LOCAL_MODEL === "none");
}

/** Serves the model that LOCAL_EMBEDDING names, or the best default to be had. Returns the Worker's settings for it. */
export async function startLocalEmbedder(choice: string | undefined): Promise<Record<string, string>> {
  const settings = await firstToStart(choice, DEFAULT_EMBEDDERS, (each) => serve(parseEmbedderSource(each)));
  if (!settings) console.warn(NO_EMBEDDER);
  // Cleared, or the Worker would ask the local chat model for an embedding model named in .dev.vars.
  return settings ?? { MODEL_EMBEDDING: "" };
}

async function serve(source: Source): Promise<Record<string, string>> {
  const { url, apiKey, stop } = await serveModel(source, SERVER_ARGS);
  // A chat model loads here too, and fails only when it is asked.
  const trial = await fetch(`${url}/v1/embeddings`, {
    method: "POST",
    headers: { authorization: `Bearer ${apiKey}` },
    body: JSON.stringify({ input: "Hello" }),
  });
  const answer = await trial.text();
  if (!trial.ok) {
    await stop();
    throw new Error(`It gives no embeddings: ${answer}`);
  }
  return {
    MODEL_EMBEDDING: source.name,
    MODEL_EMBEDDING_BASE_URL: `${url}/v1`,
    MODEL_EMBEDDING_API_KEY: apiKey,
  };
}
