import type { Actor } from "../../actor/index.ts";
import type { Job } from "../../platform/index.ts";
import { ignoreMatrixRejection } from "../homeserver.ts";
import { ensureDevice } from "../wire.ts";

export const deviceJob: Job<Actor> = {
  name: "matrix.device",
  run: (actor, agent) => ensureDevice(actor, agent).catch(ignoreMatrixRejection),
};

/** For an agent that is found to be in an encrypted room. */
export function scheduleDeviceSetup({ agenda }: Actor, agent: string): void {
  agenda.ensure({ lane: `${deviceJob.name}:${agent}`, job: deviceJob.name, ref: agent }, Date.now());
}
