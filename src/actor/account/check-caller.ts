import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import type { Caller } from "./credential.ts";
import { useKey } from "./keys.ts";
import { hasScope } from "./scopes.ts";
import { getAccountStatus, reasonToRejectToken, refuseIfSuspended } from "./status.ts";

/** The check before every call from outside. Once the object is awake it makes no query. */
export function checkCaller(db: Database, { credential, need }: Caller): void {
  const fault = credential?.kind === "token" && reasonToRejectToken(credential, getAccountStatus(db));
  if (fault) throw new UserError("unauthorized", fault);
  const key = credential?.kind === "key" && useKey(db, credential.hash);
  refuseIfSuspended(db);
  if (!key || hasScope(key.scopes, need)) return;
  throw new UserError(
    "forbidden",
    need === "token"
      ? "An API key cannot do this. Sign in, and use that token."
      : `This needs an API key with the scope "${need}", and this one has ${key.scopes.join(", ")}.`,
  );
}
