import { z } from "zod";
import { type Endpoint, endpoint, RawResponse, Timestamp, timestamp } from "../../actor/index.ts";
import { type Database, USER_ERROR_STATUS, UserError } from "../../platform/index.ts";
import { currentServers } from "./computers/presence.ts";
import { verifyState } from "./oauth/sign-in-state.ts";
import { reread, type Server, serverNamed, UNTRIED, updateServer } from "./servers.ts";
import { SERVER_STATES } from "./tables.ts";
import { type KnownTool, listServerTools, pinMcpTool } from "./tools/catalogue.ts";
import { type Definition, getToolEffect } from "./tools/definition.ts";
import { refresh, refreshWork } from "./tools/refresh.ts";

const ByName = z.object({ name: z.string() });

const Described = z.object({
  description: z.string(),
  inputSchema: z.looseObject({}),
  effect: z.enum(["read", "write", "external", "destructive"]),
});

const ShownTool = Described.extend({
  name: z.string().describe("As the model calls it"),
  version: z.string(),
  status: z.enum(["pinned", "changed", "new"]),
  previous: Described.nullable().describe("Of a changed tool, what was last accepted"),
});

const ShownServer = z.object({
  name: z.string(),
  url: z.string(),
  computer: z.string().optional().describe("Where it runs, if `dormouse connect` offers it"),
  state: z.enum(SERVER_STATES),
  error: z.string().nullable(),
  signedIn: z.boolean(),
  listedAt: Timestamp.nullable(),
  tools: z.array(ShownTool),
  skipped: z.array(z.string()).describe("Tools that cannot be offered, each with the reason"),
});

export const mcpEndpoints: Endpoint[] = [
  endpoint({
    method: "get",
    path: "/api/mcp/servers",
    summary: "List the MCP servers with their state and tools, as last seen",
    response: z.object({ servers: z.array(ShownServer) }),
    run: (actor) => ({ servers: currentServers(actor).map((server) => show(actor.db, server)) }),
  }),
  endpoint({
    method: "post",
    path: "/api/mcp/servers/{name}/refresh",
    summary: "Ask an MCP server for its tools now",
    params: ByName,
    response: ShownServer,
    async run(actor, { params }) {
      const server = serverNamed(actor.db, params.name);
      await refresh(actor, server);
      return show(actor.db, reread(actor.db, server));
    },
  }),
  endpoint({
    method: "post",
    path: "/api/mcp/servers/{name}/pins",
    summary: "Accept new or changed tools without calling them",
    params: ByName,
    body: z.strictObject({ versions: z.array(z.string().max(100)).max(1000) }),
    response: ShownServer,
    run({ db }, { params, body }) {
      const server = serverNamed(db, params.name);
      const known = new Map(listServerTools(db, server).map((tool) => [tool.version, tool]));
      const tools = body.versions.map((version) => {
        const tool = known.get(version);
        if (tool) return tool;
        throw new UserError(
          "conflict",
          `No tool of "${server.name}" is at version ${version}. List them again.`,
        );
      });
      for (const tool of tools) if (!tool.pinned) pinMcpTool(db, tool);
      return show(db, server);
    },
  }),
  endpoint({
    method: "post",
    path: "/api/mcp/servers/{name}/sign-in",
    summary: "Get a link at which the user signs in to an MCP server",
    params: ByName,
    response: z.object({ url: z.string(), expiresAt: Timestamp }),
    async run(actor, { params, origin }) {
      const server = serverNamed(actor.db, params.name);
      if (server.origin !== origin) updateServer(actor.db, server, { origin });
      // The server's 401 response says where to sign in, and with which scopes.
      if (server.state === "connecting") await refresh(actor, server);
      const { url, expiresAt } = await (await import("./oauth/sign-in.ts")).signInLink(actor, server);
      return { url, expiresAt: timestamp(expiresAt) };
    },
  }),
  endpoint({
    method: "delete",
    path: "/api/mcp/servers/{name}/sign-in",
    summary: "Drop the tokens of an MCP server",
    params: ByName,
    response: ByName,
    run({ db, agenda }, { params }) {
      const server = serverNamed(db, params.name);
      updateServer(db, server, { ...UNTRIED, tokens: null, signIn: null });
      agenda.enqueue(refreshWork(server.id));
      return params;
    },
  }),
  endpoint({
    method: "get",
    path: "/api/mcp/callback/{name}",
    summary: "Where a sign-in service sends the user's browser back to. The state stands in for a token",
    params: ByName,
    query: z.object({
      state: z.string().max(500),
      code: z.string().max(8000).optional(),
      iss: z.string().max(2000).optional(),
      error: z.string().max(100).optional(),
    }),
    account: ({ query }, env) => verifyState(env, query.state),
    response: RawResponse,
    async run(actor, { params, query }) {
      try {
        const server = serverNamed(actor.db, params.name);
        await (await import("./oauth/sign-in.ts")).finishSignIn(actor, server, query);
        await refresh(actor, reread(actor.db, server));
        return page(200, `Dormouse is signed in to ${server.name}. You can close this page.`);
      } catch (error) {
        if (error instanceof UserError) return page(USER_ERROR_STATUS[error.code], error.message);
        throw error;
      }
    },
  }),
];

/** Plain text, since it may quote the sign-in service. */
function page(status: number, text: string): Response {
  const headers = {
    "Content-Type": "text/plain; charset=utf-8",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
  };
  return new Response(text, { status, headers });
}

function show(db: Database, server: Server): z.infer<typeof ShownServer> {
  const { name, connection, state, fault, detail, tokens, listedAt, skipped } = server;
  return {
    name,
    url: connection.url,
    computer: connection.local?.computer,
    state,
    error: fault && [fault, detail].filter(Boolean).join(" "),
    signedIn: tokens !== null,
    listedAt: listedAt === null ? null : timestamp(listedAt),
    tools: listServerTools(db, server).map(showTool),
    skipped,
  };
}

function showTool({ name, definition, version, pinned, previous }: KnownTool): z.infer<typeof ShownTool> {
  const status = pinned ? "pinned" : previous ? "changed" : "new";
  return { name, ...describe(definition), version, status, previous: previous && describe(previous) };
}

function describe(definition: Definition): z.infer<typeof Described> {
  const { description, inputSchema } = definition;
  return { description, inputSchema, effect: getToolEffect(definition) };
}
