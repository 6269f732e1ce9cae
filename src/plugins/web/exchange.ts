import { z } from "zod";
import { TimedOut, UserError } from "../../platform/index.ts";

export const TIMEOUT_MS = 30_000;
export const USE_READER = "To search or to read more, call web_research.";

/** People leave out the scheme, and models copy them. */
export const WebAddress = z
  .string()
  .trim()
  .max(4000)
  .overwrite((url) => (/^[a-z][a-z\d+.-]*:(?!\d)/i.test(url) ? url : `https://${url}`))
  .refine((url) => URL.canParse(url), "must be a URL");

export function statusLine({ status, statusText }: Response): string {
  return `${status} ${statusText}`.trim();
}

export function contentType({ headers }: Response): string {
  return headers.get("content-type") || "text/plain";
}

/** The runtime's own words for a failed connection, such as "internal error", name no cause. */
export function describeFetchError(error: unknown): string {
  if (error instanceof UserError || error instanceof TimedOut) return error.message;
  return "The connection failed. The server may be down, its name unknown or its certificate not valid.";
}

export function throwFetchError(cause: unknown): never {
  throw new Error(describeFetchError(cause), { cause });
}
