import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { configOf } from "../../actor/config/config.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { controlsOf } from "../../actor/triggers/controls.ts";
import { historyOf, ShownRun } from "../../actor/triggers/history.ts";
import { CHECKLIST } from "../../actor/workspace/paths.ts";
import { heartbeatCommand } from "./command.ts";
import { beatJob, beatNow, heartbeatSection, heartbeatTrigger, ID, onFilesChanged, pauseHeartbeat, restart, STATES, stateOf } from "./heartbeat.ts";

const HINT = `You regularly go through the checklist in the file ${CHECKLIST}. Edit it when the user wants something watched.`;

const Status = z.object({
  state: z.enum(STATES).describe("`empty` is on, with nothing on the checklist"),
  runs: z.array(ShownRun).describe("Newest first"),
});

const control = controlsOf(ID, Status, statusOf);

export const heartbeat: Plugin = {
name: "heartbeat",
config: [heartbeatSection],
triggers: [heartbeatTrigger],
jobs: [beatJob],
commands: [heartbeatCommand],
on: {
filesChanged: onFilesChanged,
revokeAccess: pauseHeartbeat,
prepareTurn: (context) =>
    context.private && !context.job && configOf(context.actor, heartbeatSection).enabled
      ? { instructions: HINT }
      : undefined },
http: {
endpoints: [
    control("get", "", "Read the heartbeat's state and latest runs"),
    control("post", "/run", "Go through the checklist now", beatNow),
    control("post", "/resume", "Start a heartbeat again that has paused", restart),
  ] },
};

function statusOf(actor: Actor): z.infer<typeof Status> {
  return { state: stateOf(actor), runs: historyOf(actor.db, ID) };
}
