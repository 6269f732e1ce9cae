import type { Actor } from "../../actor/actor.ts";
import { findChange, saveChange, UNDO_DAYS } from "../../actor/changes/store.ts";
import type { Change } from "../../actor/changes/tables.ts";
import { fingerprint } from "../../actor/changes/track.ts";
import { readSteps, saveStep } from "../../actor/steps.ts";
import type { Database } from "../../cortex/database.ts";
import { Refusal } from "../../cortex/refusal.ts";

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
  const undoable = actor.undoables.find((each) => each.kind === kind);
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
