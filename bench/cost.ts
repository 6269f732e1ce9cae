// The monthly bill on Cloudflare without the model, and the load at which a shared part gives way.
import { EVENTS_PER_TRANSACTION, measureAccounts, measureIntake } from "./capacity.ts";
import {
  type Footprint,
  measureMatrixTurn,
  measureReminder,
  measureStorage,
  measureToolTurn,
  measureTurn,
  type Storage,
} from "./footprint.ts";
import { round, sum } from "./statistics.ts";

type Deed = "turn" | "tool turn" | "Matrix turn" | "reminder";
type Footprints = Record<Deed, Footprint>;
type Bill = Record<string, number>;

interface Habit {
  /** Each day. */
  does: Partial<Record<Deed, number>>;
  /** For how long their stored history has been growing. */
  days: number;
  /** Their part of a million users. */
  share: number;
}

/** In dollars on Workers Paid, beyond what the plan includes. An object is billed for 128 MB whatever it uses. */
const PRICES = {
  workerRequest: 0.3 / 1e6,
  objectRequest: 0.15 / 1e6,
  second: (0.128 * 12.5) / 1e6,
  rowRead: 0.001 / 1e6,
  rowWritten: 1 / 1e6,
  byteMonth: 0.2 / 1e9,
};
/** Cloudflare's limits for one object. The first is a soft one. */
const OBJECT_REQUESTS_PER_SECOND = 1000;
const OBJECT_BYTES = 10e9;

const DAYS = 30;
const MILLION = 1e6;
/** The busiest hour over the mean. */
const PEAK = 3;

const USUAL: Habit = { does: { turn: 15, "tool turn": 5, reminder: 2 }, days: 365, share: 0.28 };
const HABITS: Record<string, Habit> = {
  idle: { does: {}, days: 0, share: 0.7 },
  usual: USUAL,
  heavy: { does: { turn: 100, "tool turn": 100, reminder: 20 }, days: 365, share: 0.02 },
};

export async function measureCost(): Promise<void> {
  // These mostly wait, and what they count does not depend on load.
  const [turn, toolTurn, matrixTurn, reminder, storage] = await Promise.all([
    measureTurn(),
    measureToolTurn(),
    measureMatrixTurn(),
    measureReminder(),
    measureStorage(),
  ]);
  const footprints: Footprints = { turn, "tool turn": toolTurn, "Matrix turn": matrixTurn, reminder };
  console.log("What one of each uses, with its background work");
  console.table(rounded(footprints, 1));
  console.log("Bytes stored");
  console.table(rounded({ bytes: storage }, 0));
  printBills(footprints, storage);
  await printLimits(footprints);
}

function printBills(footprints: Footprints, storage: Storage): void {
  const billFor = (habit: Habit): Bill => computeBill(habit, footprints, storage);
  const bills = Object.fromEntries(Object.entries(HABITS).map(([name, habit]) => [name, billFor(habit)]));
  // What a tool adds to a turn is taken to be the same on either channel.
  const onMatrix = { ...USUAL.does, turn: -(USUAL.does["tool turn"] ?? 0), "Matrix turn": countTurns(USUAL) };
  console.log("Dollars a month for one user");
  console.table(rounded({ ...bills, "usual, on Matrix": billFor({ ...USUAL, does: onMatrix }) }, 5));

  const million = (dollarsOf: (part: string) => number): Bill =>
    Object.fromEntries(Object.keys(billFor(USUAL)).map((part) => [part, MILLION * dollarsOf(part)]));
  const mix = Object.entries(HABITS).map(([name, { share }]) => `${round(100 * share)}% ${name}`);
  console.log("Dollars a month for a million users");
  console.table(
    rounded(
      {
        "all idle": million((part) => bills.idle?.[part] ?? 0),
        [mix.join(", ")]: million((part) =>
          sum(Object.values(HABITS).map((habit) => habit.share * (billFor(habit)[part] ?? 0))),
        ),
        "all usual": million((part) => bills.usual?.[part] ?? 0),
      },
      0,
    ),
  );
}

function computeBill(habit: Habit, footprints: Footprints, storage: Storage): Bill {
  const monthly = (part: keyof Footprint): number => DAYS * daily(habit, footprints, part);
  const tools = habit.does["tool turn"] ?? 0;
  const bytes =
    storage.empty + habit.days * ((countTurns(habit) - tools) * storage.turn + tools * storage.toolTurn);
  const bill = {
    requests:
      monthly("workerRequests") * PRICES.workerRequest + monthly("objectRequests") * PRICES.objectRequest,
    duration: monthly("seconds") * PRICES.second,
    "rows read": monthly("rowsRead") * PRICES.rowRead,
    "rows written": monthly("rowsWritten") * PRICES.rowWritten,
    storage: bytes * PRICES.byteMonth,
  };
  return { ...bill, total: sum(Object.values(bill)) };
}

async function printLimits(footprints: Footprints): Promise<void> {
  const [accounts, intake] = [await measureAccounts(), await measureIntake()];
  const limit = (perSecond: number, perDay: number): Bill => ({
    "a second": perSecond,
    "usual users": (perSecond * 24 * 60 * 60) / PEAK / perDay,
  });
  const reports = daily(USUAL, footprints, "reports");
  const events = countTurns(USUAL) * footprints["Matrix turn"].events + (USUAL.does.reminder ?? 0);
  const eventsIn = (ms: number): number => (1000 * EVENTS_PER_TRANSACTION) / ms;
  console.log(
    `A transaction is acknowledged in ${round(intake.one, 1)} ms for one room, and ${round(intake.full, 1)} ms for a hundred.`,
  );
  console.log(`Where a shared part gives way, if the busiest hour has ${PEAK} times the mean load`);
  console.table(
    rounded(
      {
        "Accounts: reports, here": limit(accounts.reportsPerSecond, reports),
        "Accounts: reports, at Cloudflare's limit": limit(OBJECT_REQUESTS_PER_SECOND, reports),
        "Queue: events, here": limit(eventsIn(intake.full), events),
        "Queue: events, if a transaction takes 200 ms": limit(eventsIn(200), events),
      },
      0,
    ),
  );
  const days = round(OBJECT_BYTES / accounts.bytesPerDay / MILLION, 0);
  console.log(
    `Accounts stores ${round(accounts.bytesPerDay, 0)} bytes for each user's active day. A million a day fill its 10 GB in ${days} days.`,
  );
}

function daily({ does }: Habit, footprints: Footprints, part: keyof Footprint): number {
  return sum(Object.entries(does).map(([deed, times]) => times * footprints[deed as Deed][part]));
}

function countTurns({ does }: Habit): number {
  return sum(Object.entries(does).map(([deed, times]) => (deed === "reminder" ? 0 : times)));
}

function rounded(table: Record<string, object>, digits: number): object {
  const row = (cells: object): object =>
    Object.fromEntries(Object.entries(cells).map(([name, value]) => [name, round(value, digits)]));
  return Object.fromEntries(Object.entries(table).map(([name, cells]) => [name, row(cells)]));
}
