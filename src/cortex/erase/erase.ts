import type { Database } from "../../platform/db/database.ts";
import { dropPayloadsBefore } from "../journal/entries.ts";
import { commitChange, findStoredMemory } from "../journal/projection.ts";
import { edgeSubject } from "../journal/proofs.ts";
import { listEdges } from "../memory/graph.ts";
import { listMemoryVersions } from "../memory/memories.ts";
import { dropMemoryUsage } from "../memory/usage.ts";
import { dropVectors } from "../search/vectors/vectors.ts";

/** Removes a memory with all its versions and edges. What it superseded stays out of use. */
export function eraseMemory(db: Database, id: string): void {
  for (const edge of listEdges(db, id)) {
    const replaced =
      edge.from === id &&
      (edge.type === "supersedes" || edge.type === "tombstones") &&
      findStoredMemory(db, edge.to);
    if (replaced)
      commitChange(db, edge.to, { kind: "head", content: { head: { ...replaced.head, tombstoned: true } } });
    commitChange(db, edgeSubject(edge), { kind: "unlink", content: edge });
  }
  dropMemoryUsage(db, id);
  erasePayloads(db, id);
}

/** Removes a memory's earlier versions and heads, and keeps it as it stands. */
export function eraseHistory(db: Database, id: string): void {
  const memory = findStoredMemory(db, id);
  if (!memory) return;
  // A search term that came from an earlier version may be the erased words in another language.
  const earlier = listMemoryVersions(db, memory).slice(0, -1);
  const inherited = new Set(earlier.flatMap(({ terms = [] }) => terms));
  const version = { ...memory.version, terms: memory.version.terms?.filter((term) => !inherited.has(term)) };
  erasePayloads(db, id);
  commitChange(db, id, { kind: "write", content: { version, head: memory.head } });
}

function erasePayloads(db: Database, id: string): void {
  const memory = findStoredMemory(db, id);
  if (memory) dropVectors(db, "memory", memory.key);
  dropPayloadsBefore(db, commitChange(db, id, { kind: "erase", content: {} }));
}
