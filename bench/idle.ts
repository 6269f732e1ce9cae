import { setTimeout } from "node:timers/promises";
import { call } from "./api.ts";
import { buildPast, withStage } from "./contenders.ts";
import { EVICTION_MS, METERED, readAtRest, readMeter, rowsWritten } from "./meter.ts";
import { sum } from "./statistics.ts";
import { report } from "./target.ts";

const WATCH_MS = EVICTION_MS + 4000;

/** What an account does once its user has left. Only an alarm could wake it later, so a short watch is enough. */
export function measureIdle(): Promise<void> {
  return withStage({ extras: METERED }, async ({ user, workerd, model }) => {
    const { token, say } = await user(buildPast(100));
    const reminder = { kind: "reminder", text: "Stretch", at: new Date(Date.now() + 2000) };
    await call(`${workerd.dormouse}/api/schedules`, token, reminder);
    await say("When should I water the garden?");
    const inUse = await readAtRest(workerd);
    if (rowsWritten(inUse.objects) === 0) throw new Error("The meter saw nothing of an account in use.");

    const calls = model.calls();
    await setTimeout(WATCH_MS);
    const { objects } = await readMeter(workerd);
    const none = { atMost: 0 };
    report("Idle account, alarms set", await call<number>(`${workerd.dormouse}/meter/alarms`, ""), none);
    report("Idle account, requests and alarms", sum(objects.map((o) => o.requests + o.alarms)), none);
    report(
      "Idle account, rows read or written",
      sum(objects.map((o) => o.read)) + rowsWritten(objects),
      none,
    );
    report("Idle account, model calls", model.calls() - calls, none);
  });
}
