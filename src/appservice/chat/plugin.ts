import { shown, withheld } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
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
import { threadLogMover, seatMover } from "../membership/linking.ts";

/** What an Actor does with the events of the rooms that its agents are in. */
export const matrixChat: Plugin = {
name: "matrix-chat",
rpcs: [hear],
jobs: [openJob, lateJob, burstJob, receiptJob, summaryJob, newcomerJob],
config: [matrixSection],
data: { tables: [shown(threadLog, { erase: threadLogForgetter, merge: threadLogMover, without: ["upload", "edits", "pendingSince"] }), shown(threadSummaries, { erase: threadLogForgetter }), shown(joinedRooms, { erase: "no-text", merge: seatMover }), withheld(unopened, { erase: threadLogForgetter }), withheld(unreadableNotices, { erase: "no-text" })] },
on: { prepareTurn: surroundings,
findRoomData: findRoomLog },
};
