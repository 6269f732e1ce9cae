import { type Embedder, EmbeddingError } from "../../../agent/client/embedding-client.ts";
import { LANDMARKS } from "../../../cortex/search/vectors/space.ts";

/** In characters: within 512 tokens in any script. */
const SHORT_TEXT = 150;

/** Some servers answer 500 to a text that they cannot take, so a fault that keeps coming back is suspect too. */
function mayBeTheTexts(error: unknown, failures: number): boolean {
  const status = error instanceof EmbeddingError ? error.status : undefined;
  if (status === undefined || status === 429) return false;
  return [400, 413, 422].includes(status) || failures >= 2;
}

/**
 * Embeds what the provider will take. A rejected batch is halved, which also finds the provider's batch size, and a
 * rejected text is cut short, then left without a vector. Throws if the fault is the provider's own.
 */
export async function embedBatch(
  embedder: Embedder,
  texts: readonly string[],
  failures: number,
  signal: AbortSignal,
): Promise<(Float32Array | undefined)[]> {
  try {
    return await embedder.embed(texts, signal);
  } catch (error) {
    if (!mayBeTheTexts(error, failures)) throw error;
  }
  // A provider that rejects even this says nothing about the texts.
  await embedder.embed([LANDMARKS[0]], signal);
  const again = (some: readonly string[]): Promise<(Float32Array | undefined)[]> =>
    embedBatch(embedder, some, failures, signal);
  const half = texts.length >> 1;
  if (half > 0) return [...(await again(texts.slice(0, half))), ...(await again(texts.slice(half)))];
  const [text = ""] = texts;
  return text.length > SHORT_TEXT ? again([text.slice(0, SHORT_TEXT)]) : [undefined];
}
