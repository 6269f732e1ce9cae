import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Caller } from "./credential.ts";
import { useKey } from "./keys.ts";
import { covers } from "./scopes.ts";
import { faultOf, refuseIfSuspended, standingOf } from "./status.ts";


/** The check before every call from outside. Once the object is awake it makes no query. */
export function checkCaller(db: Database, { credential, need }: Caller): void {
  const fault = credential?.kind === "token" && faultOf(credential, standingOf(db));
  if (fault) throw new Refusal("unauthorized", fault);
  const key = credential?.kind === "key" && useKey(db, credential.hash);
  refuseIfSuspended(db);
  if (!key || covers(key.scopes, need)) return;
  throw new Refusal(
    "forbidden",
    need === "token"
      ? "An API key cannot do this. Sign in, and use that token."
      : `This needs an API key with the scope "${need}", and this one has ${key.scopes.join(", ")}.`,
  );
}


