import type { Database } from "../../platform/index.ts";
import { FUEL, REFILL_MS, SAVED_RUNS } from "./limits.ts";
import type { Execution } from "./sandbox.ts";

interface Allowance {
  queue: Promise<unknown>;
  /** When the account will have earned back all the fuel that it has used. */
  fullAt: number;
}

const allowances = new WeakMap<Database, Allowance>();

/** A program blocks a thread that other users share, so an account runs one at a time, on a share of that time. */
export function withinAllowance(db: Database, run: () => Promise<Execution>): Promise<Execution> {
  const allowance = allowances.getOrInsert(db, { queue: Promise.resolve(), fullAt: 0 });
  const execution = allowance.queue.then(async () => {
    const now = Date.now();
    const waitMs = allowance.fullAt - now - (SAVED_RUNS - 1) * REFILL_MS;
    if (waitMs > 0)
      throw new Error(`too much code has run just now. More can run in ${Math.ceil(waitMs / 1000)} seconds.`);
    const done = await run();
    allowance.fullAt = Math.max(now, allowance.fullAt) + (done.burnt / FUEL) * REFILL_MS;
    return done;
  });
  allowance.queue = execution.catch(() => {});
  return execution;
}
