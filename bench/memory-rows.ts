import { randomUUID } from "node:crypto";
import { call, newUser } from "./api.ts";
import { percentile, round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { startWorkerd } from "./workerd.ts";

interface Count {
  byCursors: number;
  unseen: number;
  background: number;
}

const MEMORIES = 3000;
const TARGET = 20;

/** The rows that storing a memory writes: its journal entry, head, tree and index. */
export async function measureMemoryRows(): Promise<void> {
  const settings = { AUTH_SECRET: randomUUID() };
  const workerd = await startWorkerd(settings, ["counting-worker.js", "count-rows.js"]);
  const writer = newWriter();
  const counts: Count[] = [];
  try {
    const { token } = await newUser(settings);
    for (let n = 0; n < MEMORIES; n++) {
      await call(`${workerd.dormouse}/api/memories`, token, { type: "fact", statement: writer.words(12) });
      counts.push(await call<Count>(`${workerd.dormouse}/rows`, token));
    }
  } finally {
    await workerd.stop();
  }
  console.log(`Rows written to store a memory, over ${MEMORIES.toLocaleString("en")} memories`);
  console.table({
    "as cursors report": summariseRows(counts.map(({ byCursors }) => byCursors)),
    "with FTS5's segments": summariseRows(counts.map(({ byCursors, unseen }) => byCursors + unseen)),
  });
  console.log(
    `Merging the index afterwards: ${round((counts.at(-1)?.background ?? 0) / MEMORIES, 1)} rows a memory`,
  );
}

function summariseRows(rows: number[]): Record<string, number> {
  return {
    p50: percentile(rows, 0.5),
    mean: round(rows.reduce((sum, each) => sum + each, 0) / rows.length, 1),
    max: Math.max(...rows),
    [`times above ${TARGET}`]: rows.filter((each) => each > TARGET).length,
  };
}
