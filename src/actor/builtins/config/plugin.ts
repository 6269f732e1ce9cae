import type { Plugin } from "../../interfaces/plugin.ts";
import { configCommand } from "./command.ts";
import { configEndpoints } from "./endpoints.ts";
import { configPropose, configRead } from "./tools.ts";

export const config: Plugin = {
  name: "config",
  commands: [configCommand],
  on: { prepareTurn: ({ actor }) => ({ tools: [configRead, configPropose(actor)] }) },
  http: { endpoints: configEndpoints },
};
