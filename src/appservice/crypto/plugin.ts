import { type Actor, excluded, type Plugin } from "../../actor/index.ts";
import type { Job } from "../../platform/index.ts";
import { ignoreMatrixRejection } from "../homeserver.ts";
import { ensureDevice } from "../wire.ts";
import { devices, lookups, records } from "./tables.ts";

const deviceJob: Job<Actor> = {
  name: "matrix.device",
  run: (actor, agent) => ensureDevice(actor, agent).catch(ignoreMatrixRejection),
};

/** For an agent that is found to be in an encrypted room. */
export function scheduleDeviceSetup({ agenda }: Actor, agent: string): void {
  agenda.ensure({ lane: `${deviceJob.name}:${agent}`, job: deviceJob.name, ref: agent }, Date.now());
}

export const matrixEncryption: Plugin = {
  name: "matrix-encryption",
  jobs: [deviceJob],
  data: { tables: [devices, records, lookups].map((table) => excluded(table, { erase: "no-text" })) },
};
