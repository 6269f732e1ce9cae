// What was opened with a credential ends with it.
import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import { checkCaller } from "../account/check-caller.ts";
import type { Credential } from "../account/credential.ts";

const REVOKED = "revoked";

/** Tells `cut` why, if the caller is refused before `until` fires. */
export type OnRefusal = (until: AbortSignal, cut: (refusal: Refusal) => void) => void;

/** Call it after revoking anything. */
export function cutOffRefused({ sockets, revocations }: Actor): void {
  sockets.closeRefused();
  revocations.dispatchEvent(new Event(REVOKED));
}

/** For an answer that takes time. A token that merely expires meanwhile still gets all of it. */
export function onRefusalOf({ db, revocations }: Actor, credential: Credential | undefined): OnRefusal {
  return (until, cut) => {
    const check = (): void => {
      try {
        checkCaller(db, { credential, need: "nothing" });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        cut(error);
      }
    };
    revocations.addEventListener(REVOKED, check, { signal: until });
  };
}
