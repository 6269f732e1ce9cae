import { type AnyCall, type CallArguments, type Output, type RouteName, resolveRoute } from "./routes.ts";

const TIMEOUT_MS = 30_000;
const UNREACHABLE = "Dormouse could not be reached. Check your connection and try again.";

/** For a call that may take long. Any `signal` replaces the time limit. */
export const NO_TIME_LIMIT = { signal: new AbortController().signal };

let cancellation = new AbortController();

/** The message can be shown to the user. `status` is 0 when no response came. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Calls a route that needs no signed-in user. */
export async function publicApi<Name extends RouteName>(
  route: Name,
  ...[call]: CallArguments<Name>
): Promise<Output<Name>> {
  return (await request(route, call)).json();
}

export async function request(route: RouteName, call: AnyCall = {}): Promise<Response> {
  const [method, path] = resolveRoute(route, call);
  const { body = method === "POST" ? {} : undefined, headers, signal } = call;
  const raw = body instanceof Blob;
  return fetchOrThrow(path, {
    method,
    headers: {
      ...headers,
      ...(body !== undefined && { "Content-Type": raw ? "application/octet-stream" : "application/json" }),
    },
    body: raw ? body : JSON.stringify(body),
    signal,
  });
}

/** `fetch` with a time limit. It throws an ApiError unless the status is a success. */
export async function fetchOrThrow(path: string, init: RequestInit = {}): Promise<Response> {
  const signal = AbortSignal.any([cancellation.signal, init.signal ?? AbortSignal.timeout(TIMEOUT_MS)]);
  const response = await fetch(path, { ...init, signal }).catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const fault: { error?: { message?: string } } | null = await response.json().catch(() => null);
  throw new ApiError(response.status, fault?.error?.message ?? `${UNREACHABLE} (HTTP ${response.status})`);
}

export function cancelRequests(): void {
  cancellation.abort();
  cancellation = new AbortController();
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** Whether the same call may work later. */
export function isTransient(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status === 0 || error.status === 429 || error.status >= 500;
}

/** In milliseconds. The jitter spreads out the tabs that all lost the same Worker. */
export function backOff(failures: number, longest = 10_000): number {
  return Math.min(500 * 2 ** failures, longest) * (0.5 + Math.random() / 2);
}
