import { z } from "zod";
import { signupSettings } from "../../actor/index.ts";
import { findInvitation } from "../invitations.ts";
import type { Registry } from "../registry.ts";
import { isNearGlobalBudget } from "../usage.ts";

/** Accepts the invitation code in any letter case, or the whole link. */
export const InvitationCode = z
  .string()
  .max(300)
  .transform((typed) =>
    typed
      .replace(/^.*invitation=/s, "")
      .trim()
      .toLowerCase(),
  )
  .optional();

/** The reason why sign-up is not allowed now, if there is one. */
export function reasonToDenySignUp(
  registry: Registry,
  invitation: string | undefined,
): { code: string; message: string } | undefined {
  if (invitation) {
    if (findInvitation(registry.db, invitation)) return undefined;
    const message = "That invitation is unknown, used or expired. Ask the operator for a new one.";
    return { code: "invitation_unknown", message };
  }
  if (signupSettings(registry.env).SIGNUP === "invite")
    return { code: "invitation_needed", message: "Signing up here needs an invitation from the operator." };
  if (isNearGlobalBudget(registry))
    return { code: "signup_paused", message: "This Dormouse is full for today. Sign up after midnight UTC." };
  return undefined;
}
