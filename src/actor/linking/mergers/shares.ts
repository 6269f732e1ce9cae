import type { Database } from "../../../platform/db/database.ts";
import { listShares, type Share, saveShare } from "../../conversations/shares.ts";
import type { Merger } from "../../interfaces/merger.ts";
import { isDefaultPersona } from "../../workspace/persona.ts";
import { findFile, readFileBytes } from "../../workspace/store.ts";
import { pathHere } from "./files.ts";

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
