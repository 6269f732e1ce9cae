// The OAuth 2.1 routes that need no sign-in, as the Model Context Protocol uses them.
// The OAuth server libraries need KV, a central table of tokens or Express. Here a token is an API key in its Actor.
import type { RouteConfig } from "@hono/zod-openapi";
import type { Context, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { z } from "zod";
import { callActor, parseInput } from "../../../actor/index.ts";
import { USER_ERROR_STATUS, UserError } from "../../../platform/index.ts";
import { allow, privateJson, type Router, type RouterEnv, uncheckedBody } from "../../route.ts";
import { Registration, registerClient } from "./clients.ts";
import { checkCode, redeem, SCOPES } from "./codes.ts";

export const MCP_PATH = "/mcp";
export const RESOURCE_METADATA = `/.well-known/oauth-protected-resource${MCP_PATH}`;

const PATHS = {
  authorize: "/api/oauth/authorize",
  register: "/api/oauth/register",
  token: "/api/oauth/token",
};
/** Clients have no secret. PKCE ties a code to the client that requested it. */
const CLIENT_METADATA = {
  token_endpoint_auth_method: "none",
  grant_types: ["authorization_code"],
  response_types: ["code"],
};

/** For MCP clients that run in a browser. These routes read no cookie, so another site gains nothing. */
export const anyOrigin: MiddlewareHandler = cors({ exposeHeaders: ["WWW-Authenticate"] });

const TokenRequest = z.object({
  grant_type: z.literal("authorization_code"),
  code: z.string(),
  code_verifier: z.string().min(43).max(128),
  client_id: z.string(),
  redirect_uri: z.string().optional(),
});

export function mountOAuth(router: Router): void {
  for (const path of ["/.well-known/*", PATHS.register, PATHS.token]) router.use(path, anyOrigin);

  // Older clients look for it without the resource's path.
  for (const path of [RESOURCE_METADATA, RESOURCE_METADATA.replace(MCP_PATH, "")])
    router.openapi(open("get", path, "Say where clients of /mcp sign in"), (c) =>
      Response.json({
        resource: getOrigin(c) + MCP_PATH,
        resource_name: "Dormouse",
        authorization_servers: [getOrigin(c)],
        scopes_supported: SCOPES,
      }),
    );

  router.openapi(open("get", "/.well-known/oauth-authorization-server", "Describe the OAuth service"), (c) =>
    Response.json({
      issuer: getOrigin(c),
      authorization_endpoint: getOrigin(c) + PATHS.authorize,
      registration_endpoint: getOrigin(c) + PATHS.register,
      token_endpoint: getOrigin(c) + PATHS.token,
      scopes_supported: SCOPES,
      response_types_supported: CLIENT_METADATA.response_types,
      grant_types_supported: CLIENT_METADATA.grant_types,
      token_endpoint_auth_methods_supported: [CLIENT_METADATA.token_endpoint_auth_method],
      code_challenge_methods_supported: ["S256"],
      authorization_response_iss_parameter_supported: true,
    }),
  );

  const registration = uncheckedBody("application/json", Registration);
  router.openapi({ ...open("post", PATHS.register, "Register an OAuth client", 201), ...registration }, (c) =>
    withOAuthErrors("invalid_client_metadata", async () => {
      const client = parseInput(Registration, await c.req.json().catch(() => undefined));
      const client_id = await registerClient(c.env, client);
      return privateJson({ ...client, ...CLIENT_METADATA, client_id }, 201);
    }),
  );

  router.openapi(open("get", PATHS.authorize, "Send the user's browser to the consent page", 302), (c) =>
    c.redirect(`/#${new URLSearchParams({ authorize: new URL(c.req.url).search.slice(1) })}`),
  );

  const form = uncheckedBody("application/x-www-form-urlencoded", TokenRequest);
  router.openapi({ ...open("post", PATHS.token, "Exchange a code for an access token"), ...form }, (c) =>
    withOAuthErrors("invalid_request", async () => {
      const request = parseInput(TokenRequest, Object.fromEntries(new URLSearchParams(await c.req.text())));
      return withOAuthErrors("invalid_grant", async () => {
        const code = await checkCode(c.env, request);
        const { account, credential, scope } = code;
        const access_token = await callActor(c.env, account, redeem, code, { credential, need: "token" });
        return privateJson({ access_token, token_type: "Bearer", scope });
      });
    }),
  );
}

function open(method: "get" | "post", path: string, summary: string, status = 200): RouteConfig {
  return {
    method,
    path,
    summary,
    ...allow("anyone"),
    responses: { [status]: { description: "As OAuth defines it" } },
  };
}

function getOrigin(c: Context<RouterEnv>): string {
  return new URL(c.req.url).origin;
}

/** OAuth's clients expect errors in a shape of their own. */
async function withOAuthErrors(code: string, work: () => Promise<Response>): Promise<Response> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError) || USER_ERROR_STATUS[error.code] >= 500) throw error;
    return privateJson({ error: code, error_description: error.message }, 400);
  }
}
