import { hash } from "node:crypto";
import { UserError } from "../../../platform/errors.ts";
import { inlineCode } from "../../../platform/markdown.ts";
import { listShares } from "../../conversations/shares.ts";
import type { Undoable } from "../../interfaces/undoable.ts";
import { findFile, readFileBytes } from "../../workspace/store.ts";
import { FILE_KIND, versionPath } from "../../workspace/versions.ts";
import { deleteFile, lookUpFile, restoreFileVersion } from "../../workspace/workspace.ts";

/** The bytes themselves are among the file's versions, where forgetting finds them. */
interface FileState {
  key: number;
  size: number;
  digest: string;
  /** The rooms that the file is shared with. They must not get its earlier content through Undo. */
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
    return { key: file.key, size: file.size, digest: hash("sha256", readFileBytes(db, file)), rooms };
  },
  compared: ({ digest, rooms }) => [digest, rooms],
  describe: (_actor, path, before, after) =>
    before
      ? `Changed the file ${inlineCode(path)} (${before.size} bytes, now ${after?.size}).`
      : `Created the file ${inlineCode(path)} (${after?.size} bytes).`,
  restore(actor, path, before) {
    const { db } = actor;
    if (before) {
      const version = findFile(db, versionPath({ path, key: before.key }));
      if (!version) throw new UserError("conflict", "The file's earlier version has been deleted.");
      return restoreFileVersion(actor, path, version);
    }
    const file = findFile(db, path);
    if (file) deleteFile(actor, file);
  },
};
