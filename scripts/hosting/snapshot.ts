import { constants, copyFileSync, mkdirSync, readdirSync, rmSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { sendSignal } from "../system/process-tree.ts";

const OUT_OF_REACH =
  "Dormouse is running, and cannot be paused from here, so the copy might not be whole. " +
  "Back it up as its user and in its container, or stop it first.";

/**
 * Copies every database as it was at one moment, so that objects agree with each other and with their alarms.
 * Most of it is copied while `server` runs. It is paused only for what changed meanwhile.
 */
export function snapshot(from: string, to: string, server: number | undefined): void {
  mkdirSync(to);
  if (server === undefined) {
    const before = readFolderState(from);
    copyChanged(from, to, new Map());
    if (readFolderState(from) !== before) throw new Error(OUT_OF_REACH);
    return;
  }
  const early = copyChanged(from, to, new Map());
  if (!sendSignal(server, "SIGSTOP")) throw new Error(OUT_OF_REACH);
  try {
    const late = copyChanged(from, to, early);
    for (const file of early.keys()) if (!late.has(file)) rmSync(join(to, file), { force: true });
  } finally {
    sendSignal(server, "SIGCONT");
  }
}

/** A file system's clock is coarse, so a file that is this fresh could change again and show the same time. */
const FRESH_MS = 2000;

/** Returns when each file was last written, or NaN if its copy cannot be trusted. */
function copyChanged(from: string, to: string, copied: Map<string, number>): Map<string, number> {
  const written = new Map<string, number>();
  for (const [file, stats] of filesIn(from)) {
    const settled = Date.now() - stats.mtimeMs > FRESH_MS;
    const present = copied.get(file) === stats.mtimeMs || copy(join(from, file), join(to, file));
    if (present) written.set(file, settled ? stats.mtimeMs : Number.NaN);
  }
  return written;
}

/** SQLite rebuilds the -shm files. */
function* filesIn(folder: string): Generator<[file: string, Stats]> {
  for (const file of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const stats = statSync(join(folder, file), { throwIfNoEntry: false });
    if (stats?.isFile() && !file.endsWith("-shm")) yield [file, stats];
  }
}

function readFolderState(folder: string): string {
  return Array.from(filesIn(folder), ([file, { mtimeMs, size }]) => [file, mtimeMs, size]).join();
}

/** False if it has gone, as a log does when its object is evicted. */
function copy(from: string, to: string): boolean {
  mkdirSync(dirname(to), { recursive: true });
  try {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}
