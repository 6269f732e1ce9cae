import { Buffer } from "node:buffer";
import { and, eq, gt } from "drizzle-orm";
import type { Database } from "../../../platform/db/database.ts";
import type { Link } from "../../account/tables.ts";
import { listShares, type Share, saveShare } from "../../conversations/shares.ts";
import type { Merger } from "../../interfaces/merger.ts";
import { VERSIONS_FOLDER } from "../../workspace/paths.ts";
import { isDefaultPersona } from "../../workspace/persona.ts";
import {
  dropFile,
  filesIn,
  findFile,
  hasDrawnText,
  insertFile,
  moveFile,
  readFileBytes,
  readFileText,
  type StoredFile,
} from "../../workspace/store.ts";
import { files } from "../../workspace/tables.ts";
import { versionedPath, versionPath } from "../../workspace/versions.ts";
import { lookUpFile } from "../../workspace/workspace.ts";

type Packed = StoredFile & { bytes: Uint8Array; text: string | undefined };

/** Where a file of the other account goes if its own path is taken. */
export function pathAside({ code }: Link, path: string): string {
  return `linked-${code.slice(0, 6)}/${path}`;
}

export function pathHere(db: Database, link: Link, path: string): string {
  return findFile(db, pathAside(link, path))?.path ?? path;
}

/**
 * Versions are ranked by their keys, so they are copied before their files. They are stored under `pathAside` until
 * their file's final path is known.
 */
export const versionMerger: Merger<Packed> = {
  name: "versions",
  export: ({ db }, after = 0) => packNext(db, "versions", after),
  import({ db }, version, { link }) {
    const path = pathAside(link, versionedPath(version));
    const content = { ...version, bytes: Buffer.from(version.bytes) };
    // Its path ends in its key, which it gets only now.
    const stored = insertFile(db, versionPath({ path, key: 0 }), content, version);
    moveFile(db, stored, versionPath({ path, key: stored.key }));
  },
};

/** Nothing of the user's is overwritten, and nothing is refused: the quota then holds for what is written next. */
export const fileMerger: Merger<Packed> = {
  name: "files",
  export: ({ db }, after = 0) => packNext(db, "files", after),
  import(actor, file, { link }) {
    const { db } = actor;
    const bytes = Buffer.from(file.bytes);
    const held = lookUpFile(db, file.path);
    if (isDefaultPersona(file.path, bytes) || (held && readFileBytes(db, held).equals(bytes)))
      return adoptVersions(db, link, file.path);
    const isUntouched = held && isDefaultPersona(held.path, readFileBytes(db, held));
    if (isUntouched) dropFile(db, held);
    const path =
      (held && !isUntouched) || clashesWithFolders(db, file.path) ? pathAside(link, file.path) : file.path;
    insertFile(db, path, { ...file, bytes }, file);
    if (path === file.path) adoptVersions(db, link, path);
    actor.emit("filesChanged");
  },
};

function packNext(db: Database, shelf: StoredFile["shelf"], after: number): Packed[] {
  return db
    .select()
    .from(files)
    .where(and(gt(files.key, after), eq(files.shelf, shelf)))
    .orderBy(files.key)
    .limit(1)
    .all()
    .map((file) => ({
      ...file,
      bytes: new Uint8Array(readFileBytes(db, file)),
      text: hasDrawnText(file) ? readFileText(db, file) : undefined,
    }));
}

/** For a file that keeps its path. */
function adoptVersions(db: Database, link: Link, path: string): void {
  const aside = pathAside(link, path);
  for (const version of filesIn(db, `${VERSIONS_FOLDER}/${aside}`))
    if (versionedPath(version) === aside) moveFile(db, version, versionPath({ path, key: version.key }));
}

function clashesWithFolders(db: Database, path: string): boolean {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
  return filesIn(db, path).length > 0 || folders.some((folder) => findFile(db, folder));
}

/** What was shared with a room stays shared with it, and no file of this account's takes its place. */
export const shareMerger: Merger<{ key: 1; shares: Share[] }> = {
  name: "shares",
  export: ({ db }, after) =>
    after ? [] : [{ key: 1, shares: listShares(db).filter((share) => isMoved(db, share)) }],
  import({ db }, { shares }, { link }) {
    for (const share of shares)
      saveShare(db, share.kind === "file" ? { ...share, ref: pathHere(db, link, share.ref) } : share);
  },
};

function isMoved(db: Database, { kind, ref }: Share): boolean {
  const file = kind === "file" && findFile(db, ref);
  return kind === "memory" || (!!file && !isDefaultPersona(ref, readFileBytes(db, file)));
}
