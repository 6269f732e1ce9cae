import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Answer, Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { bullets, literal, joinParagraphs } from "../../platform/markdown.ts";
import { firstWord } from "../../actor/commands/command-line.ts";
import { configOf } from "../../actor/config/config.ts";
import { SAYINGS, setEnabled, switchesOf } from "../../actor/triggers/controls.ts";
import { historyLines } from "../../actor/triggers/history.ts";
import { automatrixSection, budgetOf, dismiss, dismissAll, ID, lookNow, restart, stateOf } from "./automatrix.ts";
import { openQueue } from "./queue.ts";

const SHOWN_RUNS = 3;
const MOST_BUTTONS = 5;

export const automatrixCommand: Command = {
  name: "automatrix",
  quotesStored: true,
  usage: "[on|off|run|resume|dismiss <id>|dismiss all]",
  summary: "The work that I take up unasked, and its queue",
  access: "private",
  run({ actor }, words) {
    const [verb, id] = firstWord(words.toLowerCase());
    if ((verb === "dismiss") !== (id !== "")) throw misuse(automatrixCommand);
    if (verb === "run") {
      lookNow(actor);
      return "Looking now. I will write if something comes of it.";
    }
    if (verb === "on" || verb === "off") setEnabled(actor, ID, verb === "on");
    else if (verb === "resume") restart(actor);
    else if (id === "all") dismissAll(actor);
    else if (id) dismiss(actor, id);
    else if (verb) throw misuse(automatrixCommand);
    if (verb === "on" && stateOf(actor) === "paused") restart(actor);
    return status(actor);
  },
};

function status(actor: Actor): Answer {
  const { runs_per_day } = configOf(actor, automatrixSection);
  const state = stateOf(actor);
  const queue = openQueue(actor.db);
  const runs = bullets(historyLines(actor.db, ID).slice(0, SHOWN_RUNS));
  return {
    text: joinParagraphs(
      `Automatrix ${SAYINGS[state]}. Runs left today: ${budgetOf(actor).runsLeft} of ${runs_per_day}.`,
      queue
        .map(({ id, status, task }, index) => `${index + 1}. ${literal(task)} (${id}, ${status})`)
        .join("\n") || "Nothing is queued.",
      runs && `Latest runs:\n${runs}`,
    ),
    choices: [
      ...queue
        .slice(0, MOST_BUTTONS)
        .map(({ id }, index) => ({ label: `Dismiss ${index + 1}`, command: `/automatrix dismiss ${id}` })),
      ...switchesOf(ID, state, "Look now"),
    ],
  };
}
