// An account turns calls away while an import fills it, and from its deletion until its owner comes back.
import { getTableName } from "drizzle-orm";
import { abandonRebuild } from "../../cortex/journal/rebuild.ts";
import { emptyTables } from "../../platform/db/cache.ts";
import { UserError } from "../../platform/errors.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import type { Caller } from "../account/credential.ts";
import { getAccountStatus, updateAccountStatus } from "../account/status.ts";
import type { Actor } from "../interfaces/actor.ts";
import { listPortableKvs, listTables } from "../interfaces/table-policy.ts";

const UNDO = { lane: "import.undo", job: "import.undo", ref: "" };
const UNDO_MS = 30_000;

/** An account that is closed for an import and is not in here has crashed in the middle of it. */
const filling = new WeakSet<Actor>();

/** For an account that nobody calls after the crash. */
export const undoImportJob: Job<Actor> = {
  name: UNDO.job,
  run: (actor) =>
    filling.has(actor) ? actor.agenda.schedule(UNDO, Date.now() + UNDO_MS) : undoImport(actor),
};

/** Call it once the caller's credential has been checked. A channel drops what is refused as `moved`. */
export function refuseIfLockedOut(actor: Actor, caller: Caller | undefined): void {
  const { closed } = getAccountStatus(actor.db);
  if (!closed) return;
  if (filling.has(actor))
    throw new UserError(
      "unavailable",
      "An export is being imported into this account. Try again in a moment.",
    );
  if (closed === "importing") undoImport(actor);
  else if (closed === "deleted" && caller?.credential) updateAccountStatus(actor.db, { closed: undefined });
  else throw new UserError("moved", "This account has been deleted.");
}

/**
 * Fills an empty account over many transactions, of which nobody sees any until the last. `fill` returns what that
 * one does. If either throws, or the object crashes, the account is empty again.
 */
export async function fillAccount(actor: Actor, fill: () => Promise<() => void>): Promise<void> {
  const { db, agenda } = actor;
  filling.add(actor);
  try {
    agenda.schedule(UNDO, Date.now() + UNDO_MS);
    updateAccountStatus(db, { closed: "importing" });
    clear(actor);
    const complete = await fill();
    db.transaction(complete);
    reopen(actor);
  } finally {
    filling.delete(actor);
    undoImport(actor);
  }
}

function undoImport(actor: Actor): void {
  if (getAccountStatus(actor.db).closed !== "importing") return;
  clear(actor);
  reopen(actor);
}

function clear(actor: Actor): void {
  const { db } = actor;
  const filled = listTables(actor, "portable", "derived")
    .filter(({ overwrites }) => !overwrites)
    .map(({ table }) => getTableName(table));
  emptyTables(db, (name) => filled.includes(name));
  for (const value of listPortableKvs(actor)) value.clear(db);
  abandonRebuild(db);
}

function reopen({ db, agenda }: Actor): void {
  updateAccountStatus(db, { closed: undefined });
  agenda.cancel(UNDO.lane);
}
