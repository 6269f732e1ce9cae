import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  ErrorCode,
  McpError,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { isTooNew, TOO_NEW } from "../../src/plugins/mcp/client/revision.ts";
import type { ComputerReply, Offered } from "../../src/plugins/mcp/computers/wire.ts";
import { keepTrying } from "./back-off.ts";
import { Child } from "./child.ts";
import { logEvent } from "./log.ts";
import type { Launch } from "./servers-file.ts";

/** `npx` and `uvx` may have to download it first. */
const START_MS = 5 * 60_000;
const MAX_PAUSE_MS = 5 * 60_000;
const RELAYED = [
  "tools/list",
  "tools/call",
  "tasks/result",
  "tasks/cancel",
  "resources/list",
  "resources/templates/list",
  "resources/read",
];

export function notRun(reason: string): ComputerReply {
  return { error: { code: ErrorCode.InvalidRequest, message: `Nothing was run. ${reason}` } };
}

/** Keeps one server from the file running, and passes it only the requests that the file allows. */
export class LocalServer {
  readonly launch: Launch;
  running: Offered["running"] = null;
  #client: Client | undefined;

  constructor(launch: Launch) {
    this.launch = launch;
  }

  /** Resolves once the signal has fired and the process is gone. `changed` is called when `running` is new. */
  keepAlive(signal: AbortSignal, changed: () => void): Promise<void> {
    const server = this.launch.name;
    return keepTrying(MAX_PAUSE_MS, signal, async () => {
      const reason = await this.#run(signal, changed).catch(({ message }: Error) => message);
      if (!signal.aborted)
        logEvent({ event: "stopped", server, reason }, `${server}: ${reason} Starting it again.`);
    });
  }

  async answer(
    method: string,
    params: Record<string, unknown> | undefined,
    cancel: AbortSignal,
  ): Promise<ComputerReply> {
    const { name: server, timeoutSeconds } = this.launch;
    const client = this.#client;
    if (!client) return notRun("The server is not running.");
    // The ping only checks that this computer is awake, so it must not wait for a busy server.
    if (method === "ping") return { result: {} };
    if (!RELAYED.includes(method)) return notRun(`\`dormouse connect\` does not pass on ${method}.`);
    if (method === "tools/call") {
      const tool = params?.name;
      if (!this.#allows(tool)) return notRun("The file on the computer withholds this tool.");
      logEvent({ event: "call", server, tool }, `${server}: running ${tool}`);
    }

    const ms = timeoutSeconds * 1000;
    const signal = AbortSignal.any([cancel, AbortSignal.timeout(ms)]);
    // The SDK cancels a request whenever its signal fires, even long after the answer.
    const unanswered = new AbortController();
    const giveUp = (): void => unanswered.abort("Dormouse stopped waiting.");
    signal.addEventListener("abort", giveUp);
    try {
      const options = { signal: unanswered.signal, timeout: 2 * ms };
      const result = await client.request({ method, params }, ResultSchema, options);
      if (method !== "tools/list" || !Array.isArray(result.tools)) return { result };
      return { result: { ...result, tools: result.tools.filter((tool) => this.#allows(tool?.name)) } };
    } catch (error) {
      // The SDK uses one error class for its own time-outs and for a server's errors.
      if (!(error instanceof McpError) || signal.aborted || !client.transport)
        return { broken: "unanswered" };
      return { error: { code: error.code, message: error.message.replace(/^MCP error \S+: /, "") } };
    } finally {
      signal.removeEventListener("abort", giveUp);
    }
  }

  /** Starts the process, and says how it ended. */
  async #run(signal: AbortSignal, changed: () => void): Promise<string> {
    const child = new Child(this.launch);
    const stop = (): Promise<void> => child.close();
    signal.addEventListener("abort", stop);
    const client = new Client({ name: "dormouse-connect", version: "1" });
    const announce = (): void => {
      const { tools, resources } = client.getServerCapabilities() ?? {};
      this.running = this.#client
        ? { revision: crypto.randomUUID(), tools: !!tools, resources: !!resources }
        : null;
      changed();
    };
    try {
      await client.connect(child, { timeout: START_MS });
      // Some servers add tools after initialization. Waiting puts those in the first list, which is the trusted one.
      await client.ping().catch(() => {});
      client.setNotificationHandler(ToolListChangedNotificationSchema, announce);
      this.#client = client;
      announce();
      return await child.ended;
    } catch (error) {
      const gone = !client.transport;
      await stop();
      if (isTooNew(error)) return TOO_NEW;
      return gone ? await child.ended : `It did not answer as an MCP server (${(error as Error).message}).`;
    } finally {
      signal.removeEventListener("abort", stop);
      this.#client = undefined;
      if (this.running) announce();
    }
  }

  #allows(tool: unknown): boolean {
    const { includeTools, excludeTools } = this.launch;
    return typeof tool === "string" && (includeTools?.includes(tool) ?? true) && !excludeTools.includes(tool);
  }
}
