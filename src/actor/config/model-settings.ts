// The operator's settings for models.
import { z } from "zod";
import type { PriceList } from "#model-table";
import type { EmbeddingEndpoint } from "../../agent/client/embedding-client.ts";
import { REQUEST_MINUTES } from "../../agent/client/provider-error.ts";
import { PROVIDER_NAMES } from "../../agent/client/providers/quirks.ts";
import { HttpUrl, type Settings, settings } from "../../platform/settings.ts";

export const MODEL_DEFAULTS = { windowTokens: 32_000, outputTokens: 8192, timeoutSeconds: 120 };

export const MIN_WINDOW_TOKENS = 1000;

/** A longer answer would not fit its row. */
export const MODEL_LIMITS = { outputTokens: 64_000, timeoutSeconds: REQUEST_MINUTES * 60 };

const WindowTokens = z.coerce
  .number("must be a number")
  .min(MIN_WINDOW_TOKENS, `must be at least ${MIN_WINDOW_TOKENS}`);

export const WorkspaceId = z
  .string()
  .regex(/^[\w-]{1,100}$/, "must be a workspace's id, such as wrkspc_01AbC");

export type Prices = readonly PriceList[];

const STATED = /^(\S+?)\s*=\s*(\d*\.?\d+(?:\s*\/\s*\d*\.?\d+){1,3})$/;

/** Reads `NAME=INPUT/OUTPUT/CACHED/CACHE_WRITE, ...`. The last two are the input's price if left out. */
const StatedPrices = z.string().transform((text, context) => {
  const stated = new Map<string, Prices>();
  for (const entry of text.split(",").flatMap((each) => each.trim() || [])) {
    const [, name, figures] = STATED.exec(entry) ?? [];
    if (!name || !figures) {
      context.addIssue(`must be a list such as "my-model=3/15/0.3", but has "${entry}"`);
      return z.NEVER;
    }
    const [fresh = 0, output = 0, cached = fresh, cacheWritten = fresh] = figures.split("/").map(Number);
    stated.set(name, [{ tiers: [[0, fresh, cached, cacheWritten, output]] }]);
  }
  return stated;
});

export const modelSettings = settings(
  {
    MODEL_BASE_URL: HttpUrl.describe(
      "An OpenAI-compatible chat-completions endpoint, or Anthropic's API. Without it, `npm start` runs [a local model](../hosting/local-model.md)",
    ),
    MODEL_API_KEY: z.string().optional().describe("Its key"),
    MODEL_MAIN: z.string().describe("The model's name"),
    MODEL_CHEAP: z
      .string()
      .optional()
      .describe(
        "The model that writes memories and summaries, with one call or more for each message. By default the main one",
      ),
    MODEL_CONTEXT_TOKENS: WindowTokens.optional().describe(
      "The main model's window. By default its [known size](../guides/usage.md#windows), or else 32000",
    ),
    MODEL_CHEAP_CONTEXT_TOKENS: WindowTokens.optional().describe("The cheap model's window, likewise"),
    MODEL_PRICES: StatedPrices.optional().describe(
      "Your own [prices](../guides/usage.md#prices), in US dollars for a million tokens: `NAME=INPUT/OUTPUT/CACHED`, separated by commas",
    ),
    MODEL_OUTPUT_TOKENS: z.coerce
      .number("must be a number")
      .int("must be a whole number")
      .min(1, "must be at least 1")
      .max(MODEL_LIMITS.outputTokens, `must be at most ${MODEL_LIMITS.outputTokens}`)
      .default(MODEL_DEFAULTS.outputTokens)
      .describe("The limit on one answer, reasoning included. At most 64000"),
    MODEL_TIMEOUT_SECONDS: z.coerce
      .number("must be a number")
      .positive("must be more than 0")
      .max(MODEL_LIMITS.timeoutSeconds, `must be at most ${MODEL_LIMITS.timeoutSeconds}`)
      .default(MODEL_DEFAULTS.timeoutSeconds)
      .describe("The longest wait for an answer to start, or to go on. At most 300"),
    MODEL_WORKSPACE_ID: WorkspaceId.optional().describe(
      "The workspace, for an [Anthropic](../guides/models.md#anthropic) key that is not bound to one",
    ),
    MODEL_PROVIDER: z
      .enum(PROVIDER_NAMES, `must be one of ${PROVIDER_NAMES.join(", ")}`)
      .optional()
      .describe(
        "Whose [quirks](../guides/models.md#providers) the endpoint has. By default told from the URL",
      ),
  },
  "To use a model, set MODEL_BASE_URL, MODEL_API_KEY and MODEL_MAIN to an OpenAI-compatible endpoint " +
    "(under `npm start`, in .dev.vars) and restart Dormouse.",
);

export const priceSettings = settings({ MODEL_PRICES: StatedPrices.optional() });

const offer = settings({
  MODEL_MAIN: z.string().optional(),
  MODEL_CHEAP: z.string().optional(),
  MODEL_OFFERED: z
    .string()
    .optional()
    .describe(
      "More model names, separated by commas, that users may [choose](../guides/models.md) at your expense",
    ),
});

/** The models that a user may ask for with the operator's key. */
export function offeredModels(env: object): string[] {
  const { MODEL_MAIN, MODEL_CHEAP, MODEL_OFFERED = "" } = offer(env);
  return [...new Set([MODEL_MAIN, MODEL_CHEAP, ...MODEL_OFFERED.split(/[\s,]+/)].flatMap((id) => id || []))];
}

const embeddingModel = settings({
  MODEL_EMBEDDING: z
    .string()
    .optional()
    .describe("An [embedding model](../hosting/embeddings.md). With none, recall goes by keywords"),
});

const embeddingProvider = settings({
  MODEL_EMBEDDING_BASE_URL: HttpUrl.optional().describe(
    "Its endpoint, if that is not the chat model's. This one never gets `MODEL_API_KEY`",
  ),
  MODEL_EMBEDDING_API_KEY: z.string().optional().describe("Its key, if that is not the chat model's"),
});

const chatProvider = settings({ MODEL_BASE_URL: HttpUrl, MODEL_API_KEY: z.string().optional() });

/** Undefined with no MODEL_EMBEDDING. The chat provider's key never goes to another URL. */
export const embeddingSettings: Settings<EmbeddingEndpoint | undefined> = (env) => {
  const model = embeddingModel(env).MODEL_EMBEDDING;
  if (!model) return undefined;
  const { MODEL_EMBEDDING_BASE_URL: baseUrl, MODEL_EMBEDDING_API_KEY: apiKey } = embeddingProvider(env);
  if (baseUrl) return { model, baseUrl, apiKey };
  const { MODEL_BASE_URL, MODEL_API_KEY } = chatProvider(env);
  return { model, baseUrl: MODEL_BASE_URL, apiKey: apiKey ?? MODEL_API_KEY };
};
