import { shown, withheld } from "../../actor/holding.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { burstJob } from "./bursts.ts";
import { threadLogForgetter } from "./forgetter.ts";
import { hear, openJob } from "./hear.ts";
import { lateJob } from "./late-keys.ts";
import { newcomerJob } from "./newcomers.ts";
import { receiptJob } from "./receipts.ts";
import { findRoomLog } from "./room-data.ts";
import { matrixSection } from "./section.ts";
import { summaryJob } from "./summaries.ts";
import { surroundings } from "./surroundings.ts";
import { joinedRooms, threadLog, threadSummaries, unopened, unreadableNotices } from "./tables.ts";

/** What an Actor does with the events of the rooms that its agents are in. */
export const matrixChat: Plugin = {
  holding: {
    tables: [
      shown(threadLog, ["upload", "edits", "pendingSince"]),
      shown(threadSummaries),
      shown(joinedRooms),
      ...[unopened, unreadableNotices].map(withheld),
    ],
  },
  equip: surroundings,
  operations: [hear],
  jobs: [openJob, lateJob, burstJob, receiptJob, summaryJob, newcomerJob],
  sections: [matrixSection],
  findRoomData: findRoomLog,
  forgetters: [threadLogForgetter],
};
