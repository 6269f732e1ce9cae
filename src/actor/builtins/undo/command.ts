import { UserError } from "../../../platform/errors.ts";
import { bulletList } from "../../../platform/markdown.ts";
import { listRunChanges, recentChanges } from "../../approvals/changes.ts";
import type { TrackedChange } from "../../approvals/tables.ts";
import { commandUsageError } from "../../commands/command.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import { noSuchChange, requireChange, undoChange } from "./undo.ts";

export const undoCommand: Command = {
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
