import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import { type Actor, type Credential, hasScope, useKey } from "../../actor/index.ts";
import { logError, UserError } from "../../platform/index.ts";
import { INTERNAL_ERROR } from "../errors.ts";
import { type ServedTool, TOOLS } from "./tools.ts";

/** One POST to /mcp. */
export interface Exchange {
  body: string;
  version: string | undefined;
  credential: Credential;
}

const INSTRUCTIONS =
  "This is the user's long-term memory, which their assistants share. Use recall before you answer anything that " +
  "depends on who they are or what they have said, and remember what will matter later.";

/** Each request gets a server of its own and a plain JSON answer, so nothing stays open to keep the Actor awake. */
export async function answer(actor: Actor, { body, version, credential }: Exchange): Promise<Response> {
  const server = new McpServer(
    { name: "dormouse", title: "Dormouse", version: "1" },
    { instructions: INSTRUCTIONS, jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  );
  const mayWrite = credential.kind === "token" || hasScope(useKey(actor.db, credential.hash).scopes, "mcp");
  for (const tool of TOOLS) {
    const { name, description, input: inputSchema, annotations } = tool;
    if (mayWrite || annotations.readOnlyHint)
      server.registerTool(name, { description, inputSchema, annotations }, (input) =>
        call(actor, tool, input),
      );
  }
  // By default the SDK advertises change notifications, which need a stream.
  server.server.registerCapabilities({ tools: { listChanged: false } });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  // The SDK insists that a client accept a stream too, though none is ever sent.
  const headers = {
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    ...(version && { "MCP-Protocol-Version": version }),
  };
  return transport.handleRequest(new Request("https://actor/mcp", { method: "POST", headers, body }));
}

async function call(actor: Actor, tool: ServedTool, input: unknown): Promise<CallToolResult> {
  try {
    return { content: [{ type: "text", text: await tool.run(actor, input) }] };
  } catch (error) {
    if (error instanceof UserError) throw error;
    logError("mcp.failed", error, { tool: tool.name });
    throw new Error(INTERNAL_ERROR);
  }
}
