import { eq } from "drizzle-orm";
import { z } from "zod";
import { UserError } from "../../platform/index.ts";
import { InvitationCode } from "../invitations.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { ProviderId } from "../settings.ts";
import { account } from "../tables.ts";
import {
  callProviderAuth,
  getCookieHeaders,
  relayAuthResponse,
  requireRecentSession,
  requireSession,
} from "./ask-auth.ts";

const ById = z.object({ id: ProviderId });
const ProviderRedirect = z.object({ url: z.url().describe("Where to send the browser") });
const Returned = z.string().max(4000).optional();

/** The way back to the web app, which reads what happened from the fragment. */
const backTo = (fragment: string) => ({ callbackURL: `/#${fragment}`, errorCallbackURL: `/#${fragment}` });

export const providerRoutes: RegistryRoute[] = [
  registryRoute({
    method: "post",
    path: "/api/auth/sign-in/provider/{id}",
    summary: "Start signing in, or signing up, through an OAuth provider",
    access: "anyone",
    throttled: true,
    params: ById,
    body: z.object({ invitation: InvitationCode }),
    response: ProviderRedirect,
    async run(registry, call) {
      const form = { provider: call.params.id, additionalData: call.body, ...backTo("provider=back") };
      return relayRedirect(await callProviderAuth(registry, call, "sign-in/social", form));
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/auth/callback/{id}",
    summary:
      "Take a browser back from its provider, and send it on to the web app, with `fault` if it was refused",
    access: "anyone",
    throttled: true,
    params: ById,
    query: z.object({ code: Returned, state: Returned, iss: Returned, error: Returned }),
    status: 302,
    response: z.null(),
    async run(registry, call) {
      const query = new URLSearchParams(call.query as Record<string, string>);
      const answer = await callProviderAuth(registry, call, `callback/${call.params.id}?${query}`);
      const next = new URL(answer.headers.get("Location") ?? "/?error=failed", call.origin);
      const fragment = new URLSearchParams(next.hash.slice(1) || "provider=back");
      const fault = next.searchParams.get("error");
      if (fault) fragment.set("fault", fault);
      return new Response(null, {
        status: 302,
        headers: [["Location", `/#${fragment}`], ...getCookieHeaders(answer)],
      });
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/auth/providers",
    summary: "Say whether the account has a password, and which providers sign in to it",
    access: "session",
    response: z.object({ password: z.boolean(), connected: z.array(z.string()) }),
    async run(registry, call) {
      const { user } = await requireSession(registry, call);
      const ways = registry.db.select().from(account).where(eq(account.userId, user.id)).all();
      const ids = ways.map(({ providerId }) => providerId);
      return { password: ids.includes("credential"), connected: ids.filter((id) => id !== "credential") };
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/providers/{id}",
    summary: "Start connecting a provider to the account",
    access: "session",
    throttled: true,
    params: ById,
    response: ProviderRedirect,
    async run(registry, call) {
      await requireRecentSession(registry, call);
      const form = { provider: call.params.id, ...backTo("page=account") };
      return relayRedirect(await callProviderAuth(registry, call, "link-social", form));
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/auth/providers/{id}",
    summary: "Disconnect a provider, if a password or another provider is left",
    access: "session",
    params: z.object({ id: z.string() }),
    response: z.object({}),
    async run(registry, call) {
      const { db } = registry;
      const { user } = await requireSession(registry, call);
      const ways = db.select().from(account).where(eq(account.userId, user.id)).all();
      const way = ways.find(({ providerId, password }) => providerId === call.params.id && !password);
      if (!way) throw new UserError("not_found", "That provider is not connected.");
      if (ways.length === 1)
        throw new UserError("conflict", "The account needs a password or another provider first.");
      db.delete(account).where(eq(account.id, way.id)).run();
      return {};
    },
  }),
];

async function relayRedirect(answer: Response): Promise<Response> {
  return relayAuthResponse(answer, answer.ok && ProviderRedirect.parse(await answer.json()));
}
