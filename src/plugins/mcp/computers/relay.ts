import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { isJSONRPCRequest, type JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { Outage } from "../client/health.ts";
import { requestFromComputer } from "./socket.ts";
import { MAX_ANSWER_BYTES } from "./wire.ts";

const FAULTS = {
  cut: "The connection to its computer broke.",
  unanswered: "It stopped before it answered.",
  oversize: `Its answer was over ${MAX_ANSWER_BYTES / 2 ** 20} MB.`,
};

/** Passes a client's requests to one server on a computer. Closing it cancels those that are unanswered. */
export class Relay implements Transport {
  /** With one, the client skips the greeting, which `dormouse connect` has done. */
  readonly sessionId = "connect";
  /** Why it closed by itself. */
  broken: Outage | undefined;
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #line: WebSocket;
  readonly #server: string;
  readonly #cancellers: (() => void)[] = [];

  constructor(line: WebSocket, server: string) {
    this.#line = line;
    this.#server = server;
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (!isJSONRPCRequest(message)) return;
    const { jsonrpc, id, method, params } = message;
    const cancel = requestFromComputer(this.#line, { server: this.#server, method, params }, (reply) => {
      if (reply && !("broken" in reply)) return this.onmessage?.({ jsonrpc, id, ...reply });
      this.broken ??= new Outage("failing", FAULTS[reply?.broken ?? "cut"]);
      void this.close();
    });
    this.#cancellers.push(cancel);
  }

  async close(): Promise<void> {
    for (const cancel of this.#cancellers.splice(0)) cancel();
    this.onclose?.();
  }
}
