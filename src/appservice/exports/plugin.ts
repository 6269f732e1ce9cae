import { literal } from "../../actor/command.ts";
import { withheld } from "../../actor/holding.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { isThread } from "../chat/thread-log.ts";
import { copyForgetter, copyJob, isCopying, planCopy } from "./copy.ts";
import { endpoints } from "./endpoints.ts";
import { copyFaults } from "./faults.ts";
import { exportedThreads } from "./tables.ts";

/** Matrix threads as files: in the workspace, and over HTTP for the CLI. */
export const threadExports: Plugin = {
  holding: { tables: [withheld(exportedThreads)] },
  jobs: [copyJob],
  endpoints,
  forgetters: [copyForgetter],
  onRoomChanged(actor, { room, thread }) {
    if (!isCopying(actor)) return;
    if (thread === undefined) planCopy(actor);
    else if (isThread(actor.db, room, thread)) planCopy(actor, room);
  },
  onConfigChanged(actor) {
    if (isCopying(actor) || copyFaults.read(actor.db)) planCopy(actor);
  },
  diagnose: ({ db }) =>
    Object.values(copyFaults.read(db) ?? {}).flatMap((faults) =>
      faults.map((fault) => `Thread exports: ${literal(fault)}`),
    ),
};
