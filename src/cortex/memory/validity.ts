// Whether a memory still holds, and what stands in its place if not.
import { inView } from "../access.ts";
import type { Database } from "../../platform/db/database.ts";
import { edgesOf, sourcesOf } from "./graph.ts";
import { type Memory, storedMemory } from "../journal/projection.ts";
import type { View } from "../scope.ts";

/** A longer chain of replacements has later links that match the same search. */
const LONGEST_CHAIN = 16;

export function isValidAt(
  { version: { validFrom, validUntil } }: { version: Pick<Memory["version"], "validFrom" | "validUntil"> },
  time: number,
): boolean {
  return !(validFrom && time < Date.parse(validFrom)) && !(validUntil && time >= endOf(validUntil));
}

export function isReplaced(db: Database, memory: Memory): boolean {
  return sourcesOf(db, "supersedes", memory.id).length > 0 || isStruckOut(db, memory);
}

function isStruckOut(db: Database, { id }: Memory): boolean {
  return sourcesOf(db, "tombstones", id).length > 0;
}

export function isCurrent(db: Database, memory: Memory, now: number): boolean {
  return !memory.head.tombstoned && isValidAt(memory, now) && !isReplaced(db, memory);
}

/** The memory itself, or the newest that supersedes it. Undefined if that is out of use or out of view. */
export function successorOf(db: Database, view: View, start: Memory): Memory | undefined {
  let memory = start;
  for (let hops = 0; hops < LONGEST_CHAIN; hops++) {
    const [newer] = sourcesOf(db, "supersedes", memory.id).sort((a, b) => b.key - a.key);
    if (!newer)
      return inView(view, memory) && !memory.head.tombstoned && !isStruckOut(db, memory) ? memory : undefined;
    memory = newer;
  }
  return undefined;
}

export function contradictionsOf(db: Database, view: View, { id }: Memory, now: number): Memory[] {
  const others = edgesOf(db, id)
    .filter(({ type }) => type === "contradicts")
    .map(({ from, to }) => (from === id ? to : from));
  return [...new Set(others)]
    .flatMap((other) => storedMemory(db, other) ?? [])
    .filter((other) => inView(view, other) && isCurrent(db, other, now));
}

/** The summaries in use that this memory was folded into. */
export function summariesOf(db: Database, { id }: Memory): Memory[] {
  return sourcesOf(db, "derived_from", id).filter(
    ({ version, head }) => version.author === "consolidation" && !head.tombstoned,
  );
}

/** A date alone means to the end of that day. */
export function endOf(moment: string): number {
  return Date.parse(moment) + (moment.includes("T") ? 0 : 24 * 60 * 60_000);
}
