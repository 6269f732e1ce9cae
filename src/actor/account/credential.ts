import type { AccountId } from "./identity.ts";
import type { RequiredScope } from "./scopes.ts";

export interface TokenCredential {
  kind: "token";
  /** Unknown if an outside issuer leaves out `iat`. */
  issuedAt: number | undefined;
  expiresAt: number;
  session: string | undefined;
  /** What its issuer calls the person. */
  name?: string | undefined;
}

/** What the router has verified of a caller. The Actor checks that it has not been revoked. */
export type Credential = TokenCredential | { kind: "key"; hash: string };

export interface VerifiedCaller {
  account: AccountId;
  credential: Credential;
}

/** A call from outside. One with no credential proves itself in another way, such as by a signature. */
export interface Caller {
  credential: Credential | undefined;
  need: RequiredScope;
}
