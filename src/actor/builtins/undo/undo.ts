import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { findChange, saveChange, UNDO_DAYS } from "../../approvals/changes.ts";
import type { TrackedChange } from "../../approvals/tables.ts";
import { fingerprintState } from "../../approvals/track-change.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { findUndoable } from "../../interfaces/undoable.ts";
import { readSteps, saveStep } from "../../runs/steps.ts";

export function requireChange(db: Database, id: string): TrackedChange {
  const change = findChange(db, id);
  if (change && change.state !== "unlisted") return change;
  throw noSuchChange();
}

export function noSuchChange(): UserError {
  return new UserError(
    "not_found",
    `There is no such change. One can be undone for ${UNDO_DAYS} days, unless some of it was forgotten.`,
  );
}

export function undoChange(actor: Actor, change: TrackedChange): TrackedChange {
  const { db } = actor;
  const { kind, ref, before, after, state } = change;
  const undoable = findUndoable(actor, kind);
  if (!undoable) throw new Error(`No plugin can undo a change to a ${kind}.`);
  if (state === "undone") throw new UserError("conflict", "That was undone already.");
  if (fingerprintState(undoable, undoable.read(actor, ref)) !== after)
    throw new UserError("conflict", `The ${kind} has changed since, so I have left it as it is.`);
  const undone = { ...change, state: "undone", before: null } as const;
  db.transaction(() => {
    undoable.restore(actor, ref, before);
    saveChange(db, undone);
    tellModel(db, change);
  });
  return undone;
}

/**
 * Adds a note to the turn's steps. Later turns do not see the /undo command, and would think that the change still
 * applies.
 */
function tellModel(db: Database, { run, kind, ref }: TrackedChange): void {
  const steps = readSteps(db, run);
  const position = steps.findLastIndex(({ role }) => role === "tool");
  const step = steps[position];
  if (!step) return;
  const note = `[The user has since undone this turn's change to the ${kind} ${ref}.]`;
  saveStep(db, run, position, { ...step, text: `${step.text}\n${note}` });
}
