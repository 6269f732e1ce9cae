import { excluded, type Plugin } from "../../actor/index.ts";
import { currentServers } from "./computers/presence.ts";
import { computerEndpoints, computerSocket } from "./computers/routes.ts";
import { mcpEndpoints } from "./endpoints.ts";
import { mcpSection } from "./section.ts";
import { mcpServers, mcpTools } from "./tables.ts";
import { mcpEraser } from "./tools/catalogue.ts";
import { prepareMcpTurn } from "./tools/prepare-turn.ts";
import { refreshJob } from "./tools/refresh.ts";

/** The tools of the user's own MCP servers. The SDK is loaded when a server is first spoken to. */
export const mcp: Plugin = {
  name: "mcp",
  // A server can have hundreds of tools, which must not crowd out the built-in ones.
  priority: -1,
  config: [mcpSection],
  jobs: [refreshJob],
  data: { tables: [mcpServers, mcpTools].map((table) => excluded(table, { erase: mcpEraser })) },
  on: {
    prepareTurn: prepareMcpTurn,
    diagnose: (actor) =>
      currentServers(actor).flatMap(({ name, fault }) =>
        fault ? `The MCP server ${name} cannot be used. ${fault}` : [],
      ),
  },
  http: { endpoints: [...mcpEndpoints, ...computerEndpoints], sockets: [computerSocket] },
};
