import { Buffer } from "node:buffer";
import { eq, type SQL } from "drizzle-orm";
import {
  type Actor,
  deleteFile,
  filesIn,
  findFile,
  PLAIN,
  readFileBytes,
  saveFile,
  WORKSPACE_QUOTA,
} from "../../actor/index.ts";
import type { Database } from "../../platform/index.ts";
import { LIMITS, type ThreadEntry } from "./format.ts";
import type { ExportTarget, RoomFolder } from "./pass.ts";
import { exportedThreads } from "./tables.ts";

const ROOT = "thread_exports";
/** How much of the workspace the copy may take, so that it never stands in the way of an upload. */
const SHARE = 0.5;

export function workspaceTarget(actor: Actor): ExportTarget {
  return {
    keepsStale: false,
    folders: () => [
      ...new Set(namesBelow(actor.db, ROOT).flatMap(([folder = "", file]) => (file ? folder : []))),
    ],
    folder: (name) => roomFolder(actor, `${ROOT}/${name}`),
  };
}

/** A room's latest threads that fit. It gets the space that other rooms leave, and at least an equal share. */
export function threadsThatFit(
  db: Database,
  folder: string,
  rooms: number,
  threads: readonly ThreadEntry[],
): ThreadEntry[] {
  const others = filesIn(db, ROOT).filter(({ path }) => !path.startsWith(`${ROOT}/${folder}/`));
  const left = (quota: number, used: number): number =>
    Math.max(quota * SHARE - used, (quota * SHARE) / rooms);
  const usedBytes = others.reduce((sum, { size }) => sum + size, 0);
  let bytes = left(WORKSPACE_QUOTA.bytes, usedBytes);
  return threads
    .slice(0, Math.max(1, left(WORKSPACE_QUOTA.files, others.length) - 1))
    .filter((thread, rank) => {
      // One that is too large will have no file.
      if (thread.bytes <= LIMITS.threadBytes) bytes -= thread.bytes;
      return rank === 0 || bytes >= 0;
    });
}

function roomFolder(actor: Actor, folder: string): RoomFolder {
  const { db } = actor;
  const pathOf = (file: string): string => `${folder}/${file}`;
  const rowOf = (file: string): SQL => eq(exportedThreads.path, pathOf(file));
  const remove = (file: string): void => {
    const stored = findFile(db, pathOf(file));
    if (stored) deleteFile(actor, stored);
    db.delete(exportedThreads).where(rowOf(file)).run();
  };
  return {
    files: () => namesBelow(db, folder).flatMap((names) => (names.length === 1 ? names : [])),
    read(file) {
      const stored = findFile(db, pathOf(file));
      return stored && readFileBytes(db, stored).toString();
    },
    // Removed first, since a file that is overwritten is kept as a version, with all that has been redacted since.
    write: (file, text) =>
      db.transaction(() => {
        remove(file);
        const content = { type: PLAIN, bytes: Buffer.from(text) } as const;
        saveFile(actor, pathOf(file), content, { uploaded: false, untrusted: true });
      }),
    remove,
    isMarked(file, version) {
      const row = db.select().from(exportedThreads).where(rowOf(file)).get();
      return row?.version === version && row.file === findFile(db, row.path)?.key;
    },
    mark(file, version) {
      const set = { version, file: findFile(db, pathOf(file))?.key ?? 0 };
      db.insert(exportedThreads)
        .values({ path: pathOf(file), ...set })
        .onConflictDoUpdate({ target: exportedThreads.path, set })
        .run();
    },
  };
}

function namesBelow(db: Database, folder: string): string[][] {
  return filesIn(db, folder).map(({ path }) => path.slice(folder.length + 1).split("/"));
}
