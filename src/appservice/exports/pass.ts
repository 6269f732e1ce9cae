// What an export writes, keeps and removes, alike for the workspace and for the CLI's directory.
import { UserError } from "../../platform/errors.ts";
import {
  buildIndex,
  fileName,
  folderName,
  INDEX_FILE,
  isFolderIndex,
  isSameExport,
  isThreadFile,
  LIMITS,
  type RoomList,
  type ThreadEntry,
  type ThreadList,
} from "./format.ts";

/** Where an export is kept: a folder for each room. */
export interface ExportTarget {
  /** Whether a thread that fails keeps its earlier file, which can hold words that have been redacted since. */
  keepsStale: boolean;
  folders(): string[];
  folder(name: string): RoomFolder;
}

export interface RoomFolder {
  files(): string[];
  read(file: string): string | undefined;
  write(file: string, text: string): void;
  remove(file: string): void;
  /** Whether a file is untouched since it was marked with this version. */
  isMarked(file: string, version: string): boolean;
  mark(file: string, version: string): void;
}

export interface ExportReport {
  written: number;
  unchanged: number;
  removed: number;
  warnings: string[];
  failures: string[];
}

export function emptyReport(): ExportReport {
  return { written: 0, unchanged: 0, removed: 0, warnings: [], failures: [] };
}

/** `render` gives a thread's file. A UserError from it or from the folder fails that thread alone. */
export async function exportRoom(
  target: ExportTarget,
  { room, threads, withdrawn }: ThreadList,
  render: (thread: ThreadEntry) => Promise<string>,
  report: ExportReport,
): Promise<void> {
  const name = folderName(room.key);
  const folder = target.folder(name);
  const wanted = new Set(threads.map(({ id }) => fileName(id)));
  const gone = new Set(withdrawn.map(fileName));
  const strays = folder.files().filter((file) => isThreadFile(file) && !wanted.has(file));
  // A room with no threads at all is more likely a fault at the source than a deletion.
  const kept = threads.length === 0 ? strays.filter((file) => !gone.has(file)) : [];
  for (const file of strays.filter((stray) => !kept.includes(stray))) remove(folder, file, report);
  if (kept.length > 0) report.warnings.push(`${name} has no threads, so its earlier files were kept.`);

  const failed: string[] = [];
  for (const thread of threads) {
    await exportThread(folder, thread, render, report).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      const file = fileName(thread.id);
      if (!target.keepsStale) folder.remove(file);
      const note = folder.files().includes(file) ? " Its earlier file was kept, and is out of date." : "";
      report.failures.push(`${name}/${file} was not exported. ${error.message}${note}`);
      failed.push(thread.id);
    });
  }

  const present = new Set(folder.files());
  const exported = threads.filter(({ id }) => present.has(fileName(id)) && !failed.includes(id));
  const stale = failed.map(fileName).filter((file) => present.has(file));
  const { text, leftOut } = buildIndex(room, exported, [...kept, ...stale], failed);
  if (leftOut > 0) report.warnings.push(`${name} is so large that its index only names its oldest threads.`);
  if (exported.length + kept.length + failed.length === 0) return removeRoom(target, name, report);
  // The index of the files that were kept is better than one that only names them.
  const keepIndex = kept.length > 0 && kept.length === strays.length && present.has(INDEX_FILE);
  if (!keepIndex && folder.read(INDEX_FILE) !== text) folder.write(INDEX_FILE, text);
}

/** After a pass over all rooms: removes those that no longer belong. If it `reached` none, only the withdrawn go. */
export function sweep(
  target: ExportTarget,
  { rooms, withdrawn }: RoomList,
  reached: number,
  report: ExportReport,
): void {
  const wanted = new Set(rooms.map(({ key }) => folderName(key)));
  const gone = new Set(withdrawn.map(folderName));
  for (const name of target.folders().filter((each) => !wanted.has(each))) {
    if (!gone.has(name) && !isFolderIndex(name, target.folder(name).read(INDEX_FILE))) continue;
    if (gone.has(name) || reached > 0) removeRoom(target, name, report);
    else report.warnings.push(`No room was exported, so ${name} was kept.`);
  }
}

/** Removes only what an export writes. The index goes last, since it shows whose the folder is. */
export function removeRoom(target: ExportTarget, name: string, report: ExportReport): void {
  const folder = target.folder(name);
  for (const file of folder.files().filter(isThreadFile)) remove(folder, file, report);
  if (isFolderIndex(name, folder.read(INDEX_FILE))) folder.remove(INDEX_FILE);
}

export function checkThreadSize(bytes: number): void {
  if (bytes > LIMITS.threadBytes)
    throw new UserError("too_large", `The thread is over the limit of ${LIMITS.threadBytes / 2 ** 20} MB.`);
}

async function exportThread(
  folder: RoomFolder,
  thread: ThreadEntry,
  render: (thread: ThreadEntry) => Promise<string>,
  report: ExportReport,
): Promise<void> {
  const file = fileName(thread.id);
  if (folder.isMarked(file, thread.version)) {
    report.unchanged += 1;
    return;
  }
  checkThreadSize(thread.bytes);
  const text = await render(thread);
  const same = isSameExport(folder.read(file), text);
  if (!same) folder.write(file, text);
  folder.mark(file, thread.version);
  report[same ? "unchanged" : "written"] += 1;
}

function remove(folder: RoomFolder, file: string, report: ExportReport): void {
  folder.remove(file);
  report.removed += 1;
}
