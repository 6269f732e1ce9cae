import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { logError, USER_ERROR_STATUS, UserError } from "../platform/index.ts";

const MAX_DRAINED_BYTES = 32 * 2 ** 20;
/** The flags that the runtime sets on an error when an object was moved, updated, restarted or overloaded. */
const TRANSIENT_FLAGS = ["retryable", "durableObjectReset", "overloaded"];

export const INTERNAL_ERROR = "Something went wrong inside Dormouse. The operator's log has the details.";

const ErrorBody = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .meta({ id: "Error" });

export const ERROR_RESPONSE = {
  description: "An error, whose message names the cause",
  content: { "application/json": { schema: ErrorBody } },
};

export function errorResponse(
  status: number,
  code: string,
  message: string,
  headers?: HeadersInit,
): Response {
  return Response.json({ error: { code, message } }, { status, headers });
}

/** Turns whatever a route threw into the one shape of error that clients see. */
export async function answerError(error: Error, c: Context): Promise<Response> {
  const known = error instanceof HTTPException ? fromHono(error) : error;
  if (known instanceof UserError) {
    const { code, message, retryAfter } = known;
    if (code === "too_large") await drain(c.req.raw);
    return errorResponse(USER_ERROR_STATUS[code], code, message, {
      ...(code === "unauthorized" && { "WWW-Authenticate": "Bearer" }),
      ...(retryAfter && { "Retry-After": `${retryAfter}` }),
    });
  }
  logError("request.failed", error, { method: c.req.method });
  if (TRANSIENT_FLAGS.some((flag) => Reflect.get(error, flag) === true))
    return errorResponse(503, "unavailable", "Dormouse is restarting or busy. Try again in a moment.", {
      "Retry-After": "2",
    });
  return errorResponse(500, "internal", INTERNAL_ERROR);
}

function fromHono(error: HTTPException): Error {
  if (error.status === 400) return new UserError("invalid", `${error.message}.`);
  if (error.status !== 415) return error;
  return new UserError(
    "unsupported_media_type",
    "The body must be JSON, sent with `Content-Type: application/json`.",
  );
}

/** Reads the rest of the body, or a client that is still sending would see a closed connection and not the error. */
async function drain({ body, headers }: Request): Promise<void> {
  if (body && !body.locked && Number(headers.get("Content-Length") ?? Infinity) <= MAX_DRAINED_BYTES) {
    await body.pipeTo(new WritableStream()).catch(() => {});
  }
}
