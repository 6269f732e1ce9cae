// Sending a request through the SDK of its protocol.
import type { Anthropic } from "@anthropic-ai/sdk";
import type { OpenAI } from "openai";
import { UserError } from "../../../platform/errors.ts";
import { ModelError, type ModelRequest } from "../../model.ts";
import { fromMessagesEvents } from "../anthropic/events.ts";
import { toMessagesRequest } from "../anthropic/request.ts";
import { toWireRequest } from "../chat-protocol.ts";
import type { CompletionChunk } from "../completion.ts";
import { streamChunks } from "../model-stream.ts";
import { ProviderError, parseRetryAfter } from "../provider-error.ts";
import { fromResponsesEvents, toResponsesRequest } from "../responses-protocol.ts";
import type { Dialect } from "./dialect.ts";
import { CLIENT_OPTIONS } from "./quirks.ts";

export interface ProviderAddress {
  baseUrl: string;
  apiKey: string | undefined;
  /** For an Anthropic key that is not bound to a workspace. */
  workspaceId?: string | undefined;
  fetch?: typeof fetch | undefined;
}

/** Sends a prepared request. It rejects with a ProviderError or a ModelError. The stream can still fail later. */
export type RequestSender = (signal: AbortSignal) => Promise<AsyncIterable<CompletionChunk>>;

/** The URL guard would not let the request out. */
export class RequestBlocked extends ModelError {}

const ANTHROPIC_OPTIONS = { maxRetries: 0, logLevel: "off", openTelemetry: false } as const;

let openaiSdk: typeof OpenAI | undefined;
let anthropicSdk: typeof Anthropic | undefined;
const openaiClients = new WeakMap<ProviderAddress, OpenAI>();
const anthropicClients = new WeakMap<ProviderAddress, Anthropic>();

export async function prepareForOpenAi(
  address: ProviderAddress,
  dialect: Dialect,
  request: ModelRequest,
  outputLimit: number,
): Promise<RequestSender> {
  openaiSdk ??= (await import("openai")).OpenAI;
  const Sdk = openaiSdk;
  const { baseUrl: baseURL, apiKey = "none", fetch } = address;
  const { quirks } = dialect;
  const body = toWireRequest(request, dialect, outputLimit);
  const headers =
    request.cache && quirks.cacheKeyHeader ? { [quirks.cacheKeyHeader]: request.cache.key } : {};
  return async (signal) => {
    const { chat, responses } = openaiClients.getOrInsertComputed(
      address,
      () => new Sdk({ baseURL, apiKey, fetch, ...CLIENT_OPTIONS }),
    );
    const asked = quirks.responses
      ? responses.create(toResponsesRequest(body, outputLimit), { signal, headers })
      : chat.completions.create(body, { signal, headers });
    const chunks = streamChunks(await asked.asResponse().catch((error: unknown) => rethrow(Sdk, error)));
    return quirks.responses ? fromResponsesEvents(chunks) : chunks;
  };
}

export async function prepareForAnthropic(
  address: ProviderAddress,
  dialect: Dialect,
  request: ModelRequest,
  outputLimit: number,
): Promise<RequestSender> {
  anthropicSdk ??= (await import("@anthropic-ai/sdk")).Anthropic;
  const Sdk = anthropicSdk;
  // With no key at all, the SDK would look for the operator's in the environment.
  const { baseUrl, apiKey = "none", workspaceId, fetch } = address;
  const { body, prefix } = toMessagesRequest(request, dialect, outputLimit);
  return async (signal) => {
    const { messages } = anthropicClients.getOrInsertComputed(
      address,
      // The SDK adds the version itself.
      () => new Sdk({ baseURL: baseUrl.replace(/\/v1\/?$/, ""), apiKey, fetch, ...ANTHROPIC_OPTIONS }),
    );
    const asked = messages.create({ ...body, ...(workspaceId && { workspace_id: workspaceId }) }, { signal });
    const response = await asked.asResponse().catch((error: unknown) => rethrow(Sdk, error));
    return fromMessagesEvents(streamChunks(response), prefix);
  };
}

function rethrow(sdk: typeof OpenAI | typeof Anthropic, error: unknown): never {
  if (error instanceof sdk.APIConnectionError) {
    throw error.cause instanceof UserError
      ? new RequestBlocked(`The model's address cannot be used. ${error.cause.message}`)
      : new ProviderError("unreachable");
  }
  if (!(error instanceof sdk.APIError)) throw error;
  const { status, message, error: body, headers } = error;
  // Anthropic's SDK appends the request's id and path to the provider's words.
  const detail = "apiMessage" in error && error.apiMessage ? `${status} ${error.apiMessage}` : message;
  throw new ProviderError("refused", { status, detail, body, retryAfterMs: parseRetryAfter(headers) });
}
