// An Actor's side of its deletion. The Accounts object asks for each step, and repeats them after a crash.

import type { AccountId } from "../account/identity.ts";
import { revokeKeys } from "../account/keys.ts";
import { getAccountPointer } from "../account/pointer.ts";
import { type AccountStatus, getAccountStatus, updateAccountStatus } from "../account/status.ts";
import { links } from "../account/tables.ts";
import { reportUsage } from "../billing/global-budget.ts";
import { today, tokensUsed } from "../billing/meter.ts";
import { disconnectRevoked } from "../http/revocations.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Rpc } from "../interfaces/rpc.ts";
import type { DeferredCall } from "../interfaces/table-policy.ts";
import { waitForNextSecond } from "./revoke.ts";

export interface AccountDeletion {
  account: AccountId;
  /** When it was asked for. A repeat thus spares what the account has been given since its erasure. */
  at: number;
  /** For an account that goes because it is linked to this one. */
  home?: AccountId;
}

/** What is left to do outside the account. */
interface ClosedAccount {
  linked: AccountId[];
  errands: DeferredCall[];
  /** How many it has used today. */
  tokens: number;
}

/** Ends all credentials and work. Null for an account that was never taken in by `home`, and so stays. */
export const closeAccount: Rpc<AccountDeletion, ClosedAccount | null> = {
  name: "account.close",
  allowWhenInactive: true,
  run(actor, deletion) {
    const { db, agenda, data } = actor;
    const tokens = tokensUsed(db, today());
    if (isErased(actor, deletion)) return { linked: [], errands: [], tokens };
    if (getAccountPointer(db)?.home !== deletion.home) return null;
    revokeKeys(db);
    updateAccountStatus(db, { closed: "deleting", revokedAt: Date.now() });
    disconnectRevoked(actor);
    agenda.cancelAll();
    const linked = db.select().from(links).all();
    return {
      linked: linked.map(({ account }) => account),
      errands: data.flatMap(({ onDelete }) => onDelete?.(actor) ?? []),
      tokens,
    };
  },
};

/** The call that erases fails, since the object ends with all that it was doing. The next one confirms it. */
export const eraseAccount: Rpc<AccountDeletion, void> = {
  name: "account.erase",
  allowWhenInactive: true,
  async run(actor, deletion) {
    if (isErased(actor, deletion)) return waitForNextSecond(getAccountStatus(actor.db).deletedAt ?? 0);
    const day = today();
    // Calls that the deletion has cut short would otherwise never count against the ceiling.
    if (tokensUsed(actor.db, day) > 0) await reportUsage(actor, day);
    const tokens = tokensUsed(actor.db, day);
    const deletedAt = Math.max(deletion.at, Date.now());
    // A linked person has no token to come back with. They sign up again on their channel.
    const closed = deletion.home ? undefined : "deleted";
    const { suspended } = getAccountStatus(actor.db);
    return actor.wipe(() =>
      updateAccountStatus(actor.db, {
        suspended,
        closed,
        deletedAt,
        ...(tokens > 0 && { spentBefore: { day, tokens } }),
        revokedAt: deletedAt,
        endedSessions: undefined,
      }),
    );
  },
};

/** For a new account of someone who deleted theirs today. */
export const setSpentBefore: Rpc<AccountStatus["spentBefore"], void> = {
  name: "account.set-spent-before",
  allowWhenInactive: true,
  run: ({ db }, spentBefore) => updateAccountStatus(db, { spentBefore }),
};

function isErased({ db }: Actor, { at }: AccountDeletion): boolean {
  return (getAccountStatus(db).deletedAt ?? 0) >= at;
}
