// The copies that exports are streamed from, while the account goes on changing.

import { findTempBlob, TempBlob } from "../../http/temp-storage.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Eraser } from "../../interfaces/eraser.ts";

const SLOTS = ["export-0", "export-1", "export-2"];

const started = new WeakMap<Actor, number>();

/** A client that has gone away is not always noticed, so a new download can break off an old one. */
export function allocateDownloadBlob(actor: Actor): TempBlob {
  const turn = started.get(actor) ?? 0;
  started.set(actor, turn + 1);
  const free = SLOTS.find((slot) => !findTempBlob(actor, slot));
  return new TempBlob(actor, free ?? (SLOTS[turn % SLOTS.length] as string));
}

/** A copy cannot be edited, so it goes, and its download fails. */
export const downloadEraser: Eraser = {
  stage: "last",
  find: (actor, _eraseSet, found) =>
    SLOTS.flatMap((slot) => (found.length > 0 && findTempBlob(actor, slot)) || []).map((blob) => ({
      erase: () => blob.close(),
    })),
};
