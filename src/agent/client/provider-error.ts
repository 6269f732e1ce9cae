type Kind =
  /** The provider answered with an error status, and so did no work. */
  | "refused"
  | "unreachable"
  /** It sent an error in place of the answer, or of its rest. */
  | "reported"
  | "broken"
  /** The model wrote a tool call into its text, in a way that cannot be run. */
  | "garbled"
  | "silent"
  | "slow"
  | "filtered";

interface ProviderErrorDetails {
  status?: number;
  /** The provider's words, which may quote the key. */
  detail?: string;
  /** The whole error that it sent, with any codes and figures. */
  body?: unknown;
  retryAfterMs?: number | undefined;
}

/** The longest error text that is kept. Patterns are run over it, and a user's own endpoint can send anything. */
const MAX_DETAIL_LENGTH = 4000;

/** Why one request to a provider gave no answer. */
export class ProviderError extends Error {
  readonly kind: Kind;
  readonly status: number;
  readonly detail: string;
  /** As JSON. */
  readonly body: string;
  readonly retryAfterMs: number | undefined;

  constructor(kind: Kind, { status = 0, detail = "", body = "", retryAfterMs }: ProviderErrorDetails = {}) {
    super(kind);
    this.kind = kind;
    this.status = status;
    this.detail = detail.slice(0, MAX_DETAIL_LENGTH);
    this.body = JSON.stringify(body).slice(0, MAX_DETAIL_LENGTH);
    this.retryAfterMs = retryAfterMs;
  }
}

/** What an explanation needs to know of a model. */
export interface ProviderErrorContext {
  model: string;
  timeoutSeconds: number;
  /** Sentences that say who should check what. */
  advice: Record<"url" | "key" | "model" | "workspace", string>;
  hideKey(text: string): string;
}

/** It keeps every request far inside the 15 minutes that an alarm handler may run. */
export const REQUEST_MINUTES = 5;

const BACKOFF_MS = [400, 1200];
/** Most rate limits are by the minute. */
const MAX_WAIT_MS = 60_000;
const TRANSIENT_STATUSES = [408, 409, 425, 429];
/** OpenRouter answers 404 when no host of a model takes images. */
const BAD_INPUT_STATUSES = [400, 404, 413, 415, 422];

/** How long to wait before asking again after so many earlier failures. Undefined if that is no use. */
export function waitBeforeRetry(error: ProviderError, failures: number): number | undefined {
  const { kind, status, retryAfterMs } = error;
  const backoff = BACKOFF_MS[failures];
  if (backoff === undefined || kind === "slow" || kind === "filtered") return undefined;
  if (isOutOfCredit(error)) return undefined;
  if (kind === "silent" && failures > 0) return undefined;
  if (kind === "refused" && status < 500 && !TRANSIENT_STATUSES.includes(status)) return undefined;
  if (retryAfterMs === undefined) return backoff * (0.75 + Math.random() / 2);
  return retryAfterMs <= MAX_WAIT_MS ? retryAfterMs : undefined;
}

/** Anthropic also says so with 400, and with 429 at a spending limit. */
export function isOutOfCredit({ status, body }: ProviderError): boolean {
  return status === 402 || /spend_limit_reached|credit balance is too low/.test(body);
}

/** Few errors say that an attachment is the cause. llama.cpp's does, but with the status 500. */
export function mayBeMediaError({ kind, status, detail }: ProviderError): boolean {
  if (BAD_INPUT_STATUSES.includes(status)) return true;
  return (kind === "reported" || status === 500 || status === 501) && /\b(image|multi-?modal)/i.test(detail);
}

export function parseRetryAfter(headers: Headers | undefined): number | undefined {
  const [ms, after] = [headers?.get("retry-after-ms"), headers?.get("retry-after")];
  const wait = [Number(ms || NaN), Number(after || NaN) * 1000, Date.parse(after ?? "") - Date.now()].find(
    Number.isFinite,
  );
  return wait === undefined ? undefined : Math.max(0, wait);
}

export function describeProviderError(
  error: ProviderError,
  { model, timeoutSeconds, advice, hideKey }: ProviderErrorContext,
): string {
  const { kind, status, retryAfterMs = 0 } = error;
  if (kind === "unreachable") return `The model could not be reached. Try again later. ${advice.url}`;
  if (kind === "broken") return "The model's answer broke off. Please try again.";
  if (kind === "garbled")
    return "The model wrote a tool call as text that could not be run. Try again, or choose another model.";
  if (kind === "silent") return `The model sent nothing for ${timeoutSeconds} seconds. Please try again.`;
  if (kind === "slow") return `The model did not finish within ${REQUEST_MINUTES} minutes.`;
  if (kind === "filtered") return "The model's provider refused to answer this message.";
  // Providers quote a part of the key that they reject, which no search for the whole would find.
  if (status === 401) return `The model's provider refused the key (401). ${advice.key}`;
  if (status === 403)
    return `The model's provider refused the key, or does not allow this model, country or message (403). ${advice.key}`;

  if (status === 400 && error.detail.includes("anthropic-workspace-id"))
    return `The model's provider needs to be told which workspace the key acts in. ${advice.workspace}`;

  const detail = hideKey(error.detail).replace(/\s+/g, " ").slice(0, 300);
  const later = retryAfterMs > MAX_WAIT_MS ? `in ${Math.ceil(retryAfterMs / 60_000)} minutes` : "later";
  if (isOutOfCredit(error))
    return `The account with the model's provider is out of credit (${detail}). ${advice.key}`;
  if (status === 404) return `The model "${model}" was not found (${detail}). ${advice.model}`;
  if (status === 429) return `The model is over its rate limit or quota (${detail}). Try again ${later}.`;
  return `The model's provider answered with an error (${detail}).`;
}
