// The endpoints, commands and tools through which users reach the kernel's own concepts. Every Actor has them.

import type { Plugin } from "../interfaces/plugin.ts";
import { api } from "./api/plugin.ts";
import { approvals } from "./approvals/plugin.ts";
import { config } from "./config/plugin.ts";
import { coreCommands } from "./core-commands/plugin.ts";
import { embedding } from "./embedding/plugin.ts";
import { files } from "./files/plugin.ts";
import { forgetting } from "./forgetting/plugin.ts";
import { journal } from "./journal/plugin.ts";
import { linking } from "./linking/plugin.ts";
import { memory } from "./memory/plugin.ts";
import { portability } from "./portability/plugin.ts";
import { profile } from "./profile/plugin.ts";
import { secrets } from "./secrets/plugin.ts";
import { sharing } from "./sharing/plugin.ts";
import { toolSearch } from "./tool-search/plugin.ts";
import { undo } from "./undo/plugin.ts";
import { usage } from "./usage/plugin.ts";

export const builtins: readonly Plugin[] = [
  api,
  approvals,
  config,
  coreCommands,
  embedding,
  files,
  forgetting,
  journal,
  linking,
  memory,
  portability,
  profile,
  secrets,
  sharing,
  toolSearch,
  undo,
  usage,
];
