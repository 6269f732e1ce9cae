import type { Plugin } from "../../actor/index.ts";
import { followJob, leaveJob, personLeft, roomUpgraded } from "./leaving.ts";
import { matrixLinker } from "./linking.ts";
import { onMatrixDelete, withdrawAgents } from "./on-delete.ts";
import { prepareAgent } from "./prepare-agent.ts";
import { prepareMatrixTurn } from "./send-tools.ts";

/** How an Actor's agents come into rooms, speak there unasked, leave them, and take them over. */
export const matrixMembership: Plugin = {
  name: "matrix-membership",
  rpcs: [prepareAgent, personLeft, roomUpgraded, withdrawAgents],
  jobs: [leaveJob, followJob],
  data: { linker: matrixLinker, onDelete: onMatrixDelete },
  on: { prepareTurn: prepareMatrixTurn },
};
