import type { Context, MiddlewareHandler } from "hono";
import { z } from "zod";
import { IdempotencyHeaders, type Registry, signupSettings, unwrapRpcResult } from "../actor/index.ts";
import { logInfo, UserError } from "../platform/index.ts";
import { allow, jsonBody, privateJson, type Router, type RouterEnv, responses } from "../router/route.ts";
import { type Accounts, getAccountsStub } from "./accounts.ts";
import { checkHealth, Health } from "./operator/health.ts";
import { warmUp } from "./operator/warm-up.ts";
import type { RegistryRoute } from "./registry.ts";
import { ROUTES, takesIdempotencyKey, toRouteName } from "./routes.ts";
import { getSignInProviders, mailSettings, ProviderId } from "./settings.ts";

const Options = z.object({
  signup: z.enum(["open", "invite"]),
  mail: z.boolean().describe("Whether addresses are verified, and passwords reset, by email"),
  providers: z.array(z.object({ id: ProviderId, name: z.string() })),
});
const WarmUp = z.object({ warm: z.boolean().describe("False if the model did not answer") });

export function mountAccounts(router: Router, { probes, tools }: Pick<Registry, "probes" | "tools">): void {
  for (const route of ROUTES) mountRoute(router, route);

  router.openapi(
    {
      method: "get",
      path: "/api/auth/options",
      summary: "Say how people sign up and sign in here",
      ...allow("anyone"),
      responses: responses(200, Options),
    },
    (c) =>
      Response.json({
        signup: signupSettings(c.env).SIGNUP,
        mail: mailSettings(c.env) !== undefined,
        providers: getSignInProviders(c.env).map(({ id, name }) => ({ id, name })),
      }),
  );

  router.openapi(
    {
      method: "delete",
      path: "/api/account",
      summary: "Delete the account and all that it holds, for good. No API key can",
      ...allow("user"),
      responses: responses(200, z.object({ deleted: z.literal(true) })),
    },
    async (c) => {
      await getAccountsStub(c.env).deleteAccount(c.var.account);
      return Response.json({ deleted: true });
    },
  );

  // Runs in the Worker, so that a slow outside service cannot block the Accounts object.
  router.openapi(
    {
      method: "get",
      path: "/api/operator/health",
      summary: "Try each service now, and the model for a tool call, an image and a cache hit",
      ...allow("operator"),
      responses: responses(200, Health),
    },
    async (c) => {
      await requireOperator(c);
      return privateJson(await checkHealth(c.env, probes));
    },
  );

  router.openapi(
    {
      method: "post",
      path: "/api/operator/warm-up",
      summary:
        "Have the model read the fixed start of the prompt, so that a local one answers its first message sooner",
      ...allow("operator"),
      responses: responses(200, WarmUp),
    },
    async (c) => {
      await requireOperator(c);
      return privateJson({ warm: await warmUp(c.env, tools, c.req.raw.signal) });
    },
  );

  router.openAPIRegistry.registerComponent("securitySchemes", "session", {
    type: "apiKey",
    in: "cookie",
    name: "__Secure-dormouse.session_token",
    description: "Set by signing in. Over plain http its name has no __Secure- prefix.",
  });
}

/** Checks, for a route that runs outside the Accounts object, that a signed-in operator still has the role. */
export async function requireOperator(c: Context<RouterEnv>): Promise<void> {
  const session = getSessionId(c.var);
  const accounts: Pick<Accounts, "checkOperator"> = getAccountsStub(c.env);
  if (session) unwrapRpcResult(await accounts.checkOperator(session));
}

function mountRoute(router: Router, route: RegistryRoute): void {
  const { method, path, summary, access, params, query, body, response, status = 200 } = route;
  const guards = allow(access === "operator" ? "operator" : "anyone");
  router.openapi(
    {
      method,
      path,
      summary,
      middleware: [
        ...(access === "operator" ? [] : [refuseOtherSites]),
        ...(access === "session" ? [requireCookie] : []),
        ...guards.middleware,
      ],
      security: access === "session" ? [{ session: [] }] : guards.security,
      request: {
        params,
        query,
        headers: takesIdempotencyKey(route) ? IdempotencyHeaders : undefined,
        body: body && jsonBody(body),
      },
      responses: responses(status, response),
    },
    async (c) => {
      // The schemas are only known at run time here; `route` has tied their types to its `run`.
      const valid = c.req.valid.bind(c.req) as (target: string) => unknown;
      const call = {
        params: valid("param"),
        query: valid("query"),
        body: valid("json"),
        origin: new URL(c.req.url).origin,
        headers: c.req.raw.headers,
      };
      const accounts: Pick<Accounts, "perform"> = getAccountsStub(c.env);
      const output = unwrapRpcResult(await accounts.perform(toRouteName(route), call, getSessionId(c.var)));
      if (access === "operator" && method !== "get")
        logInfo(c.env, "operator.acted", {
          by: getSessionId(c.var) ? c.var.account : "secret",
          method,
          path: c.req.path,
        });
      if (output instanceof Response) return output;
      return privateJson(output, status);
    },
  );
}

/** Guards against cross-site request forgery. Browsers send Origin with a change, and other clients are not at risk. */
const refuseOtherSites: MiddlewareHandler<RouterEnv> = (c, next) => {
  const [from, here] = [c.req.header("Origin"), new URL(c.req.url).origin];
  if (from === undefined || from === here) return next();
  throw new UserError(
    "forbidden",
    `The request comes from another origin than ${here}. If that is not this Dormouse's address, its operator has to set PUBLIC_URL.`,
  );
};

const requireCookie: MiddlewareHandler<RouterEnv> = (c, next) => {
  if (c.req.header("Cookie")) return next();
  throw new UserError("unauthorized", "Nobody is signed in.");
};

function getSessionId({ credential }: RouterEnv["Variables"]): string | undefined {
  return credential?.kind === "token" ? credential.session : undefined;
}
