// WebSockets that the runtime holds open while the Actor sleeps.
import { UserError } from "../../platform/errors.ts";
import { checkCaller } from "../account/check-caller.ts";
import type { Caller } from "../account/credential.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { OpenSockets, SocketRoute } from "../interfaces/http.ts";

/** The router tells the Actor in this header whom it has verified, since a socket cannot travel by RPC. */
export const CALLER_HEADER = "Dormouse-Caller";

/** The close code for a credential that no longer holds. A client that gets a new one may connect again. */
const REFUSED = 4401;
const CROWDED_OUT = 4429;
const MAX_SOCKETS_PER_PATH = 32;

interface Attachment {
  path: string;
  caller: Caller;
  at: number;
  name?: string;
}

const getAttachment = (socket: WebSocket): Attachment => socket.deserializeAttachment();

export class Sockets implements OpenSockets {
  readonly #state: DurableObjectState;
  readonly #routes: readonly SocketRoute[];
  readonly #actor: () => Actor;

  constructor(state: DurableObjectState, routes: readonly SocketRoute[], actor: () => Actor) {
    this.#state = state;
    this.#routes = routes;
    this.#actor = actor;
  }

  /** Returns the client's end. The oldest make way, since those of devices that vanished stay until they time out. */
  accept(path: string, caller: Caller): WebSocket {
    const newestFirst = this.at(path).sort((a, b) => getAttachment(b).at - getAttachment(a).at);
    for (const old of newestFirst.slice(MAX_SOCKETS_PER_PATH - 1))
      old.close(CROWDED_OUT, "Too many connections are open.");
    const { 0: client, 1: socket } = new WebSocketPair();
    this.#state.acceptWebSocket(socket, [path]);
    this.#state.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    socket.serializeAttachment({ path, caller, at: Date.now() } satisfies Attachment);
    this.#routeOf(socket)?.onOpen?.(this.#actor(), socket);
    return client;
  }

  at(path: string): WebSocket[] {
    return this.#state.getWebSockets(path).filter((socket) => this.#holds(socket));
  }

  name(socket: WebSocket, name: string): void {
    socket.serializeAttachment({ ...getAttachment(socket), name } satisfies Attachment);
  }

  named(path: string, name: string): WebSocket | undefined {
    return this.at(path).find((socket) => getAttachment(socket).name === name);
  }

  hasAny(path: string): boolean {
    return this.#state.getWebSockets(path).length > 0;
  }

  closeRevoked(): void {
    for (const socket of this.#state.getWebSockets()) this.#holds(socket);
  }

  async receive(socket: WebSocket, message: string | ArrayBuffer): Promise<void> {
    if (this.#holds(socket)) await this.#routeOf(socket)?.onMessage?.(this.#actor(), socket, message);
  }

  closed(socket: WebSocket): void {
    this.#routeOf(socket)?.onClose?.(this.#actor(), socket);
  }

  #routeOf(socket: WebSocket): SocketRoute | undefined {
    const { path } = getAttachment(socket);
    return this.#routes.find((route) => route.path === path);
  }

  /** An expired token is noticed only here, when the socket is next used: closing it on time would take an alarm. */
  #holds(socket: WebSocket): boolean {
    if (socket.readyState !== WebSocket.OPEN) return false;
    const { caller } = getAttachment(socket);
    try {
      if (caller.credential?.kind === "token" && caller.credential.expiresAt <= Date.now())
        throw new UserError("unauthorized", "The token has expired.");
      checkCaller(this.#actor().db, caller);
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const farewell = this.#routeOf(socket)?.closingMessage;
      if (farewell) socket.send(farewell);
      // A reason may have 123 bytes.
      socket.close(REFUSED, error.message.slice(0, 100));
      return false;
    }
  }
}
