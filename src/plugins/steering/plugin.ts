import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { agents, model } from "./choosing.ts";
import { diagnose, diagnosis } from "./diagnose.ts";
import { help, listCommands } from "./help.ts";
import { compact, fresh } from "./history.ts";
import { status } from "./status.ts";
import { interrupt, stop, stopAll } from "./stopping.ts";

/** The commands that steer the kernel itself. Every other plugin brings its own. */
export const steering: Plugin = {
name: "core-commands",
commands: [help, status, fresh, compact, stop, stopAll, interrupt, model, agents, diagnose],
http: { endpoints: [listCommands, diagnosis] },
};
