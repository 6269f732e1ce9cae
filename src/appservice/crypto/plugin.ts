import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { withheld } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { ignoreRejection } from "../homeserver.ts";
import { ensureDevice } from "../wire.ts";
import { devices, lookups, records } from "./tables.ts";

const deviceJob: Job<Actor> = {
  name: "matrix.device",
  run: (actor, agent) => ensureDevice(actor, agent).catch(ignoreRejection),
};

/** For an agent that is found to be in an encrypted room. */
export function planDevice({ agenda }: Actor, agent: string): void {
  agenda.ensure({ lane: `${deviceJob.name}:${agent}`, job: deviceJob.name, ref: agent }, Date.now());
}

export const matrixEncryption: Plugin = {
name: "matrix-encryption",
jobs: [deviceJob],
data: { tables: [devices, records, lookups].map((table) => withheld(table, { erase: "no-text" })) },
};
