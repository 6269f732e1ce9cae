// The socket to one computer. Only a turn that waits for a reply holds anything in memory.
import type { Actor } from "../../../actor/index.ts";
import { type ComputerReply, FINAL_CLOSE, type FromActor, SOCKET_PATH } from "./wire.ts";

/** Called with nothing if the socket closes first. */
type Listener = (reply?: ComputerReply) => void;

const CLOSE_REASONS = {
  misunderstood: "Dormouse did not understand. Update the dormouse command.",
  replaced: "Another `dormouse connect` took this name. Give each its own --name.",
  removed: "This computer was removed from the account.",
};

const awaited = new WeakMap<WebSocket, Map<string, Listener>>();

export function getComputerSocket({ sockets }: Actor, computer: string): WebSocket | undefined {
  return sockets.named(SOCKET_PATH, computer);
}

export function sendToComputer(line: WebSocket, message: FromActor): void {
  if (line.readyState === WebSocket.OPEN) line.send(JSON.stringify(message));
}

/** Sends a request once. Returns the way to stop waiting, which tells the computer unless it has replied. */
export function requestFromComputer(
  line: WebSocket,
  request: Omit<Extract<FromActor, { type: "request" }>, "type" | "id">,
  listener: Listener,
): () => void {
  const id = crypto.randomUUID();
  const listeners = awaited.getOrInsert(line, new Map());
  listeners.set(id, listener);
  if (line.readyState === WebSocket.OPEN) sendToComputer(line, { type: "request", id, ...request });
  else deliver(line, id);
  return () => {
    if (listeners.delete(id)) sendToComputer(line, { type: "cancel", id });
  };
}

export function deliver(line: WebSocket, id: string, reply?: ComputerReply): void {
  const listener = awaited.get(line)?.get(id);
  awaited.get(line)?.delete(id);
  listener?.(reply);
}

export function abandon(line: WebSocket): void {
  for (const id of awaited.get(line)?.keys() ?? []) deliver(line, id);
}

export function closeComputerSocket(line: WebSocket | undefined, why: keyof typeof FINAL_CLOSE): void {
  if (!line) return;
  line.close(FINAL_CLOSE[why], CLOSE_REASONS[why]);
  abandon(line);
}
