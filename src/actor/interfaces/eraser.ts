import type { EraseSet } from "../../cortex/erase/erase-set.ts";
import type { TextSource } from "../../cortex/erase/shortlist.ts";
import type { Actor } from "./actor.ts";

/** Something that the user would recognise, and so is counted and shown in a preview. */
export interface ErasedItem {
  kind: string;
  id: string;
  text: string;
  /** The turn that it belongs to. */
  run?: string | null;
  /** Its text counts as from outside unless this is false. */
  untrusted?: boolean;
  /** For a file: in how many places it is cut. */
  cuts?: number;
  /** A document that cannot be cut, so that a text file would take its place. */
  replaced?: boolean;
}

export interface Match {
  item?: ErasedItem;
  erase(): void;
}

/** Finds what has to be erased, in some tables or outside any, when the user asks to forget something. */
export interface Eraser {
  /**
   * Runs it after the other erasers. `copies` is for data copied from theirs, `indexes` for indexes of both, and `last`
   * is given everything that was found.
   */
  stage?: "copies" | "indexes" | "last";
  /** The tables that grow with the history. `find` must read these only through `eraseSet.candidateRows` or an index. */
  sources?: readonly TextSource[];
  /** Must change nothing, since a preview calls it too. `found` is what the erasers before it found. */
  find(actor: Actor, eraseSet: EraseSet, found: readonly ErasedItem[]): Iterable<Match>;
}
