import { z } from "zod";
import { TimedOut, unlessAborted } from "../deadline.ts";
import { UserError } from "../errors.ts";
import { createJsonLimiter } from "../json-limits.ts";
import { settings } from "../settings.ts";
import { reasonToBlockUrl } from "./private-address.ts";

export const outboundSettings = settings({
  FETCH_ALLOWED_ORIGINS: z
    .string()
    .default("")
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .refine((list) => list.every(isOrigin), {
      error: "must list origins with no path or wildcard, such as http://127.0.0.1:8080",
    })
    .transform((list) => list.map((entry) => new URL(entry).origin))
    .describe(
      "Private origins that users and models may reach despite [the guard](../guides/web.md#the-guard), separated by commas",
    ),
});

export interface FetchLimits {
  /** The largest response body, once decompressed. */
  maxBytes?: number;
  /** The most JSON values in the response, or in each of its events. Set it if the body will be parsed. */
  maxValues?: number;
  /** From the request to the last byte of the answer, redirects included. */
  timeoutMs?: number;
}

/** A service that can connect to public addresses only. A self-hosted workerd can bind one. */
interface NetworkBinding {
  PUBLIC_NETWORK?: Pick<Fetcher, "fetch">;
}

interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body: ArrayBuffer | null;
}

/** Awaits one step of a request, and fails once the whole request's time is up. */
type Wait = <Result>(work: Promise<Result>) => Promise<Result>;

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** The `fetch` for every URL that a user or a model supplies. The default limits leave room for a model's stream. */
export function guardedFetch(
  env: object,
  { maxBytes = 32 * 2 ** 20, maxValues, timeoutMs = 600_000 }: FetchLimits = {},
): typeof fetch {
  return async (input, init) => {
    const allowed = outboundSettings(env).FETCH_ALLOWED_ORIGINS;
    const url = requireAllowedUrl(URL.parse(input instanceof Request ? input.url : input), allowed);
    const request = new Request(input, init);
    const abort = new AbortController();
    const signal = AbortSignal.any([request.signal, abort.signal]);
    const wait = createWaiter(timeoutMs, abort, signal);
    const { PUBLIC_NETWORK }: NetworkBinding = env;

    const body = request.body && (await wait(request.arrayBuffer()));
    let hop: Hop = { url, method: request.method, headers: new Headers(request.headers), body };
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const { url, ...parts } = hop;
      // Many sites refuse a request with no user agent, and workerd sends none by default.
      if (!parts.headers.has("user-agent")) parts.headers.set("user-agent", "Dormouse");
      const network = PUBLIC_NETWORK && !allowed.includes(url.origin) ? PUBLIC_NETWORK : globalThis;
      const response = await wait(network.fetch(new Request(url, { ...parts, signal, redirect: "manual" })));
      const location = REDIRECTS.includes(response.status) && response.headers.get("location");
      if (!location || request.redirect === "manual")
        return limitResponse(response, url, { maxBytes, maxValues }, wait);
      await response.body?.cancel();
      const preface = `${url.origin} sent a redirect. `;
      const target = requireAllowedUrl(URL.parse(location, url.href), allowed, preface);
      hop = nextHop(hop, response.status, target);
    }
    throw new UserError("forbidden", `${url.origin} redirected more than ${MAX_REDIRECTS} times.`);
  };
}

function isOrigin(entry: string): boolean {
  const url = URL.parse(entry);
  return url !== null && /^https?:\/\/[^*]+$/.test(url.origin) && url.href === `${url.origin}/`;
}

function requireAllowedUrl(url: URL | null, allowed: readonly string[], preface = ""): URL {
  if (!url) throw new UserError("invalid", `${preface}The address is not a complete URL.`);
  const reason = reasonToBlockUrl(url, allowed);
  if (reason) throw new UserError("forbidden", preface + reason);
  return url;
}

function nextHop(hop: Hop, status: number, url: URL): Hop {
  const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  const { method, body } = becomesGet ? { method: "GET", body: null } : hop;
  if (url.origin === hop.url.origin) {
    const kept = [...hop.headers].filter(([name]) => !becomesGet || !name.startsWith("content-"));
    return { url, method, body, headers: new Headers(kept) };
  }
  if (method === "GET" || method === "HEAD") return { url, method, body: null, headers: new Headers() };
  throw new UserError(
    "forbidden",
    `${hop.url.origin} redirected a ${method} to ${url.origin}. It was not sent there, since that is another origin.`,
  );
}

/** A timer runs only during a wait, so an answer that nobody reads does not keep the object awake. */
function createWaiter(timeoutMs: number, abort: AbortController, signal: AbortSignal): Wait {
  const deadline = Date.now() + timeoutMs;
  const expire = (): void => abort.abort(new TimedOut(`No full answer within ${timeoutMs / 1000} seconds.`));
  return (work) => {
    if (Date.now() > deadline) expire();
    const timer = setTimeout(expire, deadline - Date.now());
    return unlessAborted(signal, work).finally(() => clearTimeout(timer));
  };
}

function limitResponse(
  response: Response,
  url: URL,
  { maxBytes, maxValues }: FetchLimits & { maxBytes: number },
  wait: Wait,
): Response {
  const checkShape = maxValues ? createJsonLimiter(`The answer from ${url.origin}`, maxValues) : undefined;
  const reader: ReadableStreamDefaultReader<Uint8Array> | undefined = response.body?.getReader();
  let bytes = 0;
  const body =
    reader &&
    new ReadableStream<Uint8Array>(
      {
        async pull(stream) {
          const { done, value } = await wait(reader.read());
          if (done) return stream.close();
          bytes += value.length;
          try {
            checkSize(url, bytes, maxBytes);
            checkShape?.(value);
          } catch (error) {
            await reader.cancel();
            throw error;
          }
          stream.enqueue(value);
        },
        cancel: (reason) => reader.cancel(reason),
      },
      { highWaterMark: 0 },
    );
  return Object.defineProperty(new Response(body, response), "url", { value: url.href });
}

function checkSize(url: URL, bytes: number, maxBytes: number): void {
  if (bytes <= maxBytes) return;
  const limit = `${Number((maxBytes / 2 ** 20).toPrecision(3))} MB`;
  throw new UserError("too_large", `The answer from ${url.origin} is over the limit of ${limit}.`);
}
