// Two journals cannot be spliced, so each memory and edge is written anew into this one, under its old id.
import { gt, sql } from "drizzle-orm";
import { commitChange, type Edge } from "../../../cortex/journal/projection.ts";
import { edgeSubject } from "../../../cortex/journal/proofs.ts";
import { listMemoryVersions } from "../../../cortex/memory/memories.ts";
import type { MemoryHead, MemoryVersion } from "../../../cortex/memory/memory-types.ts";
import { addMemoryUsage, type MemoryUsage, readMemoryUsage } from "../../../cortex/memory/usage.ts";
import { edges, heads } from "../../../cortex/tables.ts";
import type { Merger } from "../../interfaces/merger.ts";

const AT_ONCE = 50;

export const memoryMerger: Merger<{
  key: number;
  id: string;
  head: MemoryHead;
  versions: MemoryVersion[];
  usage: MemoryUsage;
}> = {
  name: "memories",
  export: ({ db }, after = 0) =>
    db
      .select()
      .from(heads)
      .where(gt(heads.key, after))
      .orderBy(heads.key)
      .limit(AT_ONCE)
      .all()
      .map((memory) => {
        const { key, id, head } = memory;
        return { key, id, head, versions: listMemoryVersions(db, memory), usage: readMemoryUsage(db, id) };
      }),
  import({ db }, { id, head, versions, usage }, move) {
    for (const [position, { source, ...rest }] of versions.entries()) {
      const version = { ...rest, source: source && move.findNewKey("message", source) };
      commitChange(db, id, { kind: "write", content: position === 0 ? { version, head } : { version } });
    }
    if (usage.usedAt > 0) addMemoryUsage(db, id, usage);
  },
};

export const edgeMerger: Merger<{ key: string; edge: Edge }> = {
  name: "edges",
  export({ db }, after = '["","",""]') {
    const [from, type, to] = JSON.parse(after) as string[];
    return db
      .select()
      .from(edges)
      .where(sql`(${edges.from}, ${edges.type}, ${edges.to}) > (${from}, ${type}, ${to})`)
      .orderBy(edges.from, edges.type, edges.to)
      .limit(AT_ONCE)
      .all()
      .map((edge) => ({ key: JSON.stringify([edge.from, edge.type, edge.to]), edge }));
  },
  import: ({ db }, { edge }) => void commitChange(db, edgeSubject(edge), { kind: "link", content: edge }),
};
