// What is left of an account that has been linked to another.
import type { Database } from "../../platform/db/database.ts";
import { kv } from "../../platform/db/kv.ts";
import { UserError } from "../../platform/errors.ts";
import type { AccountId } from "./identity.ts";

export interface AccountPointer {
  home: AccountId;
  /** It finishes what it had begun, then holds still while it is copied, and is then emptied. */
  state: "finishing" | "still" | "empty";
  since: number;
}

const stored = kv<AccountPointer>("pointer");

export function getAccountPointer(db: Database): AccountPointer | undefined {
  return stored.read(db);
}

export function setAccountPointer(db: Database, pointer: AccountPointer | undefined): void {
  if (pointer) stored.write(db, pointer);
  else stored.clear(db);
}

/**
 * A channel retries a message that gets `unavailable`, and sends one that gets `moved` to the account from
 * `resolveHomeAccount`.
 */
export function refuseIfPointer(db: Database): void {
  const state = getAccountPointer(db)?.state;
  if (state === "empty") throw new UserError("moved", "This account has been linked to another.");
  if (state)
    throw new UserError("unavailable", "This account is being linked to another. Try again in a moment.");
}
