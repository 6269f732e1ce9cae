import { withheld } from "../../actor/interfaces/table-policy.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { mcpForgetter } from "./catalogue.ts";
import { currentServers } from "./computers/presence.ts";
import { computerEndpoints, computerSocket } from "./computers/routes.ts";
import { endpoints } from "./endpoints.ts";
import { equipServers } from "./equip.ts";
import { refreshJob } from "./refresh.ts";
import { mcpSection } from "./section.ts";
import { mcpServers, mcpTools } from "./tables.ts";

/** The tools of the user's own MCP servers. The SDK is loaded when a server is first spoken to. */
export const mcp: Plugin = {
name: "mcp",
// A server can have hundreds of tools, which must not crowd out the built-in ones.
priority: -1,
config: [mcpSection],
jobs: [refreshJob],
data: { tables: [mcpServers, mcpTools].map((table) => withheld(table, { erase: mcpForgetter })) },
on: {
prepareTurn: equipServers,
diagnose: (actor) =>
    currentServers(actor).flatMap(({ name, fault }) =>
      fault ? `The MCP server ${name} cannot be used. ${fault}` : [],
    ) },
http: { endpoints: [...endpoints, ...computerEndpoints],
sockets: [computerSocket] },
};
