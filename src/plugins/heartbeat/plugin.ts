import { z } from "zod";
import {
  type Actor,
  buildTriggerButtons,
  type Command,
  type CommandAnswer,
  commandUsageError,
  createControlEndpoint,
  describeJobHistory,
  getConfig,
  JobRunResponse,
  type Plugin,
  readJobHistory,
  STATE_LABELS,
  setTriggerEnabled,
} from "../../actor/index.ts";
import { bulletList } from "../../platform/index.ts";
import {
  beatJob,
  beatNow,
  getHeartbeatState,
  HEARTBEAT_FILE,
  HEARTBEAT_ID,
  HEARTBEAT_STATES,
  heartbeatSection,
  heartbeatTrigger,
  onFilesChanged,
  pauseHeartbeat,
  restartHeartbeat,
} from "./heartbeat.ts";

const SHOWN_RUNS = 5;
const HINT = `You regularly go through the checklist in the file ${HEARTBEAT_FILE}. Edit it when the user wants something watched.`;

const Status = z.object({
  state: z.enum(HEARTBEAT_STATES).describe("`empty` is on, with nothing on the checklist"),
  runs: z.array(JobRunResponse).describe("Newest first"),
});

const control = createControlEndpoint(HEARTBEAT_ID, Status, readHeartbeatStatus);

const heartbeatCommand: Command = {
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
    return describeStatus(actor);
  },
};

export const heartbeat: Plugin = {
  name: "heartbeat",
  config: [heartbeatSection],
  triggers: [heartbeatTrigger],
  jobs: [beatJob],
  commands: [heartbeatCommand],
  data: { instructionFiles: [HEARTBEAT_FILE] },
  on: {
    filesChanged: onFilesChanged,
    revokeAccess: pauseHeartbeat,
    prepareTurn: (context) =>
      context.private && !context.job && getConfig(context.actor, heartbeatSection).enabled
        ? { instructions: HINT }
        : undefined,
  },
  http: {
    endpoints: [
      control("get", "", "Read the heartbeat's state and latest runs"),
      control("post", "/run", "Go through the checklist now", beatNow),
      control("post", "/resume", "Start a heartbeat again that has paused", restartHeartbeat),
    ],
  },
};

function describeStatus(actor: Actor): CommandAnswer {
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

function readHeartbeatStatus(actor: Actor): z.infer<typeof Status> {
  return { state: getHeartbeatState(actor), runs: readJobHistory(actor, HEARTBEAT_ID) };
}
