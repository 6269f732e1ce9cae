// The side of the account that is left. It does nothing by itself: the account that takes it in asks for each step.

import { getTableName } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { applyConfig } from "../../actor/config/config.ts";
import { stopTurn } from "../../actor/turn/end-turn.ts";
import { emptyTables } from "../../platform/db/database.ts";
import type { AccountId } from "../../actor/account/identity.ts";
import type { Parcel } from "../../actor/interfaces/merger.ts";
import { type Pointer, pointerOf, setPointer } from "../../actor/account/pointer.ts";
import type { Progress } from "../../actor/account/tables.ts";
import type { Operation } from "../../actor/interfaces/rpc.ts";
import { openRuns } from "../../actor/runs/runs.ts";
import { outbox } from "../../actor/outbox/tables.ts";
import { spending } from "../../actor/billing/tables.ts";
import { isRebuilding } from "../../cortex/journal/projection.ts";

/** Work that is due this soon, such as drawing memories from the last message, is done before the move. */
const SOON_MS = 6000;
const PATIENCE_MS = 60_000;

interface Asked {
  home: AccountId;
}

/** Turns new work away, and says whether the old is done. `taken` means that another account was first. */
export const holdStill: Operation<Asked, "busy" | "still" | "taken"> = {
  name: "link.hold-still",
  forPointer: true,
  run(actor, { home }) {
    const { db, agenda } = actor;
    if (!pointerOf(db)) setPointer(db, { home, state: "finishing", since: Date.now() });
    const pointer = pointerOf(db) as Pointer;
    if (pointer.home !== home) return "taken";
    if (pointer.state !== "finishing") return "still";

    const overdue = Date.now() > pointer.since + PATIENCE_MS;
    if (overdue) for (const { id } of openRuns(db)) stopTurn(actor, id);
    const owed = openRuns(db).length > 0 || db.select({ id: outbox.id }).from(outbox).get();
    if (owed || isRebuilding(db) || !agenda.isIdleFor(overdue ? 0 : SOON_MS)) return "busy";
    agenda.cancelAll();
    setPointer(db, { ...pointer, state: "still" });
    return "still";
  },
};

export const pack: Operation<Asked & Progress, Parcel[]> = {
  name: "link.pack",
  forPointer: true,
  run(actor, { home, mover, after }) {
    requireStill(actor, home);
    return actor.movers.find(({ name }) => name === mover)?.pack(actor, after) ?? [];
  },
};

/** No copy stays behind, since forgetting in the new account would not reach it. */
export const empty: Operation<Asked, void> = {
  name: "link.empty",
  forPointer: true,
  run(actor, { home }) {
    const pointer = requireStill(actor, home);
    // Spending stays, or linking would reset the cap.
    const kept = [spending, ...actor.linkers.flatMap(({ keeps = [] }) => keeps)].map(getTableName);
    actor.db.transaction(() => {
      applyConfig(actor, {});
      emptyTables(actor.db, (name) => !kept.includes(name));
      actor.agenda.cancelAll();
      setPointer(actor.db, { ...pointer, state: "empty" });
    });
  },
};

/** The person has an account of their own again. */
export const letGo: Operation<Asked, void> = {
  name: "link.let-go",
  forPointer: true,
  run({ db }, { home }) {
    if (pointerOf(db)?.home === home) setPointer(db, undefined);
  },
};

function requireStill({ db }: Actor, home: AccountId): Pointer {
  const pointer = pointerOf(db);
  if (pointer?.home === home && pointer.state !== "finishing") return pointer;
  throw new Error("This account is not ready to be moved into that one.");
}
