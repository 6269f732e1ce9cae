import { z } from "zod";
import {
  type Actor,
  createControlEndpoint,
  getConfig,
  JobRunResponse,
  type Plugin,
  readJobHistory,
} from "../../actor/index.ts";
import { HEARTBEAT_FILE } from "./checklist.ts";
import { heartbeatCommand } from "./command.ts";
import {
  beatJob,
  beatNow,
  getHeartbeatState,
  HEARTBEAT_ID,
  HEARTBEAT_STATES,
  heartbeatSection,
  heartbeatTrigger,
  onFilesChanged,
  pauseHeartbeat,
  restartHeartbeat,
} from "./heartbeat.ts";

const HINT = `You regularly go through the checklist in the file ${HEARTBEAT_FILE}. Edit it when the user wants something watched.`;

const Status = z.object({
  state: z.enum(HEARTBEAT_STATES).describe("`empty` is on, with nothing on the checklist"),
  runs: z.array(JobRunResponse).describe("Newest first"),
});

const control = createControlEndpoint(HEARTBEAT_ID, Status, readHeartbeatStatus);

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

function readHeartbeatStatus(actor: Actor): z.infer<typeof Status> {
  return { state: getHeartbeatState(actor), runs: readJobHistory(actor, HEARTBEAT_ID) };
}
