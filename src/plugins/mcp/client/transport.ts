import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { guardedFetch, MAX_BULK_VALUES, unlessAborted, withDeadline } from "../../../platform/index.ts";
import type { McpConnection } from "./connection.ts";
import { Outage } from "./health.ts";

const MAX_BYTES = 8 * 2 ** 20;
const BROKE_OFF = `Its answer broke off, or was over ${MAX_BYTES / 2 ** 20} MB.`;
const NO_ANSWER = "It ended the request without an answer.";
const ENDED = "notifications/dormouse/stream_ended";
/** How long a server is given to hear that it should stop some work. */
export const CLOSE_TIMEOUT_MS = 1000;

/** What a server asked for when it turned a request away. */
export interface Challenge {
  metadataUrl: string | undefined;
  scope: string | undefined;
}

/** The server turned a request away for its credentials, so it did not run it. */
export class Challenged extends Error {
  readonly challenge: Challenge;
  /** The token is good, but not for this. */
  readonly lacksScope: boolean;

  constructor(challenge: Challenge, lacksScope: boolean) {
    super("The server asked for credentials.");
    this.challenge = challenge;
    this.lacksScope = lacksScope;
  }
}

/** The request that awaits its answer. They go one at a time. */
interface Awaited {
  id: RequestId;
  method: string;
  /** Its answer is to come in a stream, which may have named a point to resume from. */
  stream?: "open" | "resumable";
}

/**
 * Streamable HTTP through the guard, with nothing open between requests. The SDK leaves a request waiting for its
 * time-out when nothing can answer it any more, so this closes then.
 */
export class McpTransport extends StreamableHTTPClientTransport {
  /** Why it closed by itself. */
  broken: Outage | undefined;
  #cancelling: Promise<void> | undefined;
  #awaited: Awaited | undefined;

  constructor(env: object, connection: McpConnection, headers: Record<string, string>, sessionId?: string) {
    const send = fetchFor(env, connection);
    super(new URL(connection.url), {
      fetch: (url, init) => this.#watch(send(url, init), init?.method),
      requestInit: { headers },
      sessionId,
    });
    this.onerror = ({ message }) => {
      const cut = message.startsWith("SSE stream disconnected") && this.#awaited?.stream !== "resumable";
      if (cut || message.startsWith("Maximum reconnection attempts")) this.#giveUp(BROKE_OFF, message);
    };
    this.onmessage = (message) => {
      const awaited = this.#awaited;
      if (!awaited) return;
      if (!("method" in message)) {
        if (message.id === awaited.id) this.#awaited = undefined;
      } else if (message.method === ENDED && message.params?.id === awaited.id && awaited.stream === "open")
        this.#giveUp(NO_ANSWER);
    };
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message && "id" in message) {
      const request: Awaited = { id: message.id, method: message.method };
      this.#awaited = request;
      await super.send(message, {
        onresumptiontoken() {
          request.stream = "resumable";
        },
      });
      if (this.#awaited === request && !request.stream) this.#giveUp(NO_ANSWER);
    } else if ("method" in message && message.method === "notifications/cancelled") {
      // The SDK would also cancel the greeting and requests that have their answers, which the protocol forbids.
      if (message.params?.requestId !== this.#awaited?.id || this.#awaited?.method === "initialize") return;
      this.#awaited = undefined;
      this.#cancelling = super.send(message);
      await this.#cancelling;
    } else await super.send(message);
  }

  /** Closing aborts every request, so one that tells the server to stop work is given a moment first. */
  async hangUp(): Promise<void> {
    const cancelling = this.#cancelling;
    if (cancelling)
      await withDeadline(CLOSE_TIMEOUT_MS, (signal) => unlessAborted(signal, cancelling)).catch(() => {});
    await this.close();
  }

  async #watch(fetching: Promise<Response>, method: string | undefined): Promise<Response> {
    const request = this.#awaited;
    const resumes = method === "GET" && request?.stream === "resumable";
    const response = await fetching;
    if (resumes && response.status === 405 && request === this.#awaited) this.#giveUp(NO_ANSWER);
    const streams = /^text\/event-stream/i.test(response.headers.get("Content-Type") ?? "");
    if (!request || request.stream || response.status !== 200 || !streams) return response;
    request.stream = "open";
    return withEndMarked(response, request.id);
  }

  #giveUp(fault: string, cause?: string): void {
    this.broken ??= new Outage("failing", fault, cause);
    void this.close();
  }
}

/** The SDK does not say when a stream ends. A last event does, and reaches us only after all that came before it. */
function withEndMarked(response: Response, id: RequestId): Response {
  const mark = `\n\ndata: ${JSON.stringify({ jsonrpc: "2.0", method: ENDED, params: { id } })}\n\n`;
  const marking = new TransformStream({ flush: (stream) => stream.enqueue(new TextEncoder().encode(mark)) });
  return new Response(response.body?.pipeThrough(marking), response);
}

function fetchFor(env: object, { timeout_seconds }: McpConnection): FetchLike {
  // The guard's limit comes second, so that a time-out is always reported as the session's.
  const send = guardedFetch(env, {
    maxBytes: MAX_BYTES,
    maxValues: MAX_BULK_VALUES,
    timeoutMs: timeout_seconds * 1000 + 2 * CLOSE_TIMEOUT_MS,
  });
  return async (url, init) => {
    // A GET that resumes no answer would open the stream on which a server speaks unasked.
    if (init?.method === "GET" && !new Headers(init.headers).has("Last-Event-ID"))
      return new Response(null, { status: 405 });
    const response = await send(url, init);
    const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && error === "insufficient_scope";
    if (response.status !== 401 && !lacksScope) return response;
    await response.body?.cancel();
    throw new Challenged({ metadataUrl: resourceMetadataUrl?.href, scope }, lacksScope);
  };
}
