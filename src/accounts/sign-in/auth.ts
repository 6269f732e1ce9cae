// Configures better-auth. It is a large library, so this file is loaded on demand.

import { passkey } from "@better-auth/passkey";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { APIError, getOAuthState } from "better-auth/api";
import { type BetterAuthOptions, betterAuth } from "better-auth/minimal";
import { genericOAuth } from "better-auth/plugins/generic-oauth";
import { logError } from "../../platform/index.ts";
import { secretSettings } from "../../router/settings.ts";
import { findCarriedTokens } from "../carried-tokens.ts";
import { type Invitation, reasonToDenySignUp, redeemInvitation } from "../invitations.ts";
import { accountStatusJob, ensureUserMember } from "../members.ts";
import { type Registry, runAtOnce } from "../registry.ts";
import { mailSettings, type SignInProvider } from "../settings.ts";
import * as tables from "../tables.ts";
import { queueMail } from "./mail.ts";

export { hashPassword } from "better-auth/crypto";

export interface Auth {
  handler(request: Request): Promise<Response>;
}

const NO_TOKENS = { accessToken: null, refreshToken: null, idToken: null };

/** better-auth logs these as errors, but they are the client's mistakes and are reported to it. */
const CLIENT_ERROR = /^(Error parsing JSON|Failed to parse state|State not found|Provider not found)/;

export function createAuth(registry: Registry, origin: string, providers: readonly SignInProvider[]): Auth {
  const { db, env } = registry;
  const verifies = mailSettings(env) !== undefined;
  const discovered = providers.flatMap(({ id, issuer, clientId, clientSecret }) =>
    issuer
      ? {
          providerId: id,
          discoveryUrl: `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`,
          clientId,
          clientSecret,
          scopes: ["openid", "email", "profile"],
        }
      : [],
  );

  return betterAuth({
    appName: "Dormouse",
    baseURL: origin,
    secret: secretSettings(env).AUTH_SECRET,
    database: drizzleAdapter(db, { provider: "sqlite", schema: tables }),
    emailAndPassword: {
      enabled: true,
      requireEmailVerification: verifies,
      onExistingUserSignUp: async ({ user }) => queueMail(registry, "taken", user.id),
    },
    emailVerification: {
      sendOnSignUp: verifies,
      sendOnSignIn: verifies,
      // With a link of our own, which works once.
      sendVerificationEmail: async ({ user }) => queueMail(registry, "verify", user.id),
    },
    socialProviders: Object.fromEntries(
      providers.flatMap(({ id, issuer, clientId, clientSecret }) =>
        issuer ? [] : [[id, { clientId, clientSecret }]],
      ),
    ),
    account: {
      updateAccountOnSignIn: false,
      // Linking by email address would put the address's owner into an account that someone else made with it.
      accountLinking: {
        disableImplicitLinking: true,
        allowDifferentEmails: true,
        trustedProviders: providers.map(({ id }) => id),
      },
    },
    plugins: [
      passkey({ authenticatorSelection: { residentKey: "required", userVerification: "required" } }),
      genericOAuth({ config: discovered }),
    ],
    databaseHooks: buildDatabaseHooks(registry, verifies),
    rateLimit: { enabled: false },
    telemetry: { enabled: false },
    logger: {
      level: "error",
      log: (_level, message, cause) =>
        CLIENT_ERROR.test(message) || logError("auth.failed", message, reasonIn(cause)),
    },
    advanced: { cookiePrefix: "dormouse", ipAddress: { ipAddressHeaders: ["cf-connecting-ip"] } },
  });
}

/** OAuth's code for why a provider refused, such as `invalid_client`. */
function reasonIn(cause: unknown): Record<string, string> {
  const { error } = Object(cause);
  return typeof error === "string" && /^\w{1,40}$/.test(error) ? { reason: error } : {};
}

function buildDatabaseHooks(registry: Registry, verifies: boolean): BetterAuthOptions["databaseHooks"] {
  const { db } = registry;
  /** Keyed by email address, and kept between the two hooks of one sign-up. */
  const redeemed = new Map<string, Invitation | undefined>();
  return {
    user: {
      create: {
        // The invitation is used up last, so that a typo does not waste it.
        async before({ email, emailVerified }, context) {
          const viaProvider = await getOAuthState<{ invitation?: string }>();
          const code: string | undefined = viaProvider?.invitation ?? context?.body?.invitation;
          if (viaProvider && verifies && !emailVerified)
            throw new APIError("FORBIDDEN", { code: "email_not_verified" });
          const reason = reasonToDenySignUp(registry, code);
          if (reason) throw new APIError("FORBIDDEN", reason);
          redeemed.set(email, redeemInvitation(db, code ?? ""));
        },
        async after({ id, email }) {
          const invitation = redeemed.get(email);
          redeemed.delete(email);
          const granted = invitation && { plan: invitation.plan, operator: invitation.operator };
          const { account } = ensureUserMember(db, id, granted);
          if (invitation || findCarriedTokens(registry, id))
            await runAtOnce(registry, accountStatusJob, account);
        },
      },
    },
    // A provider only says who someone is, so its tokens are not kept.
    account: { create: { before: async (account) => ({ data: { ...account, ...NO_TOKENS } }) } },
  };
}
