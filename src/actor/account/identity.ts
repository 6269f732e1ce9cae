import { z } from "zod";
import { hash } from "../../platform/hash.ts";
import { settings } from "../../platform/settings.ts";

/** Of a person's name, in characters. */
export const MAX_NAME_LENGTH = 100;

/** The name of one user's Actor. */
export type AccountId = string & { readonly brand: "account" };

/** `issuer` is a fixed label, not a URL, so that moving an issuer keeps its accounts. */
export function accountId(issuer: string, subject: string): AccountId {
  return hash("account", issuer, subject).slice(0, 32) as AccountId;
}

export const signupSettings = settings({
  SIGNUP: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["open", "invite"], 'must be "open" or "invite"'))
    .default("invite")
    .describe(
      "`open`, as in the generated `.dev.vars`, admits anyone on the web, and on Matrix anyone from your homeserver",
    ),
});
