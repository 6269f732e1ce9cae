// A directory that an export may write to and clean up in.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { join, resolve } from "node:path";
import type { ExportTarget, RoomFolder } from "../../src/appservice/exports/pass.ts";
import { Failure } from "../failure.ts";
import { replaceFile } from "../replace-file.ts";

const MARKER = ".mindroom-thread-exports";
const CLAIM = '{"format":"mindroom-thread-exports","version":1}\n';

/** By path, the version last written to a file and the file's state at that time. */
const stamps = new Map<string, string>();

/** Claims a new or empty directory, and refuses any other that no export has claimed. */
export function claimDirectory(given: string): ExportTarget {
  if (/(^|[/\\])\.{0,2}$/.test(given.replace(/(?<=.)[/\\]$/, "")))
    throw new Failure("usage", `--output must end in the name of a directory, and "${given}" does not.`);
  const root = resolve(given);
  if (!isDirectory(root)) mkdirSync(root, { recursive: true, mode: 0o700 });
  const marker = join(root, MARKER);
  if (readdirSync(root).length === 0) replaceFile(marker, CLAIM);
  if (readRegular(marker) !== CLAIM) {
    throw new Failure(
      "failed",
      `${root} holds other files, so nothing was exported. Choose an empty directory, or put a file ${MARKER} in ` +
        `this one, holding the line ${CLAIM.trim()}`,
    );
  }
  return {
    keepsStale: true,
    folders: () =>
      readdirSync(root, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : [])),
    folder: (name) => roomFolder(join(root, name)),
  };
}

function roomFolder(folder: string): RoomFolder {
  // Checked for each file, since a directory could be replaced during a long pass.
  const pathOf = (file: string): string => {
    isDirectory(folder);
    return join(folder, file);
  };
  const stamp = (file: string, version: string): string => {
    const stats = readStats(pathOf(file));
    return `${version} ${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
  };
  return {
    files: () =>
      isDirectory(folder)
        ? readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? entry.name : []))
        : [],
    read: (file) => readRegular(pathOf(file)),
    write(file, text) {
      if (!isDirectory(folder)) mkdirSync(folder, { mode: 0o700 });
      replaceFile(join(folder, file), text);
    },
    remove(file) {
      rmSync(pathOf(file));
      if (readdirSync(folder).length === 0) rmdirSync(folder);
    },
    isMarked: (file, version) => stamps.get(pathOf(file)) === stamp(file, version),
    mark: (file, version) => void stamps.set(pathOf(file), stamp(file, version)),
  };
}

/** False if there is nothing at the path. Anything but a real directory is refused. */
function isDirectory(path: string): boolean {
  const stats = readStats(path);
  if (!stats || stats.isDirectory()) return stats !== undefined;
  throw new Failure(
    "failed",
    `${path} is a ${stats.isSymbolicLink() ? "symlink" : "file"}, and not a directory.`,
  );
}

function readRegular(path: string): string | undefined {
  return readStats(path)?.isFile() ? readFileSync(path, "utf8") : undefined;
}

function readStats(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}
