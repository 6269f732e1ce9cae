// The copies that exports are streamed from, while the account goes on changing.
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import { findShelf, Shelf } from "../../actor/http/temp-storage.ts";

const SLOTS = ["export-0", "export-1", "export-2"];

const started = new WeakMap<Actor, number>();

/** A client that has gone away is not always noticed, so a new download can break off an old one. */
export function shelfForDownload(actor: Actor): Shelf {
  const turn = started.get(actor) ?? 0;
  started.set(actor, turn + 1);
  const free = SLOTS.find((slot) => !findShelf(actor, slot));
  return new Shelf(actor, free ?? (SLOTS[turn % SLOTS.length] as string));
}

/** A copy cannot be edited, so it goes, and its download fails. */
export const downloadForgetter: Forgetter = {
  stage: "last",
  find: (actor, _reach, found) =>
    SLOTS.flatMap((slot) => (found.length > 0 && findShelf(actor, slot)) || []).map((shelf) => ({
      erase: () => shelf.close(),
    })),
};
