import type { Actor } from "../../actor/interfaces/actor.ts";
import { findChange, saveChange, UNDO_DAYS } from "../../actor/approvals/changes.ts";
import type { Change } from "../../actor/approvals/tables.ts";
import { fingerprint } from "../../actor/approvals/track-change.ts";
import { readSteps, saveStep } from "../../actor/runs/steps.ts";
import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import { findUndoable } from "../../actor/interfaces/undoable.ts";

export function requireChange(db: Database, id: string): Change {
  const change = findChange(db, id);
  if (change && change.state !== "unlisted") return change;
  throw noSuchChange();
}

export function noSuchChange(): Refusal {
  return new Refusal(
    "not_found",
    `There is no such change. One can be undone for ${UNDO_DAYS} days, unless some of it was forgotten.`,
  );
}

export function undoChange(actor: Actor, change: Change): Change {
  const { db } = actor;
  const { kind, ref, before, after, state } = change;
  const undoable = findUndoable(actor, kind);
  if (!undoable) throw new Error(`No plugin can undo a change to a ${kind}.`);
  if (state === "undone") throw new Refusal("conflict", "That was undone already.");
  if (fingerprint(undoable, undoable.read(actor, ref)) !== after)
    throw new Refusal("conflict", `The ${kind} has changed since, so I have left it as it is.`);
  const undone = { ...change, state: "undone", before: null } as const;
  db.transaction(() => {
    undoable.restore(actor, ref, before);
    saveChange(db, undone);
    tellModel(db, change);
  });
  return undone;
}

/** Later turns are shown this one's results, and no commands. They would take the change for one that stands. */
function tellModel(db: Database, { run, kind, ref }: Change): void {
  const steps = readSteps(db, run);
  const position = steps.findLastIndex(({ role }) => role === "tool");
  const step = steps[position];
  if (!step) return;
  const note = `[The user has since undone this turn's change to the ${kind} ${ref}.]`;
  saveStep(db, run, position, { ...step, text: `${step.text}\n${note}` });
}
