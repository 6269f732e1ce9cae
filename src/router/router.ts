import { OpenAPIHono } from "@hono/zod-openapi";
import { cors } from "hono/cors";
import { cloneRawRequest } from "hono/request";
import { z } from "zod";
import { fetchKeyWarnings } from "../accounts/key-warning.ts";
import { mountAccounts, requireOperator } from "../accounts/mount.ts";
import {
  buildRegistry,
  type Command,
  callActor,
  type Endpoint,
  invalidInput,
  type Plugin,
  type PublicRoute,
} from "../actor/index.ts";
import { findSettingProblems, type Settings } from "../platform/index.ts";
import { answerError, errorResponse } from "./errors.ts";
import { mountMcp } from "./mcp/mount.ts";
import { mountConfigSchema, mountOpenApi } from "./openapi.ts";
import {
  allow,
  allowIfActorDoes,
  jsonBody,
  limitUpload,
  privateJson,
  type Router,
  responses,
  uncheckedBody,
} from "./route.ts";
import { issuerSettings, secretSettings } from "./settings.ts";
import { mountSocket } from "./socket-route.ts";

export function createRouter(plugins: readonly Plugin[]): Router {
  const router: Router = new OpenAPIHono({
    defaultHook(result) {
      if (!result.success) throw invalidInput(result.error);
    },
  });
  router.onError(answerError);
  router.notFound((c) => errorResponse(404, "not_found", `There is no ${c.req.method} ${c.req.path}.`));
  // For OpenAI clients that run in a browser. These routes read no cookie, so another site gains nothing.
  router.use("/v1/*", cors({ exposeHeaders: ["Retry-After", "X-Should-Retry"] }));

  const registry = buildRegistry(plugins);
  const { settings, sections, http, commands } = registry;
  mountHealth(router, [secretSettings, issuerSettings, ...settings]);
  mountAccounts(router, registry);
  mountMcp(router);
  mountConfigSchema(router, sections);
  for (const endpoint of http.endpoints) mountEndpoint(router, endpoint);
  for (const socket of http.sockets) mountSocket(router, socket);
  for (const route of http.routes) mountPublicRoute(router, route, commands);

  mountOpenApi(router);
  return router;
}

function mountEndpoint(router: Router, endpoint: Endpoint): void {
  const { method, path, summary, params, query, headers, body, upload, response, status = 200 } = endpoint;
  const need = endpoint.scope ?? "all";
  const limit = upload && limitUpload(upload);
  router.openapi(
    {
      method,
      path,
      summary,
      ...(endpoint.account ? allow("anyone", limit) : allowIfActorDoes(need, limit)),
      request: { params, query, headers, body: body && !upload ? jsonBody(body) : undefined },
      ...(upload && uncheckedBody(upload.type, upload.schema)),
      responses: responses(status, response),
    },
    async (c) => {
      // The schemas are only known at run time here; `endpoint` has tied their types to its `run`.
      const valid = c.req.valid.bind(c.req) as (target: string) => unknown;
      const input = {
        params: valid("param"),
        query: valid("query"),
        headers: valid("header"),
        body: upload ? (c.req.raw.body ?? new Blob().stream()) : valid("json"),
        origin: new URL(c.req.url).origin,
        credential: c.var.credential,
      };
      const account = endpoint.account?.(input, c.env) ?? c.var.account;
      const output = await callActor(c.env, account, endpoint, input, { credential: input.credential, need });
      if (output instanceof Response) return output;
      return output instanceof ReadableStream
        ? new Response(output, {
            headers: { "Content-Type": "text/event-stream", "Cache-Control": "no-store, no-transform" },
          })
        : privateJson(output, status);
    },
  );
}

function mountPublicRoute(router: Router, route: PublicRoute, commands: readonly Command[]): void {
  const { path, methods = ["post"], summary, access, response } = route;
  const answers = responses(200, response);
  for (const method of methods) {
    router.openapi({ method, path, summary, ...allow(access), responses: answers }, async (c) => {
      if (access === "operator") await requireOperator(c);
      const output = await route.run({ env: c.env, request: await cloneRawRequest(c.req), commands });
      return output instanceof Response ? output : Response.json(output);
    });
  }
}

function mountHealth(router: Router, groups: readonly Settings<unknown>[]): void {
  router.openapi(
    {
      method: "get",
      path: "/healthz",
      summary: "Say that the Worker is up, and name the settings that are missing or wrong",
      ...allow("anyone"),
      responses: responses(200, z.object({ status: z.literal("ok"), warnings: z.array(z.string()) })),
    },
    async (c) => {
      const problems = new Set(groups.flatMap((read) => findSettingProblems(read, c.env)));
      return Response.json({ status: "ok", warnings: [...problems, ...(await fetchKeyWarnings(c.env))] });
    },
  );
}
