import { accountRoutes } from "./operator/accounts.ts";
import { acceptKeyRoute } from "./operator/encryption-key.ts";
import { invitationRoutes } from "./operator/invitations.ts";
import { parkedRoutes } from "./operator/parked.ts";
import { planRoutes } from "./operator/plans.ts";
import { usageRoute } from "./operator/usage.ts";
import type { RegistryRoute } from "./registry.ts";
import { passkeyRoutes } from "./sign-in/passkeys.ts";
import { passwordRoutes } from "./sign-in/passwords.ts";
import { providerRoutes } from "./sign-in/providers.ts";
import { recoveryRoutes } from "./sign-in/recovery.ts";
import { sessionRoutes } from "./sign-in/sessions.ts";

export const ROUTES: readonly RegistryRoute[] = [
  ...passwordRoutes,
  ...recoveryRoutes,
  ...passkeyRoutes,
  ...providerRoutes,
  ...sessionRoutes,

  ...invitationRoutes,
  ...accountRoutes,
  ...planRoutes,
  usageRoute,
  acceptKeyRoute,
  ...parkedRoutes,
];

export function toRouteName({ method, path }: RegistryRoute): string {
  return `${method} ${path}`;
}

/** Only operators take one. The other routes create nothing twice, and an answer with a cookie must not be replayed. */
export function takesIdempotencyKey({ method, access }: RegistryRoute): boolean {
  return method === "post" && access === "operator";
}
