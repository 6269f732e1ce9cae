import { hash } from "node:crypto";
import type { Undoable } from "../../actor/interfaces/undoable.ts";
import { literal } from "../../platform/markdown.ts";
import { listShares } from "../../actor/conversations/shares.ts";
import { bytesOf, findFile } from "../../actor/workspace/store.ts";
import { FILE_KIND, versionPath } from "../../actor/workspace/versions.ts";
import { deleteFile, lookUpFile, restoreVersion } from "../../actor/workspace/workspace.ts";
import { Refusal } from "../../platform/errors.ts";

/** The bytes themselves are among the file's versions, where forgetting finds them. */
interface FileState {
  key: number;
  size: number;
  digest: string;
  /** The rooms that can read it. They were not given what it held before. */
  rooms: string[];
}

export const undoableFile: Undoable<FileState> = {
  kind: FILE_KIND,
  read({ db }, path) {
    const file = lookUpFile(db, path);
    if (!file) return null;
    const rooms = listShares(db).flatMap(({ kind, ref, scope }) =>
      kind === "file" && ref === path ? scope : [],
    );
    return { key: file.key, size: file.size, digest: hash("sha256", bytesOf(db, file)), rooms };
  },
  compared: ({ digest, rooms }) => [digest, rooms],
  describe: (_actor, path, before, after) =>
    before
      ? `Changed the file ${literal(path)} (${before.size} bytes, now ${after?.size}).`
      : `Created the file ${literal(path)} (${after?.size} bytes).`,
  restore(actor, path, before) {
    const { db } = actor;
    if (before) {
      const version = findFile(db, versionPath({ path, key: before.key }));
      if (!version) throw new Refusal("conflict", "The file's earlier version has been deleted.");
      return restoreVersion(actor, path, version);
    }
    const file = findFile(db, path);
    if (file) deleteFile(actor, file);
  },
};
