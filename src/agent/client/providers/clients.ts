// Sending a request through the SDK of its protocol.
import type { Anthropic } from "@anthropic-ai/sdk";
import type { OpenAI } from "openai";
import { Refusal } from "../../../platform/errors.ts";
import { fromMessagesEvents } from "../anthropic/events.ts";
import { toMessagesRequest } from "../anthropic/request.ts";
import { toWireRequest } from "../chat-protocol.ts";
import type { Chunk } from "../completion.ts";
import { ModelError, type ModelRequest } from "../../model.ts";
import { Fault, retryAfterOf } from "../provider-error.ts";
import { chunksOf } from "../model-stream.ts";
import { fromResponsesEvents, toResponsesRequest } from "../responses-protocol.ts";
import type { Dialect } from "./dialect.ts";
import { CLIENT_OPTIONS } from "./quirks.ts";

export interface Address {
  baseUrl: string;
  apiKey: string | undefined;
  /** For an Anthropic key that is not bound to a workspace. */
  workspaceId?: string | undefined;
  fetch?: typeof fetch | undefined;
}

/** Sends a request that is ready. It throws a Fault or a ModelError, unless the stream breaks later. */
export type Sender = (signal: AbortSignal) => Promise<AsyncIterable<Chunk>>;

/** The URL guard would not let the request out. */
export class Blocked extends ModelError {}

let openaiSdk: typeof OpenAI | undefined;
let anthropicSdk: typeof Anthropic | undefined;
const openaiClients = new WeakMap<Address, OpenAI>();
const anthropicClients = new WeakMap<Address, Anthropic>();

export function prepare(
  address: Address,
  dialect: Dialect,
  request: ModelRequest,
  outputLimit: number,
): Promise<Sender> {
  return (dialect.quirks.messages ? prepareForAnthropic : prepareForOpenAi)(
    address,
    dialect,
    request,
    outputLimit,
  );
}

async function prepareForOpenAi(
  address: Address,
  dialect: Dialect,
  request: ModelRequest,
  outputLimit: number,
): Promise<Sender> {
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
    const chunks = chunksOf(await asked.asResponse().catch((error: unknown) => rethrow(Sdk, error)));
    return quirks.responses ? fromResponsesEvents(chunks) : chunks;
  };
}

async function prepareForAnthropic(
  address: Address,
  dialect: Dialect,
  request: ModelRequest,
  outputLimit: number,
): Promise<Sender> {
  anthropicSdk ??= (await import("@anthropic-ai/sdk")).Anthropic;
  const Sdk = anthropicSdk;
  // With no key at all, the SDK would look for the operator's in the environment.
  const { baseUrl, apiKey = "none", workspaceId, fetch } = address;
  const { body, prefix } = toMessagesRequest(request, dialect, outputLimit);
  return async (signal) => {
    const { messages } = anthropicClients.getOrInsertComputed(
      address,
      // The SDK adds the version itself.
      () =>
        new Sdk({
          baseURL: baseUrl.replace(/\/v1\/?$/, ""),
          apiKey,
          fetch,
          maxRetries: 0,
          logLevel: "off",
          openTelemetry: false,
        }),
    );
    const asked = messages.create({ ...body, ...(workspaceId && { workspace_id: workspaceId }) }, { signal });
    const response = await asked.asResponse().catch((error: unknown) => rethrow(Sdk, error));
    return fromMessagesEvents(chunksOf(response), prefix);
  };
}

function rethrow(sdk: typeof OpenAI | typeof Anthropic, error: unknown): never {
  if (error instanceof sdk.APIConnectionError) {
    throw error.cause instanceof Refusal
      ? new Blocked(`The model's address cannot be used. ${error.cause.message}`)
      : new Fault("unreachable");
  }
  if (!(error instanceof sdk.APIError)) throw error;
  const { status, message, error: body, headers } = error;
  // Anthropic's SDK appends the request's id and path to the provider's words.
  const detail = "apiMessage" in error && error.apiMessage ? `${status} ${error.apiMessage}` : message;
  throw new Fault("refused", { status, detail, body, retryAfterMs: retryAfterOf(headers) });
}
