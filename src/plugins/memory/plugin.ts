import type { Plugin } from "../../actor/plugin.ts";
import { memoryCommand } from "./command.ts";
import { graphEndpoints } from "./graph-endpoints.ts";
import { memoryEndpoints } from "./memory-endpoints.ts";
import { mergeJob, planMerging } from "./merging.ts";
import { profileEndpoint } from "./profile-endpoint.ts";
import { memoryList, memoryRead, memoryRecall } from "./reading-tools.ts";
import { recallEndpoints } from "./recall-endpoints.ts";
import { undoableLink, undoableMemory } from "./undo.ts";
import { memoryEdit, memoryLink, remember } from "./writing-tools.ts";

export const memory: Plugin = {
  undoables: [undoableMemory, undoableLink],
  tools: [remember, memoryRecall],
  // These come after every plugin's everyday tools.
  equip: () => ({ tools: [memoryEdit, memoryList, memoryRead, memoryLink] }),
  commands: [memoryCommand],
  jobs: [mergeJob],
  upkeep: planMerging,
  endpoints: [profileEndpoint, ...memoryEndpoints, ...graphEndpoints, ...recallEndpoints],
};
