// Two journals cannot be spliced, so each memory and edge is written anew into this one, under its old id.
import { gt, sql } from "drizzle-orm";
import type { Mover } from "../../interfaces/merger.ts";
import { commit, type Edge } from "../../../cortex/journal/projection.ts";
import { edgeSubject } from "../../../cortex/journal/proofs.ts";
import { versionsOf } from "../../../cortex/memory/memories.ts";
import type { Head, Version } from "../../../cortex/memory/memory-types.ts";
import { edges, heads } from "../../../cortex/tables.ts";
import { addUsage, type Usage, usageOf } from "../../../cortex/memory/usage.ts";

const AT_ONCE = 50;

export const memoryMover: Mover<{ key: number; id: string; head: Head; versions: Version[]; usage: Usage }> =
  {
    name: "memories",
    pack: ({ db }, after = 0) =>
      db
        .select()
        .from(heads)
        .where(gt(heads.key, after))
        .orderBy(heads.key)
        .limit(AT_ONCE)
        .all()
        .map((memory) => {
          const { key, id, head } = memory;
          return { key, id, head, versions: versionsOf(db, memory), usage: usageOf(db, id) };
        }),
    unpack({ db }, { id, head, versions, usage }, move) {
      for (const [position, { source, ...rest }] of versions.entries()) {
        const version = { ...rest, source: source && move.keyOf("message", source) };
        commit(db, id, { kind: "write", content: position === 0 ? { version, head } : { version } });
      }
      if (usage.usedAt > 0) addUsage(db, id, usage);
    },
  };

export const edgeMover: Mover<{ key: string; edge: Edge }> = {
  name: "edges",
  pack({ db }, after = '["","",""]') {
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
  unpack: ({ db }, { edge }) => void commit(db, edgeSubject(edge), { kind: "link", content: edge }),
};
