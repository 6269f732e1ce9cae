const TIMEOUT_MS = 30_000;
const UNREACHABLE = "Dormouse could not be reached. Check your connection and try again.";

export interface Call {
  /** By default POST with a body, and GET without. */
  method?: "PUT" | "PATCH" | "DELETE";
  /** A Blob goes as its bytes, and anything else as JSON. */
  body?: object;
  headers?: Record<string, string>;
  /** Takes the place of the time limit. */
  signal?: AbortSignal;
}

/** For a call that may rightly outlast the usual time limit. */
export const NO_TIME_LIMIT: Call = { signal: new AbortController().signal };

let cancellation = new AbortController();

/** Its message is fit to show. `status` is 0 when no answer came. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function request(path: string, { method, body, headers, signal }: Call = {}): Promise<Response> {
  const raw = body instanceof Blob;
  const response = await fetch(path, {
    method: method ?? (body ? "POST" : "GET"),
    headers: {
      ...headers,
      ...(body && { "Content-Type": raw ? "application/octet-stream" : "application/json" }),
    },
    body: raw ? body : JSON.stringify(body),
    signal: AbortSignal.any([cancellation.signal, signal ?? AbortSignal.timeout(TIMEOUT_MS)]),
  }).catch(() => {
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
