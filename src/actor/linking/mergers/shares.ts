import type { Mover } from "../../interfaces/merger.ts";
import { listShares, type Share, saveShare } from "../../conversations/shares.ts";
import { isSeed } from "../../workspace/persona.ts";
import { bytesOf, findFile } from "../../workspace/store.ts";
import type { Database } from "../../../platform/db/database.ts";
import { pathHere } from "./files.ts";

/** What was shared with a room stays shared with it, and no file of this account's takes its place. */
export const shareMover: Mover<{ key: 1; shares: Share[] }> = {
  name: "shares",
  pack: ({ db }, after) =>
    after ? [] : [{ key: 1, shares: listShares(db).filter((share) => isMoved(db, share)) }],
  unpack({ db }, { shares }, { link }) {
    for (const share of shares)
      saveShare(db, share.kind === "file" ? { ...share, ref: pathHere(db, link, share.ref) } : share);
  },
};

function isMoved(db: Database, { kind, ref }: Share): boolean {
  const file = kind === "file" && findFile(db, ref);
  return kind === "memory" || (!!file && !isSeed(ref, bytesOf(db, file)));
}
