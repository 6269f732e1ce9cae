import { setTimeout as sleep } from "node:timers/promises";
import { FromActor, type FromComputer, SOCKET_PATH } from "../../src/plugins/mcp/computers/wire.ts";
import type { Api } from "../api.ts";

/** The runtime answers "ping" without waking the Actor. */
const PING_MS = 20_000;
const FAREWELL_MS = 5000;

export interface Socket {
  /** Drops the message unless the socket is open. Nothing is ever sent again. */
  send(message: FromComputer): void;
  /** Resolves when it has closed, or has been silent for a whole interval between pings. */
  closed: Promise<{ code: number; reason: string }>;
  close(): Promise<unknown>;
}

export function openSocket(api: Api, onOpen: () => void, onMessage: (message: FromActor) => void): Socket {
  const socket = api.socket(SOCKET_PATH);
  const send = (text: string): void => {
    if (socket.readyState === WebSocket.OPEN) socket.send(text);
  };
  const { promise: closed, resolve } = Promise.withResolvers<{ code: number; reason: string }>();
  let responsive = false;
  const pinger = setInterval(() => {
    // A large reply that is still on its way holds up the ping behind it.
    if (responsive || socket.bufferedAmount > 0) send("ping");
    else {
      resolve({ code: 1006, reason: "Dormouse stopped answering." });
      socket.close();
    }
    responsive = false;
  }, PING_MS);

  socket.addEventListener("open", () => {
    responsive = true;
    onOpen();
  });
  socket.addEventListener("message", ({ data }) => {
    responsive = true;
    // A newer Dormouse may say things that this command does not know.
    const message = data === "pong" ? undefined : FromActor.safeParse(JSON.parse(data)).data;
    if (message) onMessage(message);
  });
  socket.addEventListener("close", ({ code, reason }) => resolve({ code, reason }));
  socket.addEventListener("error", () => resolve({ code: 1006, reason: "" }));
  return {
    send: (message) => send(JSON.stringify(message)),
    closed: closed.finally(() => clearInterval(pinger)),
    close() {
      socket.close(1000);
      return Promise.race([closed, sleep(FAREWELL_MS, undefined, { ref: false })]);
    },
  };
}
