import type { OpenAPIHono, RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import type { AccountsBinding } from "../accounts/accounts.ts";
import {
  type ActorBinding,
  callActor,
  checkUploadSize,
  EventStream,
  KEY_PREFIX,
  RawResponse,
  type RequiredScope,
  readKey,
  type UploadPolicy,
  type VerifiedCaller,
  verifyCaller,
} from "../actor/index.ts";
import { checkJsonLimits, UserError } from "../platform/index.ts";
import { ERROR_RESPONSE } from "./errors.ts";
import { type Role, readToken } from "./tokens.ts";

export interface RouterEnv {
  Bindings: ActorBinding & AccountsBinding;
  Variables: VerifiedCaller;
}

export type Router = OpenAPIHono<RouterEnv>;

type Guards = { middleware: MiddlewareHandler<RouterEnv>[] } & Pick<RouteConfig, "security">;

const MAX_BODY_BYTES = 1024 * 1024;

/** One event of a stream. */
const Event = z.object({ id: z.string().optional(), event: z.string().optional(), data: z.string() });

const limitSize = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new UserError("too_large", `The request's body is over the limit of ${MAX_BODY_BYTES} bytes.`);
  },
});

/** Hono keeps the text, so whoever parses it next does not read the body again. */
const limitBody: MiddlewareHandler = (c, next) =>
  limitSize(c, async () => {
    if (c.req.raw.body) checkJsonLimits("The request's body", await c.req.text());
    await next();
  });

/** Checks only Content-Length, so that the router never buffers an upload. */
export function limitUpload(policy: UploadPolicy): MiddlewareHandler {
  return (c, next) => {
    checkUploadSize(Number(c.req.header("Content-Length") ?? 0), policy);
    return next();
  };
}

/**
 * The middleware and OpenAPI security of a route that the router handles itself. The token is checked before the
 * body is read. `user` needs a sign-in token, not an API key, and the Actor confirms that it is not revoked.
 */
export function allow(who: Role | "anyone", limit: MiddlewareHandler = limitBody): Guards {
  if (who === "anyone") return { middleware: [limit], security: [] };
  const checks = who === "user" ? [identify(who), consultActor] : [identify(who)];
  return { middleware: [...checks, limit], security: [{ bearer: [] }] };
}

/** The same for a route that runs in the Actor, which checks the credential as part of that call. */
export function allowIfActorDoes(need: RequiredScope, limit: MiddlewareHandler = limitBody): Guards {
  const scopes = need === "token" || need === "nothing" ? [] : [need];
  return { middleware: [identify("user"), limit], security: [{ bearer: scopes }] };
}

async function authenticate(env: object, role: Role, authorization = ""): Promise<VerifiedCaller> {
  const text = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (!text)
    throw new UserError("unauthorized", "A token is needed: send `Authorization: Bearer <JWT or API key>`.");
  return role === "user" && text.startsWith(KEY_PREFIX) ? readKey(env, text) : readToken(env, role, text);
}

function identify(role: Role): MiddlewareHandler<RouterEnv> {
  return async (c, next) => {
    const { account, credential } = await authenticate(c.env, role, c.req.header("Authorization"));
    c.set("account", account);
    c.set("credential", credential);
    await next();
  };
}

const consultActor: MiddlewareHandler<RouterEnv> = async (c, next) => {
  const { account, credential } = c.var;
  await callActor(c.env, account, verifyCaller, undefined, { credential, need: "token" });
  await next();
};

export function jsonBody(schema: z.ZodType): NonNullable<RouteConfig["request"]>["body"] {
  return { required: true, content: { "application/json": { schema } } };
}

/** Documents a body without validating it. With a zod schema, the router would read the body and word the error. */
export function uncheckedBody(type: string, schema: z.ZodType): Pick<RouteConfig, "requestBody"> {
  const content = { [type]: { schema: z.toJSONSchema(schema, { io: "input" }) as object } };
  return { requestBody: { required: true, content } };
}

/** A JSON response that must not be cached. */
export function privateJson(body: unknown, status = 200): Response {
  return Response.json(body, { status, headers: { "Cache-Control": "no-store" } });
}

export function responses(status: number, response: z.ZodType): RouteConfig["responses"] {
  if (status === 302) return { 302: { description: "A redirect" }, default: ERROR_RESPONSE };
  return { [status]: { description: "Success", content: contentOf(response) }, default: ERROR_RESPONSE };
}

function contentOf(response: z.ZodType): Record<string, { schema: z.ZodType }> {
  if (response === EventStream) return { "text/event-stream": { schema: Event } };
  if (response === RawResponse) return { "*/*": { schema: z.unknown() } };
  return { "application/json": { schema: response } };
}
