import type { Database } from "../../platform/db/database.ts";
import { edgesOf } from "../memory/graph.ts";
import { dropPayloadsBefore } from "../journal/entries.ts";
import { commit, storedMemory } from "../journal/projection.ts";
import { edgeSubject } from "../journal/proofs.ts";
import { versionsOf } from "../memory/memories.ts";
import { dropVectors } from "../search/vectors/vectors.ts";
import { dropUsage } from "../memory/usage.ts";

/** Removes a memory with all its versions and edges. What it superseded stays out of use. */
export function eraseMemory(db: Database, id: string): void {
  for (const edge of edgesOf(db, id)) {
    const replaced =
      edge.from === id &&
      (edge.type === "supersedes" || edge.type === "tombstones") &&
      storedMemory(db, edge.to);
    if (replaced)
      commit(db, edge.to, { kind: "head", content: { head: { ...replaced.head, tombstoned: true } } });
    commit(db, edgeSubject(edge), { kind: "unlink", content: edge });
  }
  dropUsage(db, id);
  erasePayloads(db, id);
}

/** Removes a memory's earlier versions and heads, and keeps it as it stands. */
export function eraseHistory(db: Database, id: string): void {
  const memory = storedMemory(db, id);
  if (!memory) return;
  // A search term that came from an earlier version may be the erased words in another language.
  const earlier = versionsOf(db, memory).slice(0, -1);
  const inherited = new Set(earlier.flatMap(({ terms = [] }) => terms));
  const version = { ...memory.version, terms: memory.version.terms?.filter((term) => !inherited.has(term)) };
  erasePayloads(db, id);
  commit(db, id, { kind: "write", content: { version, head: memory.head } });
}

function erasePayloads(db: Database, id: string): void {
  const memory = storedMemory(db, id);
  if (memory) dropVectors(db, "memory", memory.key);
  dropPayloadsBefore(db, commit(db, id, { kind: "erase", content: {} }));
}
