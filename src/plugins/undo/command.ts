import { changesIn, recentChanges } from "../../actor/approvals/changes.ts";
import type { Change } from "../../actor/approvals/tables.ts";
import { bullets } from "../../platform/markdown.ts";
import type { Command, CommandContext } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { Refusal } from "../../platform/errors.ts";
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
    if (open.length === 0) throw new Refusal("conflict", "That was undone already.");
    // A later change may rest on an earlier one, as a link does on a new memory.
    const results = open
      .toReversed()
      .map((change) => attempt(context, change))
      .toReversed();
    const lines = results.map(({ line }) => line);
    const text = lines.length > 1 ? bullets(lines) : lines.join("");
    if (results.some(({ undone }) => undone)) return text;
    throw new Refusal("conflict", text);
  },
};

/** Buttons name a change by its id. What is typed means the last list in this conversation. */
function choose(
  { actor: { db }, conversation, run, private: alone }: CommandContext,
  words: string,
): Change[] {
  const match = /^(c_\w+)?\s*(?:(all)|(\d+))?$/.exec(words);
  if (!match) throw misuse(undoCommand);
  const [, id, all, number] = match;
  const change = id ? requireChange(db, id) : recentChanges(db, 1, conversation.key)[0];
  // The answer quotes the change, so a private one is undone only in private.
  if (!change || !(alone || change.scope === run.scope)) {
    throw id ? noSuchChange() : new Refusal("not_found", "No change is listed in this conversation.");
  }
  const list = changesIn(db, change.run).filter(({ state }) => state !== "unlisted");
  if (!number) return id && !all ? [change] : list;
  const numbered = list.findLast((each) => each.number === Number(number));
  if (!numbered) throw new Refusal("not_found", `The last list of changes has no number ${number}.`);
  return [numbered];
}

function attempt({ actor }: CommandContext, change: Change): { undone: boolean; line: string } {
  try {
    undoChange(actor, change);
    return { undone: true, line: `Undone: ${change.text}` };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { undone: false, line: `Not undone: ${change.text} ${error.message}` };
  }
}
