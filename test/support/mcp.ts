import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

/** A loopback port whose handler can be replaced, since the Worker is told its allowed origins when it starts. */
export async function listen() {
  const server = createServer((incoming, outgoing) =>
    Promise.try(port.handle, incoming, outgoing).catch(() => outgoing.destroy()),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const port = {
    origin: `http://127.0.0.1:${server.address().port}`,
    handle: (_incoming, outgoing) => outgoing.writeHead(503).end(),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return port;
}

/** Serves SDK servers over streamable HTTP, one for each session. `make` returns `{ server, cleanup? }`. */
export function host(make, options = {}) {
  const sessions = new Map();
  const hosted = {
    /** Every JSON-RPC message that arrived, with its request's headers. */
    received: [],
    /** Requests that have not ended. */
    open: 0,
    unknownSessionStatus: 404,
    /** Sees each message first, and returns true if it has dealt with the request. */
    intercept: () => false,
    count: (method) => hosted.received.filter((message) => message.method === method).length,
    forgetSessions() {
      for (const { cleanup } of sessions.values()) cleanup?.();
      sessions.clear();
    },
    async handle(incoming, outgoing) {
      hosted.open++;
      outgoing.on("close", () => hosted.open--);
      const message = incoming.method === "POST" ? await json(incoming) : { method: incoming.method };
      hosted.received.push({ ...message, headers: incoming.headers });
      if (await hosted.intercept(message, outgoing, incoming)) return;
      const id = incoming.headers["mcp-session-id"];
      if (id && !sessions.has(id)) return outgoing.writeHead(hosted.unknownSessionStatus).end();
      const { transport } = sessions.get(id) ?? (await begin());
      await transport.handleRequest(incoming, outgoing, message);
    },
  };
  async function begin() {
    const session = make();
    session.transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, session),
      ...options,
    });
    await session.server.connect(session.transport);
    return session;
  }
  return hosted;
}

/** A server of `tools`, which a test may change. Each is an MCP tool with a `run`. */
export function toolServer(tools, { pageSize = 50, ...options } = {}) {
  const hosted = host(() => {
    const server = new Server(
      { name: "test", version: "1" },
      { capabilities: { tools: { listChanged: true } } },
    );
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const from = Number(params?.cursor ?? 0);
      const to = from + pageSize;
      return {
        tools: hosted.tools.slice(from, to).map((tool) => ({ inputSchema: { type: "object" }, ...tool })),
        nextCursor: to < hosted.tools.length ? String(to) : undefined,
      };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
      hosted.ran.push(params.name);
      const { run = () => `ran ${params.name}` } = hosted.tools.find(({ name }) => name === params.name);
      const result = await run(params.arguments, extra);
      return typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
    });
    return { server };
  }, options);
  return Object.assign(hosted, { tools, ran: [] });
}

export const READS = { readOnlyHint: true, openWorldHint: false };
export const WRITES = { destructiveHint: false, openWorldHint: false };

/** Adds to a user of the API what the MCP tests do with one. */
export function mcpUser(user) {
  const servers = async () => (await user.ok("GET", "/api/mcp/servers")).servers;
  const approvals = async () => (await user.ok("GET", "/api/approvals")).approvals;
  const refresh = (name) => user.ok("POST", `/api/mcp/servers/${name}/refresh`);
  const configure = (mcp_servers, more) => user.ok("PUT", "/api/config", { mcp_servers, ...more });
  return {
    ...user,
    servers,
    approvals,
    refresh,
    configure,
    /** Configures servers, and returns them once each has been tried. */
    async connect(config, more) {
      await configure(config, more);
      return Promise.all(Object.keys(config).map(refresh));
    },
    /** Answers the newest approval, and returns the reply of the turn that goes on from it. */
    async approve(decision = "once") {
      const [{ id }] = await approvals();
      const { resumedIn } = await user.ok("POST", `/api/approvals/${id}`, { decision });
      return (await user.outcome(resumedIn)).text;
    },
  };
}
