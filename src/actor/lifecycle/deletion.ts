// An Actor's side of its deletion. The Accounts object asks for each step, and repeats them after a crash.

import type { Actor } from "../interfaces/actor.ts";
import { report } from "../billing/global-budget.ts";
import { revokeKeys } from "../account/keys.ts";
import { outlastSecond } from "./revoke.ts";
import { cutOffRefused } from "../http/revocations.ts";
import { changeStanding, type Standing, standingOf } from "../account/status.ts";
import type { Errand } from "../interfaces/table-policy.ts";
import type { AccountId } from "../account/identity.ts";
import { pointerOf } from "../account/pointer.ts";
import { links } from "../account/tables.ts";
import { today, tokensUsed } from "../billing/meter.ts";
import type { Operation } from "../interfaces/rpc.ts";

export interface Deletion {
  account: AccountId;
  /** When it was asked for. A repeat thus spares what the account has been given since its erasure. */
  at: number;
  /** For an account that goes because it is linked to this one. */
  home?: AccountId;
}

/** What is left to do outside the account. */
interface Estate {
  linked: AccountId[];
  errands: Errand[];
  /** How many it has used today. */
  tokens: number;
}

/** Ends all credentials and work. Null for an account that was never taken in by `home`, and so stays. */
export const closeAccount: Operation<Deletion, Estate | null> = {
  name: "account.close",
  forPointer: true,
  run(actor, deletion) {
    const { db, agenda, data } = actor;
    const tokens = tokensUsed(db, today());
    if (isErased(actor, deletion)) return { linked: [], errands: [], tokens };
    if (pointerOf(db)?.home !== deletion.home) return null;
    revokeKeys(db);
    changeStanding(db, { closed: "deleting", revokedAt: Date.now() });
    cutOffRefused(actor);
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
export const eraseAccount: Operation<Deletion, void> = {
  name: "account.erase",
  forPointer: true,
  async run(actor, deletion) {
    if (isErased(actor, deletion)) return outlastSecond(standingOf(actor.db).deletedAt ?? 0);
    const day = today();
    // Calls that the deletion has cut short would otherwise never count against the ceiling.
    if (tokensUsed(actor.db, day) > 0) await report(actor, day);
    const tokens = tokensUsed(actor.db, day);
    const deletedAt = Math.max(deletion.at, Date.now());
    // A linked person has no token to come back with. They sign up again on their channel.
    const closed = deletion.home ? undefined : "deleted";
    const { suspended } = standingOf(actor.db);
    return actor.wipe(() =>
      changeStanding(actor.db, {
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
export const setSpentBefore: Operation<Standing["spentBefore"], void> = {
  name: "account.set-spent-before",
  forPointer: true,
  run: ({ db }, spentBefore) => changeStanding(db, { spentBefore }),
};

function isErased({ db }: Actor, { at }: Deletion): boolean {
  return (standingOf(db).deletedAt ?? 0) >= at;
}
