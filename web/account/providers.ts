import { publicApi } from "../api/request.ts";
import type { Output } from "../api/routes.ts";

export type ProviderId = Output<"GET /api/auth/options">["providers"][number]["id"];

/** Messages by the error code in the URL. Text from the URL is never shown, since anyone can craft a link. */
const FAULTS = new Map([
  ["access_denied", "The provider did not sign you in."],
  [
    "account_not_linked",
    "That address already has an account. Sign in as before, then connect this provider in Settings, under Account.",
  ],
  ["account_already_linked_to_different_user", "That login already belongs to another account here."],
  ["email_not_found", "The provider did not share your email address."],
  ["email_not_verified", "Confirm your email address with the provider first."],
  ["invitation_needed", "Signing up here needs an invitation from the operator."],
  ["invitation_unknown", "That invitation is unknown, used or expired. Ask the operator for a new one."],
  ["redirect_uri_mismatch", "The provider does not know this address of Dormouse. Tell the operator."],
  ["application_suspended", "The provider has suspended this Dormouse’s registration. Tell the operator."],
  ["signup_paused", "This Dormouse is full for today. Sign up after midnight UTC."],
]);

export function providerFault(code: string | undefined): string | undefined {
  return code && (FAULTS.get(code) ?? "Signing in through the provider did not work. Please try again.");
}

/** Leaves this page for the provider's, to add it as a way to sign in. */
export async function connectProvider(id: ProviderId): Promise<void> {
  location.assign((await publicApi("POST /api/auth/providers/{id}", { params: { id } })).url);
}
