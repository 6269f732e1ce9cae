// The owner's files: what may be written, and what is kept of what it replaces.

import { count, eq, sql } from "drizzle-orm";
import type { Database } from "../../platform/db/database.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Actor } from "../interfaces/actor.ts";
import { requireStorage } from "../billing/storage.ts";
import { type Content, checkFileSize, isDocument } from "./content.ts";
import { folderOf, pathOf } from "../../platform/file-path.ts";
import { shelfOf, VERSIONS } from "./paths.ts";
import { seedPersona } from "./persona.ts";
import { bytesOf, dropFile, filesIn, findFile, insertFile, type Origin, type StoredFile, textOf } from "./store.ts";
import { files } from "./tables.ts";
import { keepVersion } from "./versions.ts";

export const QUOTA = { bytes: 100 * 2 ** 20, files: 2000 };

export function usageOf(db: Database): typeof QUOTA {
  return db
    .select({ bytes: sql<number>`total(${files.size})`, files: count() })
    .from(files)
    .where(eq(files.shelf, "files"))
    .get() as typeof QUOTA;
}

export function listFiles(db: Database, given: string): StoredFile[] {
  const folder = folderOf(given);
  if (shelfOf(folder) === "results") return [];
  seedPersona(db);
  const file = findFile(db, folder);
  return file ? [file] : filesIn(db, folder);
}

export function lookUpFile(db: Database, path: string): StoredFile | undefined {
  seedPersona(db);
  return findFile(db, path);
}

export function requireFile(db: Database, given: string): StoredFile {
  const path = pathOf(given);
  const file = lookUpFile(db, path);
  if (!file) throw noSuchFile(path);
  return file;
}

export function noSuchFile(path: string): Refusal {
  return new Refusal("not_found", `There is no file "${path}".`);
}

/** `previous` is where the file that it replaced is kept. A `tainted` save pushes no original out of the versions. */
export function saveFile(
  actor: Actor,
  path: string,
  content: Content,
  origin: Origin,
  { tainted = false } = {},
): { file: StoredFile; previous: string | undefined } {
  const { db } = actor;
  const old = lookUpFile(db, path);
  if (!old) requireFreePath(db, path);
  requireRoom(db, content.bytes.length, old);
  requireStorage(actor, content.bytes.length);
  const same = old && old.size === content.bytes.length && bytesOf(db, old).equals(content.bytes);
  if (same && !origin.uploaded) return { file: old, previous: undefined };

  return db.transaction(() => {
    if (same) dropFile(db, old);
    const previous = old && !same ? keepVersion(db, old, tainted) : undefined;
    const file = insertFile(db, path, content, origin);
    actor.emit("filesChanged");
    return { file, previous };
  });
}

/** Its earlier versions go with it. */
export function deleteFile(actor: Actor, file: StoredFile): void {
  const { db } = actor;
  db.transaction(() => {
    for (const each of [file, ...filesIn(db, `${VERSIONS}/${file.path}`)]) dropFile(db, each);
    actor.emit("filesChanged");
  });
}

/** Puts a version back as it was, with its marks. What it replaces becomes a version in turn. */
export function restoreVersion(actor: Actor, path: string, version: StoredFile): void {
  const { db } = actor;
  const text = isDocument(version.type) && !version.fault ? textOf(db, version) : undefined;
  const content = {
    type: version.type,
    bytes: bytesOf(db, version),
    text,
    fault: version.fault ?? undefined,
  };
  const present = requireFile(db, path);
  requireRoom(db, version.size, present);
  db.transaction(() => {
    keepVersion(db, present, true);
    insertFile(db, path, content, { uploaded: version.uploaded, untrusted: version.untrusted });
    actor.emit("filesChanged");
  });
}

function requireFreePath(db: Database, path: string): void {
  if (filesIn(db, path).length > 0)
    throw new Refusal("conflict", `"${path}" is a folder. Name a file in it.`);
  for (const { index } of path.matchAll(/\//g)) {
    const folder = path.slice(0, index);
    if (findFile(db, folder)) throw new Refusal("conflict", `"${folder}" is a file, and cannot be a folder.`);
  }
}

function requireRoom(db: Database, size: number, old: StoredFile | undefined): void {
  checkFileSize(size);
  const used = usageOf(db);
  if (!old && used.files >= QUOTA.files)
    throw new Refusal("too_large", `The workspace is at its quota of ${QUOTA.files} files. Delete some.`);
  if (used.bytes - (old?.size ?? 0) + size > QUOTA.bytes) {
    throw new Refusal(
      "too_large",
      `This would take the workspace over its quota of ${QUOTA.bytes / 2 ** 20} MB. Delete some files.`,
    );
  }
}
