import type { Plugin } from "../../interfaces/plugin.ts";
import { memoryCommand } from "./command.ts";
import { indexMergeJob, scheduleIndexMerge } from "./index-merge.ts";
import { graphEndpoints, memoryEndpoints } from "./memory-endpoints.ts";
import { memoryList, memoryRead, memoryRecall } from "./reading-tools.ts";
import { profileEndpoint, recallEndpoints } from "./recall-endpoints.ts";
import { undoableLink, undoableMemory } from "./undo.ts";
import { memoryEdit, memoryLink, remember } from "./writing-tools.ts";

export const memory: Plugin = {
  name: "memory",
  priority: 5,
  tools: [remember, memoryRecall],
  commands: [memoryCommand],
  jobs: [indexMergeJob],
  data: { undo: [undoableMemory, undoableLink] },
  on: {
    // These come after every plugin's everyday tools.
    prepareTurn: () => ({ tools: [memoryEdit, memoryList, memoryRead, memoryLink] }),
    maintenance: scheduleIndexMerge,
  },
  http: { endpoints: [profileEndpoint, ...memoryEndpoints, ...graphEndpoints, ...recallEndpoints] },
};
