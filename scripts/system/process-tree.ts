import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { waitUntil } from "./wait.ts";

const GRACE_MS = 3000;

export function isAlive(pid: number): boolean {
  return sendSignal(pid, 0) && !isZombie(pid);
}

/** In a container with no init, a dead orphan keeps its id and accepts signals for ever. */
function isZombie(pid: number): boolean {
  try {
    return /^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

/** Answers false when the process is already gone. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A process and all its descendants, parents first. Without `ps`, just the process. */
export function processTree(pid: number): number[] {
  const table = spawnSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" }).stdout ?? "";
  const rows = [...table.matchAll(/(\d+) +(\d+)/g)].map((row) => ({
    id: Number(row[1]),
    parent: Number(row[2]),
  }));
  const walk = (parent: number): number[] => [
    parent,
    ...rows.filter((row) => row.parent === parent).flatMap((row) => walk(row.id)),
  ];
  return walk(pid);
}

/** Sends SIGTERM, and SIGKILL if any of them is still running after a grace period. */
export async function endProcesses(pids: number[]): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    for (const pid of pids) sendSignal(pid, signal);
    if (await waitUntil(() => !pids.some(isAlive), GRACE_MS)) return;
  }
}

/** Ends all that this process has started. It looks again afterwards, since interrupted work may start its next step. */
export async function endDescendants(): Promise<void> {
  const find = (): number[] => processTree(process.pid).slice(1).filter(isAlive);
  for (let pids = find(); pids.length > 0; pids = find()) await endProcesses(pids);
}
