import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import type { TokenCredential } from "./credential.ts";

/** All that can make the Actor refuse a token whose signature is good, and all that outlasts a deletion. */
export interface AccountStatus {
  suspended?: boolean;
  /** When everything was last revoked, or the account deleted. */
  revokedAt?: number;
  /** When it last started from a backup, which may lack a revocation. */
  restoredAt?: number;
  deletedAt?: number;
  /** The tokens used on the day of the deletion, or coming back would reset the cap. */
  spentBefore?: { day: string; tokens: number };
  /** Why it takes no calls for now. */
  closed?: "importing" | "deleting" | "deleted";
  /** By session, when the last of its tokens expires. */
  endedSessions?: Record<string, number>;
}

export const SUSPENDED_MESSAGE = "This account is suspended. Ask the operator of this Dormouse why.";

const stored = kv<AccountStatus>("standing");

export function getAccountStatus(db: Database): AccountStatus {
  return stored.read(db) ?? {};
}

export function updateAccountStatus(db: Database, changes: AccountStatus): void {
  stored.write(db, { ...getAccountStatus(db), ...changes });
}

export function refuseIfSuspended(db: Database): void {
  if (getAccountStatus(db).suspended) throw new UserError("suspended", SUSPENDED_MESSAGE);
}

/** Why a token is no longer valid, or undefined if it is. */
export function reasonToRejectToken(
  { issuedAt, session }: TokenCredential,
  status: AccountStatus,
): string | undefined {
  const { revokedAt, restoredAt = 0, endedSessions = {} } = status;
  if (session !== undefined && Object.hasOwn(endedSessions, session))
    return "The token's session has ended. Sign in again.";
  // `iat` is in whole seconds.
  if (issuedAt !== undefined && issuedAt + 1000 <= restoredAt)
    return "The token is from before Dormouse was restored from a backup. Sign in again.";
  if (revokedAt === undefined) return undefined;
  if (issuedAt === undefined)
    return 'Earlier tokens of this account were revoked, so a token needs an "iat" claim to show that it is newer.';
  return issuedAt <= revokedAt ? "The token was revoked. Sign in again." : undefined;
}
