// Linking, in the source account. It does nothing by itself: the target account asks for each step.

import { getTableName } from "drizzle-orm";
import { isRebuilding } from "../../../cortex/journal/projection.ts";
import { emptyTables } from "../../../platform/db/cache.ts";
import type { AccountId } from "../../account/identity.ts";
import { type AccountPointer, getAccountPointer, setAccountPointer } from "../../account/pointer.ts";
import type { MergeProgress } from "../../account/tables.ts";
import { spending } from "../../billing/tables.ts";
import { applyConfig } from "../../config/config.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { MergeItem } from "../../interfaces/merger.ts";
import type { Rpc } from "../../interfaces/rpc.ts";
import { outbox } from "../../outbox/tables.ts";
import { openRuns } from "../../runs/runs.ts";
import { stopTurn } from "../../turn/end-turn.ts";

/** Work that is due this soon, such as drawing memories from the last message, is done before the move. */
const SOON_MS = 6000;
const PATIENCE_MS = 60_000;

interface Asked {
  home: AccountId;
}

/**
 * Refuses new work, and says whether the old work has finished. `taken` means that it is being linked to another
 * account.
 */
export const freezeSource: Rpc<Asked, "busy" | "still" | "taken"> = {
  name: "link.hold-still",
  allowWhenInactive: true,
  run(actor, { home }) {
    const { db, agenda } = actor;
    if (!getAccountPointer(db)) setAccountPointer(db, { home, state: "finishing", since: Date.now() });
    const pointer = getAccountPointer(db) as AccountPointer;
    if (pointer.home !== home) return "taken";
    if (pointer.state !== "finishing") return "still";

    const overdue = Date.now() > pointer.since + PATIENCE_MS;
    if (overdue) for (const { id } of openRuns(db)) stopTurn(actor, id);
    const owed = openRuns(db).length > 0 || db.select({ id: outbox.id }).from(outbox).get();
    if (owed || isRebuilding(db) || !agenda.isIdleFor(overdue ? 0 : SOON_MS)) return "busy";
    agenda.cancelAll();
    setAccountPointer(db, { ...pointer, state: "still" });
    return "still";
  },
};

export const exportItems: Rpc<Asked & MergeProgress, MergeItem[]> = {
  name: "link.pack",
  allowWhenInactive: true,
  run(actor, { home, mover, after }) {
    requireFrozen(actor, home);
    return actor.mergers.find(({ name }) => name === mover)?.export(actor, after) ?? [];
  },
};

/** No copy stays behind, since forgetting in the new account would not reach it. */
export const emptySource: Rpc<Asked, void> = {
  name: "link.empty",
  allowWhenInactive: true,
  run(actor, { home }) {
    const pointer = requireFrozen(actor, home);
    // Spending stays, or linking would reset the cap.
    const ofLinkers = actor.linkers.flatMap(({ keptTables = [] }) => keptTables);
    const kept = [spending, ...ofLinkers].map(getTableName);
    actor.db.transaction(() => {
      applyConfig(actor, {});
      emptyTables(actor.db, (name) => !kept.includes(name));
      actor.agenda.cancelAll();
      setAccountPointer(actor.db, { ...pointer, state: "empty" });
    });
  },
};

/** The person has an account of their own again. */
export const releaseSource: Rpc<Asked, void> = {
  name: "link.let-go",
  allowWhenInactive: true,
  run({ db }, { home }) {
    if (getAccountPointer(db)?.home === home) setAccountPointer(db, undefined);
  },
};

function requireFrozen({ db }: Actor, home: AccountId): AccountPointer {
  const pointer = getAccountPointer(db);
  if (pointer?.home === home && pointer.state !== "finishing") return pointer;
  throw new Error("This account is not ready to be moved into that one.");
}
