import type { Plugin, Rpc } from "../../actor/index.ts";
import { redeem } from "./oauth/codes.ts";
import { consentEndpoints } from "./oauth/consent.ts";
import type { Exchange } from "./server.ts";

export const exchange: Rpc<Exchange, Response> = {
  name: "mcp.exchange",
  run: async (actor, input) => (await import("./server.ts")).answer(actor, input),
};

/** The Actor's side of /mcp, through which other assistants use this memory. */
export const mcpServer: Plugin = {
  name: "mcp-server",
  rpcs: [exchange, redeem],
  http: { endpoints: consentEndpoints },
};
