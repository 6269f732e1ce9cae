import type { Database } from "../../platform/db/database.ts";
import { shortId } from "../../platform/hash.ts";
import type { Proof } from "../journal/proofs.ts";
import { buildProof } from "../journal/roots.ts";
import type { MemoryView } from "../scope.ts";
import { findMemories, type MemoryFilter } from "./find.ts";

export const MAX_GRANTED = 100;

/**
 * A narrower view for a sub-agent: some of its parent's memories to read, no messages, and a scope of its own in
 * which to store at most `writes`. The proof shows that what it was given belongs to the root.
 */
export function delegateView(
  db: Database,
  parent: MemoryView,
  grant: { reads: readonly MemoryFilter[]; writes: number },
): { view: MemoryView; proof: Proof } {
  const ids = grant.reads.flatMap((filter) =>
    findMemories(db, parent, filter)
      .take(MAX_GRANTED)
      .map(({ id }) => id)
      .toArray(),
  );
  const granted = [...new Set(ids)].slice(0, MAX_GRANTED);
  const scope = `agent:${shortId("sub")}` as const;
  const quota = Math.min(grant.writes, parent.quota ?? Infinity);
  return {
    view: { reads: [scope], writes: scope, granted, quota },
    proof: buildProof(db, { memories: granted }),
  };
}
