import { excluded, exportOnly, type Plugin } from "../../actor/index.ts";
import { agentRoomMerger, threadLogMerger } from "../membership/linking.ts";
import { burstJob } from "./inbound/debounce.ts";
import { decryptJob, ingestMatrixEvent } from "./inbound/ingest.ts";
import { lateKeysJob } from "./inbound/late-keys.ts";
import { newcomerJob } from "./newcomers.ts";
import { receiptJob } from "./outbound/receipts.ts";
import { matrixSection } from "./section.ts";
import { joinedRooms, threadLog, threadSummaries, undecrypted, unreadableNotices } from "./tables.ts";
import { threadLogEraser } from "./threads/eraser.ts";
import { buildRoomContext } from "./threads/room-context.ts";
import { findRoomLog } from "./threads/room-data.ts";
import { summaryJob } from "./threads/summaries.ts";

/** What an Actor does with the events of the rooms that its agents are in. */
export const matrixChat: Plugin = {
  name: "matrix-chat",
  rpcs: [ingestMatrixEvent],
  jobs: [decryptJob, lateKeysJob, burstJob, receiptJob, summaryJob, newcomerJob],
  config: [matrixSection],
  data: {
    tables: [
      exportOnly(threadLog, {
        erase: threadLogEraser,
        merge: threadLogMerger,
        without: ["upload", "edits", "pendingSince"],
      }),
      exportOnly(threadSummaries, { erase: threadLogEraser }),
      exportOnly(joinedRooms, { erase: "no-text", merge: agentRoomMerger }),
      excluded(undecrypted, { erase: threadLogEraser }),
      excluded(unreadableNotices, { erase: "no-text" }),
    ],
  },
  on: { prepareTurn: buildRoomContext, findRoomData: findRoomLog },
};
