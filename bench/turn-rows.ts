import { buildPast, withStage } from "./contenders.ts";
import { METERED, readAtRest, rowsWritten, type Usage } from "./meter.ts";
import { percentile, round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { report } from "./target.ts";

const USERS = 32;

/** The rows of one turn at a person's pace: it shares no alarm, report or write-back with another. */
export function measureTurnRows(): Promise<void> {
  const writer = newWriter();
  return withStage({ extras: METERED, script: { reply: writer.reply } }, async ({ user, workerd }) => {
    const past = buildPast(100, 10);
    const users = await Promise.all(Array.from({ length: USERS }, () => user(past)));
    // FTS5 merges its segments every so many writes, so each user stands at another point of that cycle.
    for (const [position, { say }] of users.entries())
      for (let turn = 0; turn <= position; turn++) await say(writer.message());
    await readAtRest(workerd);
    for (const { say } of users) await say(writer.message());
    const { objects } = await readAtRest(workerd);

    console.log(`Rows written by a plain turn and its background work, the mean of ${USERS}`);
    console.table(byTable(objects));
    const own = objects.filter(({ kind }) => kind === "Actor").map((actor) => rowsWritten([actor]));
    console.log(
      `In the Actor alone: p50 ${percentile(own, 0.5)}, from ${Math.min(...own)} to ${Math.max(...own)}`,
    );
    report("Rows written by a plain turn", rowsWritten(objects) / USERS, { atMost: 40 });
  });
}

function byTable(objects: Usage[]): Record<string, { rows: number }> {
  const tables = new Map<string, number>();
  for (const { kind, written } of objects) {
    for (const [table, rows] of Object.entries(written))
      tables.set(`${kind}: ${table}`, (tables.get(`${kind}: ${table}`) ?? 0) + rows);
  }
  const largestFirst = [...tables].sort(([, a], [, b]) => b - a);
  return Object.fromEntries(largestFirst.map(([table, rows]) => [table, { rows: round(rows / USERS, 1) }]));
}
