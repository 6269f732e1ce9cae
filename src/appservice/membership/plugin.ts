import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { farewell, withdrawAgents } from "./farewell.ts";
import { followJob, leaveJob, personLeft, roomUpgraded } from "./leaving.ts";
import { linker } from "./linking.ts";
import { prepareAgent } from "./seats.ts";
import { equip } from "./send-tools.ts";

/** How an Actor's agents come into rooms, speak there unasked, leave them, and take them over. */
export const matrixMembership: Plugin = {
name: "matrix-membership",
rpcs: [prepareAgent, personLeft, roomUpgraded, withdrawAgents],
jobs: [leaveJob, followJob],
data: { linker, onDelete: farewell },
on: { prepareTurn: equip },
};
