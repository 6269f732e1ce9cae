import { z } from "zod";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList } from "../../../platform/markdown.ts";
import { findChange, listRunChanges, recentChanges, saveChange, UNDO_DAYS } from "../../approvals/changes.ts";
import type { TrackedChange } from "../../approvals/tables.ts";
import { fingerprintState } from "../../approvals/track-change.ts";
import { commandUsageError } from "../../commands/command.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { findUndoable } from "../../interfaces/undoable.ts";
import { readSteps, saveStep } from "../../runs/steps.ts";

const MAX_SHOWN = 200;

const ShownChange = z.object({
  id: z.string(),
  run: z.string().describe("The run that made it, itself or through a helper"),
  kind: z.string().describe("What was changed, such as `memory` or `file`"),
  ref: z.string().describe("Its id or path"),
  text: z.string().describe("The line that the user was shown, in Markdown"),
  undone: z.boolean(),
  at: Timestamp,
});

const undoCommand: Command = {
  name: "undo",
  quotesStored: true,
  usage: "[number]",
  summary: "Take back the changes that are listed under an answer, or one of them",
  access: "owner",
  run(context, words) {
    const chosen = choose(context, words.toLowerCase());
    const open = chosen.filter(({ state }) => state === "listed");
    if (open.length === 0) throw new UserError("conflict", "That was undone already.");
    // A later change may rest on an earlier one, as a link does on a new memory.
    const results = open
      .toReversed()
      .map((change) => attempt(context, change))
      .toReversed();
    const lines = results.map(({ line }) => line);
    const text = lines.length > 1 ? bulletList(lines) : lines.join("");
    if (results.some(({ undone }) => undone)) return text;
    throw new UserError("conflict", text);
  },
};

export const undo: Plugin = {
  name: "undo",
  commands: [undoCommand],
  http: {
    endpoints: [
      endpoint({
        method: "get",
        path: "/api/changes",
        summary: "List the latest changes that were made without approval after reading outside text",
        response: z.object({ changes: z.array(ShownChange) }),
        run: ({ db }) => ({ changes: recentChanges(db, MAX_SHOWN).map(show) }),
      }),
      endpoint({
        method: "post",
        path: "/api/changes/{id}/undo",
        summary: "Take a change back, unless that was done already or the thing has changed since",
        params: z.object({ id: z.string() }),
        response: ShownChange,
        run: (actor, { params }) => show(undoChange(actor, requireChange(actor.db, params.id))),
      }),
    ],
  },
};

function show({ id, run, kind, ref, text, state, at }: TrackedChange): z.infer<typeof ShownChange> {
  return { id, run, kind, ref, text, undone: state === "undone", at: timestamp(at) };
}

/** Buttons name a change by its id. What is typed means the last list in this conversation. */
function choose(
  { actor: { db }, conversation, run, private: isPrivate }: CommandContext,
  words: string,
): TrackedChange[] {
  const match = /^(c_\w+)?\s*(?:(all)|(\d+))?$/.exec(words);
  if (!match) throw commandUsageError(undoCommand);
  const [, id, all, number] = match;
  const change = id ? requireChange(db, id) : recentChanges(db, 1, conversation.key)[0];
  // The answer quotes the change, so a private one is undone only in private.
  if (!change || !(isPrivate || change.scope === run.scope)) {
    throw id ? noSuchChange() : new UserError("not_found", "No change is listed in this conversation.");
  }
  const list = listRunChanges(db, change.run).filter(({ state }) => state !== "unlisted");
  if (!number) return id && !all ? [change] : list;
  const numbered = list.findLast((each) => each.number === Number(number));
  if (!numbered) throw new UserError("not_found", `The last list of changes has no number ${number}.`);
  return [numbered];
}

function attempt({ actor }: CommandContext, change: TrackedChange): { undone: boolean; line: string } {
  try {
    undoChange(actor, change);
    return { undone: true, line: `Undone: ${change.text}` };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { undone: false, line: `Not undone: ${change.text} ${error.message}` };
  }
}

function requireChange(db: Database, id: string): TrackedChange {
  const change = findChange(db, id);
  if (change && change.state !== "unlisted") return change;
  throw noSuchChange();
}

function noSuchChange(): UserError {
  return new UserError(
    "not_found",
    `There is no such change. One can be undone for ${UNDO_DAYS} days, unless some of it was forgotten.`,
  );
}

function undoChange(actor: Actor, change: TrackedChange): TrackedChange {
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
