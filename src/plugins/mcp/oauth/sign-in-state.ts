import { Buffer } from "node:buffer";
import { type AccountId, type Actor, seal, unseal } from "../../../actor/index.ts";
import { UserError } from "../../../platform/index.ts";

const PURPOSE = "mcp sign-in state";

/** OAuth's `state`. It names the account, with a random proof that Dormouse made it for that account. */
export function newState(actor: Actor): string {
  const proof = Buffer.from(seal(actor, PURPOSE, crypto.randomUUID()), "base64").toString("base64url");
  return `${actor.account}.${proof}`;
}

/** Checked in the router, since waking an Actor of a made-up name would create it. */
export function verifyState(env: object, state: string): AccountId {
  const [account, proof = ""] = state.split(".") as [AccountId, string?];
  try {
    unseal({ env, account }, PURPOSE, proof);
    return account;
  } catch {
    throw new UserError("invalid", "state: is not from a sign-in that Dormouse began. Ask for a new link.");
  }
}
