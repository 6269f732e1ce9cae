// What is kept of the files that were overwritten.
import type { Database } from "../../platform/db/database.ts";
import { restorableStates } from "../approvals/changes.ts";
import { VERSIONS_FOLDER } from "./paths.ts";
import { filesIn, moveFile, pruneFiles, type StoredFile } from "./store.ts";

/** Of the changes that are made to files. */
export const FILE_KIND = "file";

const KEPT_VERSIONS = { bytes: 30 * 2 ** 20, files: 200 };

export function versionPath({ path, key }: Pick<StoredFile, "path" | "key">): string {
  return `${VERSIONS_FOLDER}/${path}/${key}`;
}

/** The path of the file that this is a version of. */
export function versionedPath({ path }: Pick<StoredFile, "path">): string {
  return path.slice(VERSIONS_FOLDER.length + 1, path.lastIndexOf("/"));
}

/**
 * Returns where it is kept. A version that Undo would put back is outside the limit. With `draftsOnly` nothing but
 * drafts makes way for it, since Undo could not bring back another file's original.
 */
export function saveFileVersion(db: Database, file: StoredFile, draftsOnly = false): string {
  const needed = new Set(
    restorableStates(db, FILE_KIND).flatMap(({ ref, before }) =>
      before ? versionPath({ path: ref, key: Reflect.get(before, "key") }) : [],
    ),
  );
  const earlier = rankVersions(filesIn(db, VERSIONS_FOLDER)).filter(
    ({ version }) => !needed.has(version.path),
  );
  const spared = draftsOnly ? earlier.filter(({ rank }) => rank < 0).length : 0;
  moveFile(db, file, versionPath(file));
  pruneFiles(db, [file, ...earlier.map(({ version }) => version)], KEPT_VERSIONS, 1 + spared);
  return versionPath(file);
}

/**
 * First what the owner uploaded, each file's original, and its last version with no outside text. Then each file's
 * newest, its second newest and so on, so that a run of edits pushes out only its own drafts. Only drafts have a
 * rank of 0 or more.
 */
function rankVersions(versions: readonly StoredFile[]): { version: StoredFile; rank: number }[] {
  const byFile = Map.groupBy(
    versions.toSorted((a, b) => b.key - a.key),
    versionedPath,
  );
  return [...byFile.values()]
    .flatMap((own) => {
      const landmarks = [own.at(-1), own.find(({ untrusted }) => !untrusted)];
      return own.map((version, age) => ({
        version,
        rank: version.uploaded ? -2 : landmarks.includes(version) ? -1 : age,
      }));
    })
    .sort((a, b) => a.rank - b.rank || b.version.key - a.version.key);
}
