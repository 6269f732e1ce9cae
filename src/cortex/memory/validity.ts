// Whether a memory is still valid, and which one replaces it if not.

import type { Database } from "../../platform/db/database.ts";
import { inView } from "../access.ts";
import { findStoredMemory, type Memory } from "../journal/projection.ts";
import type { MemoryView } from "../scope.ts";
import { listEdgeSources, listEdges } from "./graph.ts";

/** Stopping here loses nothing: the later memories of a longer chain match the same search themselves. */
const MAX_CHAIN_HOPS = 16;

export function isValidAt(
  { version: { validFrom, validUntil } }: { version: Pick<Memory["version"], "validFrom" | "validUntil"> },
  time: number,
): boolean {
  return !(validFrom && time < Date.parse(validFrom)) && !(validUntil && time >= parseEndTime(validUntil));
}

export function isReplaced(db: Database, memory: Memory): boolean {
  return listEdgeSources(db, "supersedes", memory.id).length > 0 || isTombstoned(db, memory);
}

function isTombstoned(db: Database, { id }: Memory): boolean {
  return listEdgeSources(db, "tombstones", id).length > 0;
}

export function isCurrent(db: Database, memory: Memory, now: number): boolean {
  return !memory.head.tombstoned && isValidAt(memory, now) && !isReplaced(db, memory);
}

/** The memory itself, or the newest that supersedes it. Undefined if that is out of use or out of view. */
export function findSuccessor(db: Database, view: MemoryView, start: Memory): Memory | undefined {
  let memory = start;
  for (let hops = 0; hops < MAX_CHAIN_HOPS; hops++) {
    const [newer] = listEdgeSources(db, "supersedes", memory.id).sort((a, b) => b.key - a.key);
    if (!newer)
      return inView(view, memory) && !memory.head.tombstoned && !isTombstoned(db, memory)
        ? memory
        : undefined;
    memory = newer;
  }
  return undefined;
}

export function listContradictions(db: Database, view: MemoryView, { id }: Memory, now: number): Memory[] {
  const others = listEdges(db, id)
    .filter(({ type }) => type === "contradicts")
    .map(({ from, to }) => (from === id ? to : from));
  return [...new Set(others)]
    .flatMap((other) => findStoredMemory(db, other) ?? [])
    .filter((other) => inView(view, other) && isCurrent(db, other, now));
}

/** The summaries in use that this memory was folded into. */
export function listMemorySummaries(db: Database, { id }: Memory): Memory[] {
  return listEdgeSources(db, "derived_from", id).filter(
    ({ version, head }) => version.author === "consolidation" && !head.tombstoned,
  );
}

/** A date alone means to the end of that day. */
export function parseEndTime(moment: string): number {
  return Date.parse(moment) + (moment.includes("T") ? 0 : 24 * 60 * 60_000);
}
