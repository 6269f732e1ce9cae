import type { Database } from "../../../platform/index.ts";

type Flight<Result> = (db: Database, key: string, work: () => Promise<Result>) => Promise<Result>;

/** Whoever asks while the work of that key is running gets its result instead of starting it again. */
export function singleFlight<Result>(): Flight<Result> {
  const flights = new WeakMap<Database, Map<string, Promise<Result>>>();
  return (db, key, work) => {
    const running = flights.getOrInsert(db, new Map());
    return running.getOrInsertComputed(key, () => work().finally(() => running.delete(key)));
  };
}
