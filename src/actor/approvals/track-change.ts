// How a tool changes something in a tainted turn without approval: the change is recorded, so that it can be listed and undone.

import { clipToTokens } from "../../cortex/tokens.ts";
import { hash, shortId } from "../../platform/hash.ts";
import { inlineCode } from "../../platform/markdown.ts";
import { findRootRun, getReplyTarget } from "../audience/parent-turns.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ToolContext } from "../interfaces/tool.ts";
import type { Undoable } from "../interfaces/undoable.ts";
import { dropChange, dropExpiredChanges, listRunChanges, saveChange } from "./changes.ts";
import type { TrackedChange } from "./tables.ts";

const QUOTED_TOKENS = 100;

/** Makes a change to one thing, and in a tainted turn records it in the same transaction. */
export function trackChange<State extends object, Result>(
  context: ToolContext,
  undoable: Undoable<State>,
  ref: string,
  change: () => Result,
): Result {
  if (!context.tainted()) return change();
  const before = undoable.read(context.actor, ref);
  return context.actor.db.transaction(() => {
    const result = change();
    record(context, undoable, ref, before);
    return result;
  });
}

/** The same for a thing that has no id until it is made. */
export function trackCreation<State extends object, Made extends string | { id: string }>(
  context: ToolContext,
  undoable: Undoable<State>,
  create: () => Made,
): Made {
  if (!context.tainted()) return create();
  return context.actor.db.transaction(() => {
    const made = create();
    record(context, undoable, typeof made === "string" ? made : made.id, null);
    return made;
  });
}

export function fingerprintState<State extends object>(
  undoable: Undoable<State>,
  state: State | null,
): string {
  return hash("change", JSON.stringify(state && (undoable.compared?.(state) ?? state)));
}

/** Text that a page may have dictated, on one line and with no markup or hidden characters. */
export function quoteUntrusted(text: string): string {
  return inlineCode(clipToTokens(text.replace(/\p{Bidi_Control}/gu, "").replace(/\s+/g, " "), QUOTED_TOKENS));
}

function record<State extends object>(
  context: ToolContext,
  undoable: Undoable<State>,
  ref: string,
  found: State | null,
): void {
  // An ended turn can no longer list the change, so this throws and the transaction is rolled back.
  context.signal.throwIfAborted();
  // The user never sees a helper's answer, so its changes go under that of the turn that started it.
  const listing = { run: findRootRun(context), ...getReplyTarget(context) };
  recordChange(context.actor, listing, undoable, ref, found);
}

/** Adds a change that was just made to a list. `found` is the thing as it was. */
export function recordChange<State extends object>(
  actor: Actor,
  listing: Pick<TrackedChange, "run" | "conversation" | "scope">,
  undoable: Undoable<State>,
  ref: string,
  found: State | null,
): void {
  const { db } = actor;
  const { kind } = undoable;
  const list = listRunChanges(db, listing.run);
  if (list.length === 0) dropExpiredChanges(db);
  const earlier = list.find((each) => each.kind === kind && each.ref === ref && each.state === "unlisted");
  const before = earlier ? (earlier.before as State | null) : found;
  const now = undoable.read(actor, ref);
  const after = fingerprintState(undoable, now);
  if (after === fingerprintState(undoable, before)) {
    if (earlier) dropChange(db, earlier.id);
    return;
  }
  saveChange(db, {
    id: earlier?.id ?? shortId("c"),
    number: earlier?.number ?? (list.at(-1)?.number ?? 0) + 1,
    ...{ ...listing, kind, ref, before, after },
    text: undoable.describe(actor, ref, before, now),
    state: "unlisted",
    at: Date.now(),
  });
}
