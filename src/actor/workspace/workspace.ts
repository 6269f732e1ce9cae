// The owner's files: what may be written, and what is kept of what it replaces.

import { count, eq, sql } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { parseFilePath, parseFolderPath } from "../../platform/file-path.ts";
import { requireStorage } from "../billing/storage.ts";
import type { Actor } from "../interfaces/actor.ts";
import { checkFileSize, type FileContent } from "./content.ts";
import { getFileArea, VERSIONS_FOLDER } from "./paths.ts";
import { seedPersona } from "./persona.ts";
import {
  dropFile,
  type FileOrigin,
  filesIn,
  findFile,
  insertFile,
  readFileBytes,
  readFileContent,
  type StoredFile,
} from "./store.ts";
import { files } from "./tables.ts";
import { saveFileVersion } from "./versions.ts";

export const WORKSPACE_QUOTA = { bytes: 100 * 2 ** 20, files: 2000 };

export function readWorkspaceUsage(db: Database): typeof WORKSPACE_QUOTA {
  return db
    .select({ bytes: sql<number>`total(${files.size})`, files: count() })
    .from(files)
    .where(eq(files.shelf, "files"))
    .get() as typeof WORKSPACE_QUOTA;
}

export function listFiles(db: Database, given: string): StoredFile[] {
  const folder = parseFolderPath(given);
  if (getFileArea(folder) === "results") return [];
  seedPersona(db);
  const file = findFile(db, folder);
  return file ? [file] : filesIn(db, folder);
}

export function lookUpFile(db: Database, path: string): StoredFile | undefined {
  seedPersona(db);
  return findFile(db, path);
}

export function requireFile(db: Database, given: string): StoredFile {
  const path = parseFilePath(given);
  const file = lookUpFile(db, path);
  if (!file) throw noSuchFile(path);
  return file;
}

export function noSuchFile(path: string): UserError {
  return new UserError("not_found", `There is no file "${path}".`);
}

/** `previous` is where the file that it replaced is kept. A `tainted` save pushes no original out of the versions. */
export function saveFile(
  actor: Actor,
  path: string,
  content: FileContent,
  origin: FileOrigin,
  { tainted = false } = {},
): { file: StoredFile; previous: string | undefined } {
  const { db } = actor;
  const old = lookUpFile(db, path);
  if (!old) requireFreePath(db, path);
  requireRoom(db, content.bytes.length, old);
  requireStorage(actor, content.bytes.length);
  const same = old && old.size === content.bytes.length && readFileBytes(db, old).equals(content.bytes);
  if (same && !origin.uploaded) return { file: old, previous: undefined };

  return db.transaction(() => {
    if (same) dropFile(db, old);
    const previous = old && !same ? saveFileVersion(db, old, tainted) : undefined;
    const file = insertFile(db, path, content, origin);
    actor.emit("filesChanged");
    return { file, previous };
  });
}

/** Its earlier versions go with it. */
export function deleteFile(actor: Actor, file: StoredFile): void {
  const { db } = actor;
  db.transaction(() => {
    for (const each of [file, ...filesIn(db, `${VERSIONS_FOLDER}/${file.path}`)]) dropFile(db, each);
    actor.emit("filesChanged");
  });
}

/** Restores a version, with its `uploaded` and `untrusted` flags. The file that it replaces becomes a version. */
export function restoreFileVersion(actor: Actor, path: string, version: StoredFile): void {
  const { db } = actor;
  const content = readFileContent(db, version);
  const present = requireFile(db, path);
  requireRoom(db, version.size, present);
  db.transaction(() => {
    saveFileVersion(db, present, true);
    insertFile(db, path, content, { uploaded: version.uploaded, untrusted: version.untrusted });
    actor.emit("filesChanged");
  });
}

function requireFreePath(db: Database, path: string): void {
  if (filesIn(db, path).length > 0)
    throw new UserError("conflict", `"${path}" is a folder. Name a file in it.`);
  for (const { index } of path.matchAll(/\//g)) {
    const folder = path.slice(0, index);
    if (findFile(db, folder))
      throw new UserError("conflict", `"${folder}" is a file, and cannot be a folder.`);
  }
}

function requireRoom(db: Database, size: number, old: StoredFile | undefined): void {
  checkFileSize(size);
  const used = readWorkspaceUsage(db);
  if (!old && used.files >= WORKSPACE_QUOTA.files)
    throw new UserError(
      "too_large",
      `The workspace is at its quota of ${WORKSPACE_QUOTA.files} files. Delete some.`,
    );
  if (used.bytes - (old?.size ?? 0) + size > WORKSPACE_QUOTA.bytes) {
    throw new UserError(
      "too_large",
      `This would take the workspace over its quota of ${WORKSPACE_QUOTA.bytes / 2 ** 20} MB. Delete some files.`,
    );
  }
}
