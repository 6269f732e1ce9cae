import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { Timestamp } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { passkey } from "../tables.ts";
import { callAuth, relayAuthResponse, requireRecentSession, requireSession } from "./ask-auth.ts";

const Options = z.looseObject({ challenge: z.string() }).describe("WebAuthn options, in their JSON form");
const Credential = z
  .looseObject({ id: z.string().max(2000), response: z.looseObject({ clientDataJSON: z.base64url() }) })
  .describe("What `PublicKeyCredential.toJSON()` gives");
const PasskeyResponse = z.object({ id: z.string(), name: z.string(), createdAt: Timestamp });

export const passkeyRoutes: RegistryRoute[] = [
  registryRoute({
    method: "post",
    path: "/api/auth/sign-in/passkey/options",
    summary: "Start signing in with a passkey",
    access: "anyone",
    throttled: true,
    response: Options,
    run: async (registry, call) =>
      relayOptions(await callAuth(registry, call, "passkey/generate-authenticate-options")),
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/sign-in/passkey",
    summary: "Finish signing in with a passkey, and set the session cookie",
    access: "anyone",
    throttled: true,
    body: z.object({ response: Credential }),
    response: z.object({}),
    run: async (registry, call) =>
      relayAuthResponse(await callAuth(registry, call, "passkey/verify-authentication", call.body)),
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/passkeys/options",
    summary: "Start adding a passkey",
    access: "session",
    throttled: true,
    response: Options,
    async run(registry, call) {
      await requireRecentSession(registry, call);
      return relayOptions(await callAuth(registry, call, "passkey/generate-register-options"));
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/passkeys",
    summary: "Finish adding a passkey",
    access: "session",
    body: z.object({ response: Credential, name: z.string().trim().max(100).optional() }),
    response: z.object({}),
    run: async (registry, call) =>
      relayAuthResponse(await callAuth(registry, call, "passkey/verify-registration", call.body)),
  }),
  registryRoute({
    method: "get",
    path: "/api/auth/passkeys",
    summary: "List the account's passkeys",
    access: "session",
    response: z.object({ passkeys: z.array(PasskeyResponse) }),
    async run(registry, call) {
      const { user } = await requireSession(registry, call);
      const theirs = eq(passkey.userId, user.id);
      const rows = registry.db.select().from(passkey).where(theirs).orderBy(passkey.createdAt).all();
      return {
        passkeys: rows.map(({ id, name, createdAt }) => ({
          id,
          name: name ?? "Passkey",
          createdAt: createdAt.toISOString(),
        })),
      };
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/auth/passkeys/{id}",
    summary: "Remove a passkey",
    access: "session",
    params: z.object({ id: z.string() }),
    response: z.object({}),
    async run(registry, call) {
      const { user } = await requireSession(registry, call);
      const theirs = and(eq(passkey.userId, user.id), eq(passkey.id, call.params.id));
      if (!registry.db.delete(passkey).where(theirs).returning().get())
        throw new UserError("not_found", "There is no such passkey.");
      return {};
    },
  }),
];

async function relayOptions(answer: Response): Promise<Response> {
  return relayAuthResponse(answer, answer.ok && (await answer.json()));
}
