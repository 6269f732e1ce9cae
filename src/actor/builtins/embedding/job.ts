import {
  type Embedder,
  EmbeddingError,
  MAX_EMBEDDED_TOKENS,
} from "../../../agent/client/embedding-client.ts";
import { isRebuilding } from "../../../cortex/journal/projection.ts";
import { resetEmbeddings, storeEmbeddings } from "../../../cortex/search/vectors/backlog.ts";
import {
  buildEmbeddingSpace,
  currentSpace,
  type EmbeddingSpace,
  LANDMARKS,
} from "../../../cortex/search/vectors/space.ts";
import type { Database } from "../../../platform/db/database.ts";
import { withDeadline } from "../../../platform/deadline.ts";
import { UserError } from "../../../platform/errors.ts";
import { logError } from "../../../platform/log.ts";
import { type Job, RetryLater } from "../../../platform/scheduler/agenda.ts";
import { getAccountPlan } from "../../billing/limits.ts";
import { capLiftsAt, tokensLeft } from "../../billing/meter.ts";
import type { Actor } from "../../interfaces/actor.ts";
import {
  createEmbedder,
  EMBEDDING_WORK,
  embeddingStalled,
  embedQuickly,
  nextEmbeddingBatch,
} from "../../models/embedding.ts";

/** One for each text, unless the model refused it. */
type Vectors = (Float32Array | undefined)[];

/** OpenAI takes 2,048 texts in a call and Gemini 100. On a local model, a query waits behind the batch. */
const BATCH = 32;
const BATCH_MS = 30_000;
/** Of the day's tokens. A large import must not leave the user unable to chat. */
const KEPT_FOR_TURNS = 0.2;
/** Over about five minutes. Then it rests until the account is next used, since a sleeping one must not keep calling. */
const TRIES = 15;
const MAX_WAIT_MS = 30_000;
const MAX_RETRY_AFTER_MS = 10 * 60_000;
/** In characters: within 512 tokens in any script. */
const SHORT_TEXT = 150;

/** Embeds one batch. Its `ref` is the size of batch that the model has kept up with, if that is known. */
export const embeddingJob: Job<Actor> = {
  name: EMBEDDING_WORK.job,
  async run(actor, ref, failures) {
    const { db, agenda } = actor;
    const embedder = createEmbedder(actor);
    if (!embedder) return;
    const spare = tokensLeft(actor) - getAccountPlan(actor).limits.dailyTokens * KEPT_FOR_TURNS;
    const affordable = Math.floor(spare / MAX_EMBEDDED_TOKENS);
    if (affordable < 1) return agenda.schedule(EMBEDDING_WORK, capLiftsAt());
    // Smaller after each failure, in case the model is too slow for so many.
    const size = Math.min(affordable, Math.max(1, (Number(ref) || BATCH) >> Math.min(failures, 5)));
    const start = Date.now();
    try {
      if (embeddingStalled.read(db)) await embedQuickly(db, embedder, LANDMARKS[0]);
      await withDeadline(BATCH_MS, (signal) => embedNext(db, embedder, { size, failures }, signal));
    } catch (error) {
      if (error instanceof UserError && error.code === "spent")
        return agenda.schedule(EMBEDDING_WORK, capLiftsAt());
      logError("embedding.failed", error, { failures: failures + 1 });
      if (failures + 1 < TRIES) throw new RetryLater(waitAfter(error, failures));
      return;
    }
    const next = Date.now() - start < BATCH_MS / 4 ? Math.min(BATCH, size * 2) : size;
    if (nextEmbeddingBatch(db, 1).length > 0)
      agenda.schedule({ ...EMBEDDING_WORK, ref: `${next}` }, Date.now() + 1);
  },
};

async function embedNext(
  db: Database,
  embedder: Embedder,
  { size, failures }: { size: number; failures: number },
  signal: AbortSignal,
): Promise<void> {
  if (isRebuilding(db)) throw new Error("Memory is being rebuilt.");
  if (currentSpace.read(db)?.model !== embedder.model) resetEmbeddings(db);
  const items = nextEmbeddingBatch(db, size);
  if (items.length === 0) return;
  const embed = (texts: readonly string[]): Promise<Vectors> => embedBatch(embedder, texts, failures, signal);
  const known = currentSpace.read(db);
  const embeddings = await embed(items.map(({ text }) => text));
  const space = known ?? measured(embedder, await embed(LANDMARKS));

  // A search may have seen the change first, and dropped the vectors that this batch was to follow.
  const left = known && !currentSpace.read(db);
  if (left || embeddings.some((vector) => vector && vector.length !== space.centre.length)) {
    resetEmbeddings(db);
    throw new Error("The embedding model's vectors changed their length, so embedding starts again.");
  }
  db.transaction(() => {
    if (!known) currentSpace.write(db, space);
    storeEmbeddings(db, space, items, embeddings);
  });
}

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
async function embedBatch(
  embedder: Embedder,
  texts: readonly string[],
  failures: number,
  signal: AbortSignal,
): Promise<Vectors> {
  try {
    return await embedder.embed(texts, signal);
  } catch (error) {
    if (!mayBeTheTexts(error, failures)) throw error;
  }
  // A provider that rejects even this says nothing about the texts.
  await embedder.embed([LANDMARKS[0]], signal);
  const again = (some: readonly string[]): Promise<Vectors> => embedBatch(embedder, some, failures, signal);
  const half = texts.length >> 1;
  if (half > 0) return [...(await again(texts.slice(0, half))), ...(await again(texts.slice(half)))];
  const [text = ""] = texts;
  return text.length > SHORT_TEXT ? again([text.slice(0, SHORT_TEXT)]) : [undefined];
}

function measured({ model }: Embedder, landmarks: Vectors): EmbeddingSpace {
  const vectors = landmarks.filter((vector) => vector !== undefined);
  if (vectors.length === 0) throw new Error("The embedding model refused every text.");
  return buildEmbeddingSpace(model, vectors);
}

function waitAfter(error: unknown, failures: number): number {
  const told = error instanceof EmbeddingError ? error.retryAfterMs : 0;
  return Math.max(Math.min(told, MAX_RETRY_AFTER_MS), Math.min(1000 * 2 ** failures, MAX_WAIT_MS));
}
