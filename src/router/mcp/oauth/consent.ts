// The API behind the consent page. An invalid request is shown as an error there, and never redirects.
import { z } from "zod";
import { type Endpoint, endpoint } from "../../../actor/index.ts";
import { UserError } from "../../../platform/index.ts";
import { type Client, describeRedirect, readClient, returnsTo } from "./clients.ts";
import { issueCode, SCOPES } from "./codes.ts";

const Authorization = z.object({
  response_type: z.literal("code"),
  client_id: z.string().max(8000),
  redirect_uri: z.string().max(500),
  code_challenge: z.string().regex(/^[\w-]{43}$/, "must be the SHA-256 of a verifier, in base64url"),
  code_challenge_method: z.literal("S256"),
  scope: z.string().max(1000).default(""),
  state: z.string().max(4000).optional(),
  resource: z.string().max(2000).optional(),
});

export const consentEndpoints: Endpoint[] = [
  endpoint({
    method: "get",
    path: "/api/oauth/consent",
    summary: "Check an app's request for access, and say who is asking",
    scope: "token",
    query: Authorization,
    response: z.object({
      name: z.string().describe("The app's own claim"),
      place: z.string().describe("Where the access goes"),
      scope: z.enum(SCOPES),
    }),
    async run({ env }, { query, origin }) {
      const { name } = await requireClient(env, query, origin);
      const asked = query.scope.split(" ");
      const scope = asked.includes("mcp:read") && !asked.includes("mcp") ? "mcp:read" : "mcp";
      return { name, place: describeRedirect(query.redirect_uri), scope } as const;
    },
  }),
  endpoint({
    method: "post",
    path: "/api/oauth/consent",
    summary: "Answer an app's request for access",
    scope: "token",
    query: Authorization,
    body: z.strictObject({ scope: z.enum(SCOPES).nullable().describe("What to give. Null refuses") }),
    response: z.object({ location: z.string().describe("Where the browser goes next") }),
    async run(actor, { query, body: { scope }, origin, credential }) {
      const { name } = await requireClient(actor.env, query, origin);
      const back = new URL(query.redirect_uri);
      const keyName = `${name} (${back.host || back.protocol})`.slice(0, 100);
      if (scope) back.searchParams.set("code", await issueCode(actor, query, { scope, keyName, credential }));
      else back.searchParams.set("error", "access_denied");
      if (query.state !== undefined) back.searchParams.set("state", query.state);
      back.searchParams.set("iss", origin);
      return { location: back.href };
    },
  }),
];

async function requireClient(
  env: object,
  request: z.infer<typeof Authorization>,
  origin: string,
): Promise<Client> {
  const client = await readClient(env, request.client_id);
  if (!returnsTo(client, request.redirect_uri))
    throw new UserError("invalid", "redirect_uri: is not one that the app registered.");
  if (request.resource !== undefined && URL.parse(request.resource)?.origin !== origin)
    throw new UserError("invalid", `resource: the app means to use the access elsewhere than at ${origin}.`);
  return client;
}
