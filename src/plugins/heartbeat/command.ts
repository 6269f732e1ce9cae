import {
  type Actor,
  buildTriggerButtons,
  type Command,
  type CommandAnswer,
  commandUsageError,
  describeJobHistory,
  getConfig,
  STATE_LABELS,
  setTriggerEnabled,
} from "../../actor/index.ts";
import { bulletList } from "../../platform/index.ts";
import { HEARTBEAT_FILE } from "./checklist.ts";
import { beatNow, getHeartbeatState, HEARTBEAT_ID, heartbeatSection, restartHeartbeat } from "./heartbeat.ts";

const SHOWN_RUNS = 5;

export const heartbeatCommand: Command = {
  name: "heartbeat",
  usage: "[on|off|run|resume]",
  summary: `The regular check of ${HEARTBEAT_FILE}`,
  access: "private",
  run({ actor }, words) {
    const verb = words.toLowerCase();
    if (verb === "run") {
      beatNow(actor);
      return "Checking now. I will write only if there is something to say.";
    }
    if (verb === "on" || verb === "off") setTriggerEnabled(actor, HEARTBEAT_ID, verb === "on");
    else if (verb !== "" && verb !== "resume") throw commandUsageError(heartbeatCommand);
    if (verb !== "" && getHeartbeatState(actor) === "paused") restartHeartbeat(actor);
    return status(actor);
  },
};

function status(actor: Actor): CommandAnswer {
  const { every, active_hours } = getConfig(actor, heartbeatSection);
  const state = getHeartbeatState(actor);
  const words =
    state === "empty"
      ? `is on, and waits for a checklist in the file ${HEARTBEAT_FILE}`
      : STATE_LABELS[state];
  const runs = bulletList(describeJobHistory(actor, HEARTBEAT_ID).slice(0, SHOWN_RUNS));
  return {
    text: `The heartbeat (every ${every}, ${active_hours}) ${words}.\n\n${runs}`.trim(),
    choices:
      state === "empty"
        ? buildTriggerButtons(HEARTBEAT_ID, "on")
        : buildTriggerButtons(HEARTBEAT_ID, state, "Check now"),
  };
}
