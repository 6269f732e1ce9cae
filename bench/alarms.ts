import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { accountId } from "../src/actor/account/identity.ts";
import { call, newUser, type User } from "./api.ts";
import { sideBySide } from "./statistics.ts";
import { startWorkerd } from "./workerd.ts";

interface Report {
  name: string;
  evicted: boolean;
  rows?: { read: number; byCursors: number; unseen: number };
  late: number;
}

interface Bench {
  newUser(): Promise<User>;
  schedule(user: User, when: object): Promise<unknown>;
  /** Each sets a reminder for a time, and resolves once its alarm has been handled. */
  remind(user: User, due: number, more?: object): Promise<Report>;
  remindBare(user: User, due: number): Promise<Report>;
}

const STORED = [10, 1000];
const REMINDERS = 200;
const APART_MS = 100;
/** workerd evicts an object that has been idle for ten seconds. */
const IDLE_MS = 15_000;
const PATIENCE_MS = 30_000;

/** The rows of the alarm that delivers one repeating reminder, among few and among many. */
export async function measureAlarmRows(): Promise<void> {
  const table: Record<string, object> = {};
  await withBench({ COUNT_ROWS: "1" }, async (bench) => {
    for (const stored of STORED) {
      const user = await bench.newUser();
      for (let n = 1; n < stored; n++) await bench.schedule(user, { every: `${n}d` });
      const { rows } = await bench.remind(user, Date.now() + 2000, { every: "1d" });
      table[`${stored} schedules`] = { read: rows?.read, written: rows && rows.byCursors + rows.unseen };
    }
  });
  console.log("Rows of an alarm that delivers one reminder");
  console.table(table);
}

/** From the time that a reminder is due until it is on disk, in an object that has to be woken for it. */
export async function measureLateness(): Promise<void> {
  await withBench({}, async (bench) => {
    const users: User[] = [];
    while (users.length < REMINDERS) {
      const user = await bench.newUser();
      await bench.schedule(user, { every: "1d" });
      users.push(user);
    }
    const start = Date.now() + 2 * IDLE_MS;
    const [ours, bare] = await Promise.all([
      Promise.all(users.map((user, n) => bench.remind(user, start + 2 * n * APART_MS))),
      Promise.all(users.map((user, n) => bench.remindBare(user, start + (2 * n + 1) * APART_MS))),
    ]);
    const awake = [...ours, ...bare].filter(({ evicted }) => !evicted).length;
    if (awake > 0) throw new Error(`${awake} objects had not been evicted when their alarms rang.`);
    const lateness = (reports: Report[]): number[] => reports.map(({ late }) => late);
    console.log(`Lateness of ${REMINDERS} reminders on evicted objects, in ms`);
    console.table([sideBySide(lateness(ours), lateness(bare))]);
  });
}

async function withBench(
  more: Record<string, string>,
  measure: (bench: Bench) => Promise<void>,
): Promise<void> {
  const reports = new EventEmitter().setMaxListeners(0);
  const server = createServer(async (request, response) => {
    const at = performance.timeOrigin + performance.now();
    const report = (await json(request)) as Report;
    response.end();
    reports.emit(report.name, report, at);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const reportOf = async (name: string, due: number, setting: Promise<unknown>): Promise<Report> => {
    const signal = AbortSignal.timeout(due - Date.now() + PATIENCE_MS);
    const [[report, at]] = await Promise.all([once(reports, name, { signal }), setting]);
    return { ...report, late: at - due };
  };

  const REPORT_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const settings = { AUTH_SECRET: randomUUID(), REPORT_URL, ...more };
  const workerd = await startWorkerd(settings, ["alarm-worker.js", "count-rows.js"]);
  const schedule: Bench["schedule"] = ({ token }, when) =>
    call(`${workerd.dormouse}/api/schedules`, token, { kind: "reminder", text: "Stretch", ...when });
  try {
    await measure({
      newUser: () => newUser(settings),
      schedule,
      remind: (user, due, more) =>
        reportOf(accountId("dormouse", user.name), due, schedule(user, { at: new Date(due), ...more })),
      remindBare: ({ name, token }, due) =>
        reportOf(name, due, call(`${workerd.bare}/${name}/remind`, token, { at: new Date(due) })),
    });
  } finally {
    await workerd.stop();
    server.close();
  }
}
