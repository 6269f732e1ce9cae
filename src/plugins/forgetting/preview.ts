// What forgetting would erase, worked out for the user to see before they agree.
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Item } from "../../actor/interfaces/eraser.ts";
import { planForgetting } from "../../actor/erasure/erase.ts";
import { RESULTS, VERSIONS } from "../../actor/workspace/paths.ts";
import { filesIn } from "../../actor/workspace/store.ts";
import type { Target } from "../../cortex/erase/erase-set.ts";
import { counted } from "../../cortex/recall/lines.ts";
import type { Shortlist } from "../../cortex/erase/shortlist.ts";

export interface Preview {
  items: Item[];
  /** What goes besides, or loses more, if matches inside other words count. */
  inside: Item[];
}

/** `isShown` leaves out the request's own messages. Documents that would be replaced come first, and messages last. */
export function previewForgetting(
  actor: Actor,
  targets: readonly Target[],
  shortlist: Shortlist,
  isShown: (item: Item) => boolean = () => true,
): Preview {
  const rank = ({ kind, replaced }: Item): number => (replaced ? 0 : kind === "message" ? 2 : 1);
  const plan = (within: boolean): Item[] =>
    planForgetting(actor, targets, { shortlist, within })
      .items.filter(isShown)
      .sort((a, b) => rank(a) - rank(b));
  const items = plan(false);
  const listed = new Set(items.map(identify));
  return {
    items,
    inside: hasPhrase(targets) ? plan(true).filter((item) => !listed.has(identify(item))) : [],
  };
}

/** Everything that goes if matches inside other words count. */
export function withInside({ items, inside }: Preview): Item[] {
  const again = new Set(inside.filter(({ kind }) => kind !== "message").map(({ id }) => id));
  return [...items.filter(({ id }) => !again.has(id)), ...inside];
}

export function identify({ kind, id, run, cuts, replaced }: Item): string {
  return JSON.stringify([kind, id, run, cuts, replaced]);
}

/** The files that have no text to look into, such as images, scans and office documents. Earlier versions count too. */
export function unsearchedFiles({ db }: Actor, targets: readonly Target[]): string[] {
  if (!hasPhrase(targets)) return [];
  return ["", VERSIONS, RESULTS]
    .flatMap((folder) => filesIn(db, folder))
    .flatMap(({ path, fault }) => (fault ? path : []));
}

export function tally(items: readonly Item[]): string {
  return Array.from(
    Map.groupBy(items, ({ kind }) => kind),
    ([kind, { length }]) => counted(length, kind),
  ).join(", ");
}

function hasPhrase(targets: readonly Target[]): boolean {
  return targets.some((target) => "phrase" in target);
}
