// The last part of a hook's URL: the account, the hook's seed, and a proof that Dormouse made it.
import { Buffer } from "node:buffer";
import { type AccountId, type Actor, deriveAccountKey } from "../../actor/index.ts";
import { isSameSecret, UserError } from "../../platform/index.ts";

type Keyed = Pick<Actor, "env" | "account">;

const PROOF_BYTES = 18;

export function buildHookToken(owner: Keyed, seed: string): string {
  const proof = Buffer.from(deriveAccountKey(owner, `webhook-url/${seed}`)).toString(
    "base64url",
    0,
    PROOF_BYTES,
  );
  return `${owner.account}.${seed}.${proof}`;
}

/** Checked in the router, since waking an Actor of a made-up name would create it. */
export function verifyHookToken(env: object, token: string): { account: AccountId; seed: string } {
  const [account, seed = ""] = token.split(".") as [AccountId, string?];
  if (!isSameSecret(token, buildHookToken({ env, account }, seed))) throw noSuchHook();
  return { account, seed };
}

/** In the form that Standard Webhooks asks for. The other schemes take any text. */
export function madeSecret(owner: Keyed, seed: string): string {
  return `whsec_${Buffer.from(deriveAccountKey(owner, `webhook-secret/${seed}`)).toString("base64")}`;
}

export function noSuchHook(): UserError {
  return new UserError(
    "not_found",
    "There is no webhook at this URL. It may have been removed, or given a new one.",
  );
}
