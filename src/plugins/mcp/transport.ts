import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { MAX_BULK_VALUES } from "../../actor/json-shape.ts";
import { guardedFetch } from "../../actor/outbound.ts";
import { unlessAborted, withDeadline } from "../../agent/deadline.ts";
import type { Connection } from "./connection.ts";
import { Outage } from "./health.ts";

const MOST_BYTES = 8 * 2 ** 20;
/** How long a server is given to hear that it should stop some work. */
export const FAREWELL_MS = 1000;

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

/** Streamable HTTP through the guard, with nothing open between requests. */
export class Transport extends StreamableHTTPClientTransport {
  /** Why it closed by itself. */
  broken: Outage | undefined;
  #cancelling: Promise<void> | undefined;
  /** Requests go one at a time, so only the last can be unanswered. */
  #cancellable: RequestId | undefined;
  #resumable = false;

  constructor(env: object, connection: Connection, headers: Record<string, string>, sessionId?: string) {
    super(new URL(connection.url), { fetch: fetchFor(env, connection), requestInit: { headers }, sessionId });
    // The SDK leaves a request waiting for its time-out when the stream that would answer it is gone for good.
    this.onerror = ({ message }) => {
      const cut = message.startsWith("SSE stream disconnected") && !this.#resumable;
      if (!cut && !message.startsWith("Maximum reconnection attempts")) return;
      const fault = `Its answer broke off, or was over ${MOST_BYTES / 2 ** 20} MB.`;
      this.broken ??= new Outage("failing", fault, message);
      void this.close();
    };
  }

  override send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message && "id" in message) {
      this.#resumable = false;
      this.#cancellable = message.method === "initialize" ? undefined : message.id;
    }
    const cancels = "method" in message && message.method === "notifications/cancelled";
    // The SDK would also cancel the greeting and requests that have their answers, which the protocol forbids.
    if (cancels && message.params?.requestId !== this.#cancellable) return Promise.resolve();
    const sending = super.send(message, {
      onresumptiontoken: () => {
        this.#resumable = true;
      },
    });
    if (cancels) this.#cancelling = sending;
    return sending;
  }

  /** Closing aborts every request, so one that tells the server to stop work is given a moment first. */
  async hangUp(): Promise<void> {
    const cancelling = this.#cancelling;
    if (cancelling)
      await withDeadline(FAREWELL_MS, (signal) => unlessAborted(signal, cancelling)).catch(() => {});
    await this.close();
  }
}

function fetchFor(env: object, { timeout_seconds }: Connection): FetchLike {
  // The guard's limit comes second, so that a time-out is always reported as the session's.
  const send = guardedFetch(env, {
    maxBytes: MOST_BYTES,
    maxValues: MAX_BULK_VALUES,
    timeoutMs: timeout_seconds * 1000 + 2 * FAREWELL_MS,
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
