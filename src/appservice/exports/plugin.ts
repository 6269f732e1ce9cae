import { excluded, type Plugin } from "../../actor/index.ts";
import { inlineCode } from "../../platform/index.ts";
import { isThread } from "../chat/threads/thread-log.ts";
import { copyJob, isCopying, scheduleCopy, threadExportEraser } from "./copy.ts";
import { threadExportEndpoints } from "./endpoints.ts";
import { copyFaults } from "./faults.ts";
import { exportedThreads } from "./tables.ts";

/** Matrix threads as files: in the workspace, and over HTTP for the CLI. */
export const threadExports: Plugin = {
  name: "thread-exports",
  jobs: [copyJob],
  data: { tables: [excluded(exportedThreads, { erase: threadExportEraser })] },
  on: {
    roomChanged(actor, { room, thread }) {
      if (!isCopying(actor)) return;
      if (thread === undefined) scheduleCopy(actor);
      else if (isThread(actor.db, room, thread)) scheduleCopy(actor, room);
    },
    configChanged(actor) {
      if (isCopying(actor) || copyFaults.read(actor.db)) scheduleCopy(actor);
    },
    diagnose: ({ db }) =>
      Object.values(copyFaults.read(db) ?? {}).flatMap((faults) =>
        faults.map((fault) => `Thread exports: ${inlineCode(fault)}`),
      ),
  },
  http: { endpoints: threadExportEndpoints },
};
