// What forgetting would erase, worked out for the user to see before they agree.

import type { EraseTarget } from "../../../cortex/erase/erase-set.ts";
import type { Shortlist } from "../../../cortex/erase/shortlist.ts";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { planErasure } from "../../erasure/erase.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { ErasedItem } from "../../interfaces/eraser.ts";
import { RESULTS_FOLDER, VERSIONS_FOLDER } from "../../workspace/paths.ts";
import { filesIn } from "../../workspace/store.ts";

export interface Preview {
  items: ErasedItem[];
  /** What goes besides, or loses more, if matches inside other words count. */
  inside: ErasedItem[];
}

/** `isShown` leaves out the request's own messages. Documents that would be replaced come first, and messages last. */
export function previewForgetting(
  actor: Actor,
  targets: readonly EraseTarget[],
  shortlist: Shortlist,
  isShown: (item: ErasedItem) => boolean = () => true,
): Preview {
  const rank = ({ kind, replaced }: ErasedItem): number => (replaced ? 0 : kind === "message" ? 2 : 1);
  const plan = (within: boolean): ErasedItem[] =>
    planErasure(actor, targets, { shortlist, within })
      .items.filter(isShown)
      .sort((a, b) => rank(a) - rank(b));
  const items = plan(false);
  const listed = new Set(items.map(identify));
  const inside = hasPhrase(targets) ? plan(true).filter((item) => !listed.has(identify(item))) : [];
  return { items, inside };
}

/** Everything that goes if matches inside other words count. */
export function withInside({ items, inside }: Preview): ErasedItem[] {
  const again = new Set(inside.filter(({ kind }) => kind !== "message").map(({ id }) => id));
  return [...items.filter(({ id }) => !again.has(id)), ...inside];
}

export function identify({ kind, id, run, cuts, replaced }: ErasedItem): string {
  return JSON.stringify([kind, id, run, cuts, replaced]);
}

/** The files that have no text to look into, such as images, scans and office documents. Earlier versions count too. */
export function unsearchedFiles({ db }: Actor, targets: readonly EraseTarget[]): string[] {
  if (!hasPhrase(targets)) return [];
  return ["", VERSIONS_FOLDER, RESULTS_FOLDER]
    .flatMap((folder) => filesIn(db, folder))
    .flatMap(({ path, fault }) => (fault ? path : []));
}

export function tally(items: readonly ErasedItem[]): string {
  const byKind = Map.groupBy(items, ({ kind }) => kind);
  return Array.from(byKind, ([kind, { length }]) => formatCount(length, kind)).join(", ");
}

function hasPhrase(targets: readonly EraseTarget[]): boolean {
  return targets.some((target) => "phrase" in target);
}
