import type { Plugin } from "../../interfaces/plugin.ts";
import { diagnoseCommand, diagnosis } from "./diagnose.ts";
import { helpCommand, listCommands } from "./help.ts";
import { compactCommand, newCommand } from "./history.ts";
import { interruptCommand, statusCommand, stopAllCommand, stopCommand } from "./running.ts";
import { agentsCommand, modelCommand } from "./selection.ts";

/** The commands that steer the kernel itself. Every other plugin brings its own. */
export const coreCommands: Plugin = {
  name: "core-commands",
  commands: [
    helpCommand,
    statusCommand,
    newCommand,
    compactCommand,
    stopCommand,
    stopAllCommand,
    interruptCommand,
    modelCommand,
    agentsCommand,
    diagnoseCommand,
  ],
  http: { endpoints: [listCommands, diagnosis] },
};
