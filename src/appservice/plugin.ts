// All that Matrix adds to an Actor. Events come in through `appservice.ts` and the Room object.
import { type Actor, excluded, exportOnly, type Feature, type Plugin } from "../actor/index.ts";
import { inlineCode, validSettings } from "../platform/index.ts";
import { askToRepeat, matrixChannel } from "./channel.ts";
import { burstJob, matrixSection } from "./chat/inbound/debounce.ts";
import { decryptJob, ingestMatrixEvent, lateKeysJob } from "./chat/inbound/ingest.ts";
import { newcomerJob } from "./chat/newcomers.ts";
import { receiptJob } from "./chat/outbound/receipts.ts";
import { joinedRooms, threadLog, threadSummaries, undecrypted, unreadableNotices } from "./chat/tables.ts";
import { findRoomLog, threadLogEraser } from "./chat/threads/eraser.ts";
import { buildRoomContext } from "./chat/threads/room-context.ts";
import { summaryJob } from "./chat/threads/summaries.ts";
import { isThread } from "./chat/threads/thread-log.ts";
import { homeserverProbe } from "./check.ts";
import { devices, lookups, records } from "./crypto/tables.ts";
import { copyJob, isCopying, scheduleCopy, threadExportEraser } from "./exports/copy.ts";
import { threadExportEndpoints } from "./exports/endpoints.ts";
import { copyFaults } from "./exports/faults.ts";
import { exportedThreads } from "./exports/tables.ts";
import { onMatrixDelete, prepareAgent, withdrawAgents } from "./membership/agents.ts";
import { followJob, leaveJob, personLeft, roomUpgraded } from "./membership/leaving.ts";
import { agentRoomMerger, matrixLinker, threadLogMerger } from "./membership/linking.ts";
import { prepareMatrixTurn } from "./membership/send-tools.ts";
import { bring } from "./provisioning/command.ts";
import { privateChats } from "./provisioning/directory.ts";
import { listAgents } from "./provisioning/endpoint.ts";
import { scheduleAvatarSync, scheduleSync, syncJob, syncProblems } from "./provisioning/sync.ts";
import { matrixSettings } from "./settings.ts";
import { frontDoor } from "./users.ts";
import { deviceJob } from "./wire.ts";

export const matrix: Plugin = {
  name: "matrix",
  channels: [matrixChannel],
  commands: [bring],
  config: [matrixSection],
  rpcs: [ingestMatrixEvent, askToRepeat, prepareAgent, personLeft, roomUpgraded, withdrawAgents],
  jobs: [
    decryptJob,
    lateKeysJob,
    burstJob,
    receiptJob,
    summaryJob,
    newcomerJob,
    deviceJob,
    leaveJob,
    followJob,
    syncJob,
    copyJob,
  ],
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
      excluded(exportedThreads, { erase: threadExportEraser }),
      ...[unreadableNotices, devices, records, lookups].map((table) => excluded(table, { erase: "no-text" })),
    ],
    linker: matrixLinker,
    onDelete: onMatrixDelete,
  },
  http: { endpoints: [listAgents, ...threadExportEndpoints] },
  health: { settings: [matrixSettings], probes: [homeserverProbe] },
  on: {
    features: (actor) => [describeFeature(actor)],
    prepareTurn: (context) => ({ ...buildRoomContext(context), ...prepareMatrixTurn(context) }),
    findRoomData: findRoomLog,
    filesChanged: scheduleAvatarSync,
    configChanged(actor) {
      scheduleSync(actor);
      if (isCopying(actor) || copyFaults.read(actor.db)) scheduleCopy(actor);
    },
    roomChanged(actor, { room, thread }) {
      if (thread === undefined) scheduleSync(actor);
      if (!isCopying(actor)) return;
      if (thread === undefined) scheduleCopy(actor);
      else if (isThread(actor.db, room, thread)) scheduleCopy(actor, room);
    },
    diagnose: ({ db }) => [
      ...(syncProblems.read(db) ?? []),
      ...Object.values(copyFaults.read(db) ?? {}).flatMap((problems) =>
        problems.map((problem) => `Thread exports: ${inlineCode(problem)}`),
      ),
    ],
  },
};

function describeFeature({ env }: Actor): Feature {
  const settings = validSettings(matrixSettings, env);
  return {
    name: "Matrix",
    on: settings !== undefined,
    address: settings && `invite ${frontDoor(settings)}`,
    guides: ["matrix-chat", "linking", "encryption", "thread-exports"],
    note: privateChats.howToLink(env) ?? "There is nobody to invite.",
  };
}
