import { literal } from "../../platform/markdown.ts";
import { withheld } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { isThread } from "../chat/thread-log.ts";
import { copyForgetter, copyJob, isCopying, planCopy } from "./copy.ts";
import { endpoints } from "./endpoints.ts";
import { copyFaults } from "./faults.ts";
import { exportedThreads } from "./tables.ts";

/** Matrix threads as files: in the workspace, and over HTTP for the CLI. */
export const threadExports: Plugin = {
name: "thread-exports",
jobs: [copyJob],
data: { tables: [withheld(exportedThreads, { erase: copyForgetter })] },
on: {
roomChanged(actor, { room, thread }) {
    if (!isCopying(actor)) return;
    if (thread === undefined) planCopy(actor);
    else if (isThread(actor.db, room, thread)) planCopy(actor, room);
  },
configChanged(actor) {
    if (isCopying(actor) || copyFaults.read(actor.db)) planCopy(actor);
  },
diagnose: ({ db }) =>
    Object.values(copyFaults.read(db) ?? {}).flatMap((faults) =>
      faults.map((fault) => `Thread exports: ${literal(fault)}`),
    ) },
http: { endpoints },
};
