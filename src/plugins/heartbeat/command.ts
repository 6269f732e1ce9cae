import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Answer, Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { bullets } from "../../platform/markdown.ts";
import { configOf } from "../../actor/config/config.ts";
import { SAYINGS, setEnabled, switchesOf } from "../../actor/triggers/controls.ts";
import { historyLines } from "../../actor/triggers/history.ts";
import { CHECKLIST } from "../../actor/workspace/paths.ts";
import { beatNow, heartbeatSection, ID, restart, stateOf } from "./heartbeat.ts";

const SHOWN_RUNS = 5;

export const heartbeatCommand: Command = {
  name: "heartbeat",
  usage: "[on|off|run|resume]",
  summary: `The regular check of ${CHECKLIST}`,
  access: "private",
  run({ actor }, words) {
    const verb = words.toLowerCase();
    if (verb === "run") {
      beatNow(actor);
      return "Checking now. I will write only if there is something to say.";
    }
    if (verb === "on" || verb === "off") setEnabled(actor, ID, verb === "on");
    else if (verb !== "" && verb !== "resume") throw misuse(heartbeatCommand);
    if (verb !== "" && stateOf(actor) === "paused") restart(actor);
    return status(actor);
  },
};

function status(actor: Actor): Answer {
  const { every, active_hours } = configOf(actor, heartbeatSection);
  const state = stateOf(actor);
  const words =
    state === "empty" ? `is on, and waits for a checklist in the file ${CHECKLIST}` : SAYINGS[state];
  const runs = bullets(historyLines(actor.db, ID).slice(0, SHOWN_RUNS));
  return {
    text: `The heartbeat (every ${every}, ${active_hours}) ${words}.\n\n${runs}`.trim(),
    choices: state === "empty" ? switchesOf(ID, "on") : switchesOf(ID, state, "Check now"),
  };
}
