// Closes streams and sockets when the credential that opened them is revoked.
import { UserError } from "../../platform/errors.ts";
import { checkCaller } from "../account/check-caller.ts";
import type { Credential } from "../account/credential.ts";
import type { Actor } from "../interfaces/actor.ts";

const REVOKED = "revoked";

/** Tells `cut` why, if the caller is refused before `until` fires. */
export type RevocationWatcher = (until: AbortSignal, cut: (error: UserError) => void) => void;

/** Call it after revoking anything. */
export function disconnectRevoked({ sockets, revocations }: Actor): void {
  sockets.closeRevoked();
  revocations.dispatchEvent(new Event(REVOKED));
}

/** For an answer that takes time. A token that merely expires meanwhile still gets all of it. */
export function createRevocationWatcher(
  { db, revocations }: Actor,
  credential: Credential | undefined,
): RevocationWatcher {
  return (until, cut) => {
    const check = (): void => {
      try {
        checkCaller(db, { credential, need: "nothing" });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        cut(error);
      }
    };
    revocations.addEventListener(REVOKED, check, { signal: until });
  };
}
