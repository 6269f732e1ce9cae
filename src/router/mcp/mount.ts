import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import { callActor } from "../../actor/index.ts";
import { errorResponse } from "../errors.ts";
import { allowIfActorDoes, type Router, responses } from "../route.ts";
import { anyOrigin, MCP_PATH, mountOAuth, RESOURCE_METADATA } from "./oauth/mount.ts";
import { checkOrigin } from "./origin.ts";
import { exchange } from "./plugin.ts";

const REQUIRED_SCOPE = "mcp:read";
const Answer = z.looseObject({ jsonrpc: z.literal("2.0") });

/** Tells an unauthenticated client where to sign in. */
const pointToOAuth: MiddlewareHandler = async (c, next) => {
  await next();
  if (c.res.status === 401)
    c.header("WWW-Authenticate", `Bearer resource_metadata="${new URL(RESOURCE_METADATA, c.req.url)}"`);
};

export function mountMcp(router: Router): void {
  router.use(MCP_PATH, checkOrigin, anyOrigin, pointToOAuth);
  router.openapi(
    {
      method: "post",
      path: MCP_PATH,
      summary: "Use this memory over the Model Context Protocol",
      ...allowIfActorDoes(REQUIRED_SCOPE),
      requestBody: {
        required: true,
        content: { "application/json": { schema: { type: "object", description: "A JSON-RPC message" } } },
      },
      responses: {
        ...responses(200, Answer),
        202: { description: "A notification was taken" },
        400: { description: "A JSON-RPC error", content: { "application/json": { schema: Answer } } },
      },
    },
    async (c) => {
      const { account, credential } = c.var;
      const input = { body: await c.req.text(), version: c.req.header("MCP-Protocol-Version"), credential };
      return callActor(c.env, account, exchange, input, { credential, need: REQUIRED_SCOPE });
    },
  );
  router.on(["GET", "DELETE"], MCP_PATH, () =>
    errorResponse(405, "not_allowed", "This MCP server keeps no session and opens no stream. Use POST.", {
      Allow: "POST",
    }),
  );
  mountOAuth(router);
}
