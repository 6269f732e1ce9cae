import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { configCommand } from "./command.ts";
import { endpoints } from "./endpoints.ts";
import { configPropose, configRead } from "./tools.ts";

export const config: Plugin = {
name: "config",
commands: [configCommand],
on: { prepareTurn: ({ actor }) => ({ tools: [configRead, configPropose(actor)] }) },
http: { endpoints },
};
