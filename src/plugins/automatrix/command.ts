import {
  type Actor,
  buildTriggerButtons,
  type Command,
  type CommandAnswer,
  commandUsageError,
  describeJobHistory,
  firstWord,
  getConfig,
  STATE_LABELS,
  setTriggerEnabled,
} from "../../actor/index.ts";
import { bulletList, inlineCode, joinParagraphs } from "../../platform/index.ts";
import {
  AUTOMATRIX_ID,
  automatrixSection,
  dismiss,
  dismissAll,
  getAutomatrixState,
  lookNow,
  readAutomatrixBudget,
  restartAutomatrix,
} from "./automatrix.ts";
import { openQueue } from "./queue.ts";

const SHOWN_RUNS = 3;
const MAX_BUTTONS = 5;

export const automatrixCommand: Command = {
  name: "automatrix",
  quotesStored: true,
  usage: "[on|off|run|resume|dismiss <id>|dismiss all]",
  summary: "The work that I take up unasked, and its queue",
  access: "private",
  run({ actor }, words) {
    const [verb, id] = firstWord(words.toLowerCase());
    if ((verb === "dismiss") !== (id !== "")) throw commandUsageError(automatrixCommand);
    if (verb === "run") {
      lookNow(actor);
      return "Looking now. I will write if something comes of it.";
    }
    if (verb === "on" || verb === "off") setTriggerEnabled(actor, AUTOMATRIX_ID, verb === "on");
    else if (verb === "resume") restartAutomatrix(actor);
    else if (id === "all") dismissAll(actor);
    else if (id) dismiss(actor, id);
    else if (verb) throw commandUsageError(automatrixCommand);
    if (verb === "on" && getAutomatrixState(actor) === "paused") restartAutomatrix(actor);
    return status(actor);
  },
};

function status(actor: Actor): CommandAnswer {
  const { runs_per_day } = getConfig(actor, automatrixSection);
  const state = getAutomatrixState(actor);
  const queue = openQueue(actor.db);
  const runs = bulletList(describeJobHistory(actor, AUTOMATRIX_ID).slice(0, SHOWN_RUNS));
  return {
    text: joinParagraphs(
      `Automatrix ${STATE_LABELS[state]}. Runs left today: ${readAutomatrixBudget(actor).runsLeft} of ${runs_per_day}.`,
      queue
        .map(({ id, status, task }, index) => `${index + 1}. ${inlineCode(task)} (${id}, ${status})`)
        .join("\n") || "Nothing is queued.",
      runs && `Latest runs:\n${runs}`,
    ),
    choices: [
      ...queue
        .slice(0, MAX_BUTTONS)
        .map(({ id }, index) => ({ label: `Dismiss ${index + 1}`, command: `/automatrix dismiss ${id}` })),
      ...buildTriggerButtons(AUTOMATRIX_ID, state, "Look now"),
    ],
  };
}
