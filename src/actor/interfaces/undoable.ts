import type { Actor } from "./actor.ts";

/** A kind of thing whose changes can be taken back. `State` is JSON, and null stands for a thing that does not exist. */
export interface Undoable<State extends object = object> {
  kind: string;
  read(actor: Actor, ref: string): State | null;
  /** The part of a state that counts as a change. By default all of it. */
  compared?(state: State): unknown;
  /** One line of Markdown for the user. Pass any text that a person or a page wrote through `quoteUntrusted`. */
  describe(actor: Actor, ref: string, before: State | null, after: State | null): string;
  /** Runs in a transaction, and only if the thing has not changed since the turn. It may throw a `UserError`. */
  restore(actor: Actor, ref: string, before: State | null): void;
}

export function findUndoable({ data }: Actor, kind: string): Undoable | undefined {
  return data.flatMap(({ undo = [] }) => undo).find((each) => each.kind === kind);
}
