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

/** Finds what a request to forget reaches in some tables, or outside any. */
export interface Eraser {
  /**
   * For one that has to come after the others: `copies` are made from their data, `indexes` from that and from copies,
   * and `last` is told all that was found.
   */
  stage?: "copies" | "indexes" | "last";
  /** The tables that grow with the history. `find` reads these only through `reach.splitCsvRows` or an index. */
  sources?: readonly TextSource[];
  /** Must change nothing, since a preview calls it too. `found` is what the erasers before it found. */
  find(actor: Actor, eraseSet: EraseSet, found: readonly ErasedItem[]): Iterable<Match>;
}
