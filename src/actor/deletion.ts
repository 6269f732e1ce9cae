// An Actor's side of its deletion. The Accounts object asks for each step, and repeats them after a crash.

import type { Actor } from "./actor.ts";
import { report } from "./ceiling.ts";
import { revokeKeys } from "./credentials/keys.ts";
import { outlastSecond } from "./credentials/operations.ts";
import { cutOffRefused } from "./credentials/revocations.ts";
import { changeStanding, type Standing, standingOf } from "./credentials/standing.ts";
import type { Errand } from "./holding.ts";
import type { AccountId } from "./identity.ts";
import { pointerOf } from "./linking/pointer.ts";
import { links } from "./linking/tables.ts";
import { today, tokensUsed } from "./meter.ts";
import type { Operation } from "./operation.ts";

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
    const { db, agenda, holdings } = actor;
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
      errands: holdings.flatMap(({ farewell }) => farewell?.(actor) ?? []),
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
