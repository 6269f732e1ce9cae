import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { waitUntil } from "./system/wait.ts";

/** Below those that the system hands out, one of which any connection could take before the server has bound it. */
const UNASSIGNED = [20_000, 32_000] as const;

export async function freePort(): Promise<number> {
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(...UNASSIGNED);
    if (await isFree(port)) return port;
  }
  throw new Error(`No port from ${UNASSIGNED.join(" to ")} can be listened on.`);
}

/** Gives a server that was just killed a moment to let go of its port. */
export async function waitForPort(port: number): Promise<void> {
  if (!(await waitUntil(() => isFree(port), 8000))) {
    throw new Error(`Port ${port} is in use. Stop what listens there, or choose another with \`-- --port\`.`);
  }
}

export function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new Error(`--port must be a number up to 65535, not "${text}".`);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy()).on("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
}
